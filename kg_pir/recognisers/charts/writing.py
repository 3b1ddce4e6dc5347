"""Reads the text in a chart's boxes, and the notes between them."""

import re
import unicodedata
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from kg_pir.model import Box
from kg_pir.recognisers.charts.faces import Face, sampled
from kg_pir.recognisers.charts.layers import Layers, square
from kg_pir.recognisers.charts.wires import straight
from kg_pir.sheets.ink import INK_LEVEL, chain, hull
from kg_pir.sheets.numerals import NUMERAL
from kg_pir.sheets.ocr import HEIGHT, read_line

# Reads. These bound the time that a crowded figure takes.
MOST_ROWS, MOST_NOTES = 40, 120
LEAST_CONFIDENCE, SURE = 0.5, 0.95
# Pixels from stroke to stroke, as the model sees a line. It drops letters of a condensed face unless that is stretched.
STROKE_PITCH = 8.0
_BROKEN = re.compile(
    r"(?i)(?<=[a-z]{2})-\n(?=(?:[a-z]{0,3}(?:ing|ions?|ment|ance|ence|ity|ive|able)|[a-z]?(?:ed|[eo]rs?))\b)"
)
# What a piece of a line is read as.
_STROKES = "-—–_~一"
_WIDE = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"


class Note(NamedTuple):
    """Writing outside the boxes."""

    text: str
    box: Box
    is_numeral: bool


def as_numeral(text: str) -> str:
    """The reference numeral or step number that a text is, if it is one."""
    text = unicodedata.normalize("NFKC", text).replace("’", "'").strip(f"{_STROKES}.,:;/\\|()[]<>`*=+ ")
    text = re.sub(r"(?i)^(?:step|block)\s*(?=\w?\d)|(?<=\d) (?=\d)|(?<=^S) ", "", re.sub(r"^[a-z]?[S$]", "S", text))
    text = re.sub(r"(?<=\d)[Oo]", "0", re.sub(r"(?<=^S)[Il]|^[Il](?=\d)|(?<=\d)[Il](?=\d)", "1", text))
    return text if NUMERAL.fullmatch(re.sub(r"^(?:S[TP]?-?)?0*", "", text)) else ""


def joined(lines: list[str]) -> str:
    """Words that are broken across lines are made whole. Chinese and Japanese have no space at the end of a line."""
    text = re.sub(r"(?<=\w-)\n", "", _BROKEN.sub("", "\n".join(lines)))
    return re.sub(f"(?<=[{_WIDE}]) (?=[{_WIDE}])", "", " ".join(text.split()))


def _read(grey: np.ndarray, stretch: float = 1.0) -> tuple[str, float]:
    left, top, width, height = cv2.boundingRect((grey <= INK_LEVEL).view(np.uint8))
    if height < 5:
        return "", 0.0
    above, beside = round(0.14 * height) + 1, round(0.25 * height)
    line = grey[top : top + height, left : left + width]
    strokes = np.count_nonzero(np.diff(line[round(0.35 * height) : round(0.65 * height)] <= INK_LEVEL)) / 0.6 / height
    pitch = width * HEIGHT / (height + 2 * above) / max(1, strokes)
    framed = cv2.copyMakeBorder(line, above, above, beside, beside, cv2.BORDER_CONSTANT, value=(255,))
    text, confidence = read_line(framed, stretch * float(np.clip(STROKE_PITCH / pitch, 0.85, 2)))
    if len(re.findall(r"\w", text)) < 0.25 * min(width / height, strokes / 2):  # a script that the model does not know
        return text, 0.0
    return re.sub(r"(?<=\b[Rr]etu)m", "rn", text), confidence


def _split(profile: np.ndarray, top: int, bottom: int, size: float) -> list[tuple[int, int]]:
    """Rows that touch are parted where there is least ink."""
    margin = round(0.6 * size)
    if bottom - top > 1.6 * size:
        cut = top + margin + int(profile[top + margin : bottom - margin].argmin())
        if profile[cut] < 0.4 * min(profile[top:cut].max(), profile[cut:bottom].max()):
            return _split(profile, top, cut, size) + _split(profile, cut, bottom, size)
    return [(top, bottom)]


def _level(grey: np.ndarray, size: float) -> np.ndarray:
    """Sheared, if the scan is askew, so that its rows part best."""
    y, x = np.nonzero(grey[:, ::2] <= INK_LEVEL)
    height, width = grey.shape
    rises = np.arange(-0.035 * width, 0.035 * width, 0.15 * size)
    rises = np.r_[0, rises[np.abs(rises) > 0.25 * size]]
    bunching = [np.square(np.bincount((y + rise * (2 * x / width - 0.5) + width).astype(int))).sum() for rise in rises]
    if max(bunching) < 1.03 * bunching[0]:
        return grey
    rise = rises[np.argmax(bunching)]
    shear = np.array([[1, 0, 0], [rise / width, 1, (abs(rise) - rise) / 2]])
    return cv2.warpAffine(grey, shear, (width, height + round(abs(rise))), borderValue=(255,))


