"""The commands that keep a store safe."""

import sys
from argparse import Namespace

from kg_pir.errors import SOME_REFUSED
from kg_pir.report import Checkup
from kg_pir.stores.local import Store


def _told(report: Checkup) -> bool:
    """Whether any problem is left."""
    for repair in report.repaired:
        print(f"repaired: {repair}")
    for problem in report.problems:
        print(problem, file=sys.stderr)
    return bool(report.problems)


def backup(store: Store, options: Namespace) -> int:
    has_problems = _told(store.backup(options.folder))
    print(f"{store.path} is backed up in {options.folder}, without its write token")
    return SOME_REFUSED * has_problems


def restore(store: Store, options: Namespace) -> int:
    has_problems = _told(store.restore(options.folder))
    print(f"{options.folder} is restored to {store.path}")
    return SOME_REFUSED * has_problems


def check(store: Store, options: Namespace) -> int:
    if not (has_problems := _told(store.check())):
        print(f"{store.path} is sound")
    return int(has_problems)
