"""Finds where the loose ends of a chart's lines go on, across a gap or to the next dash."""

import math

import numba
import numpy as np

from kg_pir.recognisers.skeleton import Skeleton, thinned


@numba.njit("UniTuple(int64, 2)(uint8[:, ::1], int64, int64, float64, float64, float64, int64)", cache=True)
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


def bridges(lines: np.ndarray, reach: int) -> np.ndarray:
    """Lines that carry each loose end on to what lies ahead of it."""
    skeleton = Skeleton(thinned(lines))
    return np.array(_bridges(skeleton.image, skeleton.path, skeleton.stops, reach), np.int32).reshape(-1, 2, 2)
