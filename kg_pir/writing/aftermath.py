"""What follows a SPARQL update, so that a figure's types agree with its category and a meaning with its text."""

from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any

from pyoxigraph import NamedNode, Quad, Store

from kg_pir.graph.access import set_values, subjects_of, values_of
from kg_pir.graph.folder import graph_of
from kg_pir.graph.meanings import FIELDS, give_meanings
from kg_pir.graph.ontology import Hierarchy
from kg_pir.graph.vocabulary import PIR, RDF
from kg_pir.query.updates import Effects
from kg_pir.settings import Settings


def _retype(graph: Store, figures: set[Any]) -> None:
    hierarchy = Hierarchy(graph)
    for figure in figures:
        types = set(values_of(graph, figure, RDF.type)) - hierarchy.decided
        for category in values_of(graph, figure, PIR.category):
            types.update(hierarchy.lineage(category.value) if isinstance(category, NamedNode) else ())
        set_values(graph, figure, RDF.type, types)


def follow_up(graph: Store, previous: Path, effects: Effects, settings: Settings) -> None:
    """`previous` is the generation before the update. What that did not hold is left as the update has made it."""
    before = cache(lambda: graph_of(previous))

    def changed(class_: NamedNode, predicates: Collection[NamedNode]) -> set[Any]:
        if not (named := [predicate for predicate in predicates if effects.may_change(predicate)]):
            return set()
        return {
            subject
            for subject in (subjects_of(graph, RDF.type, class_) if effects.subjects is None else effects.subjects)
            if Quad(subject, RDF.type, class_) in graph
            and Quad(subject, RDF.type, class_) in before()
            and any(set(values_of(graph, subject, one)) != set(values_of(before(), subject, one)) for one in named)
        }

    if figures := changed(PIR.Figure, [PIR.category]):
        _retype(graph, figures)
    reworded = changed(PIR.Document, FIELDS.values()) - changed(PIR.Document, [PIR.meaning])
    give_meanings(graph, [document for document in reworded if values_of(graph, document, PIR.meaning)], settings)
