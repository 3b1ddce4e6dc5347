"""Turns lines of ink into straight segments. A point is a complex number, x + yj, with y growing downwards."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from kg_pir.recognisers.skeleton import Skeleton, thinned
from kg_pir.sheets.formulae import bond_length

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


def _paths(lines: np.ndarray) -> list[list[int]]:
    """The runs of pixels between ends and junctions, with each pixel as its place in the flattened picture."""
    branches = Skeleton(lines, with_rings=True).branches()
    return [(branch[:, 1] * lines.shape[1] + branch[:, 0]).tolist() for branch in branches if len(branch) > 1]


class Lines:
    """The middle lines of ink in an empty rim, less the whiskers that thinning grows at corners and blunt ends."""

    def __init__(self, mask: np.ndarray) -> None:
        self.width = mask.shape[1]
        self.depth = cv2.distanceTransform(mask, cv2.DIST_L2, 3)
        paths = _paths(lines := thinned(mask, deepest=DEEPEST))
        meeting = Counter(end for path in paths for end in (path[0], path[-1]))
        for path in paths:
            root, *rest = path if meeting[path[0]] > 1 else path[::-1]
            if meeting[root] > 1 and meeting[rest[-1]] == 1 and len(rest) <= 1.6 * self.depth.flat[root] + 1:
                lines.flat[rest] = 0
        self.paths = _paths(lines)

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
    return bond_length(np.array([segment.length for segment in segments] or [1.0]) + 1e-6)
