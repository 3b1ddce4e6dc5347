"""Reads one drawing sheet: which way is up, its labels and numerals, and its figures, cut out upright."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from kg_pir.model import Box, Line
from kg_pir.sheets.furniture import HEADER, drawn_content
from kg_pir.sheets.ink import Ink, turn
from kg_pir.sheets.label_text import parse_label
from kg_pir.sheets.labelling import Label, find_labels, orientation
from kg_pir.sheets.lettering import Lettering, Word
from kg_pir.sheets.numerals import find_numerals
from kg_pir.sheets.segmentation import Segment, from_pictures, segment

# Page units: the side of the cells in which figures are told apart.
CELL = 0.125
# The share of its box that words cover in a block of writing. In a wordy flowchart they cover less.
WRITING = 0.3
# Words. A label stands in the open, and so is among the first that are read.
GLANCE = 24


@dataclass(frozen=True)
class Cutting:
    """A figure's upright picture. Places are percentages of the unturned page."""

    picture: np.ndarray
    region: Box
    label: str | None = None
    label_confidence: float = 0.0
    label_region: Box | None = None
    numerals: tuple[Line, ...] = ()
    words: str = ""


@dataclass(frozen=True)
class Drawing:
    rotation: int
    cuttings: tuple[Cutting, ...]
    header: tuple[Line, ...] = ()


def _percent(box: Box, ink: Ink) -> Box:
    return box.in_percent(ink.width, ink.height)


def typeset_labels(words: Sequence[Line]) -> list[Label]:
    """The labels among the words of a true text layer, where each stands alone or with other labels in its line."""
    labels = []
    for i, word in enumerate(words):
        box, text = word.box, word.text
        beside = [
            other
            for other in words[max(0, i - 1) : i + 3]
            if other is not word and word.box.grown(2 * word.box.height).holds((other.box.left, other.box.centre[1]))
            if abs(other.box.centre[1] - word.box.centre[1]) < word.box.height / 2
        ]
        for other in beside:
            box, text = box.union(other.box), f"{text} {other.text}"
        parsed = parse_label(text)
        if parsed and parsed.label and parsed.certainty == 1 and parse_label(word.text + "1"):
            first = i == 0 or abs(words[i - 1].box.centre[1] - box.centre[1]) > box.height / 2
            if first or box.left - words[i - 1].box.right > 3 * box.height:
                labels.append(Label(parsed.label, box, 1.0, 0))
    return labels


def _is_writing(box: Box, words: Sequence[Word]) -> bool:
    """Whether the box holds a title, a note or a signature rather than a drawing."""
    inside = [word.box for word in words if box.holds(word.box.centre) and word.letters > 2 and word.confidence > 0.6]
    return sum(word.area for word in inside) > WRITING * box.area


def _in_reading_order(segments: list[Segment], rotation: int) -> list[Segment]:
    """Row by row. A figure starts a new row if it begins below the middle of the row's first."""
    placed = sorted(((part.box.turned(rotation), i) for i, part in enumerate(segments)), key=lambda pair: pair[0].top)
    keys, row = {}, -np.inf
    for box, i in placed:
        row = box.centre[1] if box.top > row else row
        keys[i] = (row, box.left)
    return [segments[i] for i in sorted(keys, key=keys.__getitem__)]


def _cut(
    ink: Ink, part: Segment, content: np.ndarray, step: int, rotation: int, words: list[Word], signs: list[Word]
) -> Cutting:
    cells = ink.window(part.box)
    near_ink = cv2.dilate((part.cells[cells] & (content[cells] > 0)).astype(np.uint8), np.ones((3, 3)))
    box = part.box.scaled(step, step)
    grey = ink.grey[ink.window(box)]
    # A photograph's light areas are no ink, but are part of it.
    keep = part.cells[cells].astype(np.uint8) if near_ink.mean() > 0.6 else near_ink
    keep = cv2.resize(keep, None, fx=step, fy=step, interpolation=cv2.INTER_NEAREST)[: len(grey), : grey.shape[1]]

    def owned(word: Word) -> bool:
        x, y = word.box.centre
        return box.holds((x, y)) and bool(part.cells[int(y / step), int(x / step)])

    label = part.label
    writing = [
        word for word in words if owned(word) and word.confidence > 0.85 and sum(map(str.isalpha, word.text)) > 1
    ]
    writing = [word for word in writing if not (label and label.box.holds(word.box.centre))]
    return Cutting(
        picture=turn(np.where(keep, grey, 255), rotation),
        region=_percent(box, ink),
        label=label.label if label else None,
        label_confidence=label.confidence if label else 0.0,
        label_region=_percent(label.box, ink) if label else None,
        numerals=tuple(
            Line(sign.text, _percent(sign.box, ink), round(sign.confidence, 2)) for sign in signs if owned(sign)
        ),
        words="\n".join(word.text for word in sorted(writing, key=lambda word: word.box.turned(rotation).top)),
    )


def _read(lettering: Lettering, rotation: int, typeset: Sequence[Label] = (), pictures: Sequence[Box] = ()) -> Drawing:
    ink, words = lettering.ink, lettering.words(rotation)
    labels = list(typeset) or find_labels(lettering, rotation, words)
    margin_words = lettering.margin_words()
    step = max(2, round(CELL * ink.unit))
    lines = lettering.long_lines(0) + lettering.long_lines(90)
    content, old = drawn_content(ink, step, margin_words, words, labels, lines)
    if typeset and pictures:
        segments = from_pictures(content, pictures, labels, step)
    else:
        segments = segment(content, labels, step, ink.unit / step, old)
    segments = [
        part for part in segments if part.label or not _is_writing(part.box.scaled(step, step), words)
    ] or segments
    signs = find_numerals([word for word in words if not any(label.box.holds(word.box.centre) for label in labels)])
    return Drawing(
        rotation,
        tuple(_cut(ink, part, content, step, rotation, words, signs) for part in _in_reading_order(segments, rotation)),
        tuple(
            Line(word.text, _percent(word.box, ink)) for word in sorted(margin_words, key=lambda word: word.box.left)
        ),
    )


def read_drawing(ink: Ink, typeset: Sequence[Label] = (), pictures: Sequence[Box] = ()) -> Drawing:
    """Reads a sheet. A typeset page brings its own labels, and the places of its pictures."""
    lettering = Lettering(ink)
    return _read(lettering, 0 if typeset else orientation(lettering), typeset, pictures)


def read_if_sheet(ink: Ink) -> Drawing | None:
    """None if the picture has neither a figure label nor a header. To tell that, little of its writing is read."""
    rotation = orientation(lettering := Lettering(ink))
    has_header = any(HEADER.search(word.text) for word in lettering.margin_words())
    if not (has_header or find_labels(lettering, rotation, lettering.words(rotation, GLANCE))):
        return None
    drawing = _read(lettering, rotation)
    return drawing if any(has_header or cutting.label for cutting in drawing.cuttings) else None


def cut_out(ink: Ink, boxes: Sequence[Box]) -> Drawing:
    """Figures whose places on an upright page are known."""
    return Drawing(0, tuple(Cutting(ink.alone(box.grown(2)), _percent(box, ink)) for box in boxes))


def read_whole(ink: Ink) -> Drawing:
    """A sheet that is one uncut figure."""
    left, top, width, height = cv2.boundingRect(ink.mask)
    box = Box(left, top, left + width, top + height)
    return Drawing(0, (Cutting(ink.grey[ink.window(box)], _percent(box, ink)),) if width else ())
