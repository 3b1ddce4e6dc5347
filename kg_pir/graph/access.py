"""Small readings and changes of a graph, for which a query would cost several times as much."""

from collections.abc import Collection, Iterable
from typing import Any

from pyoxigraph import Literal, NamedNode, Quad, Store

from kg_pir.errors import NotFoundError
from kg_pir.graph.recognitions import PIECES
from kg_pir.graph.vocabulary import DEFAULT, OWL, PIR, PREFIXES, RDF, RDFS

# Statements. More are written straight to the graph's files, and not through a transaction.
BULK = 50_000


def values_of(graph: Store, subject: Any, predicate: NamedNode, within: Any = DEFAULT) -> list[Any]:
    return [quad.object for quad in graph.quads_for_pattern(subject, predicate, None, within)]


def subjects_of(graph: Store, predicate: NamedNode, value: Any, within: Any = DEFAULT) -> list[Any]:
    return [quad.subject for quad in graph.quads_for_pattern(None, predicate, value, within)]


def placed(quad: Quad, within: Any) -> Quad:
    return Quad(quad.subject, quad.predicate, quad.object, within)


def select(graph: Store, query: str) -> Any:
    return graph.query(query, prefixes=PREFIXES)


def add_all(graph: Store, quads: Collection[Quad]) -> None:
    (graph.bulk_extend if len(quads) > BULK else graph.extend)(quads)


def remove_all(graph: Store, quads: Iterable[Quad]) -> None:
    for quad in list(quads):
        graph.remove(quad)


def set_values(
    graph: Store, subject: Any, predicate: NamedNode, values: Collection[Any], within: Any = DEFAULT
) -> None:
    present = set(values_of(graph, subject, predicate, within))
    remove_all(graph, (Quad(subject, predicate, value, within) for value in present.difference(values)))
    if new := [Quad(subject, predicate, value, within) for value in values if value not in present]:
        graph.extend(new)


def resolved(graph: Store, node: Any) -> Any:
    """The node or, if it is only an alias, what it stands for. None if the graph says nothing of it."""
    meant = labelled = None
    for quad in graph.quads_for_pattern(node, None, None, DEFAULT):
        if quad.predicate == RDFS.label:  # as a number has by which a document is cited
            labelled = node
        elif quad.predicate == OWL.sameAs and isinstance(quad.object, NamedNode):
            meant = meant or quad.object
        else:
            return node
    return meant or labelled


def held(graph: Store, name: NamedNode, class_: NamedNode) -> Any:
    """The document or the figure that this IRI, or alias, names."""
    node = resolved(graph, name)
    if not node or Quad(node, RDF.type, class_) not in graph:
        raise NotFoundError(f"the store has no {class_.value.removeprefix(PIR.iri).lower()} {name.value}")
    return node


def belongings(graph: Store, document: Any) -> list[Any]:
    """A document, its sheets, figures, paragraphs, parts, parses and recognitions, and the aliases of them all."""
    found = [document, *subjects_of(graph, PIR.document, document)]
    for link in (PIR.part, PIR.parse, PIR.word, *PIECES):
        found += [node for owner in found for node in values_of(graph, owner, link) if not isinstance(node, Literal)]
    return found + [alias for node in found for alias in subjects_of(graph, OWL.sameAs, node)]
