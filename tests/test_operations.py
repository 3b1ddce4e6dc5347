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
from conftest import KG_PIR, Server, copy_of, serving
from kg_pir.api import request_log
from kg_pir.api.app import create_app
from prometheus_client.parser import text_string_to_metric_families

from kg_pir import RefusedError, RemoteStore, Store
from kg_pir.graph.folder import Folder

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
        command = [*prefix, KG_PIR, "serve", "--store", store, "--port=0", f"--set=replica_of={WRITER}", *options]
        process = subprocess.Popen(command, stderr=errors)
    try:
        found = eventually(lambda: re.search(r"at (http://[\d.:]+)/ ", log.read_text()) or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield Server(found[1], store, process)
    finally:
        process.terminate()
        process.wait()


def add(store, name):
    store.update(f'INSERT DATA {{ <urn:{name}> rdfs:label "zeppelin" }}')


def found(server):
    return [row["s"] for row in server.query(SEARCH).rows]


def metrics(text):
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return {(sample.name, *sorted(sample.labels.values())): sample.value for sample in samples}


def logged(text):
    return [json.loads(line) for line in text.splitlines() if line.startswith("{")]


def test_replicas_follow_the_writer_and_refuse_writes(samples, tmp_path):
    path = copy_of(samples, tmp_path)
    with replica(path, tmp_path / "a.log") as one, replica(path, tmp_path / "b.log") as other:
        assert found(one) == found(other) == []
        Folder(path).try_lock().close()
        with serving(path) as writer:
            for count, name in enumerate("ab", 1):
                add(RemoteStore(writer.url, writer.token), name)
                assert len(found(one)) == len(found(other)) == count
        state = {"status": "ready", "role": "replica", "generation": int(Folder(path).current().name)}
        eventually(lambda: json.loads(one.call("/health/ready").body) == state)
        for method, target in (("PUT", "/store?default"), ("POST", "/api/jobs"), ("DELETE", "/api/document")):
            reply = one.call(target, "", "text/turtle", method, write=True)
            assert (reply.status, WRITER in reply.text) == (403, True)
        with pytest.raises(RefusedError, match=WRITER):
            RemoteStore(one.url, one.token).update("CLEAR ALL")
        assert not json.loads(one.call("/api", write=True).body)["can_write"]
        assert len(found(one)) == 2


def test_a_replica_serves_a_read_only_mount(own, tmp_path):
    (mount := tmp_path / "mount").mkdir()
    script = 'mount --bind "$0" "$1" && mount -o remount,bind,ro "$1" && ! test -w "$1" && shift && exec "$@"'
    prefix = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, own.path, mount]
    if not shutil.which("unshare") or subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("this machine gives a process no mounts of its own")
    shutil.rmtree(own.path / "thumbnails")
    with replica(mount, tmp_path / "log", prefix=prefix) as server:
        for count, name in enumerate("abc", 1):
            add(own, name)
            assert len(found(server)) == count
        hits = json.loads(server.call("/api/search?figure=US99000001B2:2&text=lens").body)["hits"]
        assert server.call("/thumbnail/" + hits[0]["image"].rpartition("/")[2]).body.startswith(b"\x89PNG")
        assert server.call("/api/export?document=US99000001B2").status == 200
    assert len(list((own.path / "generations").iterdir())) <= 3


def test_metrics_and_the_log_count_requests_and_keep_no_secret(samples, tmp_path):
    path, log = copy_of(samples, tmp_path), tmp_path / "log"
    with replica(path, log, "--set=query_megabytes=200") as server:
        secret = f'ASK {{ <urn:kg-pir:query-image:{"5ec2e7" * 5}> ?p "perpetuum" }}'
        asked = server.call("/sparql?" + urlencode({"query": secret}), write=True, X_Request_Id="perpetuum")
        assert server.query("perpetuum").status == 400
        assert server.call("/perpetuum", method="PERPETUUM").status == 404
        assert server.call("/api/figure?name=perpetuum").status == 400
        assert server.query("SELECT * { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i } ORDER BY ?a").status == 503
        text = eventually(lambda: "kg_pir_figures" in (reply := server.call("/metrics").text) and reply)
        lines = eventually(lambda: len(lines := logged(log.read_text())) > 5 and lines)
    values = metrics(text)
    assert [values["kg_pir_requests_total", "/sparql", *key] for key in (("200", "GET"), ("400", "POST"))] == [1, 1]
    assert values["kg_pir_request_seconds_count", "/sparql"] == 3
    assert values["kg_pir_workers_killed_total", "query_megabytes"] == 1
    assert values["kg_pir_documents",] == len(samples.documents())
    assert values["kg_pir_figures",] == len(samples.query("SELECT * { ?f a pir:Figure }"))
    assert values["kg_pir_generation",] == int(Folder(path).current().name) and values["kg_pir_generation_age_seconds",]
    assert (lines[0]["id"], lines[0]["route"], lines[0]["status"]) == (asked.headers["X-Request-Id"], "/sparql", 200)
    assert lines[0]["milliseconds"] > 0 and lines[4]["killed"] == "query_megabytes"
    assert not re.search(f"(?i)perpetuum|5ec2e7|{server.token}", text + log.read_text())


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
