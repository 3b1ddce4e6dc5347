"""Reads the words in a mark, whose letters may be of any size, and may be cut out of a dark shape."""

import re
from collections.abc import Iterator

import cv2
import numpy as np

from kg_pir.model import Box, Line
from kg_pir.sheets.ink import Ink, chain, hull
from kg_pir.sheets.ocr import read_line

# Pixels on the long side at which a mark is read, and the height there of the smallest letter.
SIDE, SMALLEST_LETTER = 800, 12
# Letter heights: the widest gap within a line.
WIDEST_GAP = 1.1
# Lines that are read of each rendering, the largest first.
MOST_LINES = 6
# The recogniser finds letters in any shape, but is seldom this sure of them. Of two or three it must be surer.
SURE, SURE_OF_FEW = 0.85, 0.96
# What bars, rings and dots read as.
_SHAPES = re.compile(r"[\W_1lIi0OoQ一二三十口人入丨]")


def _renderings(grey: np.ndarray) -> Iterator[np.ndarray]:
    """All ink; the light that it encloses; and, in a mark of several tones, the darkest alone."""
    yield grey
    yield 255 - grey
    if np.mean(cv2.erode(cv2.inRange(grey, (70,), (190,)), np.ones((5, 5)))) > 5:
        cut = cv2.threshold(grey[grey <= 190], 0, 255, cv2.THRESH_OTSU)[0]
        yield np.where(grey <= cut, 0, 255).astype(np.uint8)


def _lines(grey: np.ndarray) -> Iterator[Line]:
    ink = Ink(cv2.threshold(grey, 170, 255, cv2.THRESH_BINARY)[1])
    letters = np.flatnonzero(
        ink.inside(Box(1, 1, ink.width - 1, ink.height - 1)) & (ink.sizes[:, 1] >= SMALLEST_LETTER)
    )
    runs = [letters[group] for group in chain(ink.boxes[letters], WIDEST_GAP, 2.1)]
    # Letters that are joined make one wide piece.
    runs = [run for run in runs if len(run) > 1 or ink.sizes[run[0], 0] > 1.8 * ink.sizes[run[0], 1]]
    for run in sorted(runs, key=lambda run: -ink.areas[run].sum())[:MOST_LINES]:
        box = hull(ink.boxes[run])
        text, confidence = read_line(ink.alone(box.grown(0.25 * box.height + 2)))
        telling = len(_SHAPES.sub("", text))
        if telling > 1 and confidence >= (SURE if telling > 3 else SURE_OF_FEW):
            yield Line(text, box, confidence)


def words_in(picture: np.ndarray) -> str:
    """Its lines, from the top. The picture is dark ink on white."""
    scale = SIDE / max(picture.shape)
    size = [max(1, round(side * scale)) for side in picture.shape[::-1]]
    grey = np.pad(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), SIDE // 8, constant_values=255)
    kept: list[Line] = []
    found = [line for rendering in _renderings(grey) for line in _lines(rendering)]
    for line in sorted(found, key=lambda line: -len(line.text) * line.confidence):
        if not any(other.box.holds(line.box.centre) for other in kept):
            kept.append(line)
    return "\n".join(line.text for line in sorted(kept, key=lambda line: line.box.top))
