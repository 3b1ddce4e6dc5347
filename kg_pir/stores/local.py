"""A store in a folder: its worker processes, and the way to its writer."""

import contextlib
import hashlib
import json
import logging
import math
import shutil
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

import msgspec

from kg_pir import tasks
from kg_pir.descriptors.choice import Choice, choose, kept_names
from kg_pir.descriptors.versions import VERSIONS
from kg_pir.errors import InputError, KgPirError, NotFoundError, StoreError, UsageError
from kg_pir.graph import named_pictures
from kg_pir.graph.folder import Folder, graph_of
from kg_pir.graph.picture_files import Stage
from kg_pir.graph.terms import digest_of, source_mark
from kg_pir.keeping import backups, exchange
from kg_pir.model import Delivery, Picture
from kg_pir.priorart import PATTERNS
from kg_pir.query.images import QueryImages
from kg_pir.query.request import Answer, Request
from kg_pir.report import Checkup, Outcome, Reindexing
from kg_pir.runtime import invitations
from kg_pir.runtime.flushing import write_whole
from kg_pir.runtime.pretrained import patience
from kg_pir.runtime.processes import Deferred, Delayed, Limits, Pool, Worker
from kg_pir.runtime.scratch import Scratch, sweep_scratch
from kg_pir.settings import MEGABYTE, cores, load_settings
from kg_pir.stores.collection import Collection, Location, Progress, content_of, several, unseen
from kg_pir.stores.remote import RemoteStore
from kg_pir.writing.routes import OwnWriter, ServersWriter, find_writer

KINDS = ("patents", "figures", "trademarks")
# Seconds after the last write, when idle workers let go of the generations that they have open.
RETIREMENT_SECONDS = 5
log = logging.getLogger("kg_pir")


_answer, _open_newest, _warm_up = (
    Deferred("query.execution", name) for name in ("answer_newest", "open_newest", "warm_up")
)
_inquire = Deferred("asking.inquiries", "inquire")
_thumbnail_of_file = Deferred("ingestion.pictures", "thumbnail_of_file")
_describe_image, _describe_sketch, _rehearse = (
    Deferred("ingestion.query_images", name) for name in ("describe_query_image", "describe_sketch", "rehearse")
)


def _jobs(asked: int | None) -> int:
    if asked is not None and asked < 1:
        raise UsageError("the number of jobs must be 1 or more")
    return asked or cores()


def _retire_generations(folder: Folder, queries: Pool, limits: Limits) -> None:
    with queries.idle_workers() as workers:
        for worker in workers:
            with contextlib.suppress(KgPirError):
                worker.call(limits, _open_newest, folder.path)
    folder.sweep()


def _release(pools: list[Pool | Worker], scratch: Scratch, retirement: Delayed, folder: Folder) -> None:
    for pool in pools:
        pool.close()
    scratch.close()
    if retirement.cancel():
        folder.sweep()


