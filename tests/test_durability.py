import contextlib
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import psutil
import pytest
from conftest import KG_PIR, cli, serving
from fixtures import grant, write
from PIL import Image, ImageOps
from small_stores import VALVES, InProcess, largest, named, pictures, spoil

import kg_pir
from benchmarks.crashes import have_ended, statements, write_patent
from kg_pir import pipeline
from kg_pir.descriptors import dinov2
from kg_pir.errors import WorkerError
from kg_pir.graph import picture_files
from kg_pir.graph.folder import Folder
from kg_pir.ingestion import extraction
from kg_pir.keeping import backups
from kg_pir.runtime.processes import Limits, Worker
from kg_pir.runtime.scratch import Scratch, sweep_scratch
from kg_pir.writing.writer import Writer

pytest_plugins = ["small_stores"]


@pytest.mark.skipif(sys.platform != "linux", reason="it limits the files of a running process")
@pytest.mark.parametrize(("command", "mishap"), [("ingest", "tree"), ("update", "command"), ("update", "disk")])
def test_a_mishap_loses_nothing(bench, command, mishap):
    assert bench.trial(command, mishap, random.Random(mishap))[1] == []


@pytest.mark.parametrize("step", ["picture_files.admit", "checksums.note", "picture_files.settle"])
def test_pictures_follow_the_graph_when_a_removal_is_cut_short(quick, small, monkeypatch, step):
    module, name = step.split(".")
    original = getattr(getattr(kg_pir.graph, module), name)

    def killed(folder, *arguments):
        if name != "settle":
            original(folder, *arguments)
        elif not (folder.path / picture_files.JOURNAL).exists():
            return
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(f"kg_pir.graph.{step}", killed)
        small.remove("US99000001")
    Writer(small.path).update(small._request("INSERT DATA { <urn:a> <urn:b> 1 }", {}), small.settings)
    assert pictures(small) == named(small)
    assert len(pictures(small)) == (2 if name == "settle" else 4)


