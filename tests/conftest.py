import contextlib
import fcntl
import json
import os
import shutil
import subprocess
import sys
import time
import urllib.error
import urllib.request
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest

import kg_pir
from kg_pir.descriptors.dinov2 import onnx_file
from kg_pir.samples import write_samples

KG_PIR = str(Path(sys.executable).with_name("kg-pir"))
ROOT = Path(__file__).resolve().parents[1]
# The tests start hundreds of processes, each of which would compile the package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
SHARED = ROOT.parent / "shared" / "data"


def pytest_collection_modifyitems(items):
    """Of the tests that share a name, xdist would run one and say nothing of the rest."""
    if shared := [name for name, count in Counter(item.nodeid for item in items).items() if count > 1]:
        raise pytest.UsageError(f"Several tests have the name {shared[0]}")


def cli(*arguments, stdin=None):
    return subprocess.run([KG_PIR, *map(str, arguments)], input=stdin, capture_output=True, text=True, timeout=300)


@dataclass
class Reply:
    status: int
    headers: object
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @property
    def rows(self):
        return [{k: v["value"] for k, v in row.items()} for row in json.loads(self.body)["results"]["bindings"]]


@dataclass
class Server:
    url: str
    store: Path
    process: subprocess.Popen

    @property
    def token(self):
        return (self.store / "token").read_text()

    def call(self, path, body=None, content_type=None, method=None, write=False, **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers |= {"Content-Type": content_type} if content_type else {}
        headers |= {"Authorization": f"Bearer {self.token}"} if write else {}
        data = body.encode() if isinstance(body, str) else body
        request = urllib.request.Request(self.url + path, data, headers, method=method)
        try:
            reply = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=120)
        except urllib.error.HTTPError as error:
            reply = error
        with reply:
            return Reply(reply.status, reply.headers, reply.read())

    def query(self, text, **headers):
        return self.call("/sparql", text, "application/sparql-query", **headers)

    def update(self, text):
        return self.call("/sparql", text, "application/sparql-update", write=True)


@contextlib.contextmanager
def serving(store, *options, command="serve"):
    process = subprocess.Popen([KG_PIR, command, "--store", store, "--port", "0", *options])
    try:
        deadline = time.monotonic() + 120
        while not (store / "server.json").exists():
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.05)
        port = json.loads((store / "server.json").read_text())["port"]
        yield Server(f"http://127.0.0.1:{port}", store, process)
    finally:
        process.terminate()
        process.wait()


@pytest.fixture(scope="session")
def once(tmp_path_factory, worker_id):
    """Makes a folder once for all the processes of a run."""
    root = tmp_path_factory.getbasetemp()

    def made(name, make):
        folder = (root if worker_id == "master" else root.parent) / name
        with folder.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not folder.exists():
                make(new := tmp_path_factory.mktemp(name))
                new.rename(folder)
        return folder

    return made


@pytest.fixture(scope="session")
def sample_pdfs(once):
    return sorted(once("samples", write_samples).iterdir())


@pytest.fixture(scope="session")
def samples(once, tmp_path_factory, sample_pdfs):
    """A store of the sample patents, which no test changes."""

    def ingest(folder):
        with kg_pir.Store(folder) as store:
            store.ingest(sample_pdfs)

    with kg_pir.Store(copy_of(once("ingested", ingest), tmp_path_factory.mktemp("store"))) as store:
        yield store


@pytest.fixture
def store(tmp_path):
    with kg_pir.Store(tmp_path / "store") as store:
        yield store


def copy_of(store, folder):
    return shutil.copytree(store, folder / "kg-pir-store", ignore=shutil.ignore_patterns("work", "token"))


@pytest.fixture
def own(samples, tmp_path):
    """A store of the sample patents, to change."""
    with kg_pir.Store(copy_of(samples.path, tmp_path)) as store:
        yield store


@pytest.fixture(scope="session")
def model():
    try:
        return onnx_file("")
    except kg_pir.ModelError as error:
        pytest.skip(str(error))
