"""Finds the arrowheads on a line, whether filled, hollow or open: the ink spreads to both sides, ever wider."""

import numpy as np

from kg_pir.recognisers.charts.faces import sampled

# Letter heights: half the width of the widest head, and the length of the longest.
WIDEST, LONGEST = 0.9, 2.6
# The least correlation of width with distance along a head. A dot has none.
TAPER = 0.45


def heading(path: np.ndarray, size: float) -> np.ndarray:
    """The direction in which a path arrives at its last point."""
    step = path[-1] - path[-min(len(path), round(0.8 * size))]
    return step / (np.hypot(*step) or 1)


def spread(lines: np.ndarray, path: np.ndarray, size: float) -> np.ndarray:
    """At each point of a path, the furthest that there is ink on both sides alike. Zero where a line crosses."""
    reach, at = round(0.5 * size), np.arange(len(path))
    dx, dy = (path[(at + reach).clip(max=len(path) - 1)] - path[(at - reach).clip(0)]).T
    normals = np.c_[dy, -dx] / np.hypot(dx, dy).clip(1)[:, None]
    offsets = np.arange(round(WIDEST * size) + 2)
    left, right = (sampled(lines, path[:, None] + side * normals[:, None] * offsets[:, None]) > 0 for side in (1, -1))
    widths = (left & right) * offsets.astype(float)
    for shift in (1, 2, 3):  # a skeleton is not quite in the middle
        both = (left[:, shift:] & right[:, :-shift]) | (right[:, shift:] & left[:, :-shift])
        both[:, : 2 * shift - 2] = False
        widths[:, shift:] = np.maximum(widths[:, shift:], both * (offsets[shift:] - shift / 2))
    return np.where(left.all(axis=1) | right.all(axis=1), 0, widths.max(axis=1))


def heads(widths: np.ndarray, usual: float, size: float) -> tuple[float, float]:
    """The area of the head that points to the first point of a path, and of that which points to the last."""
    if len(widths) > 4 * size:
        usual = float(np.percentile(widths, 40))
    wide = np.r_[False, widths > usual + 1, False]
    wide[1:-1] |= wide[:-2] & wide[2:]
    found = [0.0, 0.0]
    for start, stop in np.flatnonzero(np.diff(wide)).reshape(-1, 2):
        run = widths[start:stop]
        if not max(3, 0.14 * size) <= len(run) <= LONGEST * size or np.sort(run)[-2] < usual + max(1.5, 0.07 * size):
            continue
        run = run[run > usual]
        taper = np.corrcoef(np.arange(len(run)), run)[0, 1] if np.ptp(run) else 0
        gaps = start, len(widths) - stop
        end = int(taper < 0) if abs(taper) > TAPER else int(gaps[1] < gaps[0])
        is_clear = abs(taper) > 0.7 and len(run) > 0.35 * size and np.ptp(run) > 0.12 * size
        is_blot = abs(taper) <= TAPER and (
            np.ptp(run) < 1
            or gaps[end] > 0.5 * size
            or gaps[1 - end] < gaps[end] + 0.4 * size
            or len(run) < 0.25 * size
        )
        if is_clear or (gaps[end] < 0.9 * size and not is_blot):
            found[end] = max(found[end], (run - usual).sum())
    return found[0], found[1]
