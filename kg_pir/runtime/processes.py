"""Worker processes with limits of time and memory. Native code cannot be interrupted, but a process can be killed."""

import contextlib
import fcntl
import os
import queue
import select
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle
from typing import IO, Any

import psutil

from kg_pir.errors import KgPirError, LimitError, WorkerError
from kg_pir.settings import MEGABYTE, Settings

# Seconds between looks at a busy worker, and at the programs that it has started, which are slower to find.
WATCH_INTERVAL, CHILDREN_INTERVAL = 0.05, 1.0
# There is a worker for each core, so libraries must not start threads of their own for each.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")


@dataclass(frozen=True)
class Limits:
    """The limits of one kind of job, which the settings NAME_seconds and NAME_megabytes give."""

    name: str
    seconds: float
    megabytes: int

    @classmethod
    def of(cls, name: str, settings: Settings) -> Limits:
        return cls(name, getattr(settings, f"{name}_seconds"), getattr(settings, f"{name}_megabytes"))

    def passed(self, measure: str, when: str) -> LimitError:
        error = LimitError(f"stopped {when}: the setting {self.name}_{measure} allows no more")
        error.killed = f"{self.name}_{measure}"
        return error


@dataclass(frozen=True)
class Deferred:
    """A function of this package that only the process which calls it imports. Most load libraries that are slow to."""

    module: str
    name: str

    def __call__(self, *arguments: Any) -> Any:
        return getattr(import_module(f"kg_pir.{self.module}"), self.name)(*arguments)


class Worker:
    """One process that calls functions. It starts when first needed, and again after it is killed.

    It leads a process group, so that whatever it starts ends with it.
    """

    def __init__(self) -> None:
        self.shared: IO[bytes] | None = None  # a file that the process is to have open too
        self._running: tuple[subprocess.Popen[bytes], Connection] | None = None
        self._closed, self._changing = False, threading.RLock()

    @property
    def is_started(self) -> bool:
        return self._running is not None

    def _start(self) -> tuple[subprocess.Popen[bytes], Connection]:
        ours, theirs = Pipe()
        with theirs:
            # Not multiprocessing's own start, which would import the user's main script again.
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"from {__name__} import _work; _work({theirs.fileno()})"],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | _ONE_THREAD | {"TMPDIR": tempfile.gettempdir()},
                process_group=0,  # Ctrl-C is for the parent to handle
            )
        return process, ours

    def call[T](self, limits: Limits | None, function: Callable[..., T], *arguments: object) -> T:
        with self._changing:
            if self._closed:
                raise KgPirError("the store is closed")
            if self._running and self._running[0].poll() is not None:
                self.stop()
            process, connection = self._running = self._running or self._start()
        try:
            connection.send((function, arguments, bool(self.shared)))
            if self.shared:
                send_handle(connection, self.shared.fileno(), process.pid)
            _watch(limits, process.pid, connection)
            failed, result = connection.recv()
        except EOFError, OSError, psutil.Error:
            self.stop()
            crash = WorkerError(f"the worker process ended unexpectedly (status {process.returncode})")
            crash.killed = "crash"
            raise crash from None
        except BaseException:
            self.stop()
            raise
        if failed:
            raise result
        return result

    def stop(self) -> None:
        with self._changing:
            running, self._running = self._running, None
            if running:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(running[0].pid, signal.SIGKILL)
                running[0].communicate()

    def close(self) -> None:
        """Stops it for good, even if another thread is about to call it."""
        with self._changing:
            self._closed = True
            self.stop()


def _own_memory(process: psutil.Process) -> int:
    memory = process.memory_info()
    # Mapped indexes are shared, and are no part of what a job uses.
    return memory.rss - getattr(memory, "shared", 0)


def _watch(limits: Limits | None, pid: int, connection: Connection) -> None:
    """Waits for the worker's answer."""
    started = counted = time.monotonic()
    watch, of_children = select.poll(), 0
    watch.register(connection, select.POLLIN)
    while not watch.poll(1000 * WATCH_INTERVAL):
        if not limits:
            continue
        if (now := time.monotonic()) - started > limits.seconds:
            raise limits.passed("seconds", f"after {limits.seconds:g} s")
        process = psutil.Process(pid)
        if now - counted > CHILDREN_INTERVAL:
            with contextlib.suppress(psutil.Error):
                counted, of_children = now, sum(map(_own_memory, process.children(recursive=True)))
        if _own_memory(process) + of_children > limits.megabytes * MEGABYTE:
            raise limits.passed("megabytes", f"at {limits.megabytes} MB")


class Pool:
    """Workers for any thread to call. The one used last is used next, so that few are ever started."""

    def __init__(self, size: int) -> None:
        self._workers = [Worker() for _ in range(size)]
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)

    def call[T](self, limits: Limits | None, function: Callable[..., T], *arguments: object) -> T:
        worker = self._idle.get()
        try:
            return worker.call(limits, function, *arguments)
        finally:
            self._idle.put(worker)

    @contextlib.contextmanager
    def idle_workers(self) -> Iterator[list[Worker]]:
        """Those that are started and have nothing to do. Calls wait until they are given back."""
        taken = []
        try:
            with contextlib.suppress(queue.Empty):
                while True:
                    taken.append(self._idle.get_nowait())
            yield [worker for worker in taken if worker.is_started]
        finally:
            for worker in reversed(taken):
                self._idle.put(worker)

    def stop_idle(self) -> None:
        with self.idle_workers() as workers:
            for worker in workers:
                worker.stop()

    def close(self) -> None:
        for worker in self._workers:
            worker.close()


class Delayed:
    """Something to be done once things have been quiet for so many seconds."""

    def __init__(self, seconds: float, action: Callable[[], object]) -> None:
        self._seconds, self._action = seconds, action
        self._timer: threading.Timer | None = None

    def restart(self) -> None:
        self.cancel()
        self._timer = timer = threading.Timer(self._seconds, self._action)
        timer.daemon = True
        timer.start()

    def cancel(self) -> bool:
        """Whether it was ever started."""
        if self._timer:
            self._timer.cancel()
        return bool(self._timer)


def _end_with_parent() -> None:
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)


def _work(descriptor: int) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # Native code that hangs may never let that thread run. Linux ends the group with SIGIO when the pipe closes.
    fcntl.fcntl(0, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)
    connection = Connection(descriptor)
    with contextlib.suppress(EOFError, BrokenPipeError, ConnectionResetError):
        while True:
            function, arguments, shares = connection.recv()
            _shared = os.fdopen(recv_handle(connection), "ab") if shares else None  # open until the next call
            answer: tuple[bool, Any]
            try:
                answer = False, function(*arguments)
            except KgPirError as error:
                answer = True, error.with_traceback(None)
            except Exception as error:
                answer = True, WorkerError(f"{type(error).__name__}: {error}")
                if os.environ.get("KG_PIR_DEBUG"):
                    sys.excepthook(*sys.exc_info())
            connection.send(answer)
            del answer, arguments
