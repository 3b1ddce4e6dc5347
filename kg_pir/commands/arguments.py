"""The commands and their options."""

from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import Any

RECORD_FORMATS = ("table", "csv", "json")
RESULT_FORMATS = ("table", "csv", "tsv", "json", "xml")
RDF_FORMATS = ("nquads", "trig", "turtle", "ntriples", "rdfxml", "jsonld")


def _command(commands: Any, name: str, handler: str, job: str) -> ArgumentParser:
    sub = commands.add_parser(name, help=job, description=job)
    sub.set_defaults(handler=handler)
    sub.add_argument(
        "--store", default="kg-pir-store", metavar="DIR", help="the store's folder (default: ./%(default)s)"
    )
    sub.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="change a setting for this run")
    return sub


def _listening(sub: ArgumentParser) -> None:
    sub.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    sub.add_argument("--port", type=int, default=8000, metavar="N", help="default: %(default)s; 0 takes any free one")

    sub.add_argument("--no-browser", dest="browser", action="store_false", help="do not open the workbench")


def _formatted(sub: ArgumentParser, formats: Sequence[str] = RECORD_FORMATS) -> None:
    sub.add_argument("--format", type=str.lower, choices=formats, help="default: a table on a terminal, otherwise CSV")
    if formats is not RECORD_FORMATS:
        sub.add_argument("--explain", action="store_true", help="show the plan and its timings instead of the answer")


def _reading(commands: Any) -> None:
    demo = _command(commands, "demo", "reading.demo", "Ingest a few sample patents, or your own, and serve them.")
    demo.add_argument("paths", nargs="*", type=Path, metavar="PATH")
    _listening(demo)

    ingest = _command(commands, "ingest", "reading.ingest", "Read patent files, folders and archives into the store.")
    ingest.add_argument("paths", nargs="+", metavar="PATH", help="or a URL, such as s3://bucket/week")
    ingest.add_argument("--cluster", metavar="ADDRESS", help="read the pages on the workers of this Dask scheduler")
    ingest.add_argument(
        "--as",
        dest="kind",
        choices=("patents", "figures", "trademarks"),
        default="patents",
        help="with figures or trademarks, each image is one uncut figure",
    )
    reindex = _command(commands, "reindex", "reading.reindex", "Add or upgrade descriptors from the stored images.")
    for sub in (ingest, reindex):
        sub.add_argument("--jobs", type=int, metavar="N", help="pictures read at once (default: one for each core)")

    remove = _command(commands, "remove", "reading.remove", "Delete documents, with their figures and pictures.")
    remove.add_argument("documents", nargs="+", metavar="NUMBER")

    inspect = _command(
        commands, "inspect", "reading.inspect", "Draw what is read on each sheet of a file: boxes, labels and numerals."
    )
    inspect.add_argument("file", type=Path, metavar="FILE")
    inspect.add_argument("--out", type=Path, metavar="DIR", help="default: ./NAME-inspected")

    serve = _command(commands, "serve", "reading.serve", "Serve the workbench, the SPARQL endpoint and the API.")
    _listening(serve)
    serve.add_argument(
        "--replica-of",
        dest="set",
        action="append",
        type="replica_of={}".format,
        metavar="URL",
        help="only read the store, and name this server as the one to write to",
    )
    _command(commands, "open", "reading.open_workbench", "Open the running server's workbench, with write access.")


def _prior_art(sub: ArgumentParser) -> None:
    sub.add_argument(
        "topic", nargs="?", metavar="TOPIC", help="a stored document, a file, or - for text on standard input"
    )
    sub.add_argument("--text", help="or these words; neither a file nor a text is stored")
    sub.add_argument("--date", help="in place of the topic's filing and priority dates")
    sub.add_argument("--published", action="store_true", help="keep only what was published before the priority date")
    sub.add_argument("--limit", type=int, metavar="N", help="default: 25, or 1,000 on a map")
    sub.add_argument("--run", type=Path, metavar="FILE", help="write the ranking as a TREC run")
    sub.add_argument("--show-sparql", action="store_true", help="print the statement instead of running it")
    sub.add_argument(
        "--format", type=str.lower, choices=RECORD_FORMATS, help="default: a table on a terminal, otherwise CSV"
    )
    mapping = sub.add_argument_group("the map, which any of these asks for")
    mapping.add_argument("--map", action="store_true", help="list the candidates by their correlation with the topic")
    mapping.add_argument("--fields", type=str.lower, choices=("both", "titles", "abstracts"))
    mapping.add_argument(
        "--narrow", type=int, default=0, metavar="N", help="narrow to the topic's cluster so many times"
    )
    mapping.add_argument("--clusters", type=int, metavar="N", help="default: as the dendrogram proposes")
    mapping.add_argument("--threshold", type=float, default=-1, metavar="R", help="the least correlation to list")
    mapping.add_argument("--plot", type=Path, metavar="FILE", help="draw it, as PNG, SVG or PDF")


