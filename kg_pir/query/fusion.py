"""Scores a shortlist by the ranks that its figures have in likeness, in diffusion, and in shared keypoints.

Diffusion lets likeness spread from neighbour to neighbour, so that a side view is reached through a perspective one.
"""

from collections.abc import Sequence

import numpy as np

from kg_pir.recognisers.classes import probabilities

# Only a pen this alike, as a cosine, counts at all: it is then most likely the same hand. The rest stay in look's
# order.
SAME_PEN, PEN_WEIGHT = 0.5, 0.7
# The share of their likeness that two figures lose if they are surely of different kinds, as a drawing and a graph.
OTHER_KIND = 0.8
# The graph joins each figure to so many neighbours, by its likeness to this power. A one-sided link counts a quarter.
NEIGHBOURS, SHARPNESS = 6, 3
# The share of likeness that is passed on at each step.
SPREAD = 0.85
# Reciprocal rank fusion: what is added to each rank, and the weights of the other two ranks beside diffusion's.
DAMPING, DIRECT_WEIGHT, KEYPOINT_WEIGHT = 20, 0.1, 1.0
# How much likeness to an unwanted figure counts against one.
AVERSION = 1.0


def _likeness(one: Sequence[np.ndarray], other: Sequence[np.ndarray]) -> np.ndarray:
    """Figures are given as a list of their directions: by look and, where the store has it, by pen."""
    look, *pen = (a @ b.T for a, b in zip(one, other, strict=True))
    same_kind = np.sqrt(probabilities(one[0])) @ np.sqrt(probabilities(other[0])).T
    alike = look + sum(PEN_WEIGHT * (cosines - SAME_PEN).clip(0) for cosines in pen)
    return alike - OTHER_KIND * (1 - same_kind) * alike.clip(0)


def among_nearest(likeness: np.ndarray, count: int) -> np.ndarray:
    """Whether each value is one of the highest of its row."""
    count = min(count, len(likeness))
    return likeness >= np.partition(likeness, -count, axis=1)[:, -count, None]


def diffused(likeness: np.ndarray, sources: np.ndarray, neighbours: int, spread: float) -> np.ndarray:
    affinity = likeness.clip(0) ** SHARPNESS
    np.fill_diagonal(affinity, 0)
    near = among_nearest(affinity, neighbours).astype(np.float32)
    affinity *= ((near + near.T) / 2) ** 2
    roots = np.sqrt(affinity.sum(axis=1)) + 1e-9
    return np.linalg.solve(np.eye(len(affinity)) - spread * affinity / np.outer(roots, roots), sources)


def _reciprocal_ranks(values: np.ndarray) -> np.ndarray:
    """1 for the highest value. Equal values share a rank."""
    return DAMPING / (DAMPING + np.searchsorted(np.sort(-values), -values))


def by_ranks(likeness: np.ndarray, shared: np.ndarray, reached: np.ndarray | None = None) -> np.ndarray:
    """From 0 to 1. `shared` is how certain it is that each figure has keypoints in common with an example."""
    total = _reciprocal_ranks(likeness if reached is None else reached) + DIRECT_WEIGHT * _reciprocal_ranks(likeness)
    return (total + KEYPOINT_WEIGHT * shared * _reciprocal_ranks(shared)) / (1 + DIRECT_WEIGHT + KEYPOINT_WEIGHT)


def fused(
    found: Sequence[np.ndarray], liked: Sequence[np.ndarray], unliked: Sequence[np.ndarray], shared: np.ndarray
) -> np.ndarray:
    if not len(shared):
        return shared
    given = [np.concatenate(pair) for pair in zip(liked, unliked, strict=True)]
    signs = np.where(np.arange(len(given[0])) < len(liked[0]), 1, -AVERSION)
    # An example that is among those found is one node of the graph, not two.
    cosines = given[0] @ found[0].T
    is_new = cosines.max(axis=1) < 0.9999
    nodes = [np.concatenate([theirs, ours[is_new]]) for theirs, ours in zip(found, given, strict=True)]
    sources = np.append(shared, signs[is_new])
    sources[cosines.argmax(axis=1)[~is_new]] = signs[~is_new]
    direct = _likeness(liked, found).max(axis=0)
    aversion = (
        AVERSION * (_likeness(unliked, found).max(axis=0, initial=0) - direct / 2).clip(0) * bool(len(unliked[0]))
    )
    reached = diffused(_likeness(nodes, nodes), sources, NEIGHBOURS, SPREAD)[: len(shared)]
    return by_ranks((direct - aversion).round(5), shared * (aversion < direct / 2), reached.round(7))
