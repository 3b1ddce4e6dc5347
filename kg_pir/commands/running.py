"""Opens the store, and hands it to the command."""

import contextlib
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from importlib import import_module

from kg_pir.errors import UsageError
from kg_pir.runtime.scratch import Scratch, sweep_scratch
from kg_pir.stores.local import Store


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
        status = getattr(import_module(f"{__package__}.{module}"), function)(store, options)
        sys.stdout.flush()
        return status or 0
