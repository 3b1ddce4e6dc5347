"""The workers of a Dask cluster as the crew of an ingest. They need no file system in common with the client."""

import contextlib
import logging
import pickle
import re
import secrets
import time
import warnings
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kg_pir.descriptors.choice import Choice
from kg_pir.descriptors.versions import VERSIONS
from kg_pir.errors import ClusterError, KgPirError, UsageError, WorkerError
from kg_pir.ingestion import cluster_worker
from kg_pir.settings import Settings

try:
    import distributed
except ImportError:
    raise UsageError("a cluster needs Dask: install the extra, as by `uv sync --extra cluster`") from None

# Seconds: the wait for the scheduler to answer, and between counts of its workers.
CONNECT_SECONDS, COUNT_INTERVAL = 5, 2
# Further tries of a task that failed for any reason but its input.
RETRIES = 2


@dataclass(frozen=True)
class _Task:
    crew: ClusterCrew
    future: distributed.Future

    def cancel(self) -> None:
        self.future.release()

    def _awaited(self) -> Any:
        while True:
            with contextlib.suppress(TimeoutError):
                return self.future.result(COUNT_INTERVAL)
            self.crew.count_workers()

    def result(self) -> Any:
        try:
            result = self._awaited()
        except KgPirError:
            raise
        except distributed.KilledWorker:
            raise WorkerError("every worker of the cluster that tried it ended unexpectedly") from None
        except (CancelledError, Exception) as error:
            raise self.crew.failure(error) from None
        if isinstance(result, KgPirError):
            raise result
        return result


class ClusterCrew:
    def __init__(self, settings: Settings, address: str) -> None:
        self._settings, self._address = settings, address
        try:
            if not re.search(r":\d+/?$", address):  # Dask would take a guess
                raise ValueError("it has no port")
            self._client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except ValueError as error:
            raise UsageError(f"{address!r} is no address of a scheduler, such as tcp://host:8786 ({error})") from None
        except (OSError, RuntimeError, TypeError) as error:
            raise ClusterError(f"the scheduler at {address} cannot be reached ({error})") from None
        self._threads, self._counted = 1, float("-inf")
        self._deserted: float | None = None  # since when there has been no worker

    def failure(self, error: BaseException) -> ClusterError:
        lacking = isinstance(error, ImportError | AttributeError) or "deserializ" in str(error)
        remedy = "install this release of kg-pir on all its machines" if lacking else "run the command again to go on"
        cause = " ".join(str(error).split())[:300]
        return ClusterError(f"the cluster at {self._address} failed ({type(error).__name__}: {cause}): {remedy}")

    def count_workers(self) -> None:
        """Workers may join and leave at any time. A cluster that has none is given the time of a page to get one."""
        try:
            self._threads = sum(self._client.nthreads(callback_timeout=self._settings.page_seconds).values())
        except Exception as error:  # Dask has no base for its errors
            raise self.failure(error) from None
        self._counted = time.monotonic()
        if self._threads:
            self._deserted = None
        elif self._deserted is None:
            logging.getLogger("kg_pir").warning(f"the cluster at {self._address} has no workers: waiting for one")
            self._deserted = self._counted
        elif self._counted - self._deserted > self._settings.page_seconds:
            raise ClusterError(f"the cluster at {self._address} had no workers for as long as page_seconds allows")

    @property
    def size(self) -> int:
        if time.monotonic() - self._counted > COUNT_INTERVAL:
            self.count_workers()
        return max(1, self._threads)

    def choose(self, names: tuple[str, ...]) -> Choice:
        """All of them. Each worker finds its own model, and refuses the work if it cannot."""
        return Choice(tuple(name for name in names if name in VERSIONS))

    def _submit(self, function: Callable[..., Any], *arguments: object) -> distributed.Future:
        key = f"{function.__name__}-{secrets.token_hex(16)}"
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                return self._client.submit(function, *arguments, key=key, retries=RETRIES)
        except Exception as error:
            raise self.failure(error) from None

    def share(self, path: Path) -> distributed.Future:
        # As a task and not by scatter, whose data would be lost with the worker that holds it.
        return self._submit(cluster_worker.Parcel, path.read_bytes())

    def submit(self, function: Callable[..., Any], *arguments: object) -> _Task:
        parcels = [argument for argument in arguments if isinstance(argument, distributed.Future)]
        plain = [... if isinstance(argument, distributed.Future) else argument for argument in arguments]
        # Packed, so that a worker compares the releases before it meets any of this one's classes.
        call = pickle.dumps((self._settings, function, plain))
        return _Task(self, self._submit(cluster_worker.run, cluster_worker.installation(), call, *parcels))

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._client.close(CONNECT_SECONDS)
