"""Finds the boxes of a chart among the faces that its lines enclose. The other faces lie between lines and boxes."""

import cv2
import numpy as np

from kg_pir.recognisers.charts.faces import Face, crossed_corners, drawn_share, faces_of, find_neighbours, is_dented
from kg_pir.recognisers.charts.layers import Layers, square
from kg_pir.recognisers.charts.remnants import broken_boxes
from kg_pir.recognisers.charts.shapes import CLOSE_FIT, shape_of

# Shares of a face's convex outline that must be drawn: for a known shape, and for any other around its text.
DRAWN, MOSTLY_DRAWN = 0.92, 0.62
# The least share of all lines that runs around writing. Flowcharts have over half, and most machines under a fifth.
OUTLINED = 0.25


def may_be_chart(layers: Layers) -> bool:
    """A quick look at a small copy, in which blots close the gaps: whether much of the line work encloses writing."""
    step = 4 if layers.size > 20 else 2
    small = cv2.dilate(layers.lines, np.ones((step, step), np.uint8), anchor=(0, 0))[::step, ::step].copy()
    length = cv2.countNonZero(cv2.Canny(small * np.uint8(255), 1, 1)) / 2
    for blot in (0, 0.7 * layers.size / step):
        lines = cv2.morphologyEx(small, cv2.MORPH_DILATE, square(blot))
        faces = faces_of(lines, layers.letters / step, (layers.size / step) ** 2)
        worded = [face for face in faces if len(face.letters) > 1 and face.solidity > 0.75 and face.off_centre < 0.6]
        outlined = sum(cv2.arcLength(face.hull, True) for face in worded)
        if len(worded) > 1 and outlined > OUTLINED * length:
            return True
    return False


def _grow(face: Face, boxes: list[Face], lines: np.ndarray, size: float) -> list[Face]:
    """Takes in the faces that are part of the same box: side bars, a lid, or what a word has cut off."""
    body, parts, queue = face.box, [], list(face.neighbours)
    for other in queue:
        if other in parts or other in boxes or other is face or other.area > 1.2 * face.area:
            continue
        hull = cv2.convexHull(np.vstack([face.hull, other.hull]))[:, 0]
        is_between = any(box in boxes for box in other.neighbours if box is not face)
        is_lid = abs(other.box.width - body.width) < 0.12 * body.width and other.box.bottom > body.top + 0.15 * size
        is_lid = is_lid and other.box.top < body.top and not len(other.letters)
        is_bar = abs(other.box.height - body.height) < 0.3 * size and other.box.width < 0.3 * body.width
        is_cut = is_dented(other, size) and is_dented(face, size) and shape_of(hull)[1] < CLOSE_FIT
        is_whole = (
            cv2.contourArea(hull) < 1.15 * (cv2.contourArea(face.hull) + cv2.contourArea(other.hull)) + 3 * size**2
        )
        is_part = is_lid or is_cut or (is_bar and not len(other.letters))
        if is_part and is_whole and not is_between and drawn_share(lines, hull, size) > (0.85 if is_lid else 0.97):
            parts.append(other)
            queue += other.neighbours
            if is_lid and other.solidity > 0.6 and face.shape != "diamond" and other.box.height < 0.6 * body.width:
                face.shape, face.text_hull = "cylinder", face.contour
            elif is_bar and not is_cut and face.shape in ("rectangle", "double_rectangle"):
                face.shape = "double_rectangle"
                face.text_hull = face.hull if face.text_hull is None else face.text_hull
            elif face.text_hull is None:
                face.shape = shape_of(hull)[0]
            face.hull, face.letters = hull, np.vstack([face.letters, other.letters])
    return parts


def _merit(face: Face, lines: np.ndarray, size: float) -> float:
    """From 0, for what is no box, to about 4."""
    if min(face.box.width, face.box.height) < 1.05 * size or face.solidity < 0.6:
        return 0.0
    drawn = drawn_share(lines, face.hull, size)
    face.shape, miss = shape_of(face.hull)
    is_plain = drawn > DRAWN and miss < CLOSE_FIT
    is_lattice = face.shape != "diamond" and crossed_corners(face, lines, size) > 1
    if not len(face.letters):
        return float(is_plain and not is_lattice and min(face.box.width, face.box.height) > 1.2 * size) * (
            0.5 + face.solidity / 4
        )
    centred = 1 - face.off_centre
    if is_lattice:  # a cell of a divided box, or else the space between lines
        return 1.2 * (is_plain and centred > 0.6 and len(face.letters) > 2 and not is_dented(face, size))
    if is_plain:
        return 2 + centred + min(len(face.letters), 12) / 12
    is_filled = len(face.letters) > 2 and centred > 0.55 and drawn > MOSTLY_DRAWN and face.solidity > 0.7
    if is_filled and miss > 2 * CLOSE_FIT:
        face.shape = "rectangle"
    return float(is_filled) * (1 + centred)


def _nest(boxes: list[Face], size: float) -> list[Face]:
    """Marks the frames. One that fits closely around a single box is that box's second line."""
    kept = list(boxes)
    for frame in sorted(boxes, key=lambda box: box.area):
        inner = [box for box in kept if box.area < frame.area and frame.holds(box.box.centre)]
        if len(inner) == 1 and not len(frame.letters) and np.abs(np.subtract(frame.box, inner[0].box)).max() < size:
            inner[0].text_hull, inner[0].hull = inner[0].hull, frame.hull
            inner[0].shape = "double_rectangle" if inner[0].shape == "rectangle" else inner[0].shape
            kept.remove(frame)
        elif not any(len(box.letters) for box in inner) and len(frame.letters):
            kept = [box for box in kept if box not in inner]  # large letters, or an icon
        else:
            frame.is_frame = bool(inner)
    return kept


def find_outlines(layers: Layers, lines: np.ndarray) -> list[Face]:
    """The likeliest boxes are taken first, because a face that shares a wall with a box is seldom one itself."""
    size = layers.size
    faces = faces_of(lines, layers.letters, 0.5 * size**2)
    find_neighbours(faces, lines, size)
    merits = {face: _merit(face, lines, size) for face in faces}
    boxes: list[Face] = []
    for face in sorted((face for face in faces if merits[face]), key=lambda face: -merits[face]):
        walls = [box for box in face.neighbours if box in boxes]
        walls = [box for box in walls if not face.holds(box.box.centre) and not box.holds(face.box.centre)]
        is_cell = len(face.letters) > 2 and face.off_centre < 0.4 and face.shape == "rectangle"
        if not walls or (is_cell and not is_dented(face, size)):
            boxes.append(face)
    for face in list(boxes):
        _grow(face, boxes, lines, size)
    boxes = _nest(boxes, size)
    return boxes + broken_boxes(layers, lines, boxes)
