"""Classes that a curator teaches by example figures."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from pyoxigraph import NamedNode, Store

from kg_pir.descriptors.layouts import looks_in, unit
from kg_pir.descriptors.versions import EMBEDDING
from kg_pir.graph.access import resolved, values_of
from kg_pir.graph.ontology import Hierarchy
from kg_pir.graph.terms import bytes_of
from kg_pir.graph.vocabulary import DEFAULT, PIR
from kg_pir.recognisers.classes import probabilities

# The cosine with the examples' mean, or with one of them, from which a figure is of their class.
LIKENESS = 0.4
# It must also be this likely to be of a kind that some example is of, so that a circuit teaches no flowcharts.
SAME_KIND = 0.3


@dataclass(frozen=True)
class Lesson:
    category: str
    examples: frozenset[Any]
    like: np.ndarray  # directions
    unlike: np.ndarray
    threshold: float
    kinds: np.ndarray  # the likeliest class of each example, by its pixels

    def likeness(self, looks: np.ndarray) -> np.ndarray:
        """For each direction, its cosine with what it is most like, or 0 if it is not of the class."""
        like, unlike = ((looks @ given.T).max(axis=1, initial=0) for given in (self.like, self.unlike))
        is_kin = probabilities(looks)[:, self.kinds].sum(axis=1) >= SAME_KIND
        return np.where((like >= self.threshold) & (like > unlike) & is_kin, like, 0)


def looks_of(graph: Store, figures: list[Any]) -> np.ndarray:
    values = (value for figure in figures for value in values_of(graph, figure, PIR.embedding))
    return looks_in(filter(None, (bytes_of(value, EMBEDDING) for value in values)))


def lessons(graph: Store, hierarchy: Hierarchy) -> list[Lesson]:
    found = []
    for category in sorted(hierarchy.parents):
        examples, others = (
            [
                resolved(graph, term) or term
                for term in values_of(graph, NamedNode(category), link)
                if isinstance(term, NamedNode)
            ]
            for link in (PIR.example, PIR.counterExample)
        )
        if len(like := looks_of(graph, examples)):
            threshold = next(
                (float(term.value) for term in values_of(graph, NamedNode(category), PIR.threshold)), LIKENESS
            )
            kinds, like = np.unique(probabilities(like).argmax(axis=1)), np.vstack([like, unit(like.mean(axis=0))])
            found.append(Lesson(category, frozenset(examples), like, looks_of(graph, others), threshold, kinds))
    return found


def like_any(graph: Store, taught: list[Lesson]) -> Iterator[Any]:
    """The figures that one of the lessons may take."""
    yield from (figure for lesson in taught for figure in lesson.examples)
    quads = graph.quads_for_pattern(None, PIR.embedding, None, DEFAULT)
    described = ((quad.subject, value) for quad in quads if (value := bytes_of(quad.object, EMBEDDING)))
    while taught and (batch := list(islice(described, 10_000))):
        looks = looks_in(value for _, value in batch)
        yield from (batch[n][0] for n in np.flatnonzero(sum(lesson.likeness(looks) for lesson in taught)))
