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
    hull = cv2.convexHull(np.rint(hits[kept]).astype(np.int32))[:, 0]
    face = Face(hull, hull, letters)
    if min(face.box.width, face.box.height) < 1.2 * size or not face.box.grown(0.3 * size).holds(low):
        return None
    if face.area > 0.85 * face.box.width * face.box.height and shape_of(hull)[0] != "oval":
        left, top, right, bottom = face.box
        face.hull = cv2.convexHull(np.array([(x, y) for x in (left, right - 1) for y in (top, bottom - 1)]))[:, 0]
    face.shape, miss = shape_of(face.hull)
    least = LEFT_OF_RECTANGLE if face.shape == "rectangle" else LEFT
    is_box = miss < CLOSE_FIT and drawn_share(lines, face.hull, size) > least
    is_ruled = face.shape in ("rectangle", "rounded") and crossed_corners(face, lines, size) > 0
    return face if is_box and not is_ruled else None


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
