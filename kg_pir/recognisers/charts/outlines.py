"""Finds the boxes of a chart among the faces that its lines enclose. The other faces lie between lines and boxes."""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np
from scipy.ndimage import median_filter

from kg_pir.model import Box
from kg_pir.recognisers.charts.layers import Layers, square
from kg_pir.recognisers.charts.shapes import shape_of

# A drawing with more faces than these is no chart.
MOST_FACES = 600
# Shares of a face's convex outline that must be drawn: for a known shape, and for any other around its text.
DRAWN, MOSTLY_DRAWN = 0.92, 0.62
# Shares of the height by which an outline may miss its shape.
CLOSE_FIT = 0.03


@dataclass(eq=False)
class Outline:
    """A face. If it is a box, its hull runs along the inside of the line."""

    contour: np.ndarray
    hull: np.ndarray
    letters: np.ndarray
    shape: str = ""
    is_frame: bool = False  # it is drawn around other boxes
    neighbours: list["Outline"] = field(default_factory=list)  # the faces across a wall
    text_hull: np.ndarray | None = None

    @cached_property
    def area(self) -> float:
        return cv2.contourArea(self.contour)

    @property
    def box(self) -> Box:
        left, top, width, height = cv2.boundingRect(self.hull)
        return Box(left, top, left + width, top + height)

    @property
    def solidity(self) -> float:
        return self.area / max(1.0, cv2.contourArea(self.hull))

    @property
    def off_centre(self) -> float:
        """How far the middle of the writing lies from that of the face, where 1 is its edge."""
        middle = (self.letters[:, :2].min(axis=0) + self.letters[:, 2:].max(axis=0)) / 2
        return float((2 * np.abs(middle - self.box.centre) / (self.box.width, self.box.height)).max())

    def holds(self, point: tuple[float, float]) -> bool:
        return cv2.pointPolygonTest(self.contour, (float(point[0]), float(point[1])), False) > 0


