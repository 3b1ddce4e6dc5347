"""What each command does. `arguments.py` names the module and the function of each."""

import sys
from argparse import Namespace
from importlib import import_module

from kg_pir.errors import UsageError
from kg_pir.store import Store

SOME_REFUSED = 3


def run(options: Namespace) -> int:
    if not all("=" in setting for setting in options.set):
        raise UsageError("--set takes NAME=VALUE")
    module, _, function = options.handler.partition(".")
    with Store(options.store, **dict(setting.split("=", 1) for setting in options.set)) as store:
        status = getattr(import_module(f"{__name__}.{module}"), function)(store, options)
        sys.stdout.flush()
        return status or 0
