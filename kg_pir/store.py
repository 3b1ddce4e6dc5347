"""A store in a folder: its worker processes, and the way to its writer."""

import contextlib
import json
import logging
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import msgspec
import pyoxigraph as ox

from kg_pir import exchange, inquiries, invitations, tasks
from kg_pir.collection import Collection, Location, Progress, content_of, several, unseen
from kg_pir.descriptors.choice import Choice, choose, kept_names
from kg_pir.errors import InputError, NotFoundError, StoreError, UsageError
from kg_pir.graph.folder import Folder, write_whole
from kg_pir.graph.terms import digest_of, source_mark
from kg_pir.model import Picture, QueryImage
from kg_pir.processes import Limits, Pool
from kg_pir.query import execution
from kg_pir.query.images import QueryImages
from kg_pir.query.request import Answer, Request
from kg_pir.report import Outcome, Reindexing
from kg_pir.settings import MEGABYTE, cores, load_settings
from kg_pir.writing import OwnWriter, ServersWriter, find_writer

KINDS = ("patents", "figures", "trademarks")
log = logging.getLogger("kg_pir")


def _describe_query_image(data: bytes, choice: Choice) -> QueryImage:
    from kg_pir.extraction import describe_query_image  # only the worker needs the image libraries

    return describe_query_image(data, choice)


def _thumbnail_of_file(path: Path) -> bytes:
    from kg_pir.pictures import thumbnail_of_file

    return thumbnail_of_file(path)


def _release(pools: list[Pool], scratch: Path) -> None:
    for pool in pools:
        pool.close()
    shutil.rmtree(scratch, ignore_errors=True)


