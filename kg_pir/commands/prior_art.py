"""The command that searches for prior art."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from kg_pir.commands import printing
from kg_pir.commands.printing import check_plot
from kg_pir.errors import UsageError
from kg_pir.readers.encoding import decoded
from kg_pir.stores.collection import Collection


def _topic(store: Collection, options: Namespace) -> str:
    if bool(options.topic) == bool(options.text):
        raise UsageError("give a document, a file or --text as the topic")
    if options.text or options.topic == "-":
        return store.add_topic(text=options.text or decoded(sys.stdin.buffer.read()))
    return store.add_topic(options.topic) if Path(options.topic).is_file() else store.find(options.topic)


def _row(hit: dict[str, Any]) -> dict[str, Any]:
    def label(figure: dict[str, Any]) -> str:
        return figure["label"] or "?"

    pairs = "; ".join(f"{label(pair['ours'])} = {label(pair['theirs'])}" for pair in hit["figures"])
    named = {name: hit[name] for name in ("score", "status", "issued", "title", "code")}
    return (
        {"number": hit["number"] or hit["document"]}
        | named
        | {"terms": " ".join(hit["terms"]), "figures": pairs, "passage": hit["passage"]}
    )


def _map(store: Collection, topic: str, terms: dict[str, Any], options: Namespace) -> list[dict[str, Any]]:
    found = store.prior_art_map(
        topic, **terms, fields=options.fields, narrow=[0] * options.narrow, clusters=options.clusters
    )
    if options.plot:
        from kg_pir.priorart.plot import write_map

        write_map(found, options.threshold, options.plot)
    for n, cluster in enumerate(found["clusters"]):
        print(
            printing.printable(
                f"cluster {n + 1}: {cluster['patents']:4} patents: {cluster['name']}" + " (the topic's)" * (n == 0)
            ),
            file=sys.stderr,
        )
    points = sorted(
        (point for point in found["points"] if point["correlation"] >= options.threshold),
        key=lambda point: -point["correlation"],
    )
    rows = [
        {
            "number": p["number"] or p["document"],
            "correlation": p["correlation"],
            "cluster": p["cluster"] + 1,
            "status": p["status"],
            "title": p["title"],
        }
        for p in points
    ]
    printing.print_records(points if options.format == "json" else rows, options.format)
    return [point | {"score": point["correlation"]} for point in points]


def prior_art(store: Collection, options: Namespace) -> None:
    check_plot(options.plot)
    topic, terms = _topic(store, options), {name: getattr(options, name) for name in ("date", "published", "limit")}
    if options.show_sparql:
        print(store.prior_art_statement(topic, **terms), end="")
        return
    if options.map or options.plot or options.narrow or options.clusters or options.fields or options.threshold > -1:
        hits = _map(store, topic, terms, options)
    else:
        found = store.prior_art(topic, **terms)
        for notice in found["notices"]:
            print(f"kg-pir: {notice}", file=sys.stderr)
        hits = found["hits"]
        printing.print_records(hits if options.format == "json" else list(map(_row, hits)), options.format)
    if options.run:
        from kg_pir.evaluation.output import run_lines  # with NumPy

        ranking = [(hit["number"] or hit["document"], hit["score"]) for hit in hits]
        options.run.write_text(run_lines(options.topic or "text", ranking, "priorart"), encoding="utf-8")
