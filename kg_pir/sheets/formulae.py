"""Finds structural formulae by their geometry: thin straight bonds of one length that meet at about 120 degrees."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from scipy.sparse.csgraph import connected_components

from kg_pir.model import Box
from kg_pir.sheets.ink import Ink, chain, hull, hulls

# Hundredths of the page: the lengths that bonds are printed at, and the most that a letter of body text measures.
SHORTEST_BOND, LONGEST_BOND, LETTER = 0.55, 6, 1.3
# Degrees by which a path turns at an atom: 60 in a chain or a hexagon, 72 in a pentagon.
TURNS = (42, 80)
# Bond lengths: the widest gap between a bond and its label, and the narrowest band of paper between two structures.
GAP, CLEAR = 0.42, 0.28
# A row of this many glyphs is prose. Condensed formulae are shorter, or broken by bonds.
PROSE_GLYPHS = 22


def bond_length(lengths: np.ndarray) -> float:
    """From those of straight lines. Most ink is in bonds, and labels shorten many, so it lies above the median."""
    return float(np.quantile(lengths, 0.6, weights=lengths, method="inverted_cdf"))


class _Outline(NamedTuple):
    """The straight edges around and inside some ink, as complex steps, each with the next long edge."""

    steps: np.ndarray
    following: np.ndarray

    @property
    def bond(self) -> float:
        return bond_length(np.abs(self.steps))

    def corners(self, bond: float) -> int:
        """How often two edges of a bond's length meet as bonds do. Each atom has about two such corners."""
        turns = np.abs(np.angle(self.following * self.steps.conjugate(), deg=True))
        fits = _like(self.steps, bond) & _like(self.following, bond)
        return int((fits & (turns > TURNS[0]) & (turns < TURNS[1])).sum())

    def share(self, bond: float) -> float:
        """Of the outline that is made of bonds."""
        lengths = np.abs(self.steps)
        return float(lengths[(lengths > 0.4 * bond) & (lengths < 2.2 * bond)].sum() / lengths.sum())


def _like(steps: np.ndarray, bond: float) -> np.ndarray:
    return (np.abs(steps) > 0.5 * bond) & (np.abs(steps) < 1.4 * bond)


def pen_width(mask: np.ndarray, contours: Sequence[np.ndarray]) -> float:
    return 2 * cv2.countNonZero(mask) / (1 + sum(cv2.arcLength(contour, True) for contour in contours))


def _outline(mask: np.ndarray) -> tuple[_Outline, float]:
    """With the width of the lines."""
    contours = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    pen = pen_width(mask, contours)
    tolerance = max(2, 0.7 * pen, min(4.5, max(mask.shape) / 100))  # large formulae may be ragged enlargements
    steps, following = [np.ones(1, complex)], [np.ones(1, complex)]
    for contour in contours:
        points = cv2.approxPolyDP(contour, tolerance, True)[:, 0] @ np.array([1, 1j])
        edges = np.roll(points, -1) - points
        after = np.roll(edges, -1)
        steps.append(edges)
        following.append(np.where(np.abs(after) < 2 * pen + 2, np.roll(edges, -2), after))  # past a blunt corner
    return _Outline(np.concatenate(steps), np.concatenate(following)), pen


def _mask(ink: Ink, members: np.ndarray) -> np.ndarray:
    chosen = np.zeros(len(ink.boxes) + 1, np.uint8)
    chosen[members + 1] = 1
    return chosen.take(np.asarray(ink.owner[ink.window(hull(ink.boxes[members]))], np.intp))


