"""The extension functions: a distance and a similarity for each descriptor, and those of molecules."""

import base64
import binascii
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
from pyoxigraph import BlankNode, Literal, NamedNode, Store

from kg_pir.descriptors.versions import VECTORS, Version
from kg_pir.errors import QueryError
from kg_pir.graph.access import resolved, values_of
from kg_pir.graph.terms import descriptor_literal
from kg_pir.graph.vocabulary import PIR
from kg_pir.query.images import QueryImages
from kg_pir.query.molecules import MOLECULE_MEASURES, MoleculeMeasure
from kg_pir.query.tree import BLANK_NODE

# Values that are kept for reuse. The planner tries a candidate before the statement itself comes to it.
RECENT = 4096


@dataclass(frozen=True)
class Measure:
    """One of the functions."""

    version: Version
    is_similarity: bool

    def value[Amount: (float, np.ndarray)](self, l1: Amount) -> Amount:
        distance = l1 / 255
        return 1 / (1 + distance / self.version.halfway) if self.is_similarity else distance

    def cost(self, l1: np.ndarray) -> np.ndarray:
        """The value, with its sign turned where higher is better."""
        return -self.value(l1) if self.is_similarity else self.value(l1)


MEASURES: dict[NamedNode, Measure | MoleculeMeasure] = {
    PIR[name + ending]: Measure(version, ending == "Similarity")
    for name, version in VECTORS.items()
    for ending in ("Distance", "Similarity")
} | MOLECULE_MEASURES


def decoded(value: Any, version: Version) -> np.ndarray:
    """The components of a descriptor of this kind, in any version."""
    name = version.name.upper()
    if not (isinstance(value, Literal) and value.datatype.value.startswith(f"{PIR.iri}{version.name}-")):
        raise QueryError(f"{str(value)[:80]} is not an {name} descriptor, whose datatype is pir:{version.datatype}")
    try:
        vector = base64.b64decode(value.value, validate=True)
    except binascii.Error, ValueError:
        raise QueryError(f'the {name} descriptor "{value.value[:40]}" is malformed: it is not base64') from None
    if not vector or (value.datatype == PIR[version.datatype] and len(vector) != version.length):
        raise QueryError(f"an {name} descriptor is malformed: it has {len(vector)} components, not {version.length}")
    return np.frombuffer(vector, np.uint8).astype(np.int16)


class Functions:
    """The functions of one query. Oxigraph turns an exception into an unbound value, so errors are kept here."""

    def __init__(self, graph: Store, images: QueryImages) -> None:
        self._graph, self.images = graph, images
        self._error: QueryError | None = None
        self._known: dict[tuple[Any, str], list[tuple[np.ndarray, NamedNode]]] = {}
        self.table: dict[NamedNode, Callable[..., Any]] = {
            name: lru_cache(RECENT)(partial(self._call, measure)) for name, measure in MEASURES.items()
        }
        self.table[NamedNode(BLANK_NODE)] = lambda label: BlankNode(label.value)

    def raise_any_error(self) -> None:
        if self._error:
            raise self._error

    def resolved(self, node: Any) -> Any:
        """The node or, if it is only an alias, what it stands for."""
        if (meant := resolved(self._graph, node)) is None:
            raise QueryError(f"{node} is not in the store")
        return meant

    def descriptors(self, term: Any, version: Version) -> list[Any]:
        """A literal itself, or those of a figure or a query image."""
        if not isinstance(term, NamedNode | BlankNode):
            return [term]
        if isinstance(term, NamedNode) and (image := self.images.find(term.value)):
            if version.name not in image.figures[0]:
                raise QueryError(f"the query image has no pir:{version.name}: see the settings descriptors and models")
            return [descriptor_literal(version.name, figure[version.name]) for figure in image.figures]
        return values_of(self._graph, self.resolved(term), PIR[version.name])

    def _vectors(self, term: Any, version: Version) -> list[tuple[np.ndarray, NamedNode]]:
        if (vectors := self._known.get((term, version.name))) is None:
            vectors = [(decoded(value, version), value.datatype) for value in self.descriptors(term, version)]
            if len(self._known) > RECENT:
                self._known.clear()
            self._known[term, version.name] = vectors
        return vectors

    def _l1(self, version: Version, arguments: tuple[Any, ...]) -> float:
        """Between the nearest two descriptors. A figure with no drawing is infinitely far, so that it comes last."""
        if len(arguments) != 2:
            raise QueryError(f"the {version.name.upper()} functions take two arguments, not {len(arguments)}")
        least = math.inf
        for one, datatype in self._vectors(arguments[0], version):
            for other, other_datatype in self._vectors(arguments[1], version):
                if datatype != other_datatype or len(one) != len(other):
                    raise QueryError(
                        f"descriptors of different versions cannot be compared: {datatype} and {other_datatype}"
                    )
                least = min(least, int(np.abs(one - other).sum()))
        return least

    def _call(self, measure: Measure | MoleculeMeasure, *arguments: Any) -> Literal | None:
        try:
            if isinstance(measure, MoleculeMeasure):
                return None if self._error else Literal(measure.call(self._graph, arguments))
            return None if self._error else Literal(measure.value(self._l1(measure.version, arguments)))
        except Exception as error:
            self._error = (
                error if isinstance(error, QueryError) else QueryError(f"a distance could not be computed: {error}")
            )
            return None
