"""Finds the figures that a recogniser has yet to read, and files what it then makes of them."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pyoxigraph import NamedNode, Store

from kg_pir.graph import corrections
from kg_pir.graph.access import select, set_values, values_of
from kg_pir.graph.filing import Filing
from kg_pir.graph.terms import digest_of, json_literal
from kg_pir.graph.vocabulary import CORRECTIONS, PIR, PROVENANCE
from kg_pir.model import Figure, Recognition
from kg_pir.recognisers.classes import CHART, MARK, READS, STRUCTURE

# For each recogniser, what a figure has once it is read.
_RESULTS = {CHART: "pir:node", STRUCTURE: "pir:structureStatus|pir:molecule", MARK: "pir:stroke"}


def unread(graph: Store, figure: NamedNode | None = None) -> list[dict[str, str]]:
    """Of all figures, or of this one. Each has the recogniser that it waits for, and its image or MOL file."""
    waiting = [
        f'''?figure a pir:{name} FILTER NOT EXISTS {{ ?figure {_RESULTS[kind]} [] }} BIND("{kind}" AS ?kind)'''
        for kind, names in READS.items()
        for name in names
    ] + [f'?figure pir:structureStatus "pending" BIND("{STRUCTURE}" AS ?kind)']
    rows = select(
        graph,
        f"""SELECT DISTINCT ?figure ?kind ?image ?molfile {{ {f"VALUES ?figure {{ {figure} }}" if figure else ""}
        LATERAL {{ {" UNION ".join(f"{{ {pattern} }}" for pattern in waiting)} }}
        LATERAL {{ ?figure pir:document ?document GRAPH {PROVENANCE} {{ ?document pir:record [] }}
            OPTIONAL {{ ?figure pir:image ?image }} OPTIONAL {{ ?figure pir:molfile ?molfile }} }}
        FILTER(BOUND(?image) || BOUND(?molfile)) }}""",
    )
    return [
        {name: row[name].value if row[name] else "" for name in ("figure", "kind", "image", "molfile")} for row in rows
    ]


def file_recognitions(graph: Store, filing: Filing, found: Mapping[str, Recognition]) -> None:
    """Puts each, listed by its figure's IRI, into the reading or the correction that holds the figure."""
    by_record: dict[Any, dict[str, Recognition]] = defaultdict(dict)
    for name, recognition in found.items():
        images = [digest_of(image.value) for image in values_of(graph, NamedNode(name), PIR.image)]
        for document in values_of(graph, NamedNode(name), PIR.document):
            for record in values_of(graph, document, PIR.record, PROVENANCE):
                by_record[record] |= dict.fromkeys(
                    [recognition.molfile] if recognition.molfile else images, recognition
                )
    for record, own in by_record.items():

        def renewed(figures: tuple[Figure, ...], own: dict[str, Recognition] = own) -> tuple[Figure, ...]:
            return tuple(replace(one, recognition=own.get(one.image, one.recognition)) for one in figures)

        earlier = filing.readings(record)
        readings = [
            replace(
                reading,
                sheets=tuple(replace(sheet, figures=renewed(sheet.figures)) for sheet in reading.sheets),
                structure=reading.structure and own.get(reading.structure.molfile, reading.structure),
            )
            for reading in earlier
        ]
        for node, correction, _ in corrections.of_record(graph, record):
            change = json_literal(replace(correction, figures=renewed(correction.figures)))
            set_values(graph, node, PIR.change, [change], CORRECTIONS)
        filing.keep(record, earlier, readings)
        filing.restate(record, readings)
