"""Opens the store, and hands it to the command."""

import contextlib
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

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


def _suits_a_server(module: str, options: Namespace) -> bool:
    """A topic's file may be larger than a server takes."""
    return module in ("asking", "curating") or (module == "prior_art" and not Path(options.topic or "").is_file())


@_own_temporary_files()
def run(options: Namespace) -> int:
    if not all("=" in setting for setting in options.set):
        raise UsageError("--set takes NAME=VALUE")
    module, _, function = options.handler.partition(".")
    with Store(options.store, **dict(setting.split("=", 1) for setting in options.set)) as store:
        options.settings = store.settings
        asked = store.quickest() if _suits_a_server(module, options) else store
        status = getattr(import_module(f"{__package__}.{module}"), function)(asked, options)
        sys.stdout.flush()
        return status or 0
