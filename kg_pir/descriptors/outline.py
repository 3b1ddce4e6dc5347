"""The outline of a figure's silhouette, as points at equal steps."""

import cv2
import numpy as np

from kg_pir.descriptors.layouts import MIDDLE, resampled
from kg_pir.descriptors.versions import OUTLINE

POINTS, RADIUS = (int(OUTLINE.parameters[name]) for name in ("points", "radius"))
# The share of the silhouette that its largest piece must hold to stand for it. Otherwise the hull of all pieces does.
MAIN_PIECE = 0.7
# Samples that are averaged for each point, so that pixels' steps and a shaking hand do not count.
FINER = 8


def outline(relief: np.ndarray) -> np.ndarray:
    """x and y about the centre, from the left, and scaled to a mean square distance of RADIUS squared."""
    pieces = cv2.findContours(np.pad(relief < 255, 1).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    if not pieces:
        return np.full(2 * POINTS, MIDDLE)
    areas = np.array([cv2.contourArea(piece) + len(piece) for piece in pieces])
    is_whole = areas.max() >= MAIN_PIECE * areas.sum()
    border = (pieces[int(areas.argmax())] if is_whole else cv2.convexHull(np.vstack(pieces), clockwise=True))[:, 0]
    samples = resampled(np.vstack([border, border[:1]])[None], FINER * POINTS + 1)[0, :-1]
    # The first harmonic of x, unlike the leftmost point, moves little when the shape does.
    start = (np.pi - np.angle(np.fft.fft(samples.real)[1])) / (2 * np.pi) * len(samples)
    points = np.roll(samples - samples.mean(), -round(start)).reshape(POINTS, FINER).mean(axis=1)
    return MIDDLE + RADIUS * (points / max(points.std(), 1)).view(float)
