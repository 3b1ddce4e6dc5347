"""A store of two tiny patents, and ways to change and to damage it quickly. PYTEST_DONT_REWRITE"""

import shutil

import pyoxigraph as ox
import pytest

import kg_pir
from benchmarks.crashes import Bench
from kg_pir.graph import named_pictures, picture_files
from kg_pir.graph.folder import Folder
from kg_pir.runtime.processes import Worker
from kg_pir.writing.writer import Writer

VALVES = 'SELECT ?f { ?f text:query (pir:caption "valve") } ORDER BY ?f'


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    return Bench(tmp_path_factory.mktemp("crashes"))


@pytest.fixture
def small(bench, tmp_path):
    """A store of two tiny patents, to change."""
    with kg_pir.Store(shutil.copytree(bench.start, tmp_path / "small"), descriptors="ahdh") as store:
        yield store


class InProcess:
    """The writer without its process, which would load spaCy for each write."""

    def __init__(self, folder, settings, *_):
        folder.prepare(settings.base)
        self._writer, self._settings = Writer(folder.path), settings
        self._writer.create()

    def file(self, delivery):
        self._writer.file(delivery, self._settings)

    def run(self, task):
        return self._writer.run(task, self._settings)

    def close(self):
        pass


@pytest.fixture
def quick(monkeypatch):
    """No process is started to write, or to read pages."""
    monkeypatch.setattr("kg_pir.stores.local.find_writer", InProcess)
    for module in ("pipeline", "runtime.processes"):
        monkeypatch.setattr(f"kg_pir.{module}.Worker", Direct)


class Direct(Worker):
    def call(self, limits, function, *arguments):
        if function.__module__ in ("kg_pir.ingestion.extraction", "kg_pir.readers.fulltext", "test_durability"):
            return function(*arguments)
        return super().call(limits, function, *arguments)


def pictures(store, kind="images"):
    return set(picture_files.held(Folder(store.path), kind))


def named(store):
    return named_pictures.in_graph(ox.Store.read_only(str(Folder(store.path).current() / "graph")))


def spoil(file):
    """Flips one bit, in a file of its own."""
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.unlink()
    file.write_bytes(content)


def largest(store, pattern):
    return max(Folder(store.path).current().glob(pattern), key=lambda file: file.stat().st_size)