def _asking(commands: Any) -> None:
    search = _command(
        commands, "search", "asking.search", "Find figures by example, words, class, date or IPC, with no SPARQL."
    )
    search.add_argument("--image", type=Path, action="append", metavar="FILE", help="figures that look like this image")
    search.add_argument(
        "--figure", action="append", help="figures that look like this one (EP1000000A1:3), or any of a document's"
    )
    search.add_argument(
        "--unlike",
        action="append",
        default=[],
        metavar="FIGURE|FILE",
        help="and not like this; all three may be repeated",
    )
    search.add_argument("--region", metavar="X,Y,W,H", help="only this detail of the example, in percentages")
    search.add_argument(
        "--method", help="fused (the default), part, sketch, strokes, flowchart, embedding, ahdh, eoac or pen"
    )
    search.add_argument("--own-document", action="store_true", help="keep the example's own document among the hits")
    search.add_argument("--text", metavar="WORDS", help='in the caption; takes "phrases", OR, NOT and trunc*')
    search.add_argument("--part", metavar="WORDS", help="in the name of a numbered part")
    search.add_argument("--concept", metavar="LABEL", help="a concept of a loaded SKOS scheme, or any below it")
    search.add_argument("--class", dest="category", metavar="CLASS", help='such as SectionalView or "block diagram"')
    search.add_argument("--document", metavar="NUMBER", help="of this publication only")
    search.add_argument("--step", action="append", metavar="WORDS", help="in a flowchart's step; again, in a later one")
    search.add_argument("--substructure", metavar="SMILES|SMARTS", help="with a molecule that holds this")
    search.add_argument("--molecule", metavar="SMILES|INCHI", help="ranked by Tanimoto similarity to this")
    search.add_argument("--applicant", "--owner", metavar="WORDS")
    search.add_argument("--nice", metavar="CLASSES", help="marks in any of these, such as 9,42")
    search.add_argument("--vienna", metavar="CODES", help="marks under any of these, such as 26.1")
    search.add_argument("--ipc", metavar="CODE", help="an IPC or CPC code, or the start of one")
    search.add_argument("--after", metavar="DATE", help="published on or after this date")
    search.add_argument("--before", metavar="DATE", help="published before this date")
    search.add_argument("--filed-after", metavar="DATE")
    search.add_argument("--filed-before", metavar="DATE")
    search.add_argument("--limit", type=int, default=25, metavar="N", help="default: %(default)s")
    search.add_argument("--show-sparql", action="store_true", help="print the statement instead of running it")
    _formatted(search, RESULT_FORMATS)

    query = _command(commands, "query", "asking.query", "Run a SPARQL query on the store or on an endpoint.")
    query.add_argument("file", metavar="FILE", help="a file, - for standard input, or the name of a cookbook query")
    query.add_argument("--endpoint", metavar="URL", help="send it there; a token is taken from KG_PIR_TOKEN")
    _formatted(query, RESULT_FORMATS + RDF_FORMATS)

    chart = _command(commands, "flowchart", "asking.flowchart", "Write the flowchart that was read in a figure.")
    chart.add_argument("figure", metavar="FIGURE", help="such as EP1000000A1:3")
    chart.add_argument(
        "--format",
        type=str.lower,
        choices=("mermaid", "dot", "clef-ip"),
        default="mermaid",
        help="default: %(default)s",
    )
    update = _command(commands, "update", "asking.update", "Run a SPARQL update on the store.")
    update.add_argument("file", metavar="FILE", help="a file, or -")

    _prior_art(
        _command(
            commands,
            "prior-art",
            "prior_art.prior_art",
            "Find the prior-art candidates for an application, or map them.",
        )
    )

    evaluate = _command(
        commands, "evaluate", "evaluating.evaluate", "Measure the search methods against your relevance file."
    )
    evaluate.add_argument(
        "file", nargs="?", type=Path, metavar="FILE", help="TREC qrels, or a table with the columns file and group"
    )
    evaluate.add_argument(
        "--method", type=str.lower, action="append", default=[], help="may be repeated (default: all)"
    )
    evaluate.add_argument("--citations", action="store_true", help="instead of a file, the store's own citations")
    evaluate.add_argument(
        "--flowcharts", action="store_true", help="FILE is a true chart in the CLEF-IP format, or a folder of them"
    )
    evaluate.add_argument(
        "--score", type=Path, metavar="RUN", help="measure this TREC run, or this folder of charts, and not the store"
    )
    evaluate.add_argument(
        "--depth", type=int, default=300, metavar="N", help="hits for each topic (default: %(default)s)"
    )
    evaluate.add_argument(
        "--plot", type=Path, metavar="FILE", help="draw the precision-recall curves, as PNG, SVG or PDF"
    )
    evaluate.add_argument("--run", type=Path, metavar="FILE", help="write the rankings as a TREC run")
    _formatted(evaluate)


