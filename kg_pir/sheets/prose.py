"""Pages of text: their columns and lines, in reading order, from pixels or from a text layer."""

import re
from collections.abc import Sequence

import cv2
import numpy as np

from kg_pir.model import Box, Line
from kg_pir.sheets.ink import Ink, chain, hull, hulls
from kg_pir.sheets.ocr import read_line
from kg_pir.sheets.plain_print import read_print

# Page units: from a full stop's neighbour, the small e of 6-point type, to the capitals of a masthead.
LETTER_HEIGHTS = (0.28, 3.0)
# Degrees. Below this, a column's lines do not run into each other.
TOLERABLE_SKEW = 0.25
# A line of running text has at least this many letters, and is this share of the page wide.
PROSE_LETTERS, PROSE_WIDTH = 22, 0.24
# The share of the page's width that a line number takes at most, and the phrases that a column has at least.
LINE_NUMBER_WIDTH, COLUMN_PHRASES = 0.022, 6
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
    """The band between two columns: the tallest stretch near the middle that has text on both sides and none across."""
    left, top, right, bottom = phrases[phrases[:, 2] - phrases[:, 0] > LINE_NUMBER_WIDTH * width].T
    middles = (top + bottom) / 2
    best, beside = (0, 0.0), np.zeros(len(left), bool)
    for x in np.linspace(0.42, 0.58, 65) * width if len(left) else ():
        across = (left < x) & (right > x)
        stretch = np.searchsorted(np.sort(middles[across]), middles)
        counts = np.minimum(*(np.bincount(stretch[side], minlength=len(left) + 1) for side in (right <= x, left >= x)))
        if (standing := (counts.max(), -abs(x - width / 2))) > best:
            best, place, beside = standing, x, (stretch == counts.argmax()) & ~across
    if best[0] < COLUMN_PHRASES or np.ptp(middles[beside]) < 0.13 * width:
        return None
    ends, starts = right[beside & (right <= place)], left[beside & (left >= place)]
    # A line number that runs into its line must not narrow the band.
    start, end = np.sort(ends)[-1 - len(ends) // 25], np.sort(starts)[len(starts) // 25]
    return max(start, place - 0.03 * width), min(end, place + 0.03 * width)


def _arrange(boxes: np.ndarray, width: float, reach: float) -> list[list[np.ndarray]]:
    """Groups letters or words into the pieces of lines, and puts the lines in reading order."""
    groups = chain(boxes, reach, 2.6)
    phrases = hulls(boxes, groups)
    sides = np.zeros(len(phrases), int)
    if gutter := _gutter(phrases, width):
        start, end = gutter
        sides = (phrases[:, 0] > start).astype(int) - (phrases[:, 2] < end)
        numbers = (phrases[:, 0] > start) & (phrases[:, 2] < end)
        groups, phrases, sides = [groups[i] for i in np.flatnonzero(~numbers)], phrases[~numbers], sides[~numbers]
    joined = chain(phrases, 2.5, 2.2, sides)
    pieces = [np.concatenate([groups[i] for i in members]) for members in joined]
    piece_sides = [int(np.ptp(sides[members]) == 0) * sides[members[0]] for members in joined]
    return [[pieces[i] for i in line] for line in _reading_order(hulls(boxes, pieces), piece_sides, width)]


def _reading_order(corners: np.ndarray, sides: Sequence[int], width: float) -> list[list[int]]:
    """Left column, then right column, between each two lines that span both."""
    boxes = [Box(*box) for box in corners.tolist()]
    columns: dict[tuple[int, int], list[list[int]]] = {}
    band = 0
    for i in sorted(range(len(boxes)), key=lambda i: boxes[i].centre[1]):
        box = boxes[i]
        spans = sides[i] == 0 and box.width > width / 8 and any(sides)
        lines = columns.setdefault((band + spans, sides[i] or -1), [])
        band += 2 * spans
        first = boxes[lines[-1][0]] if lines else None
        if first and min(first.bottom, box.bottom) - max(first.top, box.top) > 0.55 * min(first.height, box.height):
            lines[-1].append(i)
        else:
            lines.append([i])
    return [sorted(line, key=lambda i: boxes[i].left) for key in sorted(columns) for line in columns[key]]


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


def _line(pieces: Sequence[Line], size: tuple[int, int]) -> list[Line]:
    """The pieces as one line with its box in percentages, or as none if they are only a line number."""
    if len(pieces) > 1:
        pieces = [piece for i, piece in enumerate(pieces) if i or not LINE_NUMBER.fullmatch(piece.text)]
    text = " ".join(piece.text for piece in pieces)
    if not pieces or LINE_NUMBER.fullmatch(text):
        return []
    return [Line(text, hull(np.array([piece.box for piece in pieces])).scaled(100 / size[0], 100 / size[1]))]


def _read_piece(ink: Ink, letters: np.ndarray) -> Line:
    box = hull(letters)
    # Room for the dots, accents and stops that are too small to count as letters.
    above, beside = 0.06 * box.height, 0.4 * box.height
    window = ink.window(Box(box.left - beside / 2, box.top - above, box.right + beside, box.bottom + above))
    text, confidence = (read_print if len(letters) >= PROSE_LETTERS else read_line)(ink.grey[window])
    return Line(text, box, confidence)


def read_scan(ink: Ink) -> list[Line]:
    """The lines of a scanned page, with their boxes in percentages."""
    ink = _straightened(ink)
    letters, lines = _letters(ink), []
    for line in _arrange(letters, ink.width, 0.85):
        pieces = (_read_piece(ink, letters[piece]) for piece in line if len(piece) > 1)
        lines += _line([piece for piece in pieces if piece.confidence > 0.6], (ink.width, ink.height))
    return lines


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
    lines = _arrange(boxes, size[0], 0.6) if scanned else [[line] for line in _as_typeset(boxes)]

    def piece(members: np.ndarray) -> Line:
        text = " ".join(words[i].text for i in members)
        # The OCR in many US files sets every mark of punctuation apart.
        tidied = re.sub(r" (?=[,.;:)\]”]( |$))|(?<=[(\[“]) |(?<=\w) (?=- \w)|(?<=\w -) (?=\w)", "", text)
        return Line(tidied if scanned else text, hull(boxes[members]))

    return [found for line in lines for found in _line(list(map(piece, line)), size)]
