"""Names the shape of a convex outline."""

import cv2
import numpy as np

# The heights, from the top (0) to the bottom (1), at which an outline is measured.
_LEVELS = np.linspace(0.03, 0.97, 33)
_OUT = np.abs(2 * _LEVELS - 1)
_RADII = np.array([0.11, 0.15, 0.2, 0.26, 0.33, 0.42])[:, None]
_CORNERS = _RADII * np.sqrt(1 - ((_OUT / 2 - 0.5 + _RADII) / _RADII).clip(0) ** 2)
# Corners with a greater radius than this share of the height make an oval.
OVAL = 0.36
# The share of its height by which an outline may miss its shape.
CLOSE_FIT = 0.03


def _sides(hull: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The x of the left and the right side at each level."""
    y = hull[:, 1].min() + _LEVELS * np.ptp(hull[:, 1])
    (x0, y0), (x1, y1) = hull.T[:, :, None], np.roll(hull, 1, axis=0).T[:, :, None]
    with np.errstate(divide="ignore", invalid="ignore"):
        share = (y - y0) / (y1 - y0)
        x = np.where((share >= 0) & (share <= 1), x0 + share * (x1 - x0), np.nan)
    return np.nanmin(x, axis=0), np.nanmax(x, axis=0)


def _fit(side: np.ndarray, curve: np.ndarray) -> tuple[float, float]:
    """How deep the curve must be to follow the side, and by how much it misses then."""
    curve, side = curve - curve.mean(), side - side.mean()
    depth = float(curve @ side / (curve @ curve))
    return depth, float(np.abs(side - depth * curve).mean())


def shape_of(hull: np.ndarray) -> tuple[str, float]:
    """The nearest shape, and the mean distance of the outline from it, as a share of the height.

    A rectangle with round corners is "rounded": whether it stands for an oval depends on the rest of the chart.
    """
    points = hull.astype(float)
    _, lengths, angle = cv2.minAreaRect(hull)
    skew = np.radians((angle + 45) % 90 - 45)
    if abs(skew) < 0.06 and cv2.contourArea(hull) > 0.75 * lengths[0] * lengths[1]:
        points = points @ np.array([[np.cos(skew), -np.sin(skew)], [np.sin(skew), np.cos(skew)]])
    width, height = np.ptp(points, axis=0)
    left, right = _sides(points)
    inset, middle = (left - right) / 2, (left + right) / 2
    lean, crooked = _fit(middle, _LEVELS)
    flat = float(np.abs(inset - np.median(inset)).mean())
    fits = [(flat, "rectangle")]
    if abs(lean) > 0.12 * height:
        fits = [(flat, "parallelogram")]
    taper, miss = _fit(inset, _LEVELS)
    if abs(taper) > 0.12 * height:
        fits.append((miss, "parallelogram"))
    point, miss = _fit(inset, _OUT)
    if point > 0.12 * height:  # the long hexagon of a decision, too
        fits.append((miss * min(1, height / point / 2), "diamond"))
    bulge, miss = _fit(inset, -np.sqrt(1 - _OUT**2))
    if bulge > 0.15 * height:
        is_circle = max(width, height) < 1.25 * min(width, height) and bulge > 0.4 * width
        fits.append((miss * min(1, height / bulge / 2), "circle" if is_circle else "oval"))
    sides = inset + height * _CORNERS
    misses = np.abs(sides - np.median(sides, axis=1, keepdims=True)).mean(axis=1)
    fits.append((float(misses.min()), "oval" if _RADII[misses.argmin(), 0] > OVAL else "rounded"))
    miss, shape = min(fits)
    if shape == "diamond":
        crooked = crooked * min(1, height / point / 2)
    return shape, (miss + crooked) / height
