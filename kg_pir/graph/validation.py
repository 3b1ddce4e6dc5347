"""Checks the default graph against the SHACL shapes, a batch of subjects at a time so that memory stays bounded."""

from collections.abc import Iterable
from importlib.resources import files
from itertools import chain, islice
from typing import Any

import pyoxigraph as ox
import pyshacl
import rdflib
from rdflib.namespace import SH

from kg_pir.graph.access import subjects_of, values_of
from kg_pir.graph.ontology import SHAPES
from kg_pir.graph.vocabulary import DEFAULT, RDF, XSD, short

BATCH = 2000
# After so many violations the check stops.
MOST_VIOLATIONS = 10_000
# Only the subjects of a batch have this class, and the shapes are aimed at them by it.
_CHECKED = "urn:kg-pir:checked:"


def _term(term: Any) -> rdflib.term.Identifier:
    if isinstance(term, ox.Literal):
        plain = term.language or term.datatype == XSD.string
        return rdflib.Literal(term.value, term.language, None if plain else term.datatype.value, normalize=False)
    return (
        rdflib.BNode(term.value)
        if isinstance(term, ox.BlankNode)
        else rdflib.URIRef(getattr(term, "value", "urn:triple"))
    )


def _excerpt(graph: ox.Store, subjects: Iterable[Any], target: str) -> rdflib.Graph:
    """What is said of the subjects, and the classes of the things that they name."""
    excerpt, named, is_a = rdflib.Graph(), set(), _term(RDF.type)
    for subject in subjects:
        excerpt.add((node := _term(subject), is_a, rdflib.URIRef(_CHECKED + target)))
        for quad in graph.quads_for_pattern(subject, None, None, DEFAULT):
            excerpt.add((node, _term(quad.predicate), _term(quad.object)))
            named.add(quad.object)
    for thing in (thing for thing in named if isinstance(thing, ox.NamedNode | ox.BlankNode)):
        for class_ in values_of(graph, thing, RDF.type):
            excerpt.add((_term(thing), is_a, _term(class_)))
    return excerpt


def violations(graph: ox.Store) -> list[dict[str, str | None]]:
    shapes = rdflib.Graph().parse(data=(files("kg_pir.ontology") / SHAPES).read_bytes(), format="turtle")
    targets, found = list(shapes.subject_objects(SH.targetClass)), list[dict[str, str | None]]()
    for shape, target in targets:
        shapes.set((shape, SH.targetClass, rdflib.URIRef(_CHECKED + str(target))))
    for name in sorted({str(target) for _, target in targets}):
        pending = chain(subjects_of(graph, RDF.type, ox.NamedNode(name)))
        while len(found) < MOST_VIOLATIONS and (batch := list(islice(pending, BATCH))):
            report: Any = pyshacl.validate(_excerpt(graph, batch, name), shacl_graph=shapes, inplace=True)[1]
            found += [
                {
                    "subject": str(report.value(result, SH.focusNode)),
                    "property": short(ox.NamedNode(path)) if (path := report.value(result, SH.resultPath)) else None,
                    "value": None if (value := report.value(result, SH.value)) is None else str(value)[:200],
                    "message": str(report.value(result, SH.resultMessage)),
                }
                for result in report.subjects(rdflib.RDF.type, SH.ValidationResult)
            ]
    return sorted(found, key=lambda violation: str(tuple(violation.values())))[:MOST_VIOLATIONS]
