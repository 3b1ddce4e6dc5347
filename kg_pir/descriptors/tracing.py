"""Thins regions to their skeletons, and follows those as a pen would have drawn them."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from kg_pir.sheets.thinning import ACROSS, DOWN, REMOVABLE, RING

# Pixels. A shorter branch is a spur of the thinning if one of its ends is free, or else the waist of a crossing.
SPUR, SHORTEST_BRANCH = 14, 5
# Pixels between the ends of two branches that meet, and the length over which a branch's direction is taken.
JUNCTION, TANGENT = 10, 10
# The cosine of the sharpest bend by which a stroke runs on through a crossing.
STRAIGHT_ON = 0.5


_BITS = np.zeros((3, 3), np.float32)
_BITS[1 + DOWN, 1 + ACROSS] = 1 << np.arange(8)
_KEPT = (~REMOVABLE).astype(np.uint8)
_ARMS = (RING & ~np.roll(RING, 1, axis=1)).sum(axis=1)
_IS_FORK = ((_ARMS > 2) | (RING.sum(axis=1) > 3)).astype(np.uint8)
_IS_END = ((_ARMS <= 1) & (RING.sum(axis=1) <= 2)).astype(np.uint8)


def _neighbours(pixels: np.ndarray) -> np.ndarray:
    return cv2.filter2D(pixels, -1, _BITS, borderType=cv2.BORDER_CONSTANT)


def thinned(mask: np.ndarray) -> np.ndarray:
    """Both are masks of 0 and 1. They are small and may be solid, so all pixels are filtered at once."""
    pixels, count = mask.copy(), -1
    while count != (count := cv2.countNonZero(pixels)):
        for kept in _KEPT:
            pixels &= cv2.LUT(_neighbours(pixels), kept)
    return pixels


def _ends(skeleton: np.ndarray) -> np.ndarray:
    return skeleton & cv2.LUT(_neighbours(skeleton), _IS_END)


def _pruned(skeleton: np.ndarray) -> np.ndarray:
    """All ends are worn down, and those that are still ends then grow back."""
    core = skeleton
    for _ in range(SPUR):
        core = core ^ _ends(core)
    grown = _ends(core)
    for _ in range(SPUR):
        grown |= cv2.dilate(grown, np.ones((3, 3))) & (skeleton ^ core)
    return thinned(core | grown)


def _branches(skeleton: np.ndarray) -> list[np.ndarray]:
    """The paths from an end or a fork to the next, and the rings."""
    forks = skeleton & cv2.LUT(_neighbours(skeleton), _IS_FORK)
    apart = skeleton & (cv2.dilate(forks, np.ones((3, 3))) == 0)
    borders, nesting = cv2.findContours(apart, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    paths = []
    for border, (_, _, hole, parent) in zip(borders, nesting[0] if borders else (), strict=True):
        if parent < 0 and len(points := border[:, 0]) >= 2 * SHORTEST_BRANCH - 2:
            # The border of an open path runs there and back, and turns on itself at the two ends.
            ends = np.flatnonzero((points[np.arange(len(points)) - 2] == points).all(axis=1)) - 1
            if hole < 0 and len(ends):
                paths.append(points[(ends[0] + np.arange(len(points) // 2 + 1)) % len(points)])
            else:
                paths.append(np.vstack([points, points[:1]]))
    return paths


def _partners(paths: list[np.ndarray]) -> dict[int, int]:
    """The end that each end runs on into. Path n has the ends 2n and 2n + 1."""
    ends = np.array([path[[0, -1]] for path in paths]).reshape(-1, 2)
    inner = np.array([(path[:TANGENT][-1], path[-TANGENT:][0]) for path in paths]).reshape(-1, 2)
    headings = (ends - inner) / np.maximum(np.linalg.norm(ends - inner, axis=1, keepdims=True), 1)
    pairs = KDTree(ends).query_pairs(JUNCTION, output_type="ndarray")
    pairs = pairs[[a // 2 != b // 2 or len(paths[a // 2]) > 3 * JUNCTION for a, b in pairs.tolist()]]
    straightness = -(headings[pairs[:, 0]] * headings[pairs[:, 1]]).sum(axis=1)
    # Two ends that meet no third are a corner, however sharp.
    is_corner = np.bincount(pairs.ravel(), minlength=1)[pairs].max(axis=1) == 1
    partners: dict[int, int] = {}
    for n in np.lexsort((*pairs.T, -straightness)):
        a, b = pairs[n].tolist()
        if (is_corner[n] or straightness[n] > STRAIGHT_ON) and a not in partners and b not in partners:
            partners |= {a: b, b: a}
    return partners


def traced(skeleton: np.ndarray) -> list[np.ndarray]:
    """Strokes as rows of x and y, followed from the free ends first. A closed one ends where it began."""
    paths = _branches(_pruned(skeleton))
    partners, done, strokes = _partners(paths) if paths else {}, set(), []
    for start in sorted(range(2 * len(paths)), key=partners.__contains__):
        pieces, end = [], start
        while end >= 0 and end // 2 not in done:
            done.add(end // 2)
            pieces.append(paths[end // 2][:: -1 if end % 2 else 1])
            end = partners.get(end ^ 1, -1)
        if pieces:
            strokes.append(np.vstack([*pieces, pieces[0][: int(end == start)]]))
    return strokes