def test_an_ingest_that_fails_leaves_no_picture(quick, small, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    before = pictures(small)
    write_patent(tmp_path / "new", 99000009)
    monkeypatch.setattr("kg_pir.graph.checksums.note", full)
    with pytest.raises(kg_pir.StoreError, match=r"is as it was.*No space"):
        small.ingest(tmp_path / "new")
    assert pictures(small) == before
    assert not picture_files.stages(Folder(small.path))


# Workers


def test_a_file_that_hangs_on_every_page_is_given_up(quick, small, tmp_path, monkeypatch):
    tried, read_page = [], extraction.read_page

    def hanging(kind, path, number, *rest):
        if path.name != "a.tif":
            return read_page(kind, path, number, *rest)
        tried.append(number)
        time.sleep(0.1)
        raise kg_pir.LimitError("stopped after 300 s")

    page = Image.new("1", (8, 8))
    page.save(tmp_path / "a.tif", save_all=True, append_images=[page] * 99)
    write_patent(tmp_path / "b", 99000009)
    monkeypatch.setattr(extraction, "read_page", hanging)
    bad, *good = small.ingest([tmp_path / "a.tif", tmp_path / "b"], jobs=1)
    assert (bad.status, [outcome.status for outcome in good]) == ("refused", ["read", "read"])
    assert "given up" in str(bad) and len(tried) < 2 * pipeline.MOST_LOSSES + pipeline.LOOKAHEAD


def test_a_document_that_crashes_the_writer_costs_only_itself(quick, small, tmp_path, monkeypatch):
    file = InProcess.file

    def crashing(self, delivery):
        if b"Poison" in delivery:
            raise WorkerError("the worker process ended unexpectedly")
        file(self, delivery)

    write(tmp_path / "in" / "a.xml", grant("99000011") + grant("99000012", title="Poison"))
    write(tmp_path / "in" / "b.xml", grant("99000013"))
    with monkeypatch.context() as patch:
        patch.setattr(InProcess, "file", crashing)
        first, second = small.ingest(tmp_path / "in")
    assert (first.status, first.documents, second.status) == ("partly read", 1, "read")
    assert "US99000012B2 could not be filed" in str(first)
    assert [outcome.status for outcome in small.ingest(tmp_path / "in")] == ["read", "unchanged"]


def test_a_stopped_worker_takes_its_children(tmp_path):
    with contextlib.closing(Worker()) as worker:
        child = psutil.Process(worker.call(None, os.spawnlp, os.P_NOWAIT, "sleep", "sleep", "100"))
        with pytest.raises(kg_pir.LimitError):
            worker.call(Limits("page", 0.1, 1000), time.sleep, 100)
        assert have_ended([child])
        with pytest.raises(WorkerError, match="unexpectedly"):
            worker.call(None, os._exit, 9)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a worker needs its interpreter to notice")
def test_a_worker_stuck_in_native_code_ends_with_its_parent():
    program = """import os, re; from kg_pir.runtime.processes import Worker
print((worker := Worker()).call(None, os.getpid), flush=True); worker.call(None, re.match, "(a*)*b", "a" * 99)"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        while worker.cpu_percent(0.1) < 5:
            pass
        parent.kill()
    assert have_ended([worker])


def test_ctrl_c_ends_an_ingest_and_all_its_processes(small, tmp_path):
    with zipfile.ZipFile(tmp_path / "week.zip", "w") as archive:
        archive.writestr("week.xml", "".join(grant(str(98000000 + n)) for n in range(3000)))
    (scratch := tmp_path / "tmp").mkdir()
    process = psutil.Popen(
        [KG_PIR, "ingest", tmp_path / "week.zip", "--store", small.path, "--set", "descriptors=ahdh"],
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"TMPDIR": str(scratch)},
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a shell's background job ignores it
    )
    while len(children := process.children()) < 2:
        time.sleep(0.02)
    os.killpg(process.pid, signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=30)[1]
    assert (process.returncode, list(scratch.iterdir())) == (130, [])
    assert have_ended(children)


def test_only_scratch_folders_without_a_process_are_swept(tmp_path):
    live, dead, other = Scratch(tmp_path), Scratch(tmp_path), write(tmp_path / "mine" / "file", "").parent
    dead.abandon()
    (link := tmp_path / f"{dead.path.name}-link").symlink_to(other)
    assert (sweep_scratch(tmp_path), set(tmp_path.iterdir())) == (1, {live.path, other, link})


# Removal


def test_a_removal_takes_hidden_and_replaced_pictures_and_spares_shared_ones(quick, small, tmp_path):
    before = pictures(small)
    for serial, name in ((99000021, "US99000001B2-D00000.png"), (99000002, "US99000001B2-2.png")):
        write_patent(tmp_path / str(serial), serial)
        small.ingest((tmp_path / str(serial) / f"US{serial}B2-1.png").rename(tmp_path / name))
    assert len(pictures(small) - before) == 2
    small.remove("US99000001")
    assert len(pictures(small)) == 2 and pictures(small) == named(small) >= pictures(small, "thumbnails")
    assert len(small.query(VALVES)) == len(list((small.path / "generations").iterdir())) == 1


def test_a_removal_spares_a_picture_that_another_document_only_holds(quick, small, tmp_path):
    write_patent(tmp_path, 99000021)
    sheet = Image.open(tmp_path / "US99000021B2-1.png")
    sheet.save(hidden := tmp_path / "US99000001B2-D00000.png")
    ImageOps.expand(sheet, (0, 0, 8, 0), "white").save(shown := tmp_path / "US99000021B2-1.png")
    before = pictures(small)
    small.ingest([hidden, shown])
    assert len(pictures(small) - before) == 3  # two sheets of one figure
    small.remove("US99000021")
    assert len(pictures(small) - before) == 2 and pictures(small) == named(small)


def test_a_removal_spares_the_picture_that_an_ingest_has_just_read(quick, small, bench, tmp_path):
    def remove_once(*_):
        if len(small.documents()) == 2:
            small.remove("US99000001")

    twin = shutil.copy(bench.start.parent / "old" / "US99000001B2-1.png", tmp_path / "US99000009B2-1.png")
    with pytest.MonkeyPatch.context() as patch:  # the writers of one server take turns
        patch.setattr("kg_pir.writing.writer.recover", lambda folder: None)
        small.ingest(twin, progress=remove_once)
    assert len(pictures(small)) == 4 and pictures(small) == named(small)


def test_a_removal_keeps_the_aliases_and_labels_of_others(quick, small, tmp_path):
    cites = "".join(
        f"<us-citation><patcit><document-id><country>US</country><doc-number>{number}</doc-number>{kind}"
        "</document-id></patcit></us-citation>"
        for number, kind in (("99000001", ""), ("99000002", "<kind>B2</kind>"))
    )
    file = write(
        tmp_path / "a.xml", grant(head=f"<us-references-cited>{cites}</us-references-cited>") + grant(kind="A1")
    )
    small.ingest(file)
    small.remove("US99000002")
    assert len(small.query("SELECT * { [] pir:cites/rdfs:label ?label }")) == 2
    small.remove("US99000010B2")
    assert small.find(small.base + "document/US99000001") == small.find("US99000001")
    assert small.ingest(file)[0].status == "read"


def test_a_model_that_was_missing_is_found_later(tmp_path, monkeypatch):
    with kg_pir.Store(tmp_path / "store", models=str(tmp_path)) as store:
        assert "embedding" not in store._choice.names
        monkeypatch.setattr(dinov2, "onnx_file", Path)
        assert "embedding" in store._choice.names


# Checks


def test_check_repairs_the_caches_through_a_server(small):
    folder, found = Folder(small.path), small.query(VALVES)
    spoil(largest(small, "ahdh*/*.npy"))
    shutil.rmtree(folder.current() / "text")
    thumbnail = next((small.path / "thumbnails").rglob("*.png"))
    spoil(thumbnail)
    write(folder.image("0" * 64), "left by a crash")
    Scratch(thumbnail.parent).abandon()
    with serving(small.path) as server:
        assert "kg-pir check" in server.query(VALVES).text
        report = small.check()
        assert (len(report.repaired), report.problems) == (4, [])
        assert server.query(VALVES).rows == found
        assert list(folder.generations.iterdir()) == [folder.current()]
    assert pictures(small) == named(small) and not thumbnail.exists()


def test_check_finds_indexes_that_disagree_with_the_graph(quick, small, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("kg_pir.indexes.view.View.refresh", lambda *_: None)
        small.remove("US99000001")
    (repair,) = small.check().repaired
    assert all(name in repair for name in ("text", "ahdh", "meaning"))
    assert small.check() == kg_pir.report.Checkup()


def test_check_tells_what_it_cannot_repair(quick, small, tmp_path):
    first, second = (Folder(small.path).image(digest) for digest in sorted(pictures(small))[:2])
    spoil(first)
    second.unlink()
    damaged, missing = small.check().problems
    assert first.name in damaged and second.name in missing
    assert "2 pictures" in small.backup(tmp_path / "backup").problems[0]
    kept = Folder(tmp_path / "backup").current()
    spoil(largest(small, "graph/*.sst"))
    done = cli("check", "--store", small.path)
    assert (done.returncode, "the graph is damaged" in done.stderr, len(pictures(small))) == (1, True, 3)
    spoil(largest(backup := kg_pir.Store(tmp_path / "backup"), "graph/*.sst"))
    with backup, pytest.raises(kg_pir.StoreError, match="was not copied"):
        small.backup(backup.path)
    assert list(kept.parent.iterdir()) == [kept]


def test_a_store_that_has_lost_current_is_not_taken_for_a_new_one(small):
    before = statements(small.path)
    (small.path / "current").unlink()
    with pytest.raises(kg_pir.StoreError, match="kg-pir check"):
        small.update("INSERT DATA { <urn:a> <urn:b> 1 }")
    assert small.check().repaired == ["found the newest generation again"]
    assert statements(small.path) == before


@pytest.mark.parametrize(
    ("facts", "message"),
    [('{"format": 2}', "upgrade kg-pir"), *((text, "store.json is damaged") for text in ("", "[]", '{"format": 1}'))],
)
def test_a_newer_or_damaged_store_is_refused(tmp_path, facts, message):
    write(tmp_path / "other" / "store.json", facts)
    with pytest.raises(kg_pir.StoreError, match=message):
        kg_pir.Store(tmp_path / "other")
    with kg_pir.Store(tmp_path / "new") as new, pytest.raises(kg_pir.StoreError, match=message):
        new.restore(tmp_path / "other")
    assert not new.path.exists()


# Backups


def test_a_backup_restores_the_store(small, tmp_path):
    write(small.path / "settings.toml", "query_seconds = 77")
    Folder(small.path).token()
    assert cli("backup", tmp_path / "backup", "--store", small.path).returncode == 0
    assert not (tmp_path / "backup" / "token").exists()
    with kg_pir.Store(tmp_path / "backup") as backup, pytest.raises(kg_pir.StoreError, match="only be read"):
        backup.update("CLEAR ALL")
    spoil(largest(backup, "text/*.idx"))
    with kg_pir.Store(tmp_path / "restored") as restored:
        report = restored.restore(tmp_path / "backup")
        assert (len(report.repaired), report.problems, restored.settings.query_seconds) == (1, [], 77)
        assert (statements(restored.path), pictures(restored)) == (statements(small.path), pictures(small))
        assert restored.query(VALVES) == small.query(VALVES)
    spoil(largest(backup, "graph/*.sst"))
    with kg_pir.Store(tmp_path / "second") as second, pytest.raises(kg_pir.StoreError, match="is damaged"):
        second.restore(tmp_path / "backup")
    assert not second.path.exists()


def test_a_backup_is_whole_though_a_document_is_removed_meanwhile(quick, small, tmp_path, monkeypatch):
    small.backup(tmp_path / "earlier")
    copy_pictures = backups._copy_pictures

    def late(*arguments):
        if len(small.documents()) == 2:
            small.remove("US99000001")
        return copy_pictures(*arguments)

    monkeypatch.setattr(backups, "_copy_pictures", late)
    for name in ("new", "earlier"):
        assert small.backup(tmp_path / name).problems == []
        with kg_pir.Store(tmp_path / name) as backup:
            assert (statements(backup.path), pictures(backup)) == (statements(small.path), pictures(small))


def test_an_interrupted_copy_spoils_nothing_and_can_be_run_again(small, tmp_path, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    backup, new = tmp_path / "backup", tmp_path / "new"
    small.backup(backup)
    with monkeypatch.context() as patch:
        patch.setattr("kg_pir.graph.checksums.damaged", interrupted)
        for copy, source, target in ((backups.back_up, small.path, backup), (backups.restore, backup, new)):
            with pytest.raises(KeyboardInterrupt):
                copy(source, target)
    with kg_pir.Store(new) as unfinished, pytest.raises(kg_pir.StoreError, match="run it again"):
        unfinished.query(VALVES)
    backups.restore(backup, new)
    assert statements(new) == statements(small.path)


def test_neither_backup_nor_restore_overwrites_anything_else(small, tmp_path):
    def files():
        return {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}

    small.backup(tmp_path / "backup")
    other = shutil.copytree(tmp_path / "backup", tmp_path / "other")
    write(other / "store.json", json.dumps(json.loads((other / "store.json").read_text()) | {"identity": "another"}))
    twin, note = shutil.copytree(small.path, tmp_path / "twin"), write(tmp_path / "notes" / "note.txt", "mine")
    before = files()
    for target in (other, twin, note.parent, note, small.path):
        with pytest.raises(kg_pir.KgPirError, match="name a"):
            small.backup(target)
        with kg_pir.Store(target) as store, pytest.raises(kg_pir.KgPirError, match="name a"):
            store.restore(tmp_path / "backup")
    assert files() == before


def test_help_loads_no_library():
    program = "import sys, kg_pir.cli; kg_pir.cli.parser().format_help(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert {name.partition(".")[0] for name in loaded if name[0] != "_"} - sys.stdlib_module_names <= {
        "kg_pir",
        "sitecustomize",
    }
