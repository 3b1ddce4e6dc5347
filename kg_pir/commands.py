"""What each command does."""

import json
import os
import sys
import tempfile
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import fields
from importlib.resources import files
from pathlib import Path

from kg_pir import printing
from kg_pir.errors import InputError, UsageError
from kg_pir.query.request import RDF_FORMATS, RESULT_FORMATS, Answer
from kg_pir.readers.encoding import decoded
from kg_pir.report import counted
from kg_pir.search import Search
from kg_pir.store import Store

SOME_REFUSED = 3


def _statement(name: str) -> str:
    cookbook = files("kg_pir.sparql") / f"{name}.rq"
    if name == "-":
        return decoded(sys.stdin.buffer.read())
    return decoded((cookbook if not Path(name).exists() and cookbook.is_file() else Path(name)).read_bytes())


def _ingest_paths(store: Store, paths: Iterable[Path], kind: str = "patents", jobs: int | None = None) -> int:
    from tqdm import tqdm

    # In a log, a line every half minute; on a terminal, a moving bar.
    layout = "{percentage:3.0f}% {bar} {elapsed} gone, {remaining} left {desc}"
    with tqdm(
        total=1.0,
        bar_format=layout,
        mininterval=0.2 if sys.stderr.isatty() else 30,
        maxinterval=60,
        smoothing=0,
        leave=False,
    ) as bar:

        def progress(share: float, name: str) -> None:
            bar.set_description_str(printing.printable(name[:40]), refresh=False)
            bar.update(share - bar.n)

        outcomes = store.ingest(paths, kind, jobs, progress)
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


def _ingest(store: Store, options: Namespace) -> int:
    return _ingest_paths(store, options.paths, options.kind, options.jobs)


def _serve(store: Store, options: Namespace) -> int:
    from kg_pir.api.server import serve

    serve(store, options.host, options.port)
    return 0


def _demo(store: Store, options: Namespace) -> int:
    from kg_pir.samples import write_samples

    with tempfile.TemporaryDirectory() as folder:
        _ingest_paths(store, options.paths or write_samples(Path(folder)))
    sys.stdout.flush()
    return _serve(store, options)


def _ask(store: Store, sparql: str, options: Namespace) -> int:
    chosen = options.format or ("table" if sys.stdout.isatty() else "csv")
    result_type = RESULT_FORMATS.get("json" if chosen in ("table", "csv") else chosen)
    graph_type = RDF_FORMATS.get(
        {"json": "jsonld", "xml": "rdfxml"}.get(chosen, chosen) if options.format else "turtle"
    )
    if getattr(options, "endpoint", None):
        from kg_pir.remote import ask_endpoint

        accepted = list(filter(None, [result_type, graph_type]))
        answer = ask_endpoint(options.endpoint, sparql, accepted, os.environ.get("KG_PIR_TOKEN"), options.explain)
    else:
        answer = store.answer(sparql, result_type=result_type, graph_type=graph_type, explain=options.explain)
    if options.explain and chosen != "json":
        printing.print_plan(json.loads(answer.body))
    elif chosen in ("table", "csv") and "json" in answer.media_type:
        (printing.print_table if chosen == "table" else printing.print_csv)(Answer(RESULT_FORMATS["json"], answer.body))
    else:
        sys.stdout.buffer.write(answer.body.rstrip(b"\n") + b"\n")
    return 0


def _query(store: Store, options: Namespace) -> int:
    return _ask(store, _statement(options.file), options)


def _update(store: Store, options: Namespace) -> int:
    store.update(_statement(options.file))
    return 0


def _search(store: Store, options: Namespace) -> int:
    terms = {field.name: getattr(options, field.name) for field in fields(Search) if field.name != "example"}
    sparql = store.search_statement(image=options.image, figure=options.figure, **terms)
    if options.show_sparql:
        print(sparql, end="")
        return 0
    return _ask(store, sparql, options)


def _import(store: Store, options: Namespace) -> int:
    status = 0
    for file in options.files:
        try:
            store.import_rdf(file, RDF_FORMATS.get(options.format), options.graph)
            print(f"{file}: imported")
        except InputError as error:
            print(f"{file}: refused: {error}", file=sys.stderr)
            status = SOME_REFUSED
    return status


def _export(store: Store, options: Namespace) -> int:
    store.export(sys.stdout.buffer, options.format)
    return 0


def _inspect(store: Store, options: Namespace) -> int:
    from kg_pir.inspection import inspect

    for line in inspect(options.file, options.out or Path(f"{options.file.stem}-inspected"), store.settings):
        print(line)
    return 0


COMMANDS: dict[str, Callable[[Store, Namespace], int]] = {
    "demo": _demo,
    "ingest": _ingest,
    "query": _query,
    "update": _update,
    "search": _search,
    "serve": _serve,
    "import": _import,
    "export": _export,
    "inspect": _inspect,
}


def run(options: Namespace) -> int:
    if not all("=" in setting for setting in options.set):
        raise UsageError("--set takes NAME=VALUE")
    with Store(options.store, **dict(setting.split("=", 1) for setting in options.set)) as store:
        status = COMMANDS[options.command](store, options)
        sys.stdout.flush()
        return status
