"""Finds the boxes of a chart among the faces that its lines enclose. The other faces lie between lines and boxes."""

from functools import cache
from itertools import combinations

import cv2
import numpy as np

from kg_pir.model import Box
from kg_pir.recognisers.charts.faces import Face, crossed_corners, drawn_share, faces_of, find_neighbours, is_dented
from kg_pir.recognisers.charts.layers import Layers, square
from kg_pir.recognisers.charts.remnants import broken_boxes
from kg_pir.recognisers.charts.shapes import CLOSE_FIT, shape_of

# Shares of a face's convex outline that must be drawn: for a known shape, and for any other around its text.
DRAWN, MOSTLY_DRAWN = 0.92, 0.62
# The least share of all lines that runs around writing. Flowcharts have over half, and most machines under a fifth.
OUTLINED = 0.25
# These bound the search for boxes that words have cut up: the faces tried, and the pieces tried with each.
MOST_REUNITED, MOST_PIECES = 40, 6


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


def _is_lid(face: Face, body: Box, size: float) -> bool:
    """Whether the face is the top of a cylinder with this body."""
    is_on_top = face.box.top < body.top < face.box.bottom - 0.1 * size and face.box.height < 0.6 * body.width
    return (
        is_on_top
        and abs(face.box.width - body.width) < 0.15 * body.width
        and face.solidity > 0.85
        and not len(face.letters)
    )


def _grow(face: Face, boxes: list[Face], lines: np.ndarray, size: float) -> list[Face]:
    """Takes in the faces that are part of the same box: side bars, or a lid."""
    body, parts, queue = face.box, [], list(face.neighbours)
    for other in queue:
        if other in parts or other in boxes or other is face or other.area > 1.2 * face.area:
            continue
        hull = cv2.convexHull(np.vstack([face.hull, other.hull]))[:, 0]
        is_between = any(box in boxes for box in other.neighbours if box is not face)
        is_lid = _is_lid(other, body, size)
        is_bar = abs(other.box.height - body.height) < 0.3 * size and other.box.width < 0.3 * body.width
        is_whole = (
            cv2.contourArea(hull) < 1.15 * (cv2.contourArea(face.hull) + cv2.contourArea(other.hull)) + 3 * size**2
        )
        is_part = is_lid or (is_bar and not len(other.letters))
        if is_part and is_whole and not is_between and drawn_share(lines, hull, size) > (0.85 if is_lid else 0.97):
            parts.append(other)
            queue += other.neighbours
            if is_lid:
                face.shape, face.text_hull = "cylinder", face.contour
            elif is_bar and face.shape in ("rectangle", "double_rectangle"):
                face.shape = "double_rectangle"
                face.text_hull = face.hull if face.text_hull is None else face.text_hull
            elif face.text_hull is None:
                face.shape = shape_of(hull)[0]
            face.hull, face.letters = hull, np.vstack([face.letters, other.letters])
    return parts


def _reunite(faces: list[Face], lines: np.ndarray, size: float) -> list[Face]:
    """Words that touch a box on both sides cut it into faces. Finds the faces that make up a plain shape together."""
    corners = np.array([face.box for face in faces]).reshape(-1, 4)
    is_whole = cache(lambda face: len(face.letters) > 1 and face.solidity > 0.97 and _is_plain(face.hull, lines, size))
    kept = dict.fromkeys(faces)
    for face in sorted(faces, key=lambda face: -len(face.letters))[:MOST_REUNITED]:
        written = (face.letters[:, 2:] - face.letters[:, :2]).prod(axis=1).sum()
        if face not in kept or len(face.letters) < 2 or written < 0.06 * face.area or is_whole(face):
            continue
        if _is_plain(face.hull, lines, size) and shape_of(face.hull)[0] != "oval":
            continue
        gaps = np.maximum(corners[:, :2] - face.box[2:], face.box[:2] - corners[:, 2:]).max(axis=1)
        near = [faces[n] for n in np.flatnonzero(gaps < 2.5 * size) if faces[n] in kept and faces[n] is not face]
        pieces = [other for other in near if other.area < 4 * face.area and not is_whole(other)][-MOST_PIECES:]
        pieces = [other for other in pieces if not _is_lid(other, face.box, size)]
        unions = (
            cv2.convexHull(np.vstack([piece.hull for piece in (face, *chosen)]))[:, 0]
            for count in range(1, len(pieces) + 1)
            for chosen in combinations(pieces, count)
        )
        for hull in sorted(unions, key=cv2.contourArea):
            if cv2.contourArea(hull) < 1.03 * cv2.contourArea(face.hull) or not _is_plain(hull, lines, size):
                continue
            whole = Face(hull, hull, face.letters)
            parts = [face, *(other for other in near if whole.holds(other.box.centre) and other.area < whole.area)]
            if not any(map(is_whole, parts)):
                whole.letters = np.vstack([part.letters for part in parts])
                kept = {other: None for other in (*kept, whole) if other not in parts}
            break
    return sorted(kept, key=lambda face: face.area)


def _is_plain(hull: np.ndarray, lines: np.ndarray, size: float) -> bool:
    return drawn_share(lines, hull, size) > 0.96 and shape_of(hull)[1] < CLOSE_FIT / 1.5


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
        return 1.2 * (is_plain and centred > 0.6 and len(face.letters) > (8 if is_dented(face, size) else 2))
    if is_plain:
        return 2 + centred + min(len(face.letters), 12) / 12
    if (
        len(face.letters) < 3
        and drawn > DRAWN
        and face.solidity > 0.95
        and centred > 0.6
        and face.area < (4 * size) ** 2
    ):
        face.shape = "circle"  # the pentagon of an off-page connector means the same
        return 1 + centred
    is_filled = len(face.letters) > 2 and centred > 0.55 and drawn > MOSTLY_DRAWN and face.solidity > 0.7
    if is_filled and miss > 2 * CLOSE_FIT:
        face.shape = "rectangle"
    return float(is_filled) * (1 + centred)


def _nest(boxes: list[Face], size: float) -> list[Face]:
    """Marks the frames. One that fits closely around a single box is that box's second line."""
    kept = list(boxes)
    for frame in sorted(boxes, key=lambda box: cv2.contourArea(box.hull)):
        inner = [box for box in kept if box is not frame and frame.surrounds(box)]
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
    faces = _reunite(faces_of(lines, layers.letters, 0.4 * size**2), lines, size)
    find_neighbours(faces, lines, size)
    merits = {face: _merit(face, lines, size) for face in faces}
    boxes: list[Face] = []
    for face in sorted((face for face in faces if merits[face]), key=lambda face: -merits[face]):
        walls = [box for box in face.neighbours if box in boxes]
        walls = [box for box in walls if not face.surrounds(box) and not box.surrounds(face)]
        is_cell = len(face.letters) > 2 and face.off_centre < 0.4 and face.shape == "rectangle"
        is_loop = merits[face] < 2 and any(face.surrounds(box) and not face.holds(box.box.centre) for box in boxes)
        if (not walls and not is_loop) or (is_cell and not is_dented(face, size)):
            boxes.append(face)
    for face in list(boxes):
        _grow(face, boxes, lines, size)
    boxes = _nest(boxes, size)
    return boxes + broken_boxes(layers, lines, boxes)
