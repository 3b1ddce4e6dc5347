"""What a Dask worker does for an ingest: it has each task run in a process of its own, within the limits of a page."""

import hashlib
import os
import pickle
import shutil
import socket
import threading
from dataclasses import replace
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from kg_pir.descriptors.choice import Choice
from kg_pir.descriptors.versions import LEARNED
from kg_pir.errors import ClusterError, KgPirError, ModelError, WorkerError
from kg_pir.graph.steps import release
from kg_pir.runtime.processes import Delayed, Limits, Pool
from kg_pir.runtime.scratch import Scratch, sweep_scratch
from kg_pir.settings import Settings

# What is read of a page depends on these libraries, and on whether these programs are there.
LIBRARIES = ("lxml", "numpy", "onnxruntime", "opencv-python-headless", "pillow", "pypdfium2", "rapidocr", "rdkit")
PROGRAMS = ("osra",)
# More than any worker has threads. A process is started only when all others are busy.
MOST_PROCESSES = 1024
# Seconds without a task, after which the processes give their memory back.
IDLE_SECONDS = 60

_pool = Pool(MOST_PROCESSES)
_resting = Delayed(IDLE_SECONDS, _pool.stop_idle)
_turn = threading.Lock()


@cache
def installation() -> dict[str, str]:
    """All that two machines must have alike to read a page alike. Builds between releases differ in their code."""
    package, code = Path(__file__).parents[1], hashlib.sha256()
    for file in sorted(package.rglob("*")):
        if file.suffix in (".py", ".npz") and file.relative_to(package).parts[0] not in ("api", "ontology", "sparql"):
            code.update(file.read_bytes())
    return {
        "kg-pir": f"{release()} (build {code.hexdigest()[:8]})",
        **{name: next((found.version for found in distributions(name=name)), "missing") for name in LIBRARIES},
        **{name: "installed" if shutil.which(name) else "missing" for name in PROGRAMS},
    }


class Parcel:
    """A file on its way to the workers. Each writes it to its disk once, for as long as Dask keeps it there."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._scratch: Scratch | None = None

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return Parcel, (self._content,)

    def __sizeof__(self) -> int:
        return len(self._content)

    def path(self) -> Path:
        with _turn:
            if not self._scratch:
                sweep_scratch()
                scratch = Scratch()
                (scratch.path / "input").write_bytes(self._content)
                self._scratch = scratch
            return self._scratch.path / "input"


@cache
def _model(folder: str) -> Path:
    from kg_pir.descriptors.dinov2 import onnx_file  # with OpenCV

    try:
        return onnx_file(folder)
    except ModelError as error:
        raise ClusterError(
            f"the worker on {socket.gethostname()} has no model for the embedding, since {error}; or leave the "
            f"embedding out of the setting descriptors"
        ) from None


def _with_model(choice: Choice, settings: Settings) -> Choice:
    if LEARNED.isdisjoint(choice.names):
        return choice
    with _turn:
        return replace(choice, model=_model(os.environ.get("KG_PIR_MODELS", settings.models)))


def run(expected: dict[str, str], call: bytes, *parcels: Parcel) -> Any:
    """Raises what another try may mend. What is wrong with the input is returned, so that Dask does not try again."""
    own = installation()
    if differences := [
        f"{name} is {own.get(name)} there and {wanted} here"
        for name, wanted in expected.items()
        if own.get(name) != wanted
    ]:
        raise ClusterError(
            f"the worker on {socket.gethostname()} would read pages differently ({'; '.join(differences)}): "
            f"install the same on all machines"
        )
    settings, function, given = pickle.loads(call)
    paths = (parcel.path() for parcel in parcels)
    arguments = [
        next(paths) if one is ... else _with_model(one, settings) if isinstance(one, Choice) else one for one in given
    ]
    try:
        return _pool.call(Limits.of("page", settings), function, *arguments)
    except WorkerError:
        raise
    except KgPirError as error:
        return error
    finally:
        _resting.restart()
