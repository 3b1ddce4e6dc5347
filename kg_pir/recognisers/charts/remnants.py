"""Finds the boxes whose outline has gaps too long to mend, by looking around from the text that stands in them."""

import cv2
import numpy as np

from kg_pir.recognisers.charts.faces import Face, crossed_corners, drawn_share, sampled
from kg_pir.recognisers.charts.layers import Layers, square
from kg_pir.recognisers.charts.shapes import CLOSE_FIT, shape_of

RAYS = 96
# Letter heights: how far from its text the outline is looked for, across and down.
ROOM = np.array([7, 3.5])
# The share of the outline that must be left: of a rectangle whose sides stop at its corners, and of another shape.
LEFT_OF_RECTANGLE, LEFT = 0.3, 0.7
MOST_BLOCKS = 40


def _blocks(letters: np.ndarray, size: float) -> list[np.ndarray]:
    """The letters of each paragraph."""
    corners = (letters * 3 / size).astype(int)
    cells = np.zeros(corners[:, :1:-1].max(axis=0, initial=0) + 3, np.uint8)
    for left, top, right, bottom in corners.tolist():
        cells[top : bottom + 3, left : right + 3] = 1
    block = cv2.connectedComponents(cells)[1][corners[:, 1], corners[:, 0]]
    return [letters[block == n] for n in np.unique(block) if np.sum(block == n) > 2]


def _guesses(points: np.ndarray) -> list[np.ndarray]:
    """Outlines through these points: their hull, a rectangle and a diamond. Few rays reach into a corner."""
    middle, half = (points.min(axis=0) + points.max(axis=0)) / 2, np.ptp(points, axis=0) / 2
    offsets, near = np.abs(points - middle), np.ones(len(points), bool)
    for _ in range(3):
        slopes = np.linalg.lstsq(offsets[near], np.ones(near.sum()), rcond=None)[0]
        near = (miss := np.abs(offsets @ slopes - 1)) <= np.percentile(miss, 70)
    diamond = middle + np.array([(1, 0), (0, 1), (-1, 0), (0, -1)]) / slopes.clip(0.5 / half.clip(1))
    rectangle = middle + half * np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)])
    return [cv2.convexHull(np.rint(guess).astype(np.int32))[:, 0] for guess in (points, rectangle, diamond)]


def _around(letters: np.ndarray, lines: np.ndarray, taken: np.ndarray, size: float) -> Face | None:
    """Text is centred in its box, so the outline lies about as far off in any direction as in the opposite one."""
    low, high = letters[:, :2].min(axis=0), letters[:, 2:].max(axis=0)
    turns, reach = np.linspace(0, 2 * np.pi, RAYS, endpoint=False), (high - low) / 2 + ROOM * size
    ways = np.c_[np.cos(turns), np.sin(turns)] * ((high - low) / 2 + size)
    ways /= np.abs(ways / reach).max(axis=1, keepdims=True)
    rays = (low + high) / 2 + ways[:, None] * np.linspace(0, 1, int(reach.max()))[:, None]
    first = sampled(lines, rays).argmax(axis=1)
    hits = rays[np.arange(RAYS), first]
    far = np.hypot(*(hits - (low + high) / 2).T) * (sampled(taken, hits) == 0)
    opposite = np.roll(far, RAYS // 2)
    kept = (first > 0) & (far > 0) & (np.abs(far - opposite) < 0.3 * size + 0.3 * np.minimum(far, opposite))
    if kept.mean() < 0.2:
        return None
    found, is_square = (
        [],
        cv2.contourArea(cv2.convexHull(hits[kept].astype(np.float32))) > 0.8 * np.ptp(hits[kept], axis=0).prod(),
    )
    for hull in _guesses(hits[kept]):
        face = Face(hull, hull, letters)
        if hull.min() < 0 or (hull >= lines.shape[::-1]).any():
            continue
        if min(face.box.width, face.box.height) < 1.2 * size or not face.box.grown(0.3 * size).holds(tuple(low)):
            continue
        (face.shape, miss), drawn = shape_of(hull), drawn_share(lines, hull, size)
        is_ruled = face.shape != "diamond" and crossed_corners(face, lines, size) > 0
        is_whole = drawn > (LEFT_OF_RECTANGLE if face.shape == "rectangle" and is_square else LEFT)
        if miss < 1.5 * CLOSE_FIT and is_whole and not is_ruled:
            found.append((drawn - miss, face))
    return max(found, key=lambda item: item[0])[1] if found else None


def broken_boxes(layers: Layers, lines: np.ndarray, boxes: list[Face]) -> list[Face]:
    """Those that there are besides the whole ones."""
    taken = np.zeros_like(lines)
    for box in boxes:
        if not box.is_frame:
            cv2.fillPoly(taken, [box.hull], (1,))
        cv2.polylines(taken, [box.hull], True, (1,), round(layers.size))
    free = layers.letters[sampled(taken, (layers.letters[:, :2] + layers.letters[:, 2:]) / 2) == 0]
    blocks = sorted(_blocks(free, layers.size), key=len, reverse=True)[:MOST_BLOCKS]
    thick, found = cv2.dilate(lines, square(3)), []
    for letters in blocks:
        face = _around(letters, thick, taken, layers.size)
        if face and not taken[round(face.box.centre[1]), round(face.box.centre[0])]:
            cv2.fillPoly(taken, [face.hull], (1,))
            found.append(face)
    return found
