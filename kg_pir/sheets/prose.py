"""Pages of text: their columns and lines, in reading order, from pixels or from a text layer."""

import re
from collections.abc import Sequence

import cv2
import numpy as np

from kg_pir.model import Box, Line
from kg_pir.sheets.ink import Ink, chain, hulls
from kg_pir.sheets.ocr import read_line

# Page units: from a full stop's neighbour, the small e of 6-point type, to the capitals of a masthead.
LETTER_HEIGHTS = (0.28, 3.0)
# Degrees. Below this, a column's lines do not run into each other.
TOLERABLE_SKEW = 0.25
# Running text stays legible at this share of its width.
SQUEEZE = 0.87
# A line of running text has at least this many letters, and is this share of the page wide.
PROSE_LETTERS, PROSE_WIDTH = 22, 0.24
LINE_NUMBER = re.compile(r"[1-7]?[05]")


def _letters(ink: Ink) -> np.ndarray:
    heights = ink.sizes[:, 1] / ink.unit
    return ink.boxes[(heights >= LETTER_HEIGHTS[0]) & (heights <= LETTER_HEIGHTS[1]) & (ink.extents < 8)]


def prose_lines(ink: Ink) -> int:
    """How many lines of running text the page has."""
    letters = _letters(ink)
    # The dots of a photograph or of stippling chain too, but are far more than any page has letters.
    if len(letters) > 14000:
        return 0
    letters = letters[letters[:, 3] - letters[:, 1] > 0.35 * ink.unit]
    rows = [row for row in chain(letters, 1.6, 2.5) if len(row) >= PROSE_LETTERS]
    left, top, right, bottom = hulls(letters, rows).T
    return int(np.sum((right - left > PROSE_WIDTH * ink.width) & (bottom - top < 3 * ink.unit)))


def _gutter(phrases: np.ndarray, width: float) -> tuple[float, float] | None:
    """The band between two columns, which holds nothing but line numbers and the odd heading."""
    steps = np.linspace(0, width, 501)
    cover = ((phrases[:, :1] <= steps) & (phrases[:, 2:3] >= steps)).sum(axis=0)
    columns = min(np.percentile(cover[75:225], 70), np.percentile(cover[275:425], 70))
    deepest = 200 + int(np.argmin(cover[200:300] + np.abs(np.arange(-50, 50)) / 100))
    if columns < 4 or cover[deepest] > 0.55 * columns:
        return None
    full = np.flatnonzero(cover > max(cover[deepest], 0.45 * columns))
    return steps[full[full < deepest].max() + 1], steps[full[full > deepest].min() - 1]


def _arrange(boxes: np.ndarray, width: float, reach: float) -> list[np.ndarray]:
    """Groups letters or words into lines, and puts those in reading order."""
    groups = chain(boxes, reach, 2.6)
    phrases = hulls(boxes, groups)
    sides = np.zeros(len(phrases))
    if gutter := _gutter(phrases, width):
        start, end = gutter
        slack = width / 150
        sides = (phrases[:, 0] > start).astype(int) - (phrases[:, 2] < end)
        numbers = (phrases[:, 0] > start - slack / 2) & (phrases[:, 2] < end + slack / 2)
        groups, phrases, sides = [groups[i] for i in np.flatnonzero(~numbers)], phrases[~numbers], sides[~numbers]
    joined = chain(phrases, 2.5, 2.2, sides)
    lines = [np.concatenate([groups[i] for i in members]) for members in joined]
    line_sides = [int(np.ptp(sides[members]) == 0) * sides[members[0]] for members in joined]
    return [lines[i] for i in _reading_order(hulls(boxes, lines), line_sides, width)]


def _reading_order(boxes: np.ndarray, sides: Sequence[int], width: float) -> list[int]:
    """Left column, then right column, between each two lines that span both."""
    keys = {}
    band, row_middle = 0, -np.inf
    for i in np.argsort(boxes[:, 1] + boxes[:, 3]).tolist():
        box = Box(*boxes[i])
        if box.centre[1] - row_middle > box.height / 2:
            row_middle = box.centre[1]
        spans = sides[i] == 0 and box.width > width / 8
        side = sides[i] or (0 if spans or not any(sides) else -1)
        keys[i] = (band + spans, side, row_middle, box.left)
        band += 2 * spans
    if not any(sides):
        return sorted(keys, key=lambda i: keys[i][2:])
    return sorted(keys, key=keys.__getitem__)


def _straightened(ink: Ink) -> Ink:
    letters = _letters(ink)
    slopes = [
        np.polyfit(letters[row, 0], letters[row, 3], 1)[0]
        for row in chain(letters, 1.6, 2.5)
        if len(row) >= PROSE_LETTERS
    ]
    skew = np.degrees(np.arctan(np.median(slopes))) if slopes else 0
    if abs(skew) < TOLERABLE_SKEW:
        return ink
    matrix = cv2.getRotationMatrix2D((ink.width / 2, ink.height / 2), skew, 1)
    return Ink(cv2.warpAffine(ink.grey, matrix, (ink.width, ink.height), borderValue=(255,)))


def _less_line_numbers(lines: list[Line]) -> list[Line]:
    return [line for line in lines if not LINE_NUMBER.fullmatch(line.text)]


def read_scan(ink: Ink) -> list[Line]:
    """The lines of a scanned page, with their boxes in percentages."""
    ink = _straightened(ink)
    letters = _letters(ink)
    rows = [row for row in _arrange(letters, ink.width, 0.85) if len(row) > 1]
    lines = []
    for row, corners in zip(rows, hulls(letters, rows), strict=True):
        box = Box(*corners.tolist())
        # Room for the dots, accents and stops that are too small to count as letters.
        above, beside = 0.06 * box.height, 0.4 * box.height
        window = ink.window(Box(box.left - beside / 2, box.top - above, box.right + beside, box.bottom + above))
        text, confidence = read_line(ink.grey[window], SQUEEZE if len(row) >= PROSE_LETTERS else 1)
        if confidence > 0.6:
            lines.append(Line(text, box.scaled(100 / ink.width, 100 / ink.height), confidence))
    return _less_line_numbers(lines)


def _as_typeset(boxes: np.ndarray) -> list[np.ndarray]:
    """Lines in the order in which a typesetter wrote the words, which is the order of reading."""
    height = np.minimum(boxes[1:, 3] - boxes[1:, 1], boxes[:-1, 3] - boxes[:-1, 1])
    shared = np.minimum(boxes[1:, 3], boxes[:-1, 3]) - np.maximum(boxes[1:, 1], boxes[:-1, 1])
    gap = boxes[1:, 0] - boxes[:-1, 2]
    breaks = (shared < 0.3 * height) | (gap < -2 * height) | (gap > 12 * height)
    return np.split(np.arange(len(boxes)), np.flatnonzero(breaks) + 1) if len(boxes) else []


def read_layer(words: Sequence[Line], size: tuple[int, int], scanned: bool) -> list[Line]:
    """The lines that the words of a text layer make, with their boxes in percentages."""
    boxes = np.array([word.box for word in words]).reshape(-1, 4)
    rows = _arrange(boxes, size[0], 0.6) if scanned else _as_typeset(boxes)
    return _less_line_numbers(
        [
            Line(" ".join(words[i].text for i in row), Box(*corners.tolist()).scaled(100 / size[0], 100 / size[1]))
            for row, corners in zip(rows, hulls(boxes, rows), strict=True)
        ]
    )
