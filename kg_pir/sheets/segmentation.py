"""Groups the ink of a sheet into figures, one for each label where there are labels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from kg_pir.model import Box
from kg_pir.sheets.ink import hull
from kg_pir.sheets.labelling import Label

# All in page units.
BODY_SIDE = 4.5  # a piece at least this large (the mean of its sides) can be a figure; smaller ones are details
FIGURE_GAP = 1.6  # bodies this far apart are different figures, unless the labels say otherwise
OLD_FIGURE_GAP = 1.0  # old sheets are reduced, and crowded
STRAY_GAP = 5.0  # a speck this far from everything belongs to nothing
LABEL_REACH = 30.0  # a label is never farther than this from its figure
# The share of the page, at each edge, in which a sliver is no part of a drawing.
MARGIN = 0.12


@dataclass(frozen=True)
class Segment:
    """One figure: the cells of the content mask that it owns, and their box."""

    cells: np.ndarray
    box: Box
    label: Label | None


class _Pieces:
    """The connected pieces of a mask, and the gaps between neighbours."""

    def __init__(self, content: np.ndarray) -> None:
        count, self.owner, stats, _ = cv2.connectedComponentsWithStats(content)
        self.count = count - 1
        self.boxes = np.hstack([stats[1:, :2], stats[1:, :2] + stats[1:, 2:4]]).astype(float)
        self.areas = stats[1:, 4]
        distance, nearest = cv2.distanceTransformWithLabels(1 - content, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)
        self.territory = np.r_[0, self.owner[content > 0] - 1][nearest]
        found = []
        for a, b in ((np.s_[:, :-1], np.s_[:, 1:]), (np.s_[:-1], np.s_[1:])):
            border = self.territory[a] != self.territory[b]
            one, other = self.territory[a][border], self.territory[b][border]
            found.append(
                np.c_[distance[a][border] + distance[b][border], np.minimum(one, other), np.maximum(one, other)]
            )
        gaps = np.concatenate(found)
        gaps = gaps[np.argsort(gaps[:, 0], kind="stable")]
        firsts = np.sort(np.unique(gaps[:, 1] * count + gaps[:, 2], return_index=True)[1])
        self.gaps = [(gap, int(a), int(b)) for gap, a, b in gaps[firsts].tolist()]


class _Clusters:
    """Pieces, merged step by step."""

    def __init__(self, pieces: _Pieces, unit: float) -> None:
        self.pieces, self.unit = pieces, unit
        self.parent = list(range(pieces.count))
        self.boxes = [Box(*corners) for corners in pieces.boxes.tolist()]
        self.areas = pieces.areas.tolist()
        self.labels: dict[int, Label] = {}

    def find(self, piece: int) -> int:
        while self.parent[piece] != piece:
            self.parent[piece] = piece = self.parent[self.parent[piece]]
        return piece

    def merge(self, a: int, b: int) -> None:
        self.parent[b] = a
        self.boxes[a] = self.boxes[a].union(self.boxes[b])
        self.areas[a] += self.areas[b]
        if b in self.labels:
            self.labels[a] = self.labels.pop(b)

    def roots(self) -> list[int]:
        return [piece for piece, parent in enumerate(self.parent) if piece == parent]

    def side(self, root: int) -> float:
        return float(np.sqrt(self.boxes[root].width * self.boxes[root].height)) / self.unit

    def is_body(self, root: int, least: float = BODY_SIDE) -> bool:
        return self.side(root) >= least and self.areas[root] > 0.35 * least * self.unit**2 / 2

    def is_sliver(self, root: int) -> bool:
        """Whether it is too narrow for a figure: the edge of one on the next page, or a line of text."""
        short, long = sorted((self.boxes[root].width, self.boxes[root].height))
        return root not in self.labels and short < 1.3 * BODY_SIDE * self.unit and long > 2.5 * short

    def is_marginal(self, root: int) -> bool:
        """Whether it is a sliver that runs along the edge of the page: a header, a stamp, or a scanner's mark."""
        box, (height, width) = self.boxes[root], self.pieces.owner.shape
        start, end, side = (box.top, box.bottom, height) if box.width > box.height else (box.left, box.right, width)
        return self.is_sliver(root) and (end < MARGIN * side or start > (1 - MARGIN) * side)

    def overlap(self, a: int, b: int) -> float:
        """The share of the smaller box that lies in the larger."""
        one, other = self.boxes[a], self.boxes[b]
        return one.shared_area(other) / min(one.area, other.area)

    def pairs(self, widest: float) -> list[tuple[float, int, int]]:
        return [(gap / self.unit, a, b) for gap, a, b in self.pieces.gaps if gap <= widest * self.unit]

    def cells(self) -> np.ndarray:
        """The cluster whose territory each cell is."""
        return np.array([self.find(piece) for piece in range(self.pieces.count)])[self.pieces.territory]


