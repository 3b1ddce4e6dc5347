"""The workers that read pages for an ingest, on this machine. `cluster.py` has the same on others."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol

from kg_pir.descriptors.choice import Choice, choose
from kg_pir.runtime.processes import Limits, Pool
from kg_pir.settings import Settings


class Pending(Protocol):
    """A task under way."""

    def result(self) -> Any: ...

    def cancel(self) -> object: ...


class Crew(Protocol):
    @property
    def size(self) -> int:
        """How many tasks run at once."""

    def choose(self, names: tuple[str, ...]) -> Choice:
        """Which of these descriptors the workers are to compute."""

    def share(self, path: Path) -> object:
        """An argument that a task receives as the path of this file."""

    def submit(self, function: Callable[..., Any], *arguments: object) -> Pending:
        """Calls the function within the limits of a page."""

    def close(self) -> None: ...


class LocalCrew:
    def __init__(self, settings: Settings, size: int) -> None:
        self._settings, self.size = settings, size
        self._pool, self._threads = Pool(size), ThreadPoolExecutor(size)

    def choose(self, names: tuple[str, ...]) -> Choice:
        return choose(names, self._settings)

    def share(self, path: Path) -> Path:
        return path

    def submit(self, function: Callable[..., Any], *arguments: object) -> Future[Any]:
        return self._threads.submit(self._pool.call, Limits.of("page", self._settings), function, *arguments)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._pool.close()
