"""The flowcharts of a graph, each with the signature by whose distances a search makes its shortlist."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
from pyoxigraph import BlankNode, NamedNode, Store

from kg_pir.descriptors.versions import Version
from kg_pir.flowcharts.likeness import LENGTH, signature
from kg_pir.graph.access import subjects_of, values_of
from kg_pir.graph.recognitions import chart_of
from kg_pir.graph.vocabulary import DEFAULT, PIR
from kg_pir.indexes.keys import keys_of
from kg_pir.indexes.segments import Row
from kg_pir.indexes.vectors import TAGGING, VectorIndex, tags_of
from kg_pir.model import Flowchart

CHARTS = Version("flowchart", "flowchart-v2", "Signature of a flowchart", LENGTH, {}, halfway=1.0, is_direction=True)
# Those by which a chart is stated, besides the text of its nodes.
PROPERTIES = (PIR.node, PIR.edge, PIR.shape, PIR.next, PIR.linkedTo, PIR["from"], PIR.to)


_DECODER = msgspec.msgpack.Decoder(Flowchart)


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
        chart = stored_chart(graph, figure)
        yield Row(str(figure), signature(chart) + msgspec.msgpack.encode(chart), tags)


class ChartIndex(VectorIndex):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, CHARTS)

    def charts_of(self, subjects: Sequence[str]) -> dict[str, Flowchart]:
        """Many times as fast as from the graph."""
        keys, found = keys_of(subjects), {}
        for segment in self.segments:
            for row in segment.located(keys)[0].tolist():
                found[segment.subject(row)] = _DECODER.decode(segment.tail(row))
        return found