def _faces(lines: np.ndarray, letters: np.ndarray, least: float) -> list[Outline]:
    """Each letter goes to the smallest face around it."""
    contours, family = cv2.findContours(lines, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    holes = [c[:, 0] for n, c in enumerate(contours) if family[0, n, 3] >= 0 and cv2.contourArea(c) >= least]
    centres, free = (letters[:, :2] + letters[:, 2:]) / 2, np.ones(len(letters), bool)
    faces = []
    for hole in sorted(holes, key=cv2.contourArea)[-MOST_FACES:]:
        near = np.flatnonzero(free & ((centres > hole.min(axis=0)) & (centres < hole.max(axis=0))).all(axis=1))
        own = [n for n in near if cv2.pointPolygonTest(hole, centres[n].tolist(), False) > 0]
        free[own] = False
        faces.append(Outline(hole, cv2.convexHull(hole)[:, 0], letters[own]))
    return faces


def may_be_chart(layers: Layers) -> bool:
    """A quick look at a small copy, in which blots close the gaps: whether two plain faces have writing in them."""
    step = 4 if layers.size > 20 else 2
    small = cv2.dilate(layers.lines, np.ones((step, step), np.uint8), anchor=(0, 0))[::step, ::step].copy()
    for blot in (0, 0.7 * layers.size / step):
        lines = cv2.morphologyEx(small, cv2.MORPH_DILATE, square(blot))
        faces = _faces(lines, layers.letters / step, (layers.size / step) ** 2)
        worded = [face for face in faces if len(face.letters) > 1 and face.solidity > 0.75 and face.off_centre < 0.6]
        if len(worded) > 1:
            return True
    return False


def _around(hull: np.ndarray, step: float = 2) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spaced points of a convex outline, and the outward direction at each."""
    ring = np.vstack([hull, hull[:1]])
    along = np.r_[0, np.cumsum(np.hypot(*np.diff(ring, axis=0).T))]
    stops = np.arange(0, along[-1], step)
    points = np.c_[np.interp(stops, along, ring[:, 0]), np.interp(stops, along, ring[:, 1])]
    dx, dy = (np.roll(points, -2, axis=0) - np.roll(points, 2, axis=0)).T
    return points, np.c_[dy, -dx] / np.hypot(dx, dy).clip(1e-6)[:, None]


def sampled(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    x, y = np.moveaxis(np.rint(points).astype(np.intp), -1, 0)
    return image[y.clip(0, image.shape[0] - 1), x.clip(0, image.shape[1] - 1)]


def _across(image: np.ndarray, hull: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """The image at these distances outside each point of an outline."""
    points, normals = _around(hull)
    return sampled(image, points[:, None] + normals[:, None] * depths[:, None])


def _drawn(lines: np.ndarray, hull: np.ndarray, size: float) -> float:
    slack = max(2, round(0.1 * size))
    return float(_across(lines, hull, np.arange(-slack, 2)).any(axis=1).mean())


def outside(outline: Outline, lines: np.ndarray, size: float) -> np.ndarray:
    """The polygon just outside a box's line and its shadow."""
    points, normals = _around(outline.hull)
    ink = _across(lines, outline.hull, np.arange(1, max(6, 0.8 * size)))
    thickness = np.argmin(np.c_[ink, np.zeros(len(ink))], axis=1)
    thickness = median_filter(thickness, min(len(points) // 3, int(1.5 * size)) | 1, mode="wrap")
    return cv2.convexHull(np.rint(points + normals * (thickness[:, None] + 2.5)).astype(np.int32))[:, 0]


def _meet(faces: list[Outline], lines: np.ndarray, size: float) -> None:
    """Notes which faces share a wall."""
    owner = np.zeros(lines.shape, np.uint16)
    for n, face in reversed(list(enumerate(faces, 1))):
        cv2.fillPoly(owner, [face.contour], (n,))
    depths = np.arange(2, max(8, 0.6 * size), 2)
    for n, face in enumerate(faces, 1):
        if face.solidity < 0.6:
            continue
        paper = _across(lines, face.hull, depths) == 0
        beyond = _across(owner, face.hull, depths)[np.arange(len(paper)), paper.argmax(axis=1)][paper.any(axis=1)]
        for other in np.flatnonzero(np.bincount(beyond) > min(0.4 * size, len(paper) / 6)):
            if other not in (0, n) and faces[other - 1] not in face.neighbours:
                face.neighbours.append(faces[other - 1])
                faces[other - 1].neighbours.append(face)


def _is_dented(face: Outline, size: float) -> bool:
    """Whether something, such as half an arrowhead, juts into the face."""
    hull = face.hull.astype(np.float32)
    corners = face.contour[:: len(face.contour) // 200 + 1].tolist()
    return max(cv2.pointPolygonTest(hull, corner, True) for corner in corners) > max(2.5, 0.13 * size)


def _grow(face: Outline, boxes: list[Outline], lines: np.ndarray, size: float) -> list[Outline]:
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
        is_cut = _is_dented(other, size) and _is_dented(face, size) and shape_of(hull)[1] < CLOSE_FIT
        is_whole = (
            cv2.contourArea(hull) < 1.15 * (cv2.contourArea(face.hull) + cv2.contourArea(other.hull)) + 3 * size**2
        )
        is_part = is_lid or is_cut or (is_bar and not len(other.letters))
        if is_part and is_whole and not is_between and _drawn(lines, hull, size) > (0.85 if is_lid else 0.97):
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


def _merit(face: Outline, lines: np.ndarray, size: float) -> float:
    """From 0, for what is no box, to about 4."""
    if min(face.box.width, face.box.height) < 1.05 * size or face.solidity < 0.6:
        return 0.0
    drawn = _drawn(lines, face.hull, size)
    face.shape, miss = shape_of(face.hull)
    is_plain = drawn > DRAWN and miss < CLOSE_FIT
    if not len(face.letters):
        return float(is_plain and min(face.box.width, face.box.height) > 1.2 * size) * (0.5 + face.solidity / 4)
    centred = 1 - face.off_centre
    if is_plain:
        return 2 + centred + min(len(face.letters), 12) / 12
    is_filled = len(face.letters) > 2 and centred > 0.55 and drawn > MOSTLY_DRAWN and face.solidity > 0.7
    if is_filled and miss > 2 * CLOSE_FIT:
        face.shape = "rectangle"
    return float(is_filled) * (1 + centred)


def _nest(boxes: list[Outline], size: float) -> list[Outline]:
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


def find_outlines(layers: Layers, lines: np.ndarray) -> list[Outline]:
    """The likeliest boxes are taken first, because a face that shares a wall with a box is seldom one itself."""
    size = layers.size
    faces = _faces(lines, layers.letters, 0.5 * size**2)
    _meet(faces, lines, size)
    merits = {face: _merit(face, lines, size) for face in faces}
    boxes: list[Outline] = []
    for face in sorted((face for face in faces if merits[face]), key=lambda face: -merits[face]):
        walls = [box for box in face.neighbours if box in boxes]
        walls = [box for box in walls if not face.holds(box.box.centre) and not box.holds(face.box.centre)]
        if not walls or (merits[face] > 2.9 and face.shape == "rectangle" and not _is_dented(face, size)):
            boxes += [face] * (merits[face] > 1 or not _is_dented(face, size))
    for face in list(boxes):
        _grow(face, boxes, lines, size)
    return _nest(boxes, size)
