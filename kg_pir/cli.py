"""The command line's arguments. It imports little, so that --help is quick; `commands.py` does the work."""

import argparse
import logging
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from kg_pir.errors import KgPirError

RESULT_FORMATS = ("table", "csv", "tsv", "json", "xml")
RDF_FORMATS = ("nquads", "trig", "turtle", "ntriples", "rdfxml", "jsonld")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="kg-pir",
        description="Search patents by their drawings.",
        epilog="Exit status: 0 done, 1 failed, 2 wrong usage, 3 done but some inputs were refused.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, job: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=job, description=job)
        sub.add_argument(
            "--store", default="kg-pir-store", metavar="DIR", help="the store's folder (default: ./%(default)s)"
        )
        sub.add_argument(
            "--set", action="append", default=[], metavar="NAME=VALUE", help="change a setting for this run"
        )
        return sub

    def listening(sub: argparse.ArgumentParser) -> None:
        sub.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
        sub.add_argument(
            "--port", type=int, default=8000, metavar="N", help="default: %(default)s; 0 takes any free one"
        )

    def formatted(sub: argparse.ArgumentParser, formats: Sequence[str]) -> None:
        sub.add_argument(
            "--format", type=str.lower, choices=formats, help="default: a table on a terminal, otherwise CSV"
        )
        sub.add_argument("--explain", action="store_true", help="show the plan and its timings instead of the answer")

    demo = command("demo", "Ingest a few sample patents, or your own, and serve them.")
    demo.add_argument("paths", nargs="*", type=Path, metavar="PATH")
    listening(demo)

    ingest = command("ingest", "Read patent files, folders and archives into the store.")
    ingest.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    ingest.add_argument(
        "--as",
        dest="kind",
        choices=("patents", "figures", "trademarks"),
        default="patents",
        help="with figures or trademarks, each image is one uncut figure",
    )
    ingest.add_argument("--jobs", type=int, metavar="N", help="pages read at once (default: one for each core)")

    query = command("query", "Run a SPARQL query on the store or on an endpoint.")
    query.add_argument("file", metavar="FILE", help="a file, - for standard input, or the name of a cookbook query")
    query.add_argument("--endpoint", metavar="URL", help="send it there; a token is taken from KG_PIR_TOKEN")
    formatted(query, RESULT_FORMATS + RDF_FORMATS)

    command("update", "Run a SPARQL update on the store.").add_argument("file", metavar="FILE", help="a file, or -")

    search = command("search", "Find figures by example, words, class, date or IPC, with no SPARQL.")
    example = search.add_mutually_exclusive_group()
    example.add_argument("--image", type=Path, metavar="FILE", help="figures that look like this image")
    example.add_argument("--figure", help="figures that look like this one (EP1000000A1:3), or any of a document's")
    search.add_argument("--method", help="ahdh (the default) or eoac")
    search.add_argument("--own-document", action="store_true", help="keep the example's own document among the hits")
    search.add_argument("--text", metavar="WORDS", help='in the caption; takes "phrases", OR, NOT and trunc*')
    search.add_argument("--part", metavar="WORDS", help="in the name of a numbered part")
    search.add_argument("--class", dest="category", metavar="CLASS", help='such as SectionalView or "block diagram"')
    search.add_argument("--document", metavar="NUMBER", help="of this publication only")
    search.add_argument("--applicant", metavar="WORDS")
    search.add_argument("--ipc", metavar="CODE", help="an IPC or CPC code, or the start of one")
    search.add_argument("--after", metavar="DATE", help="published on or after this date")
    search.add_argument("--before", metavar="DATE", help="published before this date")
    search.add_argument("--limit", type=int, default=25, metavar="N", help="default: %(default)s")
    search.add_argument("--show-sparql", action="store_true", help="print the statement instead of running it")
    formatted(search, RESULT_FORMATS)

    listening(command("serve", "Serve the SPARQL endpoint and the API."))

    load = command("import", "Load RDF files into the store.")
    load.add_argument("files", nargs="+", type=Path, metavar="FILE")
    load.add_argument("--format", type=str.lower, choices=RDF_FORMATS, help="default: by each file's suffix")
    load.add_argument("--graph", metavar="IRI", help="load triples into this named graph")

    export = command("export", "Write the store as RDF to standard output.")
    export.add_argument("--format", type=str.lower, choices=RDF_FORMATS, default="nquads", help="default: %(default)s")

    inspect = command("inspect", "Draw what is read on each sheet of a file: boxes, labels and numerals.")
    inspect.add_argument("file", type=Path, metavar="FILE")
    inspect.add_argument("--out", type=Path, metavar="DIR", help="default: ./NAME-inspected")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    logging.basicConfig(format="%(message)s")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    try:
        from kg_pir.commands import run

        return run(options)
    except KgPirError as error:
        print(f"kg-pir: {error}", file=sys.stderr)
        return error.exit_status
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        print(f"kg-pir: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
