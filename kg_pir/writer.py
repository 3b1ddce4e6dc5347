"""The one writer of a store. It works on a copy of the newest generation, and publishes each write as the next."""

import contextlib
import secrets
import shutil
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
import pyoxigraph as ox

from kg_pir.errors import InputError, NotFoundError, StoreError
from kg_pir.graph import ontology
from kg_pir.graph.folder import Folder, linked_copy
from kg_pir.graph.vocabulary import DEFAULT
from kg_pir.indexes.view import INDEXED, View
from kg_pir.model import Delivery
from kg_pir.query.execution import graph_name
from kg_pir.query.request import Request
from kg_pir.query.updates import apply_update
from kg_pir.settings import Settings
from kg_pir.tasks import Task

# A larger file is written straight to the graph's files, and not through a transaction.
BULK_BYTES = 2_000_000
# Statements. After loading more, the graph's files are compacted.
COMPACTION = 1_000_000


class _DryRunError(Exception):
    """Drops a write."""


class Writer:
    """Only for the process that holds the store's lock."""

    def __init__(self, path: Path) -> None:
        self._folder = Folder(path)
        self._view: View | None = None

    def _recovered(self) -> View:
        """Whatever an earlier writer left unpublished was never acknowledged, and is dropped."""
        shutil.rmtree(self._folder.work, ignore_errors=True)
        work = self._folder.work / secrets.token_hex(4)
        if self._folder.exists():
            linked_copy(self._folder.current(), work)
        work.mkdir(parents=True, exist_ok=True)
        return View(work, ox.Store(str(work / "graph")))

    @contextlib.contextmanager
    def _writing(self) -> Iterator[View]:
        """All of a write is published, or none of it."""
        try:
            view, self._view = self._view or self._recovered(), None
            yield view
            with self._folder.publishing() as generation:
                view.graph.backup(str(generation / "graph"))
                for index in view.folder.iterdir():
                    if index.name != "graph":
                        linked_copy(index, generation / index.name)
        except OSError as error:
            raise StoreError(f"the store could not be written, and is as it was: {error}") from None
        self._view = view

    def create(self) -> None:
        if not self._folder.exists():
            with self._writing() as view:
                ontology.install(view.graph)
                view.refresh(None)

    def _change(self, settings: Settings, work: Callable[[Any], Any], dry_run: bool = False) -> Any:
        from kg_pir.changes import Changes  # it loads spaCy and SciPy, which no other write needs

        with contextlib.suppress(_DryRunError):
            with self._writing() as view:
                result = work(changes := Changes(view.graph, self._folder, settings))
                if dry_run:
                    raise _DryRunError
                view.refresh(changes.touched)
            for digest in changes.unused_images:
                self._folder.delete_image(digest)
        return result

    def file(self, delivery: bytes, settings: Settings) -> None:
        try:
            delivered = msgspec.json.decode(delivery, type=Delivery)
        except msgspec.DecodeError as error:
            raise InputError(f"the readings are malformed: {error}") from None
        self._change(settings, lambda changes: changes.file(delivered))

    def run(self, task: Task, settings: Settings) -> Any:
        return self._change(settings, lambda changes: changes.run(task), getattr(task, "dry_run", False))

    def update(self, request: Request) -> None:
        with self._writing() as view:
            view.refresh(apply_update(view, request))

    def load(self, file: Path, media_type: str, base: str | None, graph: str | None, replace: bool) -> bool:
        """Adds RDF to one graph ("" is the default one) or, given None, to those that it names. True if that is new."""
        target = graph_name(graph) if graph else DEFAULT
        touched: set[Any] = set()
        count = 0

        def quads() -> Iterator[ox.Quad]:
            nonlocal count
            format_ = ox.RdfFormat.from_media_type(media_type)
            for quad in ox.parse(
                source, format_, base_iri=base, without_named_graphs=graph is not None, rename_blank_nodes=True
            ):
                count += 1
                if graph:
                    quad = ox.Quad(quad.subject, quad.predicate, quad.object, target)
                elif quad.predicate in INDEXED:
                    touched.add(quad.subject)
                yield quad

        with self._writing() as view, file.open("rb") as source:
            source.seek(3 * (source.read(3) == b"\xef\xbb\xbf"))
            created = not view.graph.contains_named_graph(target)
            if replace:
                view.graph.clear_graph(target)
            view.graph.add_graph(target)
            try:
                (view.graph.bulk_extend if file.stat().st_size > BULK_BYTES else view.graph.extend)(quads())
            except SyntaxError as error:
                raise InputError(error.msg) from None
            if count > COMPACTION:
                view.graph.optimize()
            view.refresh(None if replace and not graph else touched)
        return created

    def drop(self, graph: str) -> None:
        with self._writing() as view:
            target = graph_name(graph) if graph else DEFAULT
            if not view.graph.contains_named_graph(target):
                raise NotFoundError(f"the store has no graph <{graph}>")
            view.graph.remove_graph(target)
            view.refresh([] if graph else None)


@lru_cache(maxsize=1)
def _writer(path: Path) -> Writer:
    return Writer(path)


def write(path: Path, method: str, *arguments: object) -> Any:
    """Calls a method of this process's writer."""
    return getattr(_writer(path), method)(*arguments)