def _gather_details(clusters: _Clusters, least: float) -> None:
    """Joins small pieces to their nearest neighbours, and a body to another that surrounds it."""
    for _, a, b in clusters.pairs(FIGURE_GAP):
        a, b = clusters.find(a), clusters.find(b)
        if a != b and (not (clusters.is_body(a, least) and clusters.is_body(b, least)) or clusters.overlap(a, b) > 0.9):
            clusters.merge(a, b)


def _assign(clusters: _Clusters, labels: Sequence[Label], step: int, least: float) -> list[Label]:
    """Gives each label a body of its own, and returns the labels that are left without one."""
    bodies = [root for root in clusters.roots() if clusters.is_body(root, least)]
    if not bodies:
        return list(labels)
    owner = np.where(clusters.pieces.owner > 0, clusters.cells(), -1)[::2, ::2]
    distance, sides = np.zeros((len(labels), len(bodies))), np.zeros((len(labels), len(bodies)))
    largest = max(map(clusters.side, bodies))
    for j, root in enumerate(bodies):
        rows, columns = (2 * axis for axis in np.nonzero(owner == root))
        for i, label in enumerate(labels):
            box = label.box.scaled(1 / step, 1 / step)
            across = np.maximum(0, np.maximum(box.left - columns, columns - box.right))
            down = np.maximum(0, np.maximum(box.top - rows, rows - box.bottom))
            mark, body = box.turned(label.rotation), clusters.boxes[root].turned(label.rotation)
            off_centre = abs(mark.centre[0] - body.centre[0]) / clusters.unit
            distance[i, j] = np.hypot(across, down).min(initial=1e6) / clusters.unit + 0.15 * off_centre
            distance[i, j] += 12 * clusters.is_marginal(root) + 2.5 * np.log(largest / clusters.side(root))
            sides[i, j] = (mark.centre[1] - body.centre[1]) / (body.height / 2)
    # A draughtsman puts all labels below their figures, or all above.
    costs = [distance + 4 * np.clip(0.5 - side * sides, 0, 1.5) + bias for side, bias in ((1, 0.0), (-1, 0.2))]
    cost, (chosen, given) = min(((c, linear_sum_assignment(c)) for c in costs), key=lambda pair: pair[0][pair[1]].sum())
    placed = set()
    for i, j in zip(chosen, given, strict=True):
        if cost[i, j] < LABEL_REACH or len(labels) == 1:
            clusters.labels[bodies[j]] = labels[i]
            placed.add(i)
    return [label for i, label in enumerate(labels) if i not in placed]


def _cut_apart(content: np.ndarray, clusters: _Clusters, label: Label, step: int) -> bool:
    """Cuts the labelled body nearest to a spare label at its thinnest line: two figures touch there."""
    if not clusters.labels:
        return False
    spare = label.box.scaled(1 / step, 1 / step).centre

    def distance(box: Box) -> float:
        return float(math.hypot(*(max(box[k] - spare[k], 0, spare[k] - box[k + 2]) for k in (0, 1))))

    root = min(clusters.labels, key=lambda root: distance(clusters.boxes[root]))
    box, holder = clusters.boxes[root], clusters.labels[root].box.scaled(1 / step, 1 / step).centre
    if distance(box) > 2 * STRAY_GAP * clusters.unit:
        return False
    own = (clusters.cells() == root) & (content > 0)
    options = []
    for axis in (0, 1):
        apart, start, length = abs(spare[axis] - holder[axis]), box[axis], box[axis + 2] - box[axis]
        if apart > 0.2 * length and length > 2 * BODY_SIDE * clusters.unit:
            low, high = sorted((spare[axis], holder[axis]))
            places = np.arange(int(start + 0.15 * length), int(start + 0.85 * length))
            outside = np.maximum(0, np.maximum(low - places, places - high)) / clusters.unit
            crossed = (
                own.sum(axis=axis)[places] / clusters.unit
                + 0.3 * outside
                + np.abs(places - start - length / 2) / length
            )
            options.append((crossed.min() / (apart / length), axis, places[crossed.argmin()]))
    if not options:
        return False
    _, axis, place = min(options)
    line = np.s_[:, place] if axis == 0 else np.s_[place]
    content[line][own[line]] = 0
    return True