def _skeletons(ink: Ink) -> dict[int, float]:
    """The components that are bonds and nothing else, each with the length of its bonds."""
    # Letters that have run together are as low as a short chain, but denser.
    sparse = ink.areas < np.where(ink.sizes[:, 1] < 1.2 * LETTER * ink.unit, 0.19, 0.3) * ink.sizes.prod(axis=1)
    sized = (
        (ink.extents > 1.1 * LETTER)
        & (ink.sizes.min(axis=1) > 0.4 * ink.unit)
        & (ink.sizes.prod(axis=1) < 1800 * ink.unit**2)
    )
    found = {}
    for n in np.flatnonzero(sparse & sized):
        outline, pen = _outline(_mask(ink, np.array([n])))
        bond = outline.bond
        if (
            SHORTEST_BOND < bond / ink.unit < LONGEST_BOND
            and bond > 6 * pen
            and outline.corners(bond)
            and outline.share(bond) > 0.6
        ):
            found[int(n)] = bond
    return found


def _prose(ink: Ink) -> np.ndarray:
    """Which components are in lines of text, or are rules, frames or pictures."""
    widths, heights = ink.sizes.T / ink.unit
    letters = np.flatnonzero((heights > 0.25) & (heights < 1.2 * LETTER) & (ink.areas > 0.18 * ink.sizes.prod(axis=1)))
    rows = [row for row in chain(ink.boxes[letters], 1.0, 2.5) if len(row) >= PROSE_GLYPHS]
    prose = (np.maximum(widths, heights) > 2 * LONGEST_BOND) & (np.minimum(widths, heights) < 0.5)
    for box in hulls(ink.boxes[letters], rows):
        prose |= ink.inside(Box(*box).grown(0.15 * ink.unit))
    return prose


