"""What each command does. `arguments.py` names the module and the function of each."""

import contextlib
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from importlib import import_module

from kg_pir.errors import UsageError
from kg_pir.scratch import Scratch, sweep_scratch
from kg_pir.store import Store

SOME_REFUSED = 3


@contextlib.contextmanager
def _own_temporary_files() -> Iterator[None]:
    """Gathers them, unpacked archives and uploads too, where the next command sweeps them if this one is killed."""
    sweep_scratch()
    with Scratch() as scratch:
        usual, tempfile.tempdir = tempfile.tempdir, str(scratch)
        try:
            yield
        finally:
            tempfile.tempdir = usual


@_own_temporary_files()
def run(options: Namespace) -> int:
    if not all("=" in setting for setting in options.set):
        raise UsageError("--set takes NAME=VALUE")
    module, _, function = options.handler.partition(".")
    with Store(options.store, **dict(setting.split("=", 1) for setting in options.set)) as store:
        status = getattr(import_module(f"{__name__}.{module}"), function)(store, options)
        sys.stdout.flush()
        return status or 0
