"""The one writer of a store. It works on a copy of the newest generation, and publishes each write as the next."""

import contextlib
import gc
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import pyoxigraph as ox

from kg_pir.errors import InputError, NotFoundError, StoreError
from kg_pir.graph import checksums, named_pictures, ontology, picture_files
from kg_pir.graph.folder import Folder, linked_copy
from kg_pir.graph.picture_files import recover
from kg_pir.graph.terms import image_node, iri, minted
from kg_pir.graph.vocabulary import DEFAULT
from kg_pir.indexes.view import INDEXED, View
from kg_pir.model import Delivery
from kg_pir.query.request import Request
from kg_pir.query.updates import apply_update
from kg_pir.readers.limits import check_rdf_file
from kg_pir.runtime.scratch import sweep_scratch
from kg_pir.settings import Settings
from kg_pir.tasks import Repair, Task
from kg_pir.writing.aftermath import follow_up

if TYPE_CHECKING:
    from kg_pir.writing.changes import Changes

# A larger file is written straight to the graph's files, and not through a transaction.
BULK_BYTES = 2_000_000
# Statements. After loading more, the graph's files are compacted.
COMPACTION = 1_000_000


class _DryRunError(Exception):
    """Drops a write."""


@dataclass
class _Write:
    view: View
    pictures: set[str] = field(default_factory=set)  # that it brings, which wait on a stage
    unused: set[str] = field(default_factory=set)  # pictures to delete once it is published
    needs_pictures: bool = False  # RDF may be imported without them


class Writer:
    """Only for the process that holds the store's lock."""

    def __init__(self, path: Path) -> None:
        self._folder = Folder(path)
        self._view: View | None = None

    def _recovered(self, with_indexes: bool) -> View:
        recover(self._folder)
        (work := self._folder.work / secrets.token_hex(4)).mkdir(parents=True)
        if self._folder.exists():
            current = self._folder.current()
            lost = [name for name in checksums.noted(current) if not (current / name).exists()]
            # RocksDB would take a folder with no files for an empty graph, and a lost index would be carried on.
            if not (current / "graph" / "CURRENT").exists() or (lost if with_indexes else checksums.of_graph(lost)):
                raise StoreError(f"files of {current} are missing: run `kg-pir check`")
            for part in filter(Path.is_dir, current.iterdir()) if with_indexes else [current / "graph"]:
                linked_copy(part, work / part.name)
        return View(work, ox.Store(str(work / "graph")))

    def _publish(self, write: _Write) -> None:
        folder, view = self._folder, write.view
        if picture_files.admit(folder, write.pictures, write.unused) and write.needs_pictures:
            raise InputError("the readings name pictures that the store was not given")
        with folder.publishing() as generation:
            view.graph.backup(str(generation / "graph"))
            for index in view.folder.iterdir():
                if index.name != "graph":
                    linked_copy(index, generation / index.name)
            checksums.note(generation, folder.current() if folder.exists() else None)

    @contextlib.contextmanager
    def _writing(self, with_indexes: bool = True) -> Iterator[_Write]:
        """All of a write is published, or none of it."""
        view, self._view = self._view if with_indexes else None, None
        try:
            yield (write := _Write(view or self._recovered(with_indexes)))
            self._publish(write)
        except Exception as error:
            recover(self._folder)  # at once, since the disk may be full
            if isinstance(error, OSError):
                raise StoreError(f"the store could not be written, and is as it was: {error}") from None
            raise
        picture_files.settle(self._folder)
        sweep_scratch(self._folder.path)
        self._view = write.view

    def create(self) -> None:
        if not self._folder.exists():
            with self._writing() as write:
                ontology.install(write.view.graph)
                write.view.refresh(None)

    @contextlib.contextmanager
    def _changing(self, settings: Settings) -> Iterator[tuple[_Write, Changes]]:
        from kg_pir.writing.changes import Changes  # it loads spaCy and SciPy, which no other write needs

        with self._writing() as write:
            yield write, (changes := Changes(write.view.graph, self._folder, settings))
            write.view.refresh(changes.touched)
            write.unused |= changes.unused_images

    def file(self, delivery: bytes, settings: Settings) -> None:
        from kg_pir.graph.removal import unused_pictures
        from kg_pir.publications.merging import stem_of

        try:
            delivered = msgspec.json.decode(delivery, type=Delivery)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise InputError(f"the readings are malformed: {error}") from None
        with self._changing(settings) as (write, changes):
            graph, base = write.view.graph, self._folder.base()
            records = {minted(base, "record", stem_of(reading)) for reading in delivered.documents}
            earlier = set().union(*(named_pictures.in_record(graph, record) for record in records))
            changes.file(delivered)
            write.pictures, write.needs_pictures = named_pictures.in_json(delivery.decode()), True
            write.unused = unused_pictures(graph, partial(image_node, base), earlier - write.pictures)

    def _repair(self, task: Repair) -> int:
        """Gives the number of pictures deleted."""
        with self._writing(with_indexes=not task.indexes) as write:
            write.view.refresh(None if task.indexes else [])
            write.unused = set(picture_files.held(self._folder)) - named_pictures.in_graph(write.view.graph)
        return len(write.unused)

    def run(self, task: Task, settings: Settings) -> Any:
        if isinstance(task, Repair):
            return self._repair(task)
        with contextlib.suppress(_DryRunError), self._changing(settings) as (_, changes):
            result = changes.run(task)
            if getattr(task, "dry_run", False):
                raise _DryRunError
        return result

    def update(self, request: Request, settings: Settings) -> None:
        with self._writing() as write:
            effects = apply_update(write.view, request)
            follow_up(write.view.graph, self._folder.current(), effects, settings)
            write.view.refresh(effects.subjects)

    def load(self, file: Path, media_type: str, base: str | None, graph: str | None, replace: bool) -> bool:
        """Adds RDF to one graph ("" is the default one) or, given None, to those that it names. True if that is new."""
        check_rdf_file(file, media_type)
        target = iri(graph) if graph else DEFAULT
        touched: set[Any] = set()
        count, is_staged = 0, file.resolve().parent in picture_files.stages(self._folder)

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

        with self._writing() as write, file.open("rb") as source:
            view = write.view
            statements = named_pictures.noting(quads(), write.pictures) if is_staged else quads()
            source.seek(3 * (source.read(3) == b"\xef\xbb\xbf"))
            created = not view.graph.contains_named_graph(target)
            if replace:
                view.graph.clear_graph(target)
            view.graph.add_graph(target)
            try:
                (view.graph.bulk_extend if file.stat().st_size > BULK_BYTES else view.graph.extend)(statements)
            except SyntaxError as error:
                raise InputError(error.msg) from None
            if count > COMPACTION:
                view.graph.optimize()
            view.refresh(None if replace and not graph else touched)
        return created

    def drop(self, graph: str) -> None:
        with self._writing() as write:
            view = write.view
            target = iri(graph) if graph else DEFAULT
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


def retire() -> None:
    """Closes this process's copy of the store, whose lock it no longer has."""
    _writer.cache_clear()
    gc.collect()