class Store(Collection):
    """A folder of patents as RDF. It is made by the first write. Any number of threads and processes may use it."""

    def __init__(self, path: Location = "kg-pir-store", **settings: object) -> None:
        self._folder = Folder(Path(path).expanduser().resolve())
        self.path = self._folder.path
        self.settings = load_settings(self.path, settings)
        self._queries, self._pictures = Pool(self.settings.query_workers or cores() + 1), Pool(1)
        self._images = QueryImages(Path(tempfile.mkdtemp(prefix="kg-pir-")), self.settings.image_seconds)
        self._held: OwnWriter | ServersWriter | None = None
        self._serving = False
        self._handover, self._reading_topic = threading.Lock(), threading.Lock()
        self._base: str | None = None
        self._finaliser = weakref.finalize(self, _release, [self._queries, self._pictures], self._images.folder)

    def close(self) -> None:
        self._finaliser()
        if self._held:
            self._held.close()

    @property
    def base(self) -> str:
        self._base = self._base or self._folder.base()
        return self._base

    # Reading

    def _read(self, function: Callable[..., Any], *arguments: object, limited: bool = True) -> Any:
        if not self._base and self.base and not self._folder.exists():  # its first writer has only just begun
            with self._writer():
                pass
        return self._queries.call(
            Limits.of("query", self.settings) if limited else None, function, self.path, *arguments
        )

    def _request(self, sparql: str, options: dict[str, Any]) -> Request:
        return Request(sparql.removeprefix("\ufeff"), self._images, self.settings.allowed_services, **options)

    def answer(self, sparql: str, **options: Any) -> Answer:
        """The options are the fields of `Request`."""
        return self._read(execution.answer_newest, self._request(sparql, options))

    def run(self, task: tasks.Task) -> Any:
        if not isinstance(task, tasks.Change):
            return self._read(inquiries.inquire, task, self._images, limited=task.is_light)
        with self._writer() as writer:
            return writer.run(task)

    @cached_property
    def _choice(self) -> Choice:
        return choose(kept_names(self.settings), self.settings)

    def add_query_image(self, image: bytes | Location) -> str:
        if len(data := content_of(image)) > self.settings.image_megabytes * MEGABYTE:
            raise InputError("the image is larger than the setting image_megabytes allows")
        try:
            return self._images.add(
                self._pictures.call(Limits.of("page", self.settings), _describe_query_image, data, self._choice)
            )
        except InputError as error:
            raise InputError(f"the query image cannot be used: {error}") from None

    def add_topic(self, file: Location | None = None, *, text: str | None = None) -> str:
        from kg_pir import topic_reading  # with SciPy

        if (file is None) == (text is None):
            raise UsageError("give a file or a text as the topic")
        try:
            with self._reading_topic:
                read = (
                    topic_reading.of_text(text or "")
                    if file is None
                    else topic_reading.of_file(Path(file), self._folder, self.settings)
                )
            return self._images.add(
                self._pictures.call(
                    Limits.of("page", self.settings), topic_reading.topic_in, read, self.base, self.settings
                )
            )
        except InputError as error:
            raise InputError(f"the topic cannot be used: {error}") from None

    def image_path(self, image: str) -> Path:
        """The PNG file of a pir:image or a pir:sheetImage."""
        if not (path := self._folder.image(digest_of(image))).is_file():
            raise NotFoundError("the store has no such image")
        return path

    def thumbnail_path(self, image: str) -> Path:
        if not (path := self._folder.thumbnail(digest := digest_of(image))).exists():
            small = self._pictures.call(Limits.of("page", self.settings), _thumbnail_of_file, self.image_path(image))
            self._folder.keep_image(digest, Picture(b"", small))
        return path

    def image(self, iri: str) -> bytes:
        return self.image_path(iri).read_bytes()

    def export(
        self,
        output: IO[bytes],
        format: str = "nquads",
        graph: str | None = None,
        *,
        document: str | None = None,
        images: bool = False,
        terms: str = "pir",
    ) -> None:
        export = exchange.Export(format, graph, document and self.find(document), images, terms)
        with tempfile.NamedTemporaryFile() as file:
            self._read(exchange.write_export, Path(file.name), export, limited=False)
            shutil.copyfileobj(file, output)

    # Writing

    @contextlib.contextmanager
    def _writer(self) -> Iterator[OwnWriter | ServersWriter]:
        if self._serving:
            with self._handover:
                held = self._held
            if held:
                yield held
                return
        with contextlib.closing(find_writer(self._folder, self.settings, log.warning)) as writer:
            yield writer

    def serve_writes(self, host: str, port: int) -> str:
        """Becomes the writer until closed, and tells other commands to send their writes here. Returns the token.

        While an ingest holds the lock, queries are answered, and writes wait.
        """

        def take_over() -> None:
            try:
                self._held = find_writer(self._folder, self.settings, log.warning, must_own=True)
                write_whole(self._folder.server_file, json.dumps({"host": host, "port": port}).encode())
            finally:
                self._handover.release()

        self._folder.prepare(self.settings.base)
        self._handover.acquire()
        self._serving = True
        if lock := self._folder.try_lock():
            lock.close()
        if lock or self._folder.server_file.exists():
            take_over()
        else:
            threading.Thread(target=take_over, daemon=True).start()
        return self._folder.token()

    def workbench_link(self) -> str:
        """A link to the running server that gives a browser write access, once."""
        if lock := self._folder.try_lock() if self.base else None:
            lock.close()
        if lock or not self._folder.server_file.exists():
            raise StoreError(f"no server is running on {self.path}: start one with `kg-pir serve`")
        return invitations.link(self._folder.token(), **json.loads(self._folder.server_file.read_bytes()))

    def warm_up(self) -> None:
        self._read(execution.warm_up, limited=False)

    def ingest(
        self,
        paths: Location | Iterable[Location],
        kind: str = "patents",
        jobs: int | None = None,
        progress: Progress = unseen,
        cluster: str | None = None,
    ) -> list[Outcome]:
        """A path may be a URL that fsspec knows. `cluster` is the address of a Dask scheduler, to read the pages."""
        from kg_pir.pipeline import Ingestion  # the image libraries take most of a second to load

        if kind not in KINDS or (jobs is not None and jobs < 1):
            raise UsageError(f"the kind must be one of {', '.join(KINDS)}, and the number of jobs 1 or more")
        with self._writer() as writer:
            generation, lease = self._folder.lease()
            with lease:
                graph = ox.Store.read_only(str(generation / "graph"))

                def is_filed(digest: str, way: str) -> bool:
                    return source_mark(self.base, digest, way) in graph

                return Ingestion(
                    self._folder,
                    self.settings,
                    kind,
                    jobs or cores(),
                    is_filed,
                    self._folder.keep_image,
                    lambda delivery: writer.file(msgspec.json.encode(delivery)),
                    progress,
                    cluster=cluster,
                ).run(several(paths))

    def reindex(self, jobs: int | None = None, progress: Progress = unseen) -> Reindexing:
        from kg_pir.reindexing import reindex

        if not self.base or (jobs is not None and jobs < 1):
            raise UsageError("the number of jobs must be 1 or more")
        with self._writer() as writer:

            def run(task: tasks.Task) -> Any:
                return writer.run(task) if isinstance(task, tasks.Change) else self.run(task)

            return reindex(self.settings, jobs or cores(), run, self.image_path, progress)

    def handed_over(self, name: str) -> Path:
        """The file that another process has linked under this name, for import."""
        return self._folder.handed_over(name)

    def file_readings(self, delivery: bytes) -> None:
        """Files what another process's ingest has read."""
        with self._writer() as writer:
            writer.file(delivery)

    def update(self, sparql: str, **options: Any) -> None:
        with self._writer() as writer:
            writer.update(self._request(sparql, options))

    def import_rdf(
        self,
        file: Location,
        media_type: str | None = None,
        graph: str | None = None,
        replace: bool = False,
        base: str | None = None,
    ) -> bool:
        path = Path(file)
        with tempfile.TemporaryDirectory() as scratch:
            if (media_type := exchange.media_type_of(path, media_type)) == exchange.ZIP:
                path = exchange.unpack_export(path, self._folder, Path(scratch), self.settings.archive_expansion)
                media_type = exchange.media_type_of(path, None)
            with self._writer() as writer:
                return writer.load(path, media_type, base or self.base, graph, replace)

    def drop_graph(self, graph: str) -> None:
        with self._writer() as writer:
            writer.drop(graph)
