import contextlib
import json
import os
import socket
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import fsspec
import psutil
import pytest
from PIL import Image

import kg_pir
from benchmarks.crashes import have_ended, statements, write_patent
from kg_pir.errors import ClusterError
from kg_pir.ingestion import cluster_worker
from kg_pir.ingestion.cluster import ClusterCrew
from kg_pir.ingestion.remote_files import FetchingWalk, located
from kg_pir.readers.register import images_digest
from kg_pir.settings import Settings

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The scheduler's address, and its two workers. Neither finds a model."""
    folder, processes = tmp_path_factory.mktemp("cluster"), []
    environment = os.environ | {"TMPDIR": str(folder), "KG_PIR_MODELS": str(folder)}

    def start(*arguments):
        command = [Path(sys.executable).with_name("dask"), *arguments, *LOOPBACK, "--scheduler-file", folder / "s.json"]
        processes.append(psutil.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny", "--memory-limit", "0")
        deadline, address = time.monotonic() + 120, None
        while not address:
            assert time.monotonic() < deadline
            time.sleep(0.05)
            with contextlib.suppress(FileNotFoundError, ValueError):
                address = json.loads((folder / "s.json").read_text())["address"]
        with contextlib.closing(ClusterCrew(Settings(), address)) as crew:
            while crew.size < 2:
                assert time.monotonic() < deadline
                time.sleep(0.05)
        yield address, processes[1:]
    finally:
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_graph_of_a_local_ingest(cluster, tmp_path):
    (address, workers), inbox, orphans = cluster, tmp_path / "in", []
    for serial in range(99000001, 99000005):
        write_patent(inbox, serial)
    first, *rest = (Image.open(path) for path in sorted(inbox.glob("*.png")))
    first.save(inbox / "US99000009.tif", save_all=True, append_images=rest)
    (inbox / "cut.png").write_bytes((inbox / "US99000001B2-1.png").read_bytes()[:300])
    remote = fsspec.filesystem("memory")  # which no worker can see
    remote.put(str(inbox), f"/{tmp_path.name}/in", recursive=True)

    def kill_one(share, name):
        busy = [worker for worker in workers if not orphans and worker.children()]
        if busy:
            orphans.extend(busy[0].children())
            busy[0].kill()

    with kg_pir.Store(tmp_path / "far", descriptors="ahdh") as far:
        there = far.ingest(f"memory://{tmp_path.name}/in", progress=kill_one, cluster=address)
    with kg_pir.Store(tmp_path / "near", descriptors="ahdh") as near:
        here = near.ingest(inbox, jobs=1)
    assert orphans and have_ended(orphans)
    assert [str(one).rpartition("/in/")[2] for one in there] == [str(one).rpartition("/in/")[2] for one in here]
    assert sum(outcome.sheets for outcome in there) == 8
    assert statements(far.path) == statements(near.path)


def test_the_limits_of_a_page_hold_on_a_cluster(cluster):
    for settings, task in (
        (Settings(page_seconds=0.2), "page_seconds"),
        (Settings(page_megabytes=1), "page_megabytes"),
    ):
        with (
            contextlib.closing(ClusterCrew(settings, cluster[0])) as crew,
            pytest.raises(kg_pir.LimitError, match=task),
        ):
            crew.submit(time.sleep, 100).result()


def test_a_worker_that_would_give_another_graph_refuses(cluster, monkeypatch):
    with contextlib.closing(ClusterCrew(Settings(), cluster[0])) as crew:
        with pytest.raises(ClusterError, match="has no model"):
            crew.submit(repr, crew.choose(("ahdh", "embedding"))).result()
        monkeypatch.setitem(cluster_worker.installation(), "rdkit", "0.1")
        with pytest.raises(ClusterError, match=r"rdkit is .* there and 0\.1 here"):
            crew.submit(repr, 1).result()


def test_a_scheduler_that_is_not_there_is_named(monkeypatch):
    monkeypatch.setattr("kg_pir.ingestion.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(ClusterError, match="cannot be reached"):
            ClusterCrew(Settings(), f"tcp://127.0.0.1:{deaf.getsockname()[1]}")


def test_without_dask_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "kg_pir.ingestion.cluster")
    with pytest.raises(kg_pir.UsageError, match="--extra cluster"):
        __import__("kg_pir.ingestion.cluster")


def test_urls_give_the_inputs_that_paths_give(tmp_path):
    def inputs(location):
        walk = FetchingWalk(200, tmp_path / "store")
        return [(one.name, one.kind, one.number, one.problem) for one in walk.inputs(located(location))]

    write_patent(package := tmp_path / "in" / "package", 99000001)
    (package / "US99000001B2-1.png").rename(package / "imgf0001.png")
    xml = package / "US99000001B2.xml"
    xml.write_text(
        xml.read_text().replace(
            "</us-patent-grant>", '<drawings><figure><img file="imgf0001.png"/></figure></drawings></us-patent-grant>'
        )
    )
    for name in ("notes.docx", "empty.pdf", ".hidden.pdf"):
        (tmp_path / "in" / name).touch()
    with zipfile.ZipFile(tmp_path / "in" / "week.zip", "w") as archive:
        archive.write(xml, "a.xml")
    for path in (tmp_path / "in", package / "imgf0001.png", tmp_path / "absent"):
        assert inputs(f"file://{path}") == inputs(path)
    assert str(inputs(f"file://{package}/*.png")[0][2]) == "US99000001B2"
    assert "cannot be fetched" in inputs("nonesuch://bucket/a.pdf")[0][3]


def test_a_url_brings_the_files_that_others_are_read_with(tmp_path):
    write_patent(tmp_path / "marks", 99000001)
    (tmp_path / "marks" / "US99000001B2-1.mol").write_text("M  END")
    (tmp_path / "list.csv").write_text("file,name")
    walk = FetchingWalk(200, tmp_path / "store", with_tables=True)
    (table,) = walk.inputs(located(f"file://{tmp_path}/list.csv"))
    assert (table.kind, images_digest(table.path)) == ("table", images_digest(tmp_path / "list.csv"))
    assert all(one.has_molfile for one in walk.inputs(located(f"file://{tmp_path}/marks/US99000001B2-1.png")))


def test_a_fetched_file_is_dropped_once_it_is_read(tmp_path):
    for serial in range(99000001, 99000004):
        write_patent(tmp_path, serial)
    walk = FetchingWalk(200, tmp_path / "store")
    for source in walk.inputs(located(f"file://{tmp_path}")):
        assert len(list(source.path.parent.glob("*.png"))) <= 1
    folder = source.path.parent
    del source
    assert not folder.exists()
