"""A page as connected pieces of ink, and the chaining of such pieces into words and lines."""

from functools import cached_property

import cv2
import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from kg_pir.model import Box
from kg_pir.readers.page import rim_of

# Pixels. A4 at 300 dpi is 3,508 long; more detail helps no step and costs time.
LONGEST_SIDE = 3600
# Pixels. A shorter image is taken for a piece of a page rather than a whole one.
SHORTEST_PAGE = 1500
# Grey level. Thin lines turn grey when a page is scaled, so the cut lies well above the middle.
INK_LEVEL = 190
TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


def turn(image: np.ndarray, rotation: int) -> np.ndarray:
    return cv2.rotate(image, TURNS[rotation]) if rotation else image


def on_white(grey: np.ndarray) -> np.ndarray:
    """The image at a workable size, as dark ink on white paper, whatever its paper was."""
    if (scale := LONGEST_SIDE / max(grey.shape)) < 1:
        size = [max(1, round(side * scale)) for side in grey.shape[::-1]]
        grey = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
    sample = grey[::7, ::7]
    if np.mean(rim_of(sample) < 100) > 0.75 and np.median(sample) < 100:
        grey, sample = 255 - grey, 255 - sample
    paper = float(np.percentile(sample, 75))
    return cv2.convertScaleAbs(grey, alpha=255 / paper) if 128 < paper < 245 else grey


class Ink:
    """The connected components of a page. Component i is painted i + 1 in `owner`."""

    def __init__(self, grey: np.ndarray) -> None:
        self.grey = grey
        self.height, self.width = grey.shape
        # Every size on a page is given in this unit, a hundredth of its long side: 3 mm on A4.
        self.unit = max(self.height, self.width, SHORTEST_PAGE) / 100
        self.mask = cv2.threshold(grey, INK_LEVEL, 1, cv2.THRESH_BINARY_INV)[1]
        _, self.owner, stats, _ = cv2.connectedComponentsWithStatsWithAlgorithm(
            self.mask, 8, cv2.CV_32S, cv2.CCL_SPAGHETTI
        )
        self.sizes = stats[1:, 2:4]
        self.boxes = np.hstack([stats[1:, :2], stats[1:, :2] + self.sizes])
        self.areas = stats[1:, 4]

    @cached_property
    def centres(self) -> np.ndarray:
        return (self.boxes[:, :2] + self.boxes[:, 2:]) / 2

    @cached_property
    def extents(self) -> np.ndarray:
        return self.sizes.max(axis=1, initial=0) / self.unit

    def window(self, box: Box) -> tuple[slice, slice]:
        return (
            slice(max(0, int(box.top)), max(1, int(box.bottom))),
            slice(max(0, int(box.left)), max(1, int(box.right))),
        )

    def inside(self, box: Box) -> np.ndarray:
        """Which components lie wholly in the box."""
        left, top, right, bottom = self.boxes.T
        return (left >= box.left) & (top >= box.top) & (right <= box.right) & (bottom <= box.bottom)

    def alone(self, box: Box) -> np.ndarray:
        """The picture in the box, less whatever reaches into it from outside."""
        window = self.window(box)
        owner = self.owner[window]
        intruders = rim_of(owner)
        intruders = np.unique(intruders[intruders > 0])
        picture = self.grey[window].copy()
        if len(intruders):
            erased = np.isin(owner, intruders).astype(np.uint8)
            picture[cv2.dilate(erased, None) > 0] = 255  # type: ignore[call-overload]
        return picture


def holes(mask: np.ndarray, method: int = cv2.CHAIN_APPROX_SIMPLE) -> list[np.ndarray]:
    """The contours of the paper that the ink encloses."""
    contours, nesting = cv2.findContours(mask, cv2.RETR_CCOMP, method)
    return [contour for n, contour in enumerate(contours) if nesting[0, n, 3] >= 0]


def hull(boxes: np.ndarray) -> Box:
    return Box(*boxes[:, :2].min(axis=0).tolist(), *boxes[:, 2:].max(axis=0).tolist())


def hulls(boxes: np.ndarray, groups: list[np.ndarray]) -> np.ndarray:
    """The box around each group of boxes."""
    if not groups:
        return np.zeros((0, 4))
    ordered = boxes[np.concatenate(groups)]
    starts = np.cumsum([0, *map(len, groups[:-1])])
    return np.hstack([np.minimum.reduceat(ordered[:, :2], starts), np.maximum.reduceat(ordered[:, 2:], starts)])


def chain(boxes: np.ndarray, reach: float, disparity: float, sides: np.ndarray | None = None) -> list[np.ndarray]:
    """Groups boxes that stand side by side, as letters do.

    Two boxes link if they share most of the lower one's height, the gap is at most `reach` heights, the taller is
    at most `disparity` times the lower, and their `sides` (-1, 0 or 1) are not opposed.
    """
    count = len(boxes)
    if count < 2:
        return [np.arange(count)] * count
    left, top, right, bottom = boxes.T.astype(float)
    # Distance up and down counts treble, so that the next word is nearer than the next line.
    middle = (top + bottom) * 1.5
    neighbours = min(count, 6)
    found = KDTree(np.c_[left, middle]).query(np.c_[right, middle], neighbours)[1]
    a, b = np.repeat(np.arange(count), neighbours), np.ravel(found)
    height = bottom - top
    lower, taller = np.minimum(height[a], height[b]), np.maximum(height[a], height[b])
    gap = np.maximum(left[a], left[b]) - np.minimum(right[a], right[b])
    shared = np.minimum(bottom[a], bottom[b]) - np.maximum(top[a], top[b])
    linked = (shared >= 0.55 * lower) & (gap <= reach * taller) & (taller <= disparity * lower)
    if sides is not None:
        linked &= sides[a] * sides[b] >= 0
    links = coo_matrix((np.ones(linked.sum()), (a[linked], b[linked])), shape=(count, count))
    group = connected_components(links, directed=False)[1]
    order = np.lexsort((left, group))
    return np.split(order, np.flatnonzero(np.diff(group[order])) + 1)
