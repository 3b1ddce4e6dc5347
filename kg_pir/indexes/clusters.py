"""Clusters of a large matrix, by which the triangle inequality rules rows out before any is read."""

from collections.abc import Sequence

import numpy as np

from kg_pir.indexes.keys import runs
from kg_pir.indexes.scan import distances

CLUSTERS = 256
SAMPLE, ROUNDS = 30_000, 4


def _assigned(matrix: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    nearest, radii = np.zeros(len(matrix), np.uint32), np.zeros(len(matrix), np.uint16)
    for start in range(0, len(matrix), SAMPLE):
        rows = slice(start, start + SAMPLE)
        table = np.stack([distances(matrix[rows], None, [centre]) for centre in centres], axis=1)
        nearest[rows], radii[rows] = table.argmin(axis=1), table.min(axis=1)
    return nearest, radii


def clustered(matrix: np.ndarray, head: np.ndarray) -> dict[str, np.ndarray]:
    """The centres of k-medians, and the rows in the order of their rings: cluster, then distance from its centre."""
    dice = np.random.default_rng(0)
    sample = matrix[dice.integers(len(matrix), size=SAMPLE)]
    centres = sample[:CLUSTERS].copy()
    for _ in range(ROUNDS):
        nearest = _assigned(sample, centres)[0]
        for cluster in np.unique(nearest):
            centres[cluster] = np.median(sample[nearest == cluster], axis=0)
    nearest, radii = _assigned(matrix, centres)
    rings = nearest << 16 | radii
    members = np.argsort(rings)
    return {"centres": centres, "rings": rings[members], "members": members, "ringed": head[members]}


class Reach:
    """A segment's clusters as seen from some examples."""

    def __init__(self, clustering: Sequence[np.ndarray], columns: np.ndarray, examples: Sequence[np.ndarray]) -> None:
        centres, self._rings, self._members, self._ringed = clustering
        self._heads = [example[columns] for example in examples]
        self._distances = distances(centres, None, examples).astype(int)
        self._firsts = np.arange(len(centres) + 1, dtype=np.uint32) << 16
        self._starts = np.searchsorted(self._rings, self._firsts)

    def neighbours(self, count: int) -> np.ndarray:
        """The likeliest rows of the nearest cluster, in order."""
        nearest = self._distances.argmin()
        own = slice(*self._starts[nearest : nearest + 2])
        floors = distances(self._ringed[own], None, self._heads)
        return np.sort(
            self._members[own][np.argpartition(floors, count)[:count] if count < len(floors) else slice(None)]
        )

    def within(self, distance: int, most: float) -> np.ndarray | None:
        """The rows that may lie this near, in order, or None if more than `most` would have to be read to tell."""
        least = (self._distances - distance).clip(0).astype(np.uint32)
        starts, ends = np.searchsorted(self._rings, self._firsts[:-1] | least), self._starts[1:]
        if (ends - starts).sum() > most:
            return None
        places = runs(starts, ends)
        return np.sort(self._members[places[distances(self._ringed, places, self._heads) <= distance]])
