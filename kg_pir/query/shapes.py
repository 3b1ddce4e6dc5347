"""Scores a shortlist by shape: for a sketch, and for a mark.

One rough sketch is like each of an object's marks only a little. Diffusion among the shortlist gathers that evidence.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from kg_pir.descriptors.layouts import directions
from kg_pir.descriptors.versions import EMBEDDING, OUTLINE, SILHOUETTE
from kg_pir.query import fusion

# The weights in the likeness of two figures: of the learned descriptors' cosines, of outlines, and of strokes.
LEARNED = {SILHOUETTE.name: 1.0, EMBEDDING.name: 0.5}
OUTLINES, STROKES = 0.8, 0.5
# The distance between aligned outlines at which their likeness has fallen to 1/e.
UNLIKE_OUTLINES = 2.5
# The graph joins each figure to so many neighbours, of twice as many whose outlines are compared with its own.
NEIGHBOURS = 10
# Between two marks, outlines count so many times as much as between a sketch and a mark.
GRAPH_OUTLINES = 1.5
# The share of likeness that is passed on at each step.
SPREAD = 0.9
# A figure in a crowd of its like is near to any sketch. It loses this share of its likeness to its neighbours.
CROWDING = 0.5
# Likeness flows from the figures that are likest to an example. One that is less alike by so much gives 1/e of that.
TEMPERATURE = 0.04


class Shapes(NamedTuple):
    """Figures by their descriptors, a row for each."""

    vectors: Mapping[str, np.ndarray]

    @property
    def size(self) -> int:
        return len(next(iter(self.vectors.values())))

    def cosines(self, other: Shapes) -> np.ndarray:
        cosines = (
            weight * directions(self.vectors[name]) @ directions(other.vectors[name]).T
            for name, weight in LEARNED.items()
            if name in self.vectors
        )
        return sum(cosines, np.zeros((self.size, other.size), np.float32))

    def outlines(self, other: Shapes, pairs: np.ndarray) -> np.ndarray:
        """What the outlines add to the likeness of each pair of rows."""
        if OUTLINE.name not in self.vectors:
            return np.zeros(len(pairs))
        from kg_pir.indexes.aligning import distances  # Numba takes half a second to load

        apart = distances(self.vectors[OUTLINE.name], other.vectors[OUTLINE.name], pairs)
        return OUTLINES * np.exp(-((apart / UNLIKE_OUTLINES) ** 2))


def likeness(examples: Shapes, found: Shapes, strokes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each figure, its likeness to the nearest example, and which that is."""
    cosines = examples.cosines(found)
    pairs = np.c_[cosines.argmax(axis=0), np.arange(found.size)]
    return cosines.max(axis=0) + examples.outlines(found, pairs) + STROKES * strokes, pairs[:, 0]


def _graph(found: Shapes, cosines: np.ndarray) -> np.ndarray:
    """With the likeness of outlines between figures that may be neighbours."""
    near = fusion.among_nearest(cosines, 2 * NEIGHBOURS)
    pairs, outlines = np.argwhere(np.triu(near | near.T, 1)), np.zeros_like(cosines)
    outlines[tuple(pairs.T)] = found.outlines(found, pairs)
    return cosines + GRAPH_OUTLINES * (outlines + outlines.T)


def scores(
    found: Shapes, liked: tuple[np.ndarray, np.ndarray], unliked: np.ndarray, shared: np.ndarray, is_sketch: bool
) -> np.ndarray:
    """From 0 to 1. `liked` is as `likeness` gives it, and `shared` as in `fusion.by_ranks`."""
    direct, nearest = liked
    direct = direct - fusion.AVERSION * (unliked - direct / 2).clip(0)
    cosines = found.cosines(found)
    if not cosines.any():  # there is no learned descriptor to join figures by
        return fusion.by_ranks(direct.round(5), shared)
    np.fill_diagonal(cosines, 0)
    crowd = np.sort(cosines, axis=1)[:, -NEIGHBOURS:].mean(axis=1)
    evidence, best = direct - CROWDING * crowd * is_sketch, np.full(nearest.max() + 1, -np.inf)
    np.maximum.at(best, nearest, evidence)
    sources = np.exp((evidence - best[nearest]) / TEMPERATURE)
    # Aligning the outlines of all neighbours would take longer than a search after each stroke may.
    diffused = fusion.diffused(cosines if is_sketch else _graph(found, cosines), sources, NEIGHBOURS, SPREAD)
    return fusion.by_ranks(direct.round(5), shared, diffused.round(7))
