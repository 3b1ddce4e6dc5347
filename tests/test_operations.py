"""Read replicas, health, metrics and the log."""

import contextlib
import json
import os
import pty
import re
import shutil
import subprocess
import time
from pathlib import Path
from urllib.parse import urlencode

import pytest
from conftest import KG_PIR, Server, cli, copy_of, serving
from kg_pir.api import request_log
from kg_pir.api.app import create_app
from prometheus_client.parser import text_string_to_metric_families

from kg_pir import RefusedError, RemoteStore, Store
from kg_pir.graph.folder import Folder
from kg_pir.runtime.processes import Worker

WRITER = "http://writer.example:8000"
SEARCH = 'SELECT ?s { ?s text:query "zeppelin" } ORDER BY ?s'


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


@contextlib.contextmanager
def replica(store, log, *options, prefix=()):
    with log.open("w") as errors:
        command = [*prefix, KG_PIR, "serve", "--store", store, "--port=0", "--replica-of", WRITER, *options]
        process = subprocess.Popen(command, stderr=errors)
    try:
        found = eventually(lambda: re.search(r"at (http://[\d.:]+)/ ", log.read_text()) or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield Server(found[1], store, process)
    finally:
        process.terminate()
        process.wait()


def add(server, name):
    assert server.update(f'INSERT DATA {{ <urn:{name}> rdfs:label "zeppelin" }}').status == 204
    return f"urn:{name}"


def found(server):
    return [row["s"] for row in server.query(SEARCH).rows]


def metrics(text):
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return {(sample.name, *sorted(sample.labels.values())): sample.value for sample in samples}


def logged(text):
    return [json.loads(line) for line in text.splitlines() if line.startswith("{")]


@pytest.fixture(scope="module")
def writer(samples, tmp_path_factory):
    with serving(copy_of(samples.path, tmp_path_factory.mktemp("written"))) as server:
        yield server


@pytest.fixture(scope="module")
def beside(writer):
    with replica(writer.store, writer.store.parent / "log", "--set=query_megabytes=200") as server:
        yield server


def test_a_replica_follows_the_writer_and_refuses_writes(writer, beside):
    for name in "ab":
        assert add(writer, name) in found(beside)
    state = {"status": "ready", "role": "replica", "generation": int(Folder(writer.store).current().name)}
    eventually(lambda: json.loads(beside.call("/health/ready").body) == state)
    for method, target in (("PUT", "/store?default"), ("POST", "/api/jobs"), ("DELETE", "/api/document")):
        reply = beside.call(target, "", "text/turtle", method, write=True)
        assert (reply.status, WRITER in reply.text) == (403, True)
    for store in (RemoteStore(beside.url, beside.token), Store(writer.store, replica_of=WRITER)):
        with store, pytest.raises(RefusedError, match=WRITER):
            store.update("CLEAR ALL")
    assert not json.loads(beside.call("/api", write=True).body)["can_write"]
    assert "urn:a" in found(writer)


def test_a_second_replica_serves_a_read_only_mount(writer, beside, tmp_path):
    (mount := tmp_path / "mount").mkdir()
    script = 'mount --bind "$0" "$1" && mount -o remount,bind,ro "$1" && ! test -w "$1" && shift && exec "$@"'
    prefix = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, writer.store, mount]
    if not shutil.which("unshare") or subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("this machine gives a process no mounts of its own")
    shutil.rmtree(writer.store / "thumbnails")
    with replica(mount, tmp_path / "log", prefix=prefix) as server:
        for name in "cd":
            assert add(writer, name) in found(server) == found(beside)
        hits = json.loads(server.call("/api/search?figure=US99000001B2:2&text=lens").body)["hits"]
        assert server.call("/thumbnail/" + hits[0]["image"].rpartition("/")[2]).body.startswith(b"\x89PNG")
        assert server.call("/api/export?document=US99000001B2").status == 200


def test_a_replica_follows_a_repeated_backup_and_takes_no_lock(writer, tmp_path):
    def back_up():
        assert cli("backup", tmp_path / "copy", "--store", writer.store).returncode == 0

    back_up()
    with replica(tmp_path / "copy", tmp_path / "log") as server:
        assert add(writer, "e") not in found(server)
        back_up()
        assert "urn:e" in found(server)


