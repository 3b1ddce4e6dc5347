"""Which pictures a graph names. Readings and corrections name some too that no figure shows now."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from pyoxigraph import NamedNode, Quad, Store

from kg_pir.graph.access import subjects_of
from kg_pir.graph.vocabulary import CORRECTIONS, PIR, PROVENANCE

SHOWING = (PIR.image, PIR.sheetImage)
_NAMING = frozenset([*SHOWING, PIR.reading, PIR.change])
_IN_JSON, _IN_IRI = re.compile(r'"image":"([\da-f]{64})"'), re.compile(r"([\da-f]{64})\.png$")


def in_json(text: str) -> set[str]:
    """The hashes in readings or corrections."""
    return set(_IN_JSON.findall(text))


def noting(quads: Iterable[Quad], digests: set[str]) -> Iterator[Quad]:
    """Passes the statements on, and adds the hashes that they name."""
    for quad in quads:
        if quad.predicate in _NAMING:
            pattern = _IN_IRI if quad.predicate in SHOWING else _IN_JSON
            digests.update(pattern.findall(getattr(quad.object, "value", "")))
        yield quad


def in_statements(quads: Iterable[Quad]) -> set[str]:
    digests: set[str] = set()
    for _ in noting(quads, digests):
        pass
    return digests


def in_graph(graph: Store) -> set[str]:
    return in_statements(chain.from_iterable(graph.quads_for_pattern(None, name, None, None) for name in _NAMING))


def in_record(graph: Store, record: NamedNode) -> set[str]:
    """Those of a stem's readings and corrections."""
    changes = (
        graph.quads_for_pattern(node, PIR.change, None, CORRECTIONS)
        for node in subjects_of(graph, PIR.record, record, CORRECTIONS)
    )
    return in_statements(chain(graph.quads_for_pattern(record, PIR.reading, None, PROVENANCE), *changes))
