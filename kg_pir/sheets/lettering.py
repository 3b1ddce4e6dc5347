"""Finds the writing on a drawing sheet among its connected components, and reads it."""

import re
from dataclasses import dataclass

import numpy as np

from kg_pir.model import Box
from kg_pir.sheets.ink import Ink, chain, hulls, turn
from kg_pir.sheets.ocr import Reading, read_expecting

# Page units. The rules ask for letters of 1.1 units; reduced old sheets have 0.4, and big labels 4.
LETTER_HEIGHTS = (0.33, 5.5)
# Letters that touch, or an underlined word, make one component of up to this many heights.
WIDEST_LETTER = 7
# Letter heights: the widest gap between the letters of a word.
WORD_GAP = 0.75
# Reads. These bound the time that a crowded sheet takes.
ORIENTATION_SAMPLE, MOST_WORDS = 8, 260
# The share of the page at the top where offices print their own, always upright, header.
HEADER_BAND, OLD_HEADER_BAND = 0.105, 0.22
FIG = ("Ff", "iI1l", "gGq")
_WORDLIKE = re.compile(r"[A-Za-z]{3,}|\d{2,}|[\u3400-\u9fff]{2,}")
_STROKES = re.compile(r"[-—_1lIi|/\\.,'一二三0Oo()]")


@dataclass(frozen=True)
class Word:
    """A run of writing. Its box is in pixels of the unturned page."""

    text: str
    box: Box
    confidence: float
    rotation: int
    letters: int
    reading: Reading

    @property
    def height(self) -> float:
        return self.box.turned(self.rotation).height


@dataclass(frozen=True, eq=False)
class Run:
    """Components that stand in a row, and so may be writing."""

    box: Box
    members: np.ndarray
    height: float
    clutter: float  # ink around the run, over the run's own


class Lettering:
    """The writing on one sheet. Each crop is read once, and only when asked for."""

    def __init__(self, ink: Ink) -> None:
        self.ink = ink
        self._read: dict[tuple[Box, int], Word] = {}
        self.runs = {sideways: self._find_runs(sideways) for sideways in (False, True)}

    def _find_runs(self, sideways: bool) -> list[Run]:
        ink = self.ink
        boxes = ink.boxes[:, [1, 0, 3, 2]] if sideways else ink.boxes
        width, height = (boxes[:, 2:] - boxes[:, :2]).T
        fill = ink.areas / (width * height)
        letters = np.flatnonzero(
            (height >= LETTER_HEIGHTS[0] * ink.unit)
            & (height <= LETTER_HEIGHTS[1] * ink.unit)
            & (width <= WIDEST_LETTER * height)
            & (fill > 0.09)
            # A leader line is one stroke from corner to corner; a letter has more ink than that, or is narrow.
            & ((width < 0.7 * height) | (ink.areas > 0.075 * height * np.hypot(width, height)))
        )
        groups = [letters[group] for group in chain(boxes[letters], WORD_GAP, 2.1)]
        runs = []
        for members, corners in zip(groups, hulls(ink.boxes, groups), strict=True):
            box, tall = Box(*corners.tolist()), float(np.percentile(height[members], 75, method="higher"))
            if (box.width if sideways else box.height) > 2.2 * tall:
                continue
            own = ink.areas[members].sum()
            clutter = np.count_nonzero(ink.mask[ink.window(box.grown(0.3 * tall))]) / own - 1
            if clutter < 1.6:
                runs.append(Run(box, members, tall, clutter))
        return runs

    def read(self, box: Box, rotation: int, letters: int = 1) -> Word:
        if (box, rotation) not in self._read:
            height = box.turned(rotation).height
            along, across = 0.28 * height + 2, 0.1 * height + 2
            x, y = (across, along) if rotation % 180 else (along, across)
            picture = self.ink.alone(Box(box.left - x, box.top - y, box.right + x + 1, box.bottom + y + 1))
            reading = read_expecting(turn(picture, rotation), FIG)
            self._read[box, rotation] = Word(reading.text, box, reading.confidence, rotation, letters, reading)
        return self._read[box, rotation]

    def read_run(self, run: Run, rotation: int) -> Word:
        return self.read(run.box, rotation, len(run.members))

    def _body_runs(self, rotation: int) -> list[Run]:
        runs = self.runs[rotation % 180 != 0]
        return runs if rotation else [run for run in runs if run.box.bottom > HEADER_BAND * self.ink.height]

    def legibility(self, rotation: int) -> float:
        """How well the likeliest words read when the page is turned this way."""
        runs = [run for run in self._body_runs(rotation) if 2 <= len(run.members) <= 14]
        runs.sort(
            key=lambda run: run.clutter - 0.1 * min(len(run.members), 4) - 0.1 * min(run.height / self.ink.unit, 1)
        )
        score = 0.0
        for run in runs[:ORIENTATION_SAMPLE]:
            word = self.read_run(run, rotation)
            signs = len(word.text.replace(" ", ""))
            if _WORDLIKE.search(word.text) and _STROKES.sub("", word.text) and signs >= 0.6 * len(run.members):
                score += word.confidence**6 * min(signs, 5) / 3
        return score

    def words(self, rotation: int, most: int = MOST_WORDS) -> list[Word]:
        """The writing that is upright after this turn. Of a crowded sheet, that which stands most in the open."""
        runs = sorted(self.runs[rotation % 180 != 0], key=lambda run: run.clutter + 0.25 * (len(run.members) == 1))
        # Writing comes in a few sizes. Learn them from whole words, then skip lone marks of any other size.
        words = [self.read_run(run, rotation) for run in runs[:most] if len(run.members) > 1]
        sizes = np.array([word.height for word in words if word.confidence > 0.85 and _WORDLIKE.search(word.text)])
        for run in runs[:most]:
            if len(run.members) == 1 and (len(sizes) < 3 or np.min(np.abs(np.log(sizes / run.height))) < 0.3):
                words.append(self.read_run(run, rotation))
        return [word for word in words if word.text]

    def margin_words(self) -> list[Word]:
        """The upright writing at the top and the foot of the page, whichever way the drawings lie."""
        top, foot = OLD_HEADER_BAND * self.ink.height, 0.8 * self.ink.height
        runs = [run for run in self.runs[False] if run.box.bottom < top or run.box.top > foot]
        # Below the header proper, only long words are worth a look.
        outer = [run for run in runs if not HEADER_BAND < run.box.top / self.ink.height < 1 - HEADER_BAND]
        outer.sort(key=lambda run: -len(run.members))
        chosen = outer[:24] + [run for run in runs if len(run.members) > 4 and run.clutter < 0.3][:12]
        words = {run.box: self.read_run(run, 0) for run in chosen}
        return [word for word in words.values() if word.confidence > 0.6]

    def long_lines(self, rotation: int) -> list[Box]:
        """Runs that are as long as a sentence, unread."""
        return [run.box for run in self.runs[rotation % 180 != 0] if len(run.members) >= 7]