def _rows(grey: np.ndarray, size: float) -> list[np.ndarray]:
    ink = grey <= INK_LEVEL
    profile = ink.sum(axis=1)
    bands: list[list[int]] = []
    for top, bottom in np.flatnonzero(np.diff(np.r_[False, profile > 0, False])).reshape(-1, 2).tolist():
        if bands and bottom - bands[-1][0] < 1.2 * size and top - bands[-1][1] < 0.3 * size:  # dots and accents
            bands[-1][1] = bottom
        else:
            bands.append([top, bottom])
    rows = (row for top, bottom in bands for row in _split(profile, top, bottom, size))
    return [grey[top:bottom] for top, bottom in rows if bottom - top > 0.4 * size][:MOST_ROWS]


def _read_row(row: np.ndarray, size: float) -> tuple[str, float]:
    """A doubtful row is read again, wider, and without what stands out above and below it."""
    first = _read(row)
    if first[1] > SURE:
        return first
    profile = (row <= INK_LEVEL).sum(axis=1)
    body, margin = np.flatnonzero(profile > 0.3 * profile.max()), round(0.3 * size)
    return max(first, _read(row[max(0, body[0] - margin) : body[-1] + margin], 1.4), key=lambda reading: reading[1])


def _lines(grey: np.ndarray, size: float) -> tuple[list[str], float]:
    read = [_read_row(row, size) for row in _rows(grey, size)]
    sure = [(text, confidence) for text, confidence in read if confidence > LEAST_CONFIDENCE and text.strip(_STROKES)]
    return [text for text, _ in sure], sum(len(text) * confidence**4 for text, confidence in sure)


def text_in(outline: Face, layers: Layers) -> list[str]:
    """The lines of text in a box."""
    polygon = outline.hull if outline.text_hull is None else outline.text_hull
    left, top, width, height = cv2.boundingRect(polygon)
    window = np.s_[top : top + height, left : left + width]
    inside = np.zeros_like(layers.grey[window])
    cv2.fillPoly(inside, [polygon - (left, top)], (1,))
    inside = cv2.erode(inside, square(5), borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
    grey = np.where(inside, layers.grey[window], np.uint8(255))
    _, owner, stats, _ = cv2.connectedComponentsWithStats((grey <= INK_LEVEL).view(np.uint8))
    # What is left of the outline is thin, and lies along the rim.
    rim = np.bincount(owner[cv2.erode(inside, square(5), borderValue=(0,)) == 0], minlength=len(stats))
    is_crumb = rim > 0.6 * stats[:, 4]
    is_crumb[0] = False
    grey[is_crumb[np.asarray(owner, int)]] = 255
    heights = stats[1:, 3][~is_crumb[1:] & (stats[1:, 3] > 0.4 * layers.size)]
    if not len(heights):
        return []
    size = float(np.clip(np.percentile(heights, 75), 0.7 * layers.size, 1.3 * layers.size))
    lines, merit = _lines(_level(grey, size), size)
    if height > 1.3 * width and merit < 0.5 * len(heights):
        turned = (_lines(np.ascontiguousarray(np.rot90(grey, turns)), size) for turns in (-1, 1))
        lines, _ = max((lines, 1.5 * merit), *turned, key=lambda reading: reading[1])
    return lines


def _runs(letters: np.ndarray, layers: Layers) -> list[Box]:
    """The rows of these letters. No row runs across a line."""
    runs: list[Box] = []
    for row in (letters[group] for group in chain(letters, 1.0, 2.1)):
        middles = (row[:, :2] + row[:, 2:]) // 2
        cuts = [n for n, (a, b) in enumerate(pairwise(middles), 1) if sampled(layers.lines, straight(a, b)).any()]
        runs += map(hull, np.split(row, cuts))
    return runs


def notes_between(rims: list[np.ndarray], layers: Layers) -> list[Note]:
    """Lines that stand one above the other make one note, unless they are numerals."""
    boxes, size = np.zeros_like(layers.lines), layers.size
    for rim in rims:
        cv2.fillPoly(boxes, [rim], (1,))
    letters = layers.letters[sampled(boxes, (layers.letters[:, :2] + layers.letters[:, 2:]) / 2) == 0]
    notes: list[Note] = []
    for box in sorted(_runs(letters, layers), key=lambda box: box.top)[:MOST_NOTES]:
        window = np.s_[int(box.top) : int(box.bottom), int(box.left) : int(box.right + 0.2 * size)]
        text, confidence = _read(np.where(layers.lines[window] | boxes[window], np.uint8(255), layers.grey[window]))
        if confidence < LEAST_CONFIDENCE or not re.search(r"\w", text):
            continue
        if numeral := as_numeral(text):
            notes.append(Note(numeral, box, True))
            continue
        for n, above in enumerate(notes):
            overlap = min(above.box.right, box.right) - max(above.box.left, box.left)
            between = straight(*np.array([(box.centre[0], above.box.bottom), (box.centre[0], box.top)]))
            is_next = box.top - above.box.bottom < 1.1 * size and overlap > 0.5 * min(box.width, above.box.width)
            if is_next and not above.is_numeral and not sampled(layers.lines, between).any():
                notes[n] = Note(joined([above.text, text]), above.box.union(box), False)
                break
        else:
            notes.append(Note(text, box, False))
    return notes
