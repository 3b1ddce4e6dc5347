"""How a write reaches the writer: in a process of our own if the lock is free, or through the server that holds it."""

import contextlib
import json
import secrets
import shutil
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import msgspec

from kg_pir import errors
from kg_pir.graph.folder import Folder
from kg_pir.graph.picture_files import recover
from kg_pir.query.request import Request
from kg_pir.runtime.client import Client, naming_graph
from kg_pir.runtime.invitations import server_url
from kg_pir.runtime.processes import Deferred, Limits, Worker
from kg_pir.runtime.scratch import sweep_scratch
from kg_pir.settings import Settings
from kg_pir.tasks import Task

# Seconds between tries at the lock.
RETRY_INTERVAL = 0.2

_write, _retire = Deferred("writing.writer", "write"), Deferred("writing.writer", "retire")


class OwnWriter:
    """The writer runs apart, so that it can be killed. It shares the lock, which so outlives neither process.

    Its process is kept for the next write, since it takes seconds to load its libraries.
    """

    def __init__(self, folder: Folder, lock: IO[bytes], settings: Settings, worker: Worker) -> None:
        self._folder, self._lock, self._settings = folder, lock, settings
        self._worker, self._turn = worker, threading.Lock()
        worker.shared = lock
        folder.server_file.unlink(missing_ok=True)
        shutil.rmtree(folder.links, ignore_errors=True)
        try:
            if not folder.exists():
                self._call(None, "create")
        except BaseException:
            self.close()
            raise

    def _call(self, limits: Limits | None, method: str, *arguments: object) -> Any:
        with self._turn:
            if self._lock.closed:
                raise errors.StoreError("the store is closed")
            return self._worker.call(limits, _write, self._folder.path, method, *arguments)

    def file(self, delivery: bytes) -> None:
        # A document that hangs the writer must not hang the ingest, but limits lowered for updates are not meant here.
        own, usual = Limits.of("update", self._settings), Limits.of("update", Settings())
        limits = Limits(own.name, max(own.seconds, usual.seconds), max(own.megabytes, usual.megabytes))
        self._call(limits, "file", delivery, self._settings)

    def run(self, task: Task) -> Any:
        return self._call(None, "run", task, self._settings)

    def update(self, request: Request) -> None:
        self._call(Limits.of("update", self._settings), "update", request, self._settings)

    def load(self, file: Path, media_type: str, base: str | None, graph: str | None, replace: bool) -> bool:
        return self._call(None, "load", file.resolve(), media_type, base, graph, replace)

    def drop(self, graph: str) -> None:
        self._call(None, "drop", graph)

    def close(self) -> None:
        if self._turn.locked():  # by a write of another thread, which is dropped
            self._worker.close()
        with self._turn:
            if not self._lock.closed:
                self._release()

    def _release(self) -> None:
        self._worker.shared = None
        try:
            if self._worker.is_started:
                self._worker.call(None, _retire)
        except errors.KgPirError:
            self._worker.stop()
        with self._lock, contextlib.suppress(errors.StoreError, OSError):  # the next writer tries again, and tells
            self._folder.server_file.unlink(missing_ok=True)
            recover(self._folder)
            sweep_scratch(self._folder.path)


class ServersWriter:
    """The same writes, sent to the server of the store."""

    def __init__(self, folder: Folder, host: str, port: int) -> None:
        self._folder = folder
        self._client = Client(server_url(host, port), folder.token())

    def file(self, delivery: bytes) -> None:
        self._client.call("POST", "/api/readings", (), delivery)

    def run(self, task: Task) -> Any:
        return self._client.call("POST", "/api/tasks", (), msgspec.json.encode(task))

    def update(self, request: Request) -> None:
        graphs = [("using-graph-uri", iri) for iri in request.default_graphs]
        graphs += [("using-named-graph-uri", iri) for iri in request.named_graphs]
        self._client.call("POST", "/sparql", graphs, request.text.encode(), "application/sparql-update")

    def load(self, file: Path, media_type: str, base: str | None, graph: str | None, replace: bool) -> bool:
        # A link in the store's folder proves that the sender may read the file, and spares sending it.
        link = self._folder.handed_over(secrets.token_hex(16))
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(file.resolve())
        parameters = [*naming_graph(graph), ("handed-over", link.name), ("base", base)]
        try:
            with self._client.open("PUT" if replace else "POST", "/store", parameters, b"", media_type) as reply:
                return reply.status == 201
        finally:
            link.unlink()

    def drop(self, graph: str) -> None:
        self._client.call("DELETE", "/store", naming_graph(graph))

    def close(self) -> None:
        pass


def find_writer(
    folder: Folder, settings: Settings, say: Callable[[str], None], worker: Worker, must_own: bool = False
) -> OwnWriter | ServersWriter:
    """Takes the lock, finds the server that has it, or waits."""
    folder.prepare(settings.base)
    waiting = False
    while not (lock := folder.try_lock()):
        with contextlib.suppress(FileNotFoundError):
            server = json.loads(folder.server_file.read_bytes())
            if must_own:
                raise errors.StoreError(f"a server is running on {folder.path} already, at port {server['port']}")
            return ServersWriter(folder, server["host"], server["port"])
        if not waiting:
            say(f"another process is writing to {folder.path}: waiting for it to finish")
        waiting = True
        time.sleep(RETRY_INTERVAL)
    return OwnWriter(folder, lock, settings, worker)
