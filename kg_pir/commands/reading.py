"""The commands that read patents, and that serve them."""

import os
import sys
import tempfile
import webbrowser
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from kg_pir.commands import printing
from kg_pir.errors import SOME_REFUSED
from kg_pir.report import counted
from kg_pir.stores.local import Store


def _ingest_paths(store: Store, paths: Iterable[Path | str], **options: Any) -> int:
    with printing.progress_bar() as progress:
        outcomes = store.ingest(paths, progress=progress, **options)
    for outcome in outcomes:
        if outcome.status != "ignored":
            print(printing.printable(str(outcome)), file=sys.stderr if outcome.problems else sys.stdout)
    statuses = ", ".join(
        f"{count:,} {status}" for status, count in Counter(outcome.status for outcome in outcomes).items()
    )
    sheets, figures = sum(outcome.sheets for outcome in outcomes), sum(outcome.figures for outcome in outcomes)
    print(
        f"{counted(len(outcomes), 'file')} "
        f"({statuses or 'none found'}): {counted(sheets, 'sheet')}, {counted(figures, 'figure')}"
    )
    return SOME_REFUSED if any(outcome.problems for outcome in outcomes) else 0


def ingest(store: Store, options: Namespace) -> int:
    return _ingest_paths(store, options.paths, kind=options.kind, jobs=options.jobs, cluster=options.cluster)


def _has_screen() -> bool:
    """Whether someone sits at a desktop. Elsewhere a text browser might take the terminal over."""
    return sys.stderr.isatty() and (
        sys.platform == "darwin" or bool({"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys())
    )


def open_workbench(store: Store, options: Namespace) -> None:
    print(store.workbench_link())
    if _has_screen():
        webbrowser.open(store.workbench_link())


def serve(store: Store, options: Namespace) -> int:
    from kg_pir.api import server

    server.serve(store, options.host, options.port, options.browser and _has_screen())
    return 0


def demo(store: Store, options: Namespace) -> int:
    from kg_pir.samples import write_samples

    with tempfile.TemporaryDirectory() as folder:
        _ingest_paths(store, options.paths or write_samples(Path(folder)))
    sys.stdout.flush()
    return serve(store, options)


def inspect(store: Store, options: Namespace) -> int:
    from kg_pir.ingestion.inspection import inspect

    for line in inspect(options.file, options.out or Path(f"{options.file.stem}-inspected"), store.settings):
        print(line)
    return 0


def reindex(store: Store, options: Namespace) -> int:
    with printing.progress_bar() as progress:
        report = store.reindex(options.jobs, progress)
    for problem in report.problems:
        print(printing.printable(problem), file=sys.stderr)
    print(
        f"{counted(report.described, 'picture')} described anew, and {counted(report.recognised, 'figure')} "
        "recognised; the classes and the indexes are up to date"
    )
    return SOME_REFUSED if report.problems else 0


def remove(store: Store, options: Namespace) -> None:
    for name in [store.document(name)["iri"] for name in options.documents]:
        store.remove(name)
        print(f"{name}: removed")
