"""Worker processes with limits of time and memory. Native code cannot be interrupted, but a process can be killed."""

import contextlib
import os
import queue
import select
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import psutil

from kg_pir.errors import KgPirError, LimitError
from kg_pir.settings import MEGABYTE, Settings

T = TypeVar("T")
# Seconds between looks at a busy worker.
WATCH_INTERVAL = 0.05
# There is a worker for each core, so libraries must not start threads of their own for each.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")


@dataclass(frozen=True)
class Limits:
    """The limits of one kind of job, which the settings NAME_seconds and NAME_megabytes give."""

    name: str
    seconds: float
    megabytes: int

    @classmethod
    def of(cls, name: str, settings: Settings) -> "Limits":
        return cls(name, getattr(settings, f"{name}_seconds"), getattr(settings, f"{name}_megabytes"))


class Worker:
    """One process that calls functions. It starts when first needed, and again after it is killed."""

    def __init__(self, inherited: Sequence[int] = ()) -> None:
        self._inherited = inherited
        self._running: tuple[subprocess.Popen[bytes], Connection] | None = None

    def _start(self) -> tuple[subprocess.Popen[bytes], Connection]:
        ours, theirs = Pipe()
        with theirs:
            # Not multiprocessing's own start, which would import the user's main script again.
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"from {__name__} import _work; _work({theirs.fileno()})"],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno(), *self._inherited],
                env=os.environ | _ONE_THREAD,
                process_group=0,  # Ctrl-C is for the parent to handle
            )
        return process, ours

    def call(self, limits: Limits | None, function: Callable[..., T], *arguments: object) -> T:
        if self._running and self._running[0].poll() is not None:
            self.stop()
        process, connection = self._running = self._running or self._start()
        try:
            connection.send((function, arguments))
            started = time.monotonic()
            watch = select.poll()
            watch.register(connection, select.POLLIN)
            while not watch.poll(1000 * WATCH_INTERVAL):
                if limits:
                    _enforce(limits, process.pid, time.monotonic() - started)
            failed, result = connection.recv()
        except (EOFError, OSError, psutil.Error):
            self.stop()
            raise KgPirError(f"the worker process ended unexpectedly (status {process.returncode})") from None
        except BaseException:
            self.stop()
            raise
        if failed:
            raise result
        return result

    def stop(self) -> None:
        running, self._running = self._running, None
        if running:
            running[0].kill()
            running[0].communicate()


def _enforce(limits: Limits, pid: int, seconds: float) -> None:
    if seconds > limits.seconds:
        raise LimitError(f"stopped after {limits.seconds:g} s: the setting {limits.name}_seconds allows no more")
    memory = psutil.Process(pid).memory_info()
    # Mapped indexes are shared, and are no part of what a job uses.
    if memory.rss - getattr(memory, "shared", 0) > limits.megabytes * MEGABYTE:
        raise LimitError(f"stopped at {limits.megabytes} MB: the setting {limits.name}_megabytes allows no more")


class Pool:
    """Workers for any thread to call. The one used last is used next, so that few are ever started."""

    def __init__(self, size: int) -> None:
        self._workers = [Worker() for _ in range(size)]
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()
        self._closed = False
        for worker in self._workers:
            self._idle.put(worker)

    def call(self, limits: Limits | None, function: Callable[..., T], *arguments: object) -> T:
        worker = self._idle.get()
        try:
            if self._closed:
                raise KgPirError("the store is closed")
            return worker.call(limits, function, *arguments)
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        self._closed = True
        for worker in self._workers:
            worker.stop()


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(0)


def _work(descriptor: int) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    connection = Connection(descriptor)
    with contextlib.suppress(EOFError, BrokenPipeError, ConnectionResetError):
        while True:
            function, arguments = connection.recv()
            answer: tuple[bool, Any]
            try:
                answer = False, function(*arguments)
            except KgPirError as error:
                answer = True, error.with_traceback(None)
            except Exception as error:
                answer = True, KgPirError(f"{type(error).__name__}: {error}")
                if os.environ.get("KG_PIR_DEBUG"):
                    sys.excepthook(*sys.exc_info())
            connection.send(answer)
            del answer, arguments
