"""The strokes of Leung and Chen (2002): each region's contour or its skeleton, with how far each stroke is a line, a
circle or a polygon."""

import cv2
import numpy as np

from kg_pir.descriptors.layouts import STROKE, STROKE_KINDS, resampled, rounded
from kg_pir.descriptors.regions import MARGIN, SIDE, Regions
from kg_pir.descriptors.tracing import traced
from kg_pir.descriptors.versions import STROKES

MOST, (POINTS, _) = int(STROKES.parameters["most"]), STROKE["points"].shape
# Pixels. A shorter stroke says nothing of the mark.
SHORTEST = 0.05 * SIDE
# Points at which a stroke is sampled for its features.
SAMPLES = 48


def _rising(value: float, low: float, high: float) -> float:
    return min(1.0, max(0.0, (value - low) / (high - low)))


def confidences(points: np.ndarray) -> tuple[float, float, float]:
    """That a stroke is a line, a circle and a polygon, from the features of the paper's Figure 5."""
    samples = resampled(points[None], SAMPLES)[0]
    plane = np.c_[samples.real, samples.imag].astype(np.float32)
    length, chord = max(cv2.arcLength(plane, False), 1), samples[-1] - samples[0]
    # The height of the triangle that each sample makes with the two ends.
    height = np.abs(((samples - samples[0]) * chord.conjugate()).imag).mean() / max(abs(chord), 1) / length
    line = _rising(abs(chord) / length, 0.7, 0.97) * _rising(height, 0.15, 0.02)

    hull, offsets = cv2.convexHull(plane), samples - samples.mean()
    area, hull_area = cv2.contourArea(plane), max(cv2.contourArea(hull), 1)
    goes_round = _rising(abs(np.angle(offsets[1:] * offsets[:-1].conjugate()).sum()) / (2 * np.pi), 0.6, 0.92)
    efficiency = 4 * np.pi * area / (length + abs(chord)) ** 2
    # Every sample of a circle is a corner of its hull, and few of a polygon's are, once the pixels' steps are gone.
    corners = len(cv2.approxPolyDP(hull, max(1, length / 120), True)) / SAMPLES
    circle = goes_round * _rising(efficiency, 0.78, 0.96) * _rising(corners, 0.12, 0.22)
    polygon = goes_round * _rising(area / hull_area, 0.3, 0.95) * max(_rising(corners, 0.3, 0.15), 1 - circle)
    return line, circle, polygon * (1 - circle / 2)


def _simplified(points: np.ndarray) -> np.ndarray:
    """As few points as follow the stroke closely, and then its last, repeated to fill the record."""
    tolerance, corners = 0.8, points
    while corners is points or len(corners) > POINTS:
        # In two halves, since the ends of a closed stroke give no line to measure from.
        halves = (points[: len(points) // 2 + 1], points[len(points) // 2 :])
        first, second = (cv2.approxPolyDP(half, tolerance, False)[:, 0] for half in halves)
        tolerance, corners = 1.3 * tolerance, np.vstack([first[:-1], second])
    return corners[np.minimum(np.arange(POINTS), len(corners) - 1)]


def strokes(regions: Regions) -> np.ndarray:
    """The longest strokes, from the longest down."""
    _, solid, skeleton = regions
    contours = cv2.findContours(solid, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    found = [("contour", np.vstack([contour[:, 0], contour[0]])) for contour in contours]
    found += [("skeleton", points) for points in traced(skeleton)]
    found = sorted((pair for pair in found if len(pair[1]) >= SHORTEST), key=lambda pair: -len(pair[1]))[:MOST]

    records = np.zeros(1 + len(found), STROKE)
    records["points"][0, 0] = np.array(solid.shape[::-1]) - 2 * MARGIN - 1
    for record, (kind, points) in zip(records[1:], found, strict=True):
        corners = _simplified(points)
        record["kind"], record["points"] = STROKE_KINDS.index(kind), rounded(corners - MARGIN)
        record["confidences"] = rounded(255 * np.array(confidences(corners)))
    return records.view(np.uint8)