def _labelled(content: np.ndarray, labels: Sequence[Label], step: int, unit: float) -> _Clusters:
    pieces = _Pieces(content)
    for _ in range(len(labels) + 1):
        for least in (BODY_SIDE, BODY_SIDE / 2):
            clusters = _Clusters(pieces, unit)
            _gather_details(clusters, least)
            spare = _assign(clusters, labels, step, least) if labels else []
            if not spare:
                return clusters
        if not _cut_apart(content, clusters, spare[0], step):
            break
        pieces = _Pieces(content)
    return clusters


def segment(content: np.ndarray, labels: Sequence[Label], step: int, unit: float, old: bool) -> list[Segment]:
    """The figures in a mask of cells of `step` pixels. The page unit is given in cells.

    Old sheets are lettered by hand and often folded, so a figure's label may be unreadable or on the next page.
    """
    if not content.any():
        return []
    clusters = _labelled(content.copy(), labels, step, unit)
    for gap, a, b in clusters.pairs(np.inf):
        a, b = clusters.find(a), clusters.find(b)
        if a == b or (a in clusters.labels and b in clusters.labels):
            continue
        smaller, larger = sorted((a, b), key=clusters.side)
        if clusters.overlap(a, b) > 0.6:
            joins = True
        elif clusters.is_marginal(smaller) or clusters.is_marginal(larger):
            joins = gap < FIGURE_GAP / 2
        elif not clusters.is_body(smaller):
            speck = clusters.areas[smaller] < 0.25 * unit**2
            joins = gap < (FIGURE_GAP / 2 if speck else FIGURE_GAP if old else STRAY_GAP)
        elif clusters.labels and not old:
            joins = True
        elif clusters.is_sliver(smaller) or clusters.is_sliver(larger):
            joins = gap < FIGURE_GAP / 2
        else:
            joins = gap < (OLD_FIGURE_GAP if old else FIGURE_GAP) or (
                gap < STRAY_GAP and clusters.side(smaller) < 0.3 * clusters.side(larger)
            )
        if joins:
            clusters.merge(a, b)
    roots = clusters.roots()
    largest = max(roots, key=clusters.areas.__getitem__)
    figures = [
        root
        for root in roots
        if root in clusters.labels
        or (not clusters.labels and root == largest)
        or (
            (old or not clusters.labels)
            and clusters.is_body(root)
            and not clusters.is_sliver(root)
            and clusters.areas[root] > 0.06 * clusters.areas[largest]
        )
    ]
    cells = clusters.cells()
    return [Segment(cells == root, clusters.boxes[root], clusters.labels.get(root)) for root in figures]


def from_pictures(content: np.ndarray, pictures: Sequence[Box], labels: Sequence[Label], step: int) -> list[Segment]:
    """The figures of a typeset page, whose pictures the office has placed under or over their labels."""
    above = sum(min(label.box.top for label in labels) < picture.top for picture in pictures) == len(pictures)
    owned: dict[Label | None, list[Box]] = {}
    for picture in pictures:

        def gap(label: Label, picture: Box = picture) -> float:
            down = picture.top - label.box.centre[1] if above else label.box.centre[1] - picture.bottom
            across = max(0, label.box.left - picture.right, picture.left - label.box.right)
            return down + 3 * across if down > -label.box.height else np.inf

        nearest = min(labels, key=gap)
        owned.setdefault(nearest if np.isfinite(gap(nearest)) else None, []).append(picture)
    segments = []
    for label, boxes in owned.items():
        cells = np.zeros(content.shape, bool)
        for box in boxes:
            left, top, right, bottom = (max(0, round(side / step)) for side in box)
            cells[top:bottom, left:right] = True
        if len(points := np.argwhere(cells & (content > 0))[:, ::-1]):
            segments.append(Segment(cells, hull(np.hstack([points, points + 1])), label))
    return segments
