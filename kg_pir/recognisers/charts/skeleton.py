"""Thins line work to one pixel, mends its gaps, and traces it as branches between junctions."""

import math
from collections.abc import Sequence

import cv2
import numba
import numpy as np

# The eight neighbours of a pixel, clockwise from the one above.
_DY, _DX = np.array([-1, -1, 0, 1, 1, 1, 0, -1]), np.array([0, 1, 1, 1, 0, -1, -1, -1])


def _removable() -> np.ndarray:
    """For each of the two passes of Guo and Hall's thinning, the neighbourhoods in which a pixel goes."""
    n, ne, e, se, s, sw, w, nw = ((np.arange(256) >> bit) & 1 for bit in range(8))
    pieces = (1 - n & (ne | e)) + (1 - e & (se | s)) + (1 - s & (sw | w)) + (1 - w & (nw | n))
    around = np.minimum((nw | n) + (ne | e) + (se | s) + (sw | w), (n | ne) + (e | se) + (s | sw) + (w | nw))
    simple = (pieces == 1) & (around >= 2) & (around <= 3)
    return np.array([simple & ((s | sw | 1 - nw) & w == 0), simple & ((n | ne | 1 - se) & e == 0)])


_REMOVABLE = _removable()


@numba.njit(cache=True)
def _thin(image: np.ndarray, points: np.ndarray, pinned: np.ndarray, removable: np.ndarray) -> np.ndarray:
    count, idle, turn = len(points), 0, 0
    goes = np.zeros(count, np.bool_)
    while idle < 2:
        for n in range(count):
            code = 0
            for k in range(8):
                code += image[points[n, 1] + _DY[k], points[n, 0] + _DX[k]] * (1 << k)
            goes[n] = removable[turn, code] and not pinned[points[n, 1], points[n, 0]]
        left = 0
        for n in range(count):
            if goes[n]:
                image[points[n, 1], points[n, 0]] = 0
            else:
                points[left, 0], points[left, 1] = points[n, 0], points[n, 1]
                left += 1
        idle, count, turn = idle + 1 if left == count else 0, left, 1 - turn
    return points[:count]


@numba.njit(cache=True)
def _joined(image: np.ndarray, x: int, y: int, k: int) -> bool:
    """Whether a line runs to that neighbour. It does not cut a corner that it can go round."""
    return image[y + _DY[k], x + _DX[k]] > 0 and not (k % 2 == 1 and image[y + _DY[k], x] + image[y, x + _DX[k]] > 0)


@numba.njit(cache=True)
def _trace(image: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pixels of all branches, end to end, and where each stops. A pixel's value becomes one more than its lines."""
    for x, y in points:
        for k in range(8):
            image[y, x] += _joined(image, x, y, k)
    path, stops, count = np.empty((5 * len(points) + 2, 2), np.int32), [0], 0
    taken = np.zeros(image.shape, np.uint8)
    for x0, y0 in points:
        if image[y0, x0] == 1:
            path[count, 0], path[count, 1] = x0, y0
            count += 1
            stops.append(count)
        for first in range(8 if image[y0, x0] != 3 else 0):
            if taken[y0, x0] >> first & 1 or not _joined(image, x0, y0, first):
                continue
            x, y, k = x0, y0, first
            path[count, 0], path[count, 1] = x, y
            while True:
                x, y, back, count = x + _DX[k], y + _DY[k], (k + 4) % 8, count + 1
                path[count, 0], path[count, 1] = x, y
                if image[y, x] != 3:
                    break
                for k in range(8):
                    if k != back and _joined(image, x, y, k):
                        break
            taken[y, x] |= 1 << back
            count += 1
            stops.append(count)
    return path[:count], np.array(stops)


class Skeleton:
    """Of a mask of ones with an empty border. Closed curves that meet nothing have no branch."""

    def __init__(self, mask: np.ndarray, pins: Sequence[np.ndarray] = ()) -> None:
        """The skeleton keeps the pixels that are pinned."""
        self.image, pinned = mask.copy(), np.zeros(mask.shape, bool)
        for x, y in pins:
            pinned[y, x] = True
        ink = cv2.findNonZero(mask)
        points = np.zeros((0, 2), np.int32) if ink is None else ink.reshape(-1, 2)
        self._path, self._stops = _trace(self.image, _thin(self.image, points, pinned, _REMOVABLE))

    def branches(self) -> list[np.ndarray]:
        """The x and y of each pixel, from a junction or a loose end to the next."""
        return np.split(self._path, self._stops[1:])[:-1]

    def bridges(self, reach: int) -> np.ndarray:
        """Lines that carry each loose end on to what lies ahead of it."""
        return np.array(_bridges(self.image, self._path, self._stops, reach), np.int32).reshape(-1, 2, 2)


@numba.njit(cache=True)
def _ahead(image: np.ndarray, x: int, y: int, dx: float, dy: float, least: float, reach: int) -> tuple[int, int]:
    """The best pixel to go on to, in the given direction if there is one. A loose end may lie round a corner."""
    best, lowest = (x, y), 1e9
    is_ruled = min(abs(dx), abs(dy)) <= 0.25 * max(abs(dx), abs(dy))  # a leader line is not, and may stop near a line
    for v in range(max(0, y - reach), min(image.shape[0], y + reach + 1)):
        for u in range(max(0, x - reach), min(image.shape[1], x + reach + 1)):
            distance = math.hypot(u - x, v - y) if image[v, u] else 0.0
            if least < distance <= reach:
                cosine = ((u - x) * dx + (v - y) * dy) / distance / math.hypot(dx, dy) if dx or dy else 1.0
                loose = image[v, u] <= 2
                cost = distance * (1 + (2 if loose else 12) * (1 - cosine))
                if (
                    cosine >= (0.45 if loose else 0.93)
                    and cost < lowest
                    and (loose or is_ruled or distance < reach / 3)
                ):
                    best, lowest = (u, v), cost
    return best


@numba.njit(cache=True)
def _bridges(image: np.ndarray, path: np.ndarray, stops: np.ndarray, reach: int) -> list[tuple[int, int, int, int]]:
    found = []
    for n in range(len(stops) - 1):
        first, last = stops[n], stops[n + 1] - 1
        is_free = max(image[path[first, 1], path[first, 0]], image[path[last, 1], path[last, 0]]) <= 2
        length, dx, dy = last - first, 0.0, 0.0
        is_dot, back = is_free and length < 3, min(length, reach // 2)
        for end, before in ((first, first + back), (last, last - back)):
            x, y = path[end, 0] + 0, path[end, 1] + 0
            if not is_dot:
                dx, dy = float(x - path[before, 0]), float(y - path[before, 1])
            if image[y, x] > 2 or (not is_free and length < reach):  # a short spur is a barb, or a piece of a letter
                continue
            u, v = _ahead(image, x, y, dx, dy, 1.5 * length * is_dot, reach // 2 if is_dot else reach)
            found.append((x, y, u, v))
            dx, dy = float(x - u), float(y - v)  # a dot has no direction, so it goes on away from its nearest neighbour
    return found
