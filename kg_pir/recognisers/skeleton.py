"""Thins a figure's line work to one pixel, and traces it as branches between junctions."""

from collections.abc import Sequence

import cv2
import numba
import numpy as np

from kg_pir.sheets.thinning import ACROSS, DOWN, REMOVABLE

# The value of a traced pixel that lies within a line. A dot has 1, a loose end 2, and a junction more.
WITHIN = 3


@numba.njit(cache=True)
def _thin(image: np.ndarray, points: np.ndarray, pinned: np.ndarray, removable: np.ndarray, passes: int) -> None:
    count, idle = len(points), 0
    goes = np.zeros(count, np.bool_)
    for turn in range(passes):
        for n in range(count):
            code = 0
            for k in range(8):
                code += image[points[n, 1] + DOWN[k], points[n, 0] + ACROSS[k]] * (1 << k)
            goes[n] = removable[turn % 2, code] and not pinned[points[n, 1], points[n, 0]]
        left = 0
        for n in range(count):
            if goes[n]:
                image[points[n, 1], points[n, 0]] = 0
            else:
                points[left, 0], points[left, 1] = points[n, 0], points[n, 1]
                left += 1
        idle, count = idle + 1 if left == count else 0, left
        if idle == 2:
            return


@numba.njit("boolean(uint8[:, ::1], int64, int64, int64)", cache=True)  # or it is compiled for each mix of integers
def _joined(image: np.ndarray, x: int, y: int, k: int) -> bool:
    """Whether a line runs to that neighbour. It does not cut a corner that it can go round."""
    cuts = k % 2 == 1 and image[y + DOWN[k], x] + image[y, x + ACROSS[k]] > 0
    return image[y + DOWN[k], x + ACROSS[k]] > 0 and not cuts


@numba.njit(cache=True)
def _trace(image: np.ndarray, points: np.ndarray, with_rings: bool) -> tuple[np.ndarray, np.ndarray]:
    """The pixels of all branches, end to end, and where each stops. A pixel's value becomes one more than its lines."""
    for x, y in points:
        for k in range(8):
            image[y, x] += _joined(image, x, y, k)
    path, stops, count = np.empty((8 * len(points), 2), np.int32), [0], 0
    taken = np.zeros(image.shape, np.uint8)
    for of_rings in range(1 + with_rings):
        for x0, y0 in points:
            if (image[y0, x0] == WITHIN) != of_rings:
                continue
            if image[y0, x0] == 1:
                path[count, 0], path[count, 1] = x0, y0
                count += 1
                stops.append(count)
            for first in range(8):
                if taken[y0, x0] >> first & 1 or not _joined(image, x0, y0, first):
                    continue
                x, y, k = x0, y0, first
                path[count, 0], path[count, 1] = x, y
                while True:
                    x, y, back, count = x + ACROSS[k], y + DOWN[k], (k + 4) % 8, count + 1
                    path[count, 0], path[count, 1] = x, y
                    if image[y, x] != WITHIN or (x == x0 and y == y0):
                        break
                    taken[y, x] = 255
                    for k in range(8):
                        if k != back and _joined(image, x, y, k):
                            break
                taken[y, x] |= 1 << back
                count += 1
                stops.append(count)
    return path[:count], np.array(stops)


def _points(mask: np.ndarray) -> np.ndarray:
    ink = cv2.findNonZero(mask)
    return np.zeros((0, 2), np.int32) if ink is None else ink.reshape(-1, 2)


def thinned(mask: np.ndarray, pins: Sequence[np.ndarray] = (), deepest: int | None = None) -> np.ndarray:
    """Of a mask of ones with an empty border. Pinned pixels stay, as does ink that lies deeper than so many pixels."""
    image, pinned = mask.copy(), np.zeros(mask.shape, bool)
    for x, y in pins:
        pinned[y, x] = True
    _thin(image, _points(mask), pinned, REMOVABLE, 2 * (deepest or sum(mask.shape)))
    return image


class Skeleton:
    """Of thinned lines. A closed curve that meets nothing is a ring, which is a branch only if that is asked for."""

    def __init__(self, lines: np.ndarray, with_rings: bool = False) -> None:
        self.image = lines.copy(order="C")
        self.path, self.stops = _trace(self.image, _points(lines), with_rings)

    def branches(self) -> list[np.ndarray]:
        """The x and y of each pixel, from a junction or a loose end to the next."""
        return np.split(self.path, self.stops[1:])[:-1]
