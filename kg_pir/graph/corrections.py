"""The graph of corrections: who changed what and when, in PROV-O."""

import datetime
from collections.abc import Iterable
from typing import Any

import msgspec
from pyoxigraph import Literal, NamedNode, Quad, Store

from kg_pir.graph.access import remove_all, set_values, subjects_of, values_of
from kg_pir.graph.terms import json_literal, minted, region_literal
from kg_pir.graph.vocabulary import CORRECTIONS, PIR, PROV, RDF, RDFS, XSD
from kg_pir.model import Correction

# The property whose value each kind of correction changes.
PROPERTIES = {
    "class": PIR.category,
    "label": PIR.label,
    "caption": PIR.caption,
    "rotation": PIR.rotation,
    "region": PIR.region,
    "split": PIR.region,
    "merge": PIR.region,
}


def _signed(base: str, author: str) -> tuple[NamedNode, Literal, list[Quad]]:
    agent, now = minted(base, "agent", author), datetime.datetime.now(datetime.UTC)
    quads = [Quad(agent, RDF.type, PROV.Agent, CORRECTIONS), Quad(agent, RDFS.label, Literal(author), CORRECTIONS)]
    return agent, Literal(now.isoformat(), datatype=XSD.dateTime), quads


def _values(correction: Correction) -> list[Any]:
    if correction.kind == "rotation":
        return [Literal(int(correction.value))]
    if correction.figures:
        return [region_literal(figure.region) for figure in correction.figures]
    return [NamedNode(correction.value) if correction.kind == "class" else Literal(correction.value)]


def record(
    graph: Store, base: str, owner: NamedNode, correction: Correction, figures: list[NamedNode], author: str
) -> NamedNode:
    """`owner` is the record of the publication's readings."""
    node, (agent, now, quads) = minted(base, "correction", correction.name), _signed(base, author)
    changed = PROPERTIES[correction.kind]
    holders = [*figures, *(sheet for figure in figures for sheet in values_of(graph, figure, PIR.sheet))]
    replaced = [value for holder in holders for value in values_of(graph, holder, changed)]
    facts: dict[NamedNode, list[Any]] = {
        RDF.type: [PIR.Correction, PROV.Entity],
        RDFS.label: [Literal(correction.kind)],
        PIR.corrects: figures,
        RDF.predicate: [changed],
        RDF.value: _values(correction),
        PIR.replaces: replaced[: len(figures)],
        PROV.wasAttributedTo: [agent],
        PROV.generatedAtTime: [now],
        PIR.record: [owner],
        PIR.change: [json_literal(correction)],
    }
    graph.extend([*quads, *(Quad(node, key, value, CORRECTIONS) for key, values in facts.items() for value in values)])
    return node


def withdraw(graph: Store, base: str, node: NamedNode, author: str) -> None:
    (agent, now, quads), undoing = _signed(base, author), NamedNode(node.value + "/undoing")
    facts = (
        (node, PROV.invalidatedAtTime, now),
        (node, PROV.wasInvalidatedBy, undoing),
        (undoing, RDF.type, PROV.Activity),
        (undoing, PROV.wasAssociatedWith, agent),
    )
    graph.extend([*quads, *(Quad(subject, key, value, CORRECTIONS) for subject, key, value in facts)])


def of_record(graph: Store, owner: NamedNode) -> list[tuple[NamedNode, Correction, bool]]:
    """Each correction in the order of its making, and whether it stands."""
    found = [
        (
            node,
            msgspec.json.decode(change.value, type=Correction),
            not values_of(graph, node, PROV.invalidatedAtTime, CORRECTIONS),
        )
        for node in subjects_of(graph, PIR.record, owner, CORRECTIONS)
        for change in values_of(graph, node, PIR.change, CORRECTIONS)
    ]
    return sorted(found, key=lambda entry: entry[1].name)


def follow(graph: Store, owner: NamedNode, moved: dict[str, str]) -> None:
    """Keeps each correction pointing at its figure."""
    for node in subjects_of(graph, PIR.record, owner, CORRECTIONS):
        figures = values_of(graph, node, PIR.corrects, CORRECTIONS)
        set_values(
            graph, node, PIR.corrects, {NamedNode(moved.get(one.value, one.value)) for one in figures}, CORRECTIONS
        )


def forget(graph: Store, nodes: Iterable[NamedNode]) -> None:
    for node in nodes:
        for subject in (node, NamedNode(node.value + "/undoing")):
            remove_all(graph, graph.quads_for_pattern(subject, None, None, CORRECTIONS))
