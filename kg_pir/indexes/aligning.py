"""The compiled comparison of closed outlines, from any start, either way round, and with some stretching."""

import numba
import numpy as np

from kg_pir.descriptors.layouts import MIDDLE
from kg_pir.descriptors.versions import OUTLINE

POINTS = int(OUTLINE.parameters["points"])
# A point is known by how high each of so many arcs lies over its tangent, and by the height and the length of the
# chords that reach so many points to each side.
ARCS, REACHES = 16, np.array([1, 2, 4, 6, 9, 13, 18, 24])
# Points by which an alignment may drift from its start, and what a point of drift costs.
BAND, SKIP = 7, 1.0
# Starts that are tried, after a comparison of every fourth point.
TRIALS, COARSE = 2, 4


def _profiles(outlines: np.ndarray) -> np.ndarray:
    """For each outline and point, features that no shift, scale or turn changes."""
    points = ((outlines.astype(np.float32) - MIDDLE) / int(OUTLINE.parameters["radius"])).view(np.complex64)
    places, step = np.arange(POINTS)[:, None], POINTS // ARCS

    def onward(values: np.ndarray, steps: np.ndarray) -> np.ndarray:
        return values.take((places + steps) % POINTS, axis=1)

    before, after = onward(points, -REACHES), onward(points, REACHES)
    lengths = np.abs(after - before) + 1e-6
    headings = (after - before).conj() * (1 / lengths)
    bulges = ((points[..., None] - before) * headings).imag
    arcs = onward(onward(points, np.arange(step)).mean(axis=2), np.arange(0, POINTS, step))
    heights = np.ascontiguousarray(((arcs - points[..., None]) * headings[..., 1:2]).imag)
    scaled = [
        heights * (1.5 / (np.abs(heights).max(axis=1, keepdims=True) + 0.02)),
        bulges * (1 / (np.sqrt((bulges**2).mean(axis=1, keepdims=True)) + 0.02)),
        lengths * (1.65 / lengths.mean(axis=1, keepdims=True)),
    ]
    return np.concatenate(scaled, axis=2)


@numba.njit(cache=True, nogil=True)
def _aligned(squares: np.ndarray, first: int, start: int, costs: np.ndarray) -> float:
    """By dynamic programming in a band about a diagonal. The two outer cells of `costs` are out of bounds."""
    costs[:] = np.inf
    for drift in range(-BAND, BAND + 1):
        costs[drift + BAND + 1] = abs(drift) * SKIP
    for i in range(POINTS):
        for cell in range(1, 2 * BAND + 2):
            cost = np.sqrt(abs(squares[first + i, (i + start + cell - BAND - 1) % POINTS]))
            costs[cell] = min(
                min(costs[cell] + cost, costs[cell + 1] + 2 * SKIP) + cost, costs[cell - 1] + (2 * SKIP + cost)
            )
    least = np.inf
    for drift in range(-BAND, BAND + 1):
        least = min(least, costs[drift + BAND + 1] + abs(drift) * SKIP)
    return least


@numba.njit(cache=True, nogil=True)
def _distances(ours: np.ndarray, theirs: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    found, costs, sums = np.full(len(pairs), np.inf), np.empty(2 * BAND + 3), np.empty((2, POINTS))
    squares = np.empty((2 * POINTS, POINTS), np.float32)
    for n in range(len(pairs)):
        np.dot(ours[pairs[n, 0]], theirs[pairs[n, 1]].T, squares)
        sums[:] = 0
        for i in range(0, 2 * POINTS, COARSE):
            for start in range(POINTS):
                sums[i // POINTS, start] += squares[i, (i + start) % POINTS]
        for _ in range(TRIALS):
            side, start = divmod(int(np.argmin(sums)), POINTS)
            for near in range(-BAND // 2, BAND // 2 + 2):
                sums[side, (start + near) % POINTS] = np.inf
            found[n] = min(found[n], _aligned(squares, side * POINTS, start, costs))
    return found / (2 * POINTS)


def distances(ours: np.ndarray, theirs: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """For each pair of one of our outlines and one of theirs, the mean distance between the profiles of points."""
    ours, theirs = (_profiles(ours),) * 2 if ours is theirs else map(_profiles, (ours, theirs))
    # A mirror image has its points, and each point its arcs, in the other order.
    both = np.hstack([ours, ours[:, ::-1].take(np.r_[ARCS - 1 : -1 : -1, ARCS : ours.shape[2]], axis=2)])
    # With these two columns more, one product of matrices gives all the squared distances of a pair.
    left, right = (np.einsum("ijk,ijk->ij", own, own) for own in (both, theirs))
    return _distances(
        np.dstack([-2 * both, left, np.ones_like(left)]), np.dstack([theirs, np.ones_like(right), right]), pairs
    )
