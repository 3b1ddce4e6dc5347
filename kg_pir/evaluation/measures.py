"""Measures of rankings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

# Thresholds at which precision and recall are given: the scores at which recall reaches each tenth.
RECALL_LEVELS = np.arange(1, 11) / 10


class Ranked(NamedTuple):
    """One topic's hits, from the best down."""

    topic: str
    items: list[str]
    scores: np.ndarray
    is_relevant: np.ndarray
    relevant: int  # found or not


@dataclass(frozen=True)
class Point:
    threshold: float
    precision: float
    recall: float


def average_precision(ranked: Ranked) -> float:
    ranks = 1 + np.flatnonzero(ranked.is_relevant)
    return float((np.arange(1, len(ranks) + 1) / ranks).sum() / ranked.relevant)


def recall(ranked: Ranked, depth: int) -> float:
    return float(ranked.is_relevant[:depth].sum() / ranked.relevant)


def pres(ranked: Ranked, depth: int) -> float:
    """Magdy and Jones's Patent Retrieval Evaluation Score. What is not found is taken to come after all that could
    be."""
    found, count = 1 + np.flatnonzero(ranked.is_relevant[:depth]), ranked.relevant
    ranks = np.append(found, depth + np.arange(len(found) + 1, count + 1))
    return float(1 - (ranks.mean() - (count + 1) / 2) / depth)


def curve(rankings: Sequence[Ranked]) -> list[Point]:
    """Precision and recall over all topics' hits together, as the threshold on the score falls."""
    scores, hits = (np.concatenate([ranked[n] for ranked in rankings]) for n in (2, 3))
    order = np.argsort(-scores, kind="stable")
    scores, found = scores[order], np.cumsum(hits[order])
    ends = np.flatnonzero(np.diff(scores, append=-np.inf) < 0)
    ends = ends[np.diff(found[ends], prepend=0) > 0]
    total = sum(ranked.relevant for ranked in rankings)
    return [Point(float(scores[i]), float(found[i] / (i + 1)), float(found[i] / total)) for i in ends]


def by_tenths(points: Sequence[Point]) -> list[Point]:
    reached = (next((point for point in points if point.recall >= level - 1e-9), None) for level in RECALL_LEVELS)
    return list(dict.fromkeys(filter(None, [*reached, *points[-1:]])))
