"""The documents whose drawings are like a topic's, and the pairs of figures that show it."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from kg_pir.descriptors.layouts import directions, looks_in
from kg_pir.descriptors.versions import EMBEDDING
from kg_pir.graph.access import values_of
from kg_pir.graph.vocabulary import PIR
from kg_pir.indexes.keys import term_of
from kg_pir.indexes.postings import Example
from kg_pir.indexes.view import View
from kg_pir.model import Topic
from kg_pir.query.likeness import VERIFIED
from kg_pir.recognisers.classes import probability_of

# The topic's figures that are searched with, and the nearest figures that are read for each.
MOST_FIGURES, NEAREST = 12, 60
# The cosine of two embeddings below which the figures have nothing to do with one another.
UNRELATED = 0.35
# Figures of these kinds look alike whatever they are about, and count only this much.
GENERIC, GENERIC_WEIGHT = (
    ("Flowchart", "BlockDiagram", "Graph", "Table", "ProgramListing", "GeneSequence", "MathFormula"),
    0.2,
)


class Pair(NamedTuple):
    likeness: float  # from 0 to 1
    ours: str
    theirs: str


def _telling(topic: Topic) -> list[tuple[float, str]]:
    """The figures to search with, each with its weight."""
    weights = dict.fromkeys(topic.figures, 1.0)
    for name, figure in topic.figures.items():
        if value := figure.get(EMBEDDING.name):
            weights[name] = 1 - (1 - GENERIC_WEIGHT) * probability_of(GENERIC, value)
    return sorted(((weight, name) for name, weight in weights.items()), key=lambda pair: -round(pair[0], 1))[
        :MOST_FIGURES
    ]


def matching_figures(view: View, topic: Topic) -> dict[Any, list[Pair]]:
    """For each document, the best pair of each of the topic's figures, from the best down."""
    index, chosen = view.vectors[EMBEDDING.name], _telling(topic)
    best: dict[Any, dict[str, Pair]] = defaultdict(dict)
    for weight, name in chosen:
        likeness, figure = dict[str, float](), topic.figures[name]
        if value := figure.get(EMBEDDING.name):
            near = index.nearest([value], lambda distance: distance).best(NEAREST + len(topic.figures)).subjects()
            cosines = directions(index.vectors_of(near)) @ looks_in([value])[0]
            likeness = dict(zip(near, (((cosines - UNRELATED) / (1 - UNRELATED)).clip(0) ** 1.5).tolist(), strict=True))
        if value := figure.get("keypoints"):
            for match in view.keypoints.search([Example.of(value)], VERIFIED, len(chosen)):
                likeness[match.subject] = max(likeness.get(match.subject, 0), match.certainty)
        for subject, amount in likeness.items():
            figure_node = term_of(subject)
            for document in (
                values_of(view.graph, figure_node, PIR.document) if amount > 0 and subject[0] == "<" else ()
            ):
                pair = Pair(round(weight * amount, 4), name, figure_node.value)
                best[document][name] = max(pair, best[document].get(name, pair))
    return {document: sorted(pairs.values(), reverse=True) for document, pairs in best.items()}


def overall(pairs: list[Pair]) -> float:
    """From 0 to 1. Each further pair adds less."""
    return 1 - float(np.prod([1 - pair.likeness / n for n, pair in enumerate(pairs[:3], 1)]))