def _curating(commands: Any) -> None:
    job = "Extend the Figure hierarchy, load concepts, and see how figures are classified."
    ontology = commands.add_parser("ontology", help=job, description=job).add_subparsers(
        required=True, metavar="ACTION"
    )
    add = _command(ontology, "add", "curating.add", "Add classes or a SKOS scheme, and reclassify.")
    add.add_argument("file", type=Path, metavar="FILE", help="Turtle, or an ontology as Protégé saves it")
    add.add_argument("--name", help="it replaces the extension of this name (default: the file's, less its suffix)")
    remove = _command(ontology, "remove", "curating.remove", "Remove an extension, and reclassify.")
    remove.add_argument("name", metavar="NAME")
    for sub in (add, remove):
        sub.add_argument("--dry-run", action="store_true", help="show which figures would move, and change nothing")
        _formatted(sub)
    _formatted(_command(ontology, "list", "curating.extensions", "List the extensions."))
    tree = _command(ontology, "tree", "curating.tree", "Show the classes, with the number of figures in each.")
    tree.add_argument("--language", type=str.lower, default="en", help="of the labels (default: %(default)s)")
    _command(ontology, "explain", "curating.explain", "Say why a figure has its class.").add_argument(
        "figure", metavar="FIGURE"
    )
    suggest = _command(ontology, "suggest", "curating.suggest", "List frequent caption phrases that no class covers.")
    suggest.add_argument("--limit", type=int, default=25, metavar="N", help="default: %(default)s")
    _formatted(suggest)

    correct = _command(
        commands, "correct", "curating.correct", "Correct a figure's class, label, caption, rotation or region."
    )
    correct.add_argument("figure", metavar="FIGURE", help="such as EP1000000A1:3")
    correct.add_argument(
        "kind", type=str.lower, choices=("class", "label", "caption", "rotation", "region", "split", "merge")
    )
    correct.add_argument(
        "values",
        nargs="+",
        metavar="VALUE",
        help=(
            "a region is X,Y,W,H in percentages of the page; split takes [LABEL=]REGION for each piece, and "
            "merge the other figures"
        ),
    )
    corrections = _command(commands, "corrections", "curating.corrections", "List the corrections, the newest first.")
    corrections.add_argument("figure", nargs="?", metavar="FIGURE")
    _formatted(corrections)
    undo = _command(commands, "undo", "curating.undo", "Take a correction back.")
    undo.add_argument("correction", nargs="?", metavar="CORRECTION", help="default: the newest")
    for sub in (correct, undo):
        sub.add_argument("--author", metavar="NAME", help="default: your login name")


def _exchanging(commands: Any) -> None:
    load = _command(commands, "import", "exchanging.load", "Load RDF files, or an export with images, into the store.")
    load.add_argument("files", nargs="+", type=Path, metavar="FILE")
    load.add_argument("--format", type=str.lower, choices=RDF_FORMATS, help="default: by each file's suffix")
    load.add_argument("--graph", metavar="IRI", help="load triples into this named graph")

    export = _command(
        commands, "export", "exchanging.export", "Write the store, or one document, as RDF to standard output."
    )
    export.add_argument("--format", type=str.lower, choices=RDF_FORMATS, default="nquads", help="default: %(default)s")
    export.add_argument("--document", metavar="NUMBER")
    export.add_argument("--images", action="store_true", help="write a ZIP file of the RDF and the pictures")
    export.add_argument(
        "--terms", type=str.lower, choices=("pir", "patexpert"), default="pir", help="default: %(default)s"
    )

    _formatted(_command(commands, "validate", "exchanging.validate", "Check the store against the SHACL shapes."))


def _keeping(commands: Any) -> None:
    backup = _command(commands, "backup", "keeping.backup", "Copy the store to a folder, even while it is in use.")
    backup.add_argument("folder", type=Path, metavar="BACKUP", help="a new folder, or an earlier backup to update")
    restore = _command(commands, "restore", "keeping.restore", "Make a new store from a backup.")
    restore.add_argument("folder", type=Path, metavar="BACKUP")
    _command(commands, "check", "keeping.check", "Verify the store's files, and repair its indexes and thumbnails.")


def parser() -> ArgumentParser:
    whole = ArgumentParser(
        prog="kg-pir",
        description="Search patents by their drawings.",
        epilog="Exit status: 0 done, 1 failed, 2 wrong usage, 3 done but some inputs were refused.",
        suggest_on_error=True,
    )
    commands = whole.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for add in (_reading, _asking, _curating, _exchanging, _keeping):
        add(commands)
    return whole
