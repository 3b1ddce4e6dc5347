"""The flowcharts of a graph, as rows of the index by whose distances their search makes its shortlist."""

from collections.abc import Iterable, Iterator
from typing import Any

from pyoxigraph import BlankNode, NamedNode, Store

from kg_pir.descriptors.versions import Version
from kg_pir.flowcharts.likeness import LENGTH, signature
from kg_pir.graph.access import subjects_of, values_of
from kg_pir.graph.recognitions import chart_of
from kg_pir.graph.vocabulary import DEFAULT, PIR
from kg_pir.indexes.segments import Row
from kg_pir.indexes.vectors import TAGGING, tags_of
from kg_pir.model import Flowchart

CHARTS = Version("flowchart", "flowchart-v1", "Signature of a flowchart", LENGTH, {}, halfway=1.0, is_direction=True)
# Those by which a chart is stated, besides the text of its nodes.
PROPERTIES = (PIR.node, PIR.edge, PIR.shape, PIR.next, PIR.linkedTo, PIR["from"], PIR.to)


def stored_chart(graph: Store, figure: Any) -> Flowchart:
    said: dict[tuple[str, NamedNode], list[str]] = {}
    pieces: list[Any] = []
    for link in (PIR.node, PIR.edge):
        own = [term for term in values_of(graph, figure, link) if isinstance(term, NamedNode | BlankNode)]
        said[figure.value, link], pieces = [term.value for term in own], pieces + own
    for piece in pieces:
        for _, predicate, value, _ in graph.quads_for_pattern(piece, None, None, DEFAULT):
            said.setdefault((piece.value, predicate), []).append(getattr(value, "value", ""))
    return chart_of(figure.value, lambda subject, predicate: said.get((subject, predicate), []))[1]


def with_owners(graph: Store, subjects: Iterable[Any]) -> set[Any]:
    """The subjects, and the figures of which any is a node or an edge."""
    if not any(graph.quads_for_pattern(None, PIR.node, None)):
        return set(subjects)
    return {
        one
        for subject in subjects
        for link in (PIR.node, PIR.edge)
        for one in (subject, *subjects_of(graph, link, subject))
    }


def chart_rows(graph: Store, figures: Iterable[Any]) -> Iterator[Row]:
    for figure in figures:
        tags = [
            tag for link in TAGGING for tag in tags_of(str(link), map(str, values_of(graph, figure, link))).tolist()
        ]
        yield Row(str(figure), signature(stored_chart(graph, figure)), tags)
