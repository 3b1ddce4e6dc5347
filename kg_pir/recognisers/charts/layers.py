"""Parts a figure's ink into letters and line work, and mends the lines that are broken or dashed."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree

from kg_pir.recognisers.charts.gaps import bridges
from kg_pir.sheets.ink import Ink, chain, hulls

# Pixels of paper around the picture, so that no line lies on its border.
MARGIN = 8
# Shares of the picture. More ink than this is a photograph; no chart has a greater share of it in one letter's height.
MOST_INK, TALLEST_LETTER = 0.35, 0.15
# Pixels. Nothing lower can be read.
LOWEST_LETTER = 7
# More pieces of ink than these are stippling or a halftone.
MOST_PIECES = 100_000
# With this share of its ink in specks, a picture is dithered from grey, and its letters and lines have fallen apart.
DITHERED = 0.03
# Pixels: the side of the cells in which the dots of shading are counted.
SHADING_CELL = 12
# Letter heights: the gaps that dithering leaves in a line, and those between dashes.
GRAIN, DASH_GAP = 0.16, 1.1


@dataclass(frozen=True, eq=False)
class Layers:
    grey: np.ndarray
    ink: np.ndarray
    lines: np.ndarray  # the ink that is no letter
    letters: np.ndarray  # their boxes
    size: float  # pixels: the height of a tall letter, which is the unit of every threshold


def square(side: float) -> np.ndarray:
    return np.ones((2 * int(side / 2) + 1,) * 2, np.uint8)


def _letter_size(ink: Ink) -> float:
    width, height = ink.sizes.T
    fill = ink.areas / (width * height)
    likely = np.flatnonzero(
        (height >= LOWEST_LETTER)
        & (height <= TALLEST_LETTER * max(ink.grey.shape))
        & (width >= 0.25 * height)
        & (width <= 6 * height)
        & (fill > 0.14)
        & (fill < 0.85)
    )
    words = [likely[word] for word in chain(ink.boxes[likely], 0.8, 1.7) if len(word) > 1]
    if not words:
        return 0.0
    heights = np.sort(np.concatenate([np.full(len(word), height[word].max()) for word in words]))
    return float(heights[np.searchsorted(np.cumsum(heights), heights.sum() / 2)])


def _is_lone_letter(piece: np.ndarray, size: float) -> bool:
    """Such as the Y at a branch, and unlike an arrowhead or the corner of a dashed box."""
    height, width = piece.shape
    is_upright = 0.8 * size < height < 1.25 * size and 0.1 * height < width < 0.7 * height
    if is_upright and np.median(piece.sum(axis=1)) < 0.22 * size and piece.mean() < 0.6:  # a 1, which no dash is like
        return True
    if not (0.55 * size < height < 1.7 * size and 0.35 * height < width < 1.7 * height):
        return False
    bar = np.ones(max(3, round(0.28 * size)))
    row, column = (np.convolve(piece.sum(axis=axis), bar).argmax() + 1 for axis in (1, 0))
    rest = piece.copy()
    rest[max(0, row - len(bar)) : row] = rest[:, max(0, column - len(bar)) : column] = False
    if rest.sum() < 0.08 * piece.sum():
        return False
    depth = cv2.distanceTransform(np.pad(piece, 1).view(np.uint8), cv2.DIST_L2, 3).max()
    return bool(depth < 0.27 * min(height, width) and piece.sum() > 1.3 * np.hypot(height, width) * (depth - 1))


def _within(ink: Ink, boxes: np.ndarray) -> np.ndarray:
    """Which components have both corners in some of these boxes."""
    covered = np.zeros((ink.height // 2 + 1, ink.width // 2 + 1), bool)
    for left, top, right, bottom in (boxes.clip(0) / 2).astype(int).tolist():
        covered[top : bottom + 1, left : right + 1] = True
    left, top, right, bottom = ink.boxes.T // 2
    return covered[top, left] & covered[bottom, right]


def _dotted(ink: Ink, letters: np.ndarray, size: float) -> np.ndarray:
    """Which components are the dots or dashes of a long line. Beside a word they would pass for punctuation."""
    step, (width, height) = max(2, int(size / 5)), ink.sizes.T

    def has(across: float, down: float) -> np.ndarray:
        x, y = (ink.boxes[:, :2] + ink.sizes * (across, down)).astype(int).T
        return ink.owner[y, x] == np.arange(1, len(x) + 1)

    rising, falling = (has(0.5, 0.5) & has(a, 0.7) & has(1 - a, 0.3) for a in (0.3, 0.7))
    is_slanting = (rising != falling) & (ink.areas < 0.2 * size * np.hypot(width, height)) & (height < 0.8 * size)
    is_thin = ((np.minimum(width, height) < 0.3 * size) | is_slanting) & (np.maximum(width, height) < 2 * size)
    fringes = ink.boxes[letters[~is_thin[letters]]] + np.array([-4, -4, 4, 4])  # where a ragged letter sheds specks
    is_thin &= ~_within(ink, fringes)
    cells, corners = np.zeros((ink.height // step + 5, ink.width // step + 5), np.uint8), ink.boxes // step
    # A dash reaches further along its length.
    reach = 2 + 2 * (ink.sizes > np.maximum(0.3 * size, 0.6 * ink.sizes[:, ::-1])) * (height < 0.8 * size)[:, None]
    for left, top, right, bottom in np.c_[corners[:, :2], corners[:, 2:] + reach][is_thin].tolist():
        cells[top:bottom, left:right] = 1
    _, row, stats, _ = cv2.connectedComponentsWithStats(cells)
    length = stats[:, 2:4].max(axis=1)
    is_line = (length * step > 4 * size) & (stats[:, 4] < 9 * stats[:, 2:4].sum(axis=1))
    return is_thin & is_line[np.asarray(row[corners[:, 1], corners[:, 0]], int)]


def _encloses(boxes: np.ndarray, size: float) -> np.ndarray:
    """Which of these pieces are small boxes with a letter inside."""
    if len(boxes) < 2:
        return np.zeros(len(boxes), bool)
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    near, outer = boxes[KDTree(centres).query(centres, min(len(boxes), 4))[1]], boxes[:, None]
    holds = ((near[..., :2] > outer[..., :2] + 2) & (near[..., 2:] < outer[..., 2:] - 2)).all(axis=2).any(axis=1)
    return holds & (boxes[:, 3] - boxes[:, 1] > 1.25 * size)


def _letters(ink: Ink, size: float) -> np.ndarray:
    """Which components are writing."""
    width, height = ink.sizes.T
    fill = ink.areas / (width * height)
    sized = np.flatnonzero((height > 0.4 * size) & (height < 2.6 * size) & (width < 16 * size) & (fill > 0.12))
    dotted = _dotted(ink, sized[width[sized] < 2 * size], size)
    is_stroke = (width > 1.8 * size) & (ink.areas < 0.2 * size * (width + height))  # a piece of a broken outline
    sized = sized[~dotted[sized] & ~is_stroke[sized] & ~_encloses(ink.boxes[sized], size)]
    stout = (width > 0.25 * height) & (fill < 0.85) & (ink.areas > 0.085 * height * np.hypot(width, height))
    words = []
    for word in (sized[group] for group in chain(ink.boxes[sized], 0.9, 2.1)):
        if len(word) > 1:
            words += [word] * bool(stout[word].any() and (stout[word].sum() > 1 or height[word].max() < 1.5 * size))
            continue
        left, top, right, bottom = ink.boxes[word[0]]
        is_run = right - left > 1.3 * (bottom - top) and 0.25 < fill[word[0]] < 0.7 and bottom - top > 0.65 * size
        piece = ink.owner[top:bottom, left:right] == word[0] + 1
        if (is_run and np.median(piece.sum(axis=0)) > 0.2 * size) or _is_lone_letter(piece, size):
            words.append(word)
    writing = np.zeros(len(width), bool)
    # Dots, commas, hyphens, underlines and the crumbs of faint letters go with their word.
    margins = np.outer([len(word) > 1 for word in words], [-0.35, -0.15, 0.45, 0.3]) * size
    for word in words:
        writing[word] = True
    return writing | (_within(ink, hulls(ink.boxes, words) + margins) & (height < 1.5 * size) & ~dotted)


def _without_shading(ink: Ink) -> Ink:
    """Takes out the dots of a halftone fill. Those of a dithered line do not cover an area."""
    x, y = ink.boxes[ink.sizes.max(axis=1, initial=0) < LOWEST_LETTER, :2].T // SHADING_CELL
    dots = np.zeros((ink.height // SHADING_CELL + 1, ink.width // SHADING_CELL + 1), np.uint8)
    np.add.at(dots, (y, x), 1)
    shaded = cv2.morphologyEx((dots > 2).view(np.uint8), cv2.MORPH_OPEN, np.ones((2, 5)))
    if shaded.sum() < 0.25 * np.count_nonzero(dots):
        return ink
    shaded = cv2.dilate(cv2.morphologyEx(shaded, cv2.MORPH_CLOSE, square(5)), square(5))
    shaded = cv2.resize(shaded, None, fx=SHADING_CELL, fy=SHADING_CELL, interpolation=cv2.INTER_NEAREST)
    blurred = cv2.convertScaleAbs(cv2.GaussianBlur(ink.grey, (5, 5), 1.1), alpha=1.25)
    return Ink(np.where(shaded[: ink.height, : ink.width], blurred, ink.grey))


def layers_of(picture: np.ndarray) -> Layers | None:
    """None if the picture has no words."""
    ink = Ink(np.pad(np.ascontiguousarray(picture), MARGIN, constant_values=255))
    if ink.areas.sum() > MOST_INK * picture.size or len(ink.areas) > MOST_PIECES:
        return None
    ink = _without_shading(ink)
    grey = ink.grey
    if ink.areas[ink.sizes.max(axis=1, initial=0) < LOWEST_LETTER].sum() > DITHERED * ink.areas.sum():
        ink = Ink(cv2.erode(grey, square(3)))
        grey = np.minimum(grey, cv2.GaussianBlur(cv2.morphologyEx(grey, cv2.MORPH_OPEN, square(3)), (3, 3), 0))
    if not (size := _letter_size(ink)):
        return None
    writing, lines = _letters(ink, size), ink.mask.copy()
    for n in np.flatnonzero(writing):
        left, top, right, bottom = ink.boxes[n]
        lines[top:bottom, left:right][ink.owner[top:bottom, left:right] == n + 1] = 0
    lines = cv2.morphologyEx(lines, cv2.MORPH_CLOSE, square(np.clip(GRAIN * size, 3, 5)))
    return Layers(grey, ink.mask, lines, ink.boxes[writing & (ink.sizes[:, 1] > 0.4 * size)], size)


def mended(layers: Layers) -> np.ndarray:
    """The line work, with its gaps closed."""
    lines = layers.lines.copy()
    cv2.polylines(lines, list(bridges(lines, round(DASH_GAP * layers.size))), False, (1,), 2)
    return lines