def test_metrics_and_the_log_count_requests_and_keep_no_secret(samples, beside):
    log, before = beside.store.parent / "log", metrics(beside.call("/metrics").text)
    secret = f'ASK {{ <urn:kg-pir:query-image:{"5ec2e7" * 5}> ?p "perpetuum" }}'
    asked = beside.call("/sparql?" + urlencode({"query": secret}), write=True, X_Request_Id="perpetuum")
    assert beside.query("perpetuum").status == beside.call("/api/figure?name=perpetuum").status == 400
    assert beside.call("/perpetuum", method="PERPETUUM").status == 404
    killed = beside.query("SELECT * { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i } ORDER BY ?a")
    text = eventually(lambda: "kg_pir_figures" in (reply := beside.call("/metrics").text) and reply)
    values = metrics(text)
    for key, added in (
        (("kg_pir_requests_total", "/sparql", "200", "GET"), 1),
        (("kg_pir_requests_total", "404", "other", "other"), 1),
        (("kg_pir_request_seconds_count", "/sparql"), 3),
        (("kg_pir_workers_killed_total", "query_megabytes"), 1),
    ):
        assert values[key] - before.get(key, 0) == added
    assert values["kg_pir_documents",] == len(samples.documents())
    assert values["kg_pir_figures",] == len(samples.query("SELECT * { ?f a pir:Figure }"))
    assert values["kg_pir_generation",] == int(Folder(beside.store).current().name)
    assert values["kg_pir_generation_age_seconds",] > 0
    eventually(lambda: killed.headers["X-Request-Id"] in log.read_text())
    lines = {line["id"]: line for line in logged(log.read_text())}
    first, last = (lines[reply.headers["X-Request-Id"]] for reply in (asked, killed))
    assert (first["route"], first["status"], first["milliseconds"] > 0) == ("/sparql", 200, True)
    assert (last["status"], last["killed"]) == (503, "query_megabytes")
    assert not re.search(f"(?i)perpetuum|5ec2e7|{beside.token}", text + log.read_text())


def test_a_crashed_worker_is_counted(samples):
    def crash():
        with contextlib.closing(Worker()) as worker:
            worker.call(None, os._exit, 1)

    (app := create_app(samples, "secret")).add_url_rule("/crash", view_func=crash)
    assert app.test_client().get("/crash").status_code == 500
    assert metrics(app.test_client().get("/metrics").text)["kg_pir_workers_killed_total", "crash"] == 1


def test_health_needs_no_token_and_metrics_do(own):
    client = create_app(own, "secret", "0.0.0.0").test_client()
    eventually(lambda: client.get("/health/ready").status_code == 200)
    assert client.get("/metrics").status_code == 401
    assert client.get("/metrics", headers={"Authorization": "Bearer secret"}).status_code == 200
    (own.path / "current").unlink()
    assert [client.get(f"/health/{probe}").status_code for probe in ("live", "ready")] == [200, 503]


def test_a_fault_is_logged_by_its_place_and_a_terminal_gets_nothing_else(samples, monkeypatch, caplog):
    screen, terminal = pty.openpty()
    monkeypatch.setattr(request_log, "STANDARD_ERROR", terminal)
    monkeypatch.setattr(Store, "figure", lambda self, name: {}[name])
    client = create_app(samples, "secret").test_client()
    assert [client.get(path).status_code for path in ("/health/live", "/api/figure?name=perpetuum")] == [200, 500]
    (line,) = logged(text := os.read(screen, 9999).decode())
    assert (line["error"], line["trace"][-1].partition(":")[0]) == ("KeyError", Path(__file__).name)
    assert "perpetuum" not in text + caplog.text


def test_a_log_that_nobody_reads_stops_nothing(monkeypatch):
    unread, pipe = os.pipe()
    monkeypatch.setattr(request_log, "STANDARD_ERROR", pipe)
    log = request_log.RequestLog("all")
    for _ in range(2 * request_log.BACKLOG):
        log.add(200, {}, None)
    assert log.dropped
    os.close(unread)
    eventually(log._waiting.empty)