class Store(Collection):
    """A folder of patents as RDF. It is made by the first write. Any number of threads and processes may use it."""

    def __init__(self, path: Location = "kg-pir-store", **settings: object) -> None:
        self._folder = Folder(Path(path).expanduser().resolve())
        self.path = self._folder.path
        if self._folder.is_prepared():
            self._folder.facts()  # a newer format is refused before anything else of it is read
        self._given = settings
        self.settings = load_settings(self.path, settings)
        sweep_scratch()
        self._queries, self._pictures = Pool(self.settings.query_workers or cores() + 1), Pool(1)
        self._images = QueryImages((scratch := Scratch()).path, self.settings.image_seconds)
        self._writing = Worker()  # only for the thread that holds the lock
        self._held: OwnWriter | ServersWriter | None = None
        self._handover, self._reading_topic = threading.Lock(), threading.Lock()
        self._base: str | None = None
        self._chosen: tuple[Choice, float] | None = None  # and until when that holds
        self._retire = partial(_retire_generations, self._folder, self._queries, Limits.of("query", self.settings))
        self._retirement = Delayed(RETIREMENT_SECONDS, self._retire)
        self._finaliser = weakref.finalize(
            self, _release, [self._queries, self._pictures, self._writing], scratch, self._retirement, self._folder
        )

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
        if not self._base:
            self._require_generation()
        return self._queries.call(
            Limits.of("query", self.settings) if limited else None, function, self.path, *arguments
        )

    def _on_pictures(self, function: Callable[..., Any], *arguments: object) -> Any:
        return self._pictures.call(Limits.of("page", self.settings), function, *arguments)

    def _request(self, sparql: str, options: dict[str, Any]) -> Request:
        sizes = {name: getattr(self.settings, name) for name in ("statement_megabytes", "result_megabytes")}
        return Request(
            sparql.removeprefix("\ufeff"),
            self._images,
            self.settings.allowed_services,
            patterns=PATTERNS,
            **sizes,
            **options,
        )

    def answer(self, sparql: str, **options: Any) -> Answer:
        """The options are the fields of `Request`."""
        return self._read(_answer, self._request(sparql, options))

    def run(self, task: tasks.Task) -> Any:
        if not isinstance(task, tasks.Change):
            return self._read(_inquire, task, self._images, limited=task.is_light)
        with self._writer() as writer:
            result = writer.run(task)
        if isinstance(task, tasks.RemoveDocument | tasks.Repair):
            self._retire()
        return result

    @property
    def _choice(self) -> Choice:
        """A model that was missing is looked for again."""
        if not self._chosen or time.monotonic() >= self._chosen[1]:
            choice = choose(names := kept_names(self.settings), self.settings)
            is_whole = set(choice.names) == VERSIONS.keys() & names
            self._chosen = choice, math.inf if is_whole else time.monotonic() + patience(self.settings.models)
        return self._chosen[0]

    def add_query_image(self, image: bytes | Location, sketch: bool = False) -> str:
        most = self.settings.image_megabytes * MEGABYTE
        if len(data := content_of(image, most + 1)) > most:
            raise InputError("the image is larger than the setting image_megabytes allows")
        try:
            return self._images.add(
                self._on_pictures(_describe_sketch if sketch else _describe_image, data, self._choice)
            )
        except InputError as error:
            raise InputError(f"the query image cannot be used: {error}") from None

    def _add_topic(self, file: Location | None, text: str) -> str:
        from kg_pir.stores import topic_reading  # with SciPy

        try:
            with self._reading_topic:
                read = (
                    topic_reading.of_text(text)
                    if file is None
                    else topic_reading.of_file(Path(file), self._folder, self.settings)
                )
            return self._images.add(self._on_pictures(topic_reading.topic_in, read, self.base, self.settings))
        except InputError as error:
            raise InputError(f"the topic cannot be used: {error}") from None

    def image_path(self, image: str) -> Path:
        """The PNG file of a pir:image or a pir:sheetImage."""
        if not (path := self._folder.image(digest_of(image))).is_file():
            raise NotFoundError("the store has no such image")
        return path

    def thumbnail_path(self, image: str) -> Path:
        if not (path := self._folder.thumbnail(digest := digest_of(image))).exists():
            small = self._on_pictures(_thumbnail_of_file, self.image_path(image))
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
        self.settings.refuse_if_replica()
        with contextlib.ExitStack() as stack:
            stack.callback(self._retirement.restart)
            with self._handover:
                held = self._held
            yield held or stack.enter_context(
                contextlib.closing(find_writer(self._folder, self.settings, log.warning, self._writing))
            )

    def serve_writes(self, host: str, port: int) -> str:
        """Becomes the writer until closed, and tells other commands to send their writes here. Returns the token.

        While an ingest holds the lock, queries are answered, and writes wait.
        """

        def take_over() -> None:
            try:
                self._held = find_writer(self._folder, self.settings, log.warning, self._writing, must_own=True)
                write_whole(
                    self._folder.server_file,
                    json.dumps({"host": host, "port": port, "settings": self._settings_digest}).encode(),
                )
            finally:
                self._handover.release()

        self._folder.prepare(self.settings.base)
        token = self._folder.token()  # before any command can find the server
        self._handover.acquire()
        if lock := self._folder.try_lock():
            lock.close()
        if lock or self._folder.server_file.exists():
            take_over()
        else:
            threading.Thread(target=take_over, daemon=True).start()
        return token

    @property
    def _settings_digest(self) -> str:
        return hashlib.sha256(repr(self.settings).encode()).hexdigest()

    def _server(self) -> dict[str, Any] | None:
        """What the running server says of itself. One that was killed has left its file, but not the lock."""
        with contextlib.suppress(FileNotFoundError):
            server = json.loads(self._folder.server_file.read_bytes())
            if not (lock := self._folder.try_lock()):
                return server
            lock.close()
        return None

    def quickest(self) -> Collection:
        """For a single job: the running server, whose workers are started already, if its settings are these."""
        with contextlib.suppress(OSError):  # someone who may only read the folder has neither the lock nor the token
            if (server := self._server()) and server.get("settings") == self._settings_digest:
                return RemoteStore(invitations.server_url(server["host"], server["port"]), self._folder.token())
        return self

    def workbench_link(self) -> str:
        """A link to the running server that gives a browser write access, once."""
        if not (self.base and (server := self._server())):
            raise StoreError(f"no server is running on {self.path}: start one with `kg-pir serve`")
        return invitations.link(self._folder.token(), server["host"], server["port"])

    def warm_up(self) -> None:
        """Pays the costs of the first search and, if the store can be searched by one, of the first sketch."""
        if self._read(_warm_up, limited=False):
            self._on_pictures(_rehearse, self._choice)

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

        if kind not in KINDS:
            raise UsageError(f"the kind must be one of {', '.join(KINDS)}")
        jobs = _jobs(jobs)
        with self._writer() as writer:
            generation, lease = self._folder.lease()
            with lease, Stage(self._folder) as stage:
                graph = graph_of(generation)

                def is_filed(digest: str, way: str) -> bool:
                    return source_mark(self.base, digest, way) in graph

                def deliver(delivery: Delivery) -> None:
                    writer.file(encoded := msgspec.json.encode(delivery))
                    stage.release(named_pictures.in_json(encoded.decode()))

                return Ingestion(
                    self._folder,
                    self.settings,
                    kind,
                    jobs,
                    is_filed,
                    stage.keep,
                    deliver,
                    progress,
                    cluster=cluster,
                ).run(several(paths))

    def reindex(self, jobs: int | None = None, progress: Progress = unseen) -> Reindexing:
        from kg_pir.ingestion.reindexing import reindex

        jobs = _jobs(jobs)
        self._require_generation()
        with self._writer() as writer:

            def run(task: tasks.Task) -> Any:
                return writer.run(task) if isinstance(task, tasks.Change) else self.run(task)

            return reindex(self.settings, jobs, run, self.image_path, progress)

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
        with contextlib.ExitStack() as stack:
            if (media_type := exchange.media_type_of(path, media_type)) == exchange.ZIP:
                path = exchange.unpack_export(path, self._folder, stack, self.settings.archive_expansion)
                media_type = exchange.media_type_of(path, None)
            with self._writer() as writer:
                return writer.load(path, media_type, base or self.base, graph, replace)

    def drop_graph(self, graph: str) -> None:
        with self._writer() as writer:
            writer.drop(graph)

    # Keeping

    def _require_generation(self) -> None:
        if self.base and not self._folder.exists():  # its first writer has only just begun
            with self._writer():
                pass

    def backup(self, folder: Location) -> Checkup:
        """Copies the store as it is now, less its token, to a new folder or over an earlier backup of it."""
        self._require_generation()
        return backups.back_up(self.path, Path(folder).expanduser().resolve())

    def restore(self, backup: Location) -> Checkup:
        """Makes this store, whose folder must be new or empty, from a backup, and checks it."""
        backups.restore(Path(backup).expanduser().resolve(), self.path)
        self.settings = load_settings(self.path, self._given)
        return self.check()

    def check(self) -> Checkup:
        """Verifies the graph, the pictures and the indexes, repairs the caches, and sweeps what crashes have left."""
        from kg_pir.keeping.checking import check  # with Pillow

        self._require_generation()
        report = check(self._folder, self.run)
        self._retire()
        return report
