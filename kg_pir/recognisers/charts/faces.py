"""The faces that a figure's lines enclose, and what can be measured along their edges."""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np
from scipy.ndimage import median_filter

from kg_pir.model import Box
from kg_pir.sheets.ink import holes

# A drawing with more faces than these is no chart.
MOST_FACES = 600
# Pixels between the points at which an outline is looked at.
STEP = 4


@dataclass(eq=False)
class Face:
    """A face. If it is a box, its hull runs along the inside of the line."""

    contour: np.ndarray
    hull: np.ndarray
    letters: np.ndarray
    shape: str = ""
    is_frame: bool = False  # it is drawn around other boxes
    neighbours: list[Face] = field(default_factory=list)  # the faces across a wall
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

    def surrounds(self, other: Face) -> bool:
        """A box that hangs on a line from this face's edge is outside its contour, but inside its hull."""
        corners = other.hull[:: len(other.hull) // 8 + 1].tolist()
        return all(cv2.pointPolygonTest(self.hull, xy, True) > 2 for xy in corners)

    def holds(self, point: tuple[float, float]) -> bool:
        return cv2.pointPolygonTest(self.contour, (float(point[0]), float(point[1])), False) > 0


def faces_of(lines: np.ndarray, letters: np.ndarray, least: float) -> list[Face]:
    """Each letter goes to the smallest face around it."""
    found = [hole[:, 0] for hole in holes(lines) if cv2.contourArea(hole) >= least]
    centres, free = (letters[:, :2] + letters[:, 2:]) / 2, np.ones(len(letters), bool)
    faces = []
    for hole in sorted(found, key=cv2.contourArea)[-MOST_FACES:]:
        near = np.flatnonzero(free & ((centres > hole.min(axis=0)) & (centres < hole.max(axis=0))).all(axis=1))
        own = [n for n in near if cv2.pointPolygonTest(hole, centres[n].tolist(), False) > 0]
        free[own] = False
        faces.append(Face(hole, cv2.convexHull(hole)[:, 0], letters[own]))
    return faces


def _around(hull: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spaced points of a convex outline, and the outward direction at each."""
    ring = np.vstack([hull, hull[:1]])
    along = np.r_[0, np.cumsum(np.hypot(*np.diff(ring, axis=0).T))]
    stops = np.arange(0, along[-1], STEP)
    points = np.c_[np.interp(stops, along, ring[:, 0]), np.interp(stops, along, ring[:, 1])]
    dx, dy = (np.roll(points, -1, axis=0) - np.roll(points, 1, axis=0)).T
    return points, np.c_[dy, -dx] / np.hypot(dx, dy).clip(1e-6)[:, None]


def sampled(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    x, y = np.moveaxis(np.rint(points).astype(np.intp), -1, 0)
    return image[y.clip(0, image.shape[0] - 1), x.clip(0, image.shape[1] - 1)]


def _across(image: np.ndarray, hull: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """The image at these distances outside each point of an outline."""
    points, normals = _around(hull)
    return sampled(image, points[:, None] + normals[:, None] * depths[:, None])


def drawn_share(lines: np.ndarray, hull: np.ndarray, size: float) -> float:
    slack = max(2, round(0.1 * size))
    return float(_across(lines, hull, np.arange(-slack, 2)).any(axis=1).mean())


def outside(outline: Face, lines: np.ndarray, size: float) -> np.ndarray:
    """The polygon just outside a box's line and its shadow."""
    points, normals = _around(outline.hull)
    ink = _across(lines, outline.hull, np.arange(1, max(6, 0.8 * size)))
    thickness = np.argmin(np.c_[ink, np.zeros(len(ink))], axis=1)
    thickness = median_filter(thickness, min(len(points) // 3, int(3 * size / STEP)) | 1, mode="wrap")
    return cv2.convexHull(np.rint(points + normals * (thickness[:, None] + 2.5)).astype(np.int32))[:, 0]


def find_neighbours(faces: list[Face], lines: np.ndarray, size: float) -> None:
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
        for other in np.flatnonzero(np.bincount(beyond) > min(0.8 * size / STEP, len(paper) / 6)):
            if other not in (0, n) and faces[other - 1] not in face.neighbours:
                face.neighbours.append(faces[other - 1])
                faces[other - 1].neighbours.append(face)


def is_dented(face: Face, size: float) -> bool:
    """Whether something, such as half an arrowhead, juts into the face."""
    hull = face.hull.astype(np.float32)
    corners = face.contour[:: len(face.contour) // 200 + 1].tolist()
    return max(cv2.pointPolygonTest(hull, corner, True) for corner in corners) > max(2.5, 0.13 * size)


def crossed_corners(face: Face, lines: np.ndarray, size: float) -> int:
    """At how many corners of a rectangle a side runs on, as those of a box do not."""
    count, along, aside = 0, np.arange(0.3 * size, 0.9 * size)[:, None, None], np.arange(-2, 0.2 * size)[:, None]
    for way in np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)]):
        corner = face.hull[(face.hull @ way).argmax()]
        sides = (corner + way * (along * axis + aside * (1 - axis)) for axis in np.eye(2))
        count += any(sampled(lines, side).any(axis=1).all() for side in sides)
    return count
