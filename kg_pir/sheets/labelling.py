"""Finds the figure labels of a sheet, and from them which way is up."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from kg_pir.model import Box
from kg_pir.sheets.ink import Ink, hull
from kg_pir.sheets.label_text import parse_label
from kg_pir.sheets.lettering import Lettering, Run, Word

# Letter heights: the widest gap between "FIG." and its number.
LABEL_GAP = 2.2
# Reads for each way up. Labels are large and stand free, so they are among the first.
SAMPLE = 8
# Natural logarithm. "Fig" is accepted up to this much less likely than the best reading.
MOST_DOUBT = 5.0
# Correlation with a label already found, from which a patch is worth reading, and from which it is a label unread.
LOOKALIKE, TWIN = 0.55, 0.74
# The recogniser makes something even of writing that is upside down, and sheets rarely are.
PRIORS = {0: 1.0, 90: 0.95, 270: 0.75, 180: 0.5}


@dataclass(frozen=True)
class Label:
    label: str | None
    box: Box
    confidence: float
    rotation: int
    word_share: float = 1.0  # of the box's length, that "Fig" takes

    @property
    def height(self) -> float:
        return self.box.turned(self.rotation).height


def _parse(word: Word) -> Label | None:
    reading = word.reading
    if parsed := parse_label(word.text):
        confidence = word.confidence
    elif reading.doubt < MOST_DOUBT and len(reading.rest) < 7 and not word.text.replace(" ", "").isdigit():
        parsed, confidence = parse_label("Fig " + reading.rest), 0.8 * math.exp(-reading.doubt / 12)
    if not parsed:
        return None
    share = reading.share if reading.doubt < MOST_DOUBT else 1.0
    return Label(parsed.label, word.box, round(parsed.certainty * confidence, 2), word.rotation, share)


def _following(ink: Ink, box: Box, rotation: int) -> list[Box]:
    """The components after the box in the direction of reading, up to the first wide gap."""
    first = box.turned(rotation)
    height, right = first.height, first.right
    near = ink.boxes[ink.inside(box.grown(7 * height)) & (ink.extents * ink.unit > 0.3 * height)]
    found = []
    for upright in sorted((Box(*corners) for corners in near.tolist()), key=lambda other: other.turned(rotation).left):
        other = upright.turned(rotation)
        shared = min(other.bottom, first.bottom) - max(other.top, first.top)
        if other.right > right and 0.25 * height < other.height < 1.7 * height and shared > 0.45 * other.height:
            if other.left - right > LABEL_GAP * height:
                break
            found.append(upright)
            right = other.right
    return found


def _label_from(lettering: Lettering, word: Word) -> Label | None:
    """The label that starts with this word, read again with whatever stands after it."""
    best = _parse(word)
    if not best and not (word.text and parse_label(word.text + " 1")):
        return None
    box, rotation = word.box, word.rotation
    following = _following(lettering.ink, box, rotation)
    for i, piece in enumerate(following[:4]):
        gap = piece.turned(rotation).left - box.turned(rotation).right
        if best and best.label and gap > (0.3 if len(following) > i + 4 else 0.9) * word.height:
            break  # a digit or a letter close by may still belong to it, but not a title
        box = box.union(piece)
        wider = _parse(lettering.read(box, rotation))
        if not (best and best.label):
            best = wider if wider and (wider.label or not best) else best
        elif wider and wider.label and wider.label != best.label and wider.label.startswith(best.label):
            best = wider if wider.confidence > 0.8 * best.confidence else best
    return best


def _add(found: list[Label], labels: Iterable[Label | None]) -> list[Label]:
    """The labels, with the surest one of each place."""
    kept: list[Label] = []
    for label in sorted(
        [*found, *filter(None, labels)], key=lambda label: -label.confidence - 0.1 * len(label.label or "")
    ):
        if not any(other.box.holds(label.box.centre) or label.box.holds(other.box.centre) for other in kept):
            kept.append(label)
    return kept


@lru_cache(maxsize=1)
def _clumps(ink: Ink) -> list[Box]:
    """Small marks that lie close together. Ornate, faint and broken lettering forms these, but no row of letters."""
    step = max(1, round(ink.unit / 8))
    small = np.r_[False, (ink.extents < 16) & (ink.sizes.min(axis=1, initial=1 << 20) < 5 * ink.unit)]
    marks = small.view(np.uint8)[ink.owner[::2, ::2]]
    marks = cv2.resize(marks * 255, None, fx=2 / step, fy=2 / step, interpolation=cv2.INTER_AREA)
    boxes = []
    for reach in (3, 7):
        clumped = cv2.morphologyEx((marks > 0).view(np.uint8), cv2.MORPH_CLOSE, np.ones((reach, reach)))
        for x, y, width, height, area in cv2.connectedComponentsWithStats(clumped)[2][1:].tolist():
            short, long = sorted((width, height))
            if 1.05 < short * step / ink.unit < 6 and 1.15 < long / short < 8 and area > 0.22 * short * long:
                boxes.append(Box(x, y, x + width, y + height).scaled(step, step))
    return list(dict.fromkeys(boxes))


def _candidates(lettering: Lettering, rotation: int, count: int) -> Iterator[Word]:
    """The runs and clumps most like a label: large, short and in the open."""
    ink = lettering.ink

    def likeness(run: Run) -> float:
        width = run.box.turned(rotation).width / run.height
        shape = 1.0 if 1.3 < width < 9 and 2 <= len(run.members) <= 12 else 0.55 if 0.9 < width < 14 else 0.1
        return min(run.height / ink.unit, 2.2) * shape / (1 + 3 * run.clutter)

    def clutter(box: Box) -> float:
        inner, outer = (np.count_nonzero(ink.mask[ink.window(box.grown(margin))]) for margin in (2, 0.5 * ink.unit))
        return float(outer / (inner or 1)) - 0.03 * min(box.width, box.height) / ink.unit

    runs = sorted(lettering.runs[rotation % 180 != 0], key=likeness, reverse=True)[:count]
    yield from (lettering.read_run(run, rotation) for run in runs)
    clumps = [box for box in _clumps(ink) if (box.height > box.width) == bool(rotation % 180)]
    clumps = [box for box in clumps if not any(np.abs(np.subtract(box, run.box)).max() < ink.unit / 4 for run in runs)]
    yield from (lettering.read(box, rotation) for box in sorted(clumps, key=clutter)[: count // 2])


def orientation(lettering: Lettering) -> int:
    """The clockwise turn that makes the labels upright or, failing labels, the other writing."""
    scores = {}
    for rotation in PRIORS:
        words = list(_candidates(lettering, rotation, SAMPLE))
        if rotation == 0:  # a typeset label in square brackets is small, and stands at the head of the page
            head = [run for run in lettering.runs[False] if len(run.members) > 2 and run.clutter < 0.3]
            head.sort(key=lambda run: run.box.top + run.box.left)
            words += [lettering.read_run(run, 0) for run in head[:4]]
        labels = _add([], (_label_from(lettering, word) for word in words))
        scores[rotation] = sum(label.confidence**2 for label in labels)
        if max(scores.values()) > 0.7:
            return max(scores, key=scores.__getitem__)
    for rotation, prior in PRIORS.items():
        scores[rotation] = prior * (8 * scores[rotation] + lettering.legibility(rotation) + 0.6 * (rotation == 0))
    return max(scores, key=scores.__getitem__)


def _lookalikes(lettering: Lettering, model: Label) -> Iterator[Label | None]:
    """Labels found by their likeness to one that is known: one hand lettered them all."""
    ink, rotation = lettering.ink, model.rotation
    whole = model.box.turned(rotation)
    word = whole._replace(right=whole.left + model.word_share * whole.width).turned((360 - rotation) % 360)
    scale = 16 / whole.height
    if scale > 0.5:
        return
    page = cv2.GaussianBlur(cv2.resize(ink.grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), (3, 3), 0.8)
    likeness = cv2.matchTemplate(page, page[ink.window(word.scaled(scale, scale))], cv2.TM_CCOEFF_NORMED)
    for _ in range(2 * SAMPLE):
        _, best, _, (x, y) = cv2.minMaxLoc(likeness)
        if best < LOOKALIKE:
            return
        likeness[max(0, y - 12) : y + 12, max(0, x - 12) : x + 12] = 0
        box = Box(x / scale, y / scale, x / scale + word.width, y / scale + word.height)
        if (own := ink.inside(box.grown(0.3 * whole.height)) & (ink.extents > 0.3)).any():
            box = box.union(hull(ink.boxes[own]))
        label = _label_from(lettering, lettering.read(box, rotation))
        yield label or (Label(None, box, 0.4, rotation, 0.99) if best > TWIN and model.label else None)


def _bare_labels(words: list[Word]) -> list[Label]:
    """The views of a Hague design are numbered 1.1, 1.2 and so on, on sheets with no other writing."""
    legible = [word for word in words if word.confidence > 0.9 and len(word.text) > 2]
    numbers = [word for word in legible if re.fullmatch(r"[1-9]\d?\.[1-9]\d?", word.text)]
    # Beside the few words of a header, and not among the values of a graph.
    return [
        Label(word.text, word.box, 0.8, word.rotation) for word in numbers if len(numbers) <= 4 and len(legible) <= 10
    ]


def find_labels(lettering: Lettering, rotation: int, words: list[Word]) -> list[Label]:
    found = _add([], (_label_from(lettering, word) for word in [*words, *_candidates(lettering, rotation, 3 * SAMPLE)]))
    if not found:
        return _bare_labels(words)
    # A sheet's labels are of one size. Smaller ones are cross-references, such as "to FIG. 3B".
    surest = max(label.confidence for label in found)
    best = max(found, key=lambda label: (label.confidence > surest - 0.07, label.height))
    if (
        best.confidence > 0.45
        and best.word_share < 1
        and best.word_share * best.box.turned(rotation).width > 0.8 * best.height
    ):
        found = _add(found, _lookalikes(lettering, best))
    # Where one label is in clear print, a doubtful one is no label.
    least = 0.6 if best.confidence > 0.94 else 0.0
    return [
        label
        for label in found
        if label.height > (0.55 if label.confidence > 0.8 else 0.7) * best.height
        and (label.confidence >= 0.4 or not best.label)
        and (label.confidence > 0.5 or label.height > 1.05 * lettering.ink.unit)
        and (
            label.confidence > least
            or (label.confidence >= 0.4 and 0.85 < label.height / best.height < 1.2 and label.word_share < 1)
        )
    ]
