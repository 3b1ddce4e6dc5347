"""Turns lines of ink into straight segments. A point is a complex number, x + yj, with y growing downwards."""

from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import cv2
import numpy as np

# Rows down and columns across to a pixel's neighbours, anticlockwise from the right.
_AROUND = ((0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1))
# For each pattern of neighbours, those that a path may go on to: no diagonal one that two straight steps reach.
_WAYS = [
    [k for k in range(8) if bits >> k & 1 and not (k % 2 and (bits >> k - 1 | bits >> (k + 1) % 8) & 1)]
    for bits in range(256)
]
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

    def turn(self) -> None:
        self.points.reverse()
        self.corners.reverse()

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


def _patterns(flat: np.ndarray, pixels: np.ndarray, steps: list[int]) -> np.ndarray:
    """Each pixel's neighbours as the bits of a byte."""
    return np.packbits(flat[pixels[:, None] + steps], axis=1, bitorder="little")[:, 0]


def _thin(flat: np.ndarray, steps: list[int]) -> None:
    left = np.flatnonzero(flat)
    for _ in range(DEEPEST):
        before = len(left)
        for table in _removable():
            gone = table[_patterns(flat, left, steps)]
            flat[left[gone]] = 0
            left = left[~gone]
        if len(left) == before:
            break


def _paths(flat: np.ndarray, steps: list[int]) -> list[list[int]]:
    """The runs of pixels between ends and junctions."""
    pixels = np.flatnonzero(flat)
    patterns = _patterns(flat, pixels, steps).tolist()
    ways = {pattern: [steps[k] for k in _WAYS[pattern]] for pattern in set(patterns)}
    around = dict(zip(pixels.tolist(), map(ways.__getitem__, patterns), strict=True))
    paths = []
    passed: set[int] = set()
    arrivals: set[tuple[int, int]] = set()
    for start in sorted(around, key=lambda pixel: len(around[pixel]) == 2):  # closed loops come last
        for step in () if start in passed else around[start]:
            if (start, step) not in arrivals:
                path = [start, at := start + step]
                while len(onward := around[at]) == 2 and at != start:
                    step = onward[onward[0] == -step]
                    path.append(at := at + step)
                passed.update(path[1:-1])
                arrivals.add((at, -step))
                paths.append(path)
    return paths


class Lines:
    """The middle lines of ink in an empty rim, less the whiskers that thinning grows at corners and blunt ends."""

    def __init__(self, mask: np.ndarray) -> None:
        self.width = mask.shape[1]
        self.depth = cv2.distanceTransform(mask, cv2.DIST_L2, 3)
        flat, steps = mask.flatten(), [down * self.width + across for down, across in _AROUND]
        _thin(flat, steps)
        paths = _paths(flat, steps)
        meeting = Counter(end for path in paths for end in (path[0], path[-1]))
        for path in paths:
            root, *rest = path if meeting[path[0]] > 1 else path[::-1]
            if meeting[root] > 1 and meeting[rest[-1]] == 1 and len(rest) <= 1.6 * self.depth.flat[root] + 1:
                flat[rest] = 0
        self.paths = _paths(flat, steps)

    def segments(self, tolerance: float) -> list[Segment]:
        found = []
        for path in self.paths:
            ys, xs = np.divmod(path, self.width)
            points = xs + 1j * ys
            turns = _turns(points, tolerance)
            found += [Segment([complex(points[a]), complex(points[b])], [path[a], path[b]]) for a, b in pairwise(turns)]
        return found

    def unexplained(self, segments: list[Segment], reach: float) -> list[complex]:
        """The places where ink lies off all the segments, or forms a loop too small to be a ring."""
        near = np.zeros(self.depth.shape, np.uint8)
        for segment in segments:
            ends = [(round(point.real), round(point.imag)) for point in segment.points]
            cv2.line(near, ends[0], ends[1], (1,), max(1, round(2 * reach)))
        places = []
        for path in self.paths:
            off = np.array(path)[near.flat[path] == 0]
            if len(off) > 1.5 * reach or (path[0] == path[-1] and len(path) > 2 * reach):
                places.append(complex(*divmod(path[len(path) // 2], self.width)[::-1]))
        return places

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
