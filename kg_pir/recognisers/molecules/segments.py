"""Turns lines of ink into straight segments. A point is a complex number, x + yj, with y growing downwards."""

from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import cv2
import numpy as np

# Rows down and columns across to a pixel's neighbours, anticlockwise from the right.
_AROUND = ((0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1))
# Pixels. Ink that lies deeper than this is a filled area, whose skeleton means nothing.
DEEPEST = 24


@dataclass(eq=False)
class Segment:
    """Segments that meet share a corner's number, though each keeps its own end points."""

    points: list[complex]
    corners: list[int]
    order: int = 1
    style: str = ""

    @property
    def length(self) -> float:
        return abs(self.points[1] - self.points[0])

    @property
    def direction(self) -> complex:
        return (self.points[1] - self.points[0]) / (self.length or 1)

    def outwards(self, side: int) -> complex:
        return self.direction if side else -self.direction

    def local(self, point: complex) -> complex:
        """A point as its distance along the segment and its distance off it."""
        return (point - self.points[0]) * self.direction.conjugate()


@cache
def _removable() -> np.ndarray:
    """Guo and Hall's two passes: whether a pixel may go, for each pattern of its neighbours."""
    x = [(np.arange(256) >> k & 1).astype(bool) for k in range(8)] * 2
    crossings = sum(~x[k] & (x[k + 1] | x[k + 2]) for k in (0, 2, 4, 6))
    counts = np.min([np.sum([x[k] | x[k + 1] for k in range(first, 8, 2)], axis=0) for first in (0, 1)], axis=0)
    simple = (crossings == 1) & (counts >= 2) & (counts <= 3)
    return np.array([simple & ~((x[k + 1] | x[k + 2] | ~x[k + 7]) & x[k]) for k in (0, 4)])


def _skeleton(mask: np.ndarray) -> set[int]:
    """The flat indexes of the middle lines of a mask that has an empty rim."""
    flat = (mask > 0).astype(np.uint8).ravel()
    steps = [down * mask.shape[1] + across for down, across in _AROUND]
    left = np.flatnonzero(flat)
    for _ in range(DEEPEST):
        before = len(left)
        for table in _removable():
            gone = table[sum(flat[left + step] << k for k, step in enumerate(steps))]
            flat[left[gone]] = 0
            left = left[~gone]
        if len(left) == before:
            break
    return set(left.tolist())


def _paths(pixels: set[int], width: int) -> list[list[int]]:
    """The runs of pixels between ends and junctions."""
    diagonals = [(across, down) for across in (1, -1) for down in (width, -width)]
    around = {
        p: [p + step for step in (1, -1, width, -width) if p + step in pixels]
        + [p + a + d for a, d in diagonals if p + a + d in pixels and p + a not in pixels and p + d not in pixels]
        for p in sorted(pixels)
    }
    paths = []
    walked: set[tuple[int, int]] = set()
    for start in sorted(around, key=lambda p: len(around[p]) == 2):  # closed loops come last
        for second in around[start]:
            if (start, second) not in walked:
                path = [start, second]
                while len(ways := around[path[-1]]) == 2 and path[-1] != start:
                    path.append(ways[ways[0] == path[-2]])
                walked.update(pairwise(path), pairwise(path[::-1]))
                paths.append(path)
    return paths


class Lines:
    """The middle lines of the ink, less the whiskers that thinning grows at corners and blunt ends."""

    def __init__(self, mask: np.ndarray) -> None:
        self.width = mask.shape[1]
        self.depth = cv2.distanceTransform(mask, cv2.DIST_L2, 3)
        pixels = _skeleton(mask)
        paths = _paths(pixels, self.width)
        meeting = Counter(end for path in paths for end in (path[0], path[-1]))
        for path in paths:
            root, *rest = path if meeting[path[0]] > 1 else path[::-1]
            if meeting[root] > 1 and meeting[rest[-1]] == 1 and len(rest) <= 1.6 * self.depth.flat[root] + 1:
                pixels.difference_update(rest)
        self.paths = _paths(pixels, self.width)

    def segments(self, tolerance: float) -> list[Segment]:
        found = []
        for path in self.paths:
            ys, xs = np.divmod(path, self.width)
            points = xs + 1j * ys
            turns = _turns(points, tolerance)
            found += [Segment([complex(points[a]), complex(points[b])], [path[a], path[b]]) for a, b in pairwise(turns)]
        return found

    def thickness(self, segment: Segment, shares: np.ndarray) -> np.ndarray:
        """The width of the ink at these shares of a segment's length."""
        along = segment.points[0] + shares * (segment.points[1] - segment.points[0])
        near = along[:, None] + 1j * segment.direction * np.arange(-2, 3)
        rows, columns = near.imag.round().astype(int), near.real.round().astype(int)
        return 2 * self.depth[rows.clip(0, len(self.depth) - 1), columns.clip(0, self.width - 1)].max(axis=1)


def _offsets(points: np.ndarray) -> np.ndarray:
    """How far each point lies from the chord of them all."""
    chord, spokes = points[-1] - points[0], points - points[0]
    share = ((spokes * chord.conjugate()).real / (abs(chord) ** 2 or 1)).clip(0, 1)
    return np.abs(spokes - share * chord)


def _turns(points: np.ndarray, tolerance: float) -> list[int]:
    """Douglas and Peucker's corners. It may cut a side that is parallel to a chord, so each is then placed anew."""
    turns, pending = [0, len(points) - 1], [(0, len(points) - 1)]
    while pending:
        a, b = pending.pop()
        if b - a > 1 and (offsets := _offsets(points[a : b + 1])).max() > tolerance:
            turns.append(middle := a + int(offsets.argmax()))
            pending += [(a, middle), (middle, b)]
    turns.sort()
    kept = turns[:1]
    for following in turns[2:]:
        if (offsets := _offsets(points[kept[-1] : following + 1])).max() > tolerance:
            kept.append(kept[-1] + int(offsets.argmax()))
    return [*kept, turns[-1]]


def usual_length(segments: list[Segment]) -> float:
    """The length of a bond. Most ink is in bonds, and labels shorten many, so it lies above the weighted median."""
    lengths = np.array([segment.length for segment in segments] or [1.0]) + 1e-6
    return float(np.quantile(lengths, 0.6, weights=lengths, method="inverted_cdf"))