def _groups(ink: Ink, members: np.ndarray, gap: float) -> list[np.ndarray]:
    """The components that lie within a gap of each other, found on a coarse grid."""
    step = max(1, int(gap / 5))
    mask, box = _mask(ink, members), hull(ink.boxes[members])
    ys, xs = cv2.findNonZero(mask).reshape(-1, 2).T[::-1]
    coarse = np.zeros((len(mask) // step + 1, mask.shape[1] // step + 1), np.uint8)
    coarse[ys // step, xs // step] = 1
    grown = cv2.connectedComponents(cv2.dilate(coarse, np.ones((round(gap / step),) * 2)))[1]
    group = np.zeros(len(ink.boxes), int)
    group[ink.owner[ink.window(box)][ys, xs] - 1] = grown[ys // step, xs // step]
    return [members[group[members] == n] for n in np.unique(group[members])]


def _is_in_drawing(ink: Ink, members: np.ndarray) -> bool:
    """Whether they are a detail of something larger that is no table, like a nut in the drawing of a machine."""
    box = hull(ink.boxes[members])
    around = (ink.boxes[:, :2] < box[:2]).all(axis=1) & (ink.boxes[:, 2:] > box[2:]).all(axis=1)
    for n in np.flatnonzero(around):
        steps = _outline(_mask(ink, np.array([n])))[0].steps
        askew = np.minimum(np.abs(steps.real), np.abs(steps.imag)) > 0.1 * np.abs(steps)
        if np.abs(steps[askew]).sum() > 0.15 * np.abs(steps).sum():
            return True
    return False


def _is_structure(ink: Ink, members: np.ndarray, bond: float) -> bool:
    large = members[ink.sizes[members].max(axis=1) > max(bond, LETTER * ink.unit)]
    if not len(large):
        return False
    outline, _ = _outline(_mask(ink, large))
    corners, bonds = outline.corners(bond), np.abs(outline.steps).sum() / bond
    return corners >= max(4, 0.15 * bonds) and outline.share(bond) > 0.7 and not _is_in_drawing(ink, members)


def _structures(ink: Ink, members: np.ndarray, skeletons: dict[int, float]) -> list[Box]:
    """A compound's number may bridge the gap to the structure below, so a group is cut where clear paper crosses it."""
    own = [skeletons[n] for n in members.tolist() if n in skeletons]
    if not own:
        return []
    bond, members = float(np.median(own)), members[np.argsort(ink.boxes[members, 1])]
    gaps = ink.boxes[members[1:], 1] - np.maximum.accumulate(ink.boxes[members[:-1], 3])
    seen = np.cumsum([n in skeletons for n in members[:-1].tolist()])
    gaps[(seen == 0) | (seen == len(own))] = 0
    if gaps.max(initial=0) > CLEAR * bond:
        above, below = (_structures(ink, part, skeletons) for part in np.split(members, [gaps.argmax() + 1]))
        if above and below:
            return above + below
    return [hull(ink.boxes[members])] if _is_structure(ink, members, bond) else []


def _in_reading_order(boxes: list[Box], ink: Ink) -> list[Box]:
    """Down each column, where no structure and next to no ink lies across the middle of the page; else row by row."""
    middle = ink.width / 2
    tops, bottoms = np.array([(box.top, box.bottom) for box in boxes]).T
    strips = ink.mask[:, int(0.47 * ink.width) : int(0.53 * ink.width) : 4]
    columns = strips.mean(axis=0).min() < 0.01 and not any(
        b.left < middle - 2 * ink.unit < middle + 2 * ink.unit < b.right for b in boxes
    )
    sides = np.array([columns and box.centre[0] > middle for box in boxes])
    shared = np.minimum.outer(bottoms, bottoms) - np.maximum.outer(tops, tops)
    rows = connected_components(
        (shared > 0.5 * np.minimum.outer(bottoms - tops, bottoms - tops)) & (sides[:, None] == sides)
    )[1]
    order = sorted(range(len(boxes)), key=lambda n: (sides[n], tops[rows == rows[n]].min(), boxes[n].left))
    return [boxes[n] for n in order]


def find_structures(ink: Ink) -> list[Box]:
    """The structures on a page of text, each with its atom labels, in reading order."""
    skeletons = _skeletons(ink)
    if not skeletons:
        return []
    bond, seeds = float(np.median(list(skeletons.values()))), np.array(list(skeletons))
    # Other large components are the frames of tables, unless they are small enough to be bonds with a label stuck on.
    eligible = ~_prose(ink) & (ink.sizes.prod(axis=1) < (8 * bond) ** 2) & (ink.areas > 4)
    eligible &= (ink.sizes.max(axis=1) < 1.7 * bond) | (ink.sizes.min(axis=1) > 0.3 * bond)  # no arrows
    eligible[seeds] = True
    groups = _groups(ink, np.flatnonzero(eligible), GAP * bond)
    boxes = [box for group in groups for box in _structures(ink, group, skeletons)]
    return _in_reading_order(boxes, ink) if boxes else []


def looks_chemical(picture: np.ndarray) -> bool:
    """Whether a figure may hold a structure. It errs towards yes."""
    ink = Ink(picture)
    extents = ink.sizes.max(axis=1, initial=0)
    bonds = lines = 0.0
    largest = np.argsort(-extents)[:60]
    for n in largest[extents[largest] > 0.12 * extents.max(initial=0)]:
        outline, pen = _outline(_mask(ink, np.array([n])))
        bond, length = outline.bond, np.abs(outline.steps).sum()
        if bond > 3.5 * pen and extents[n] > 10 * pen:
            lines += length
            bonds += length * (outline.corners(bond) >= max(1, 0.1 * length / bond) and outline.share(bond) > 0.5)
    return bonds > 0.3 * lines or _is_spelt_out(ink)


def _is_spelt_out(ink: Ink) -> bool:
    """Whether every atom is written: the bonds are separate strokes, and nothing is much larger than a letter."""
    sizes = ink.sizes[ink.areas > 8]
    long, short = sizes.max(axis=1, initial=0), sizes.min(axis=1, initial=10**6)
    strokes, letters = long > 4 * short, (long < 2 * short) & (ink.areas[ink.areas > 8] > 0.15 * long * short)
    return bool(
        strokes.sum() >= 2 and 3 <= letters.sum() < 150 and long.max() < 7 * np.quantile(sizes[letters, 1], 0.75)
    )
