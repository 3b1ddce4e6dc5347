"""The commands that run SPARQL."""

import json
import os
import sys
from argparse import Namespace
from importlib.resources import files
from pathlib import Path

from kg_pir.asking.search import SEARCH_TERMS
from kg_pir.commands import printing
from kg_pir.query.request import RDF_FORMATS, RESULT_FORMATS, Answer, check_length
from kg_pir.readers.encoding import decoded
from kg_pir.settings import MEGABYTE
from kg_pir.stores.collection import Collection


def _statement(options: Namespace) -> str:
    name, megabytes = options.file, options.settings.statement_megabytes
    cookbook = files("kg_pir.sparql") / f"{name}.rq"
    source = cookbook if not Path(name).exists() and cookbook.is_file() else Path(name)
    with sys.stdin.buffer if name == "-" else source.open("rb") as file:
        data = file.read(megabytes * MEGABYTE + 1)
    check_length(len(data), megabytes)
    return decoded(data)


def _ask(store: Collection, sparql: str, options: Namespace) -> int:
    chosen = options.format or ("table" if sys.stdout.isatty() else "csv")
    result_type = RESULT_FORMATS.get("json" if chosen in ("table", "csv") else chosen)
    graph_type = RDF_FORMATS.get(
        {"json": "jsonld", "xml": "rdfxml"}.get(chosen, chosen) if options.format else "turtle"
    )
    if getattr(options, "endpoint", None):
        from kg_pir.asking.endpoints import ask_endpoint

        accepted = list(filter(None, [result_type, graph_type]))
        answer = ask_endpoint(options.endpoint, sparql, accepted, os.environ.get("KG_PIR_TOKEN"), options.explain)
    else:
        answer = store.answer(sparql, result_type=result_type, graph_type=graph_type, explain=options.explain)
    for notice in answer.notices:
        print(f"kg-pir: {printing.printable(notice)}", file=sys.stderr)
    if options.explain and chosen != "json":
        printing.print_plan(json.loads(answer.body))
    elif chosen in ("table", "csv") and "json" in answer.media_type:
        (printing.print_table if chosen == "table" else printing.print_csv)(Answer(RESULT_FORMATS["json"], answer.body))
    else:
        sys.stdout.buffer.write(answer.body.rstrip(b"\n") + b"\n")
    return 0


def query(store: Collection, options: Namespace) -> int:
    return _ask(store, _statement(options), options)


def update(store: Collection, options: Namespace) -> int:
    store.update(_statement(options))
    return 0


def search(store: Collection, options: Namespace) -> int:
    terms = {name: getattr(options, name, None) for name in (*SEARCH_TERMS, "image")}
    terms["unlike"] = [Path(name) if Path(name).is_file() else name for name in options.unlike]
    sparql = store.search_statement(**terms)
    if options.show_sparql:
        print(sparql, end="")
        return 0
    return _ask(store, sparql, options)


def flowchart(store: Collection, options: Namespace) -> None:
    print(*map(printing.printable, store.flowchart(options.figure, options.format).splitlines()), sep="\n")
