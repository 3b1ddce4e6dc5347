"""Groups glyphs into the labels of atoms, and lists the ways to read each."""

import math
import re
import statistics
import unicodedata
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from kg_pir.model import Box
from kg_pir.recognisers.molecules.glyphs import SIGNS
from kg_pir.recognisers.molecules.pieces import STROKE_LIKE, Piece, painted
from kg_pir.sheets.ocr import read_line

# Heights of a capital: the widest gap within a word, and the least height of a capital or an ascender.
SPACING, TALL = 0.45, 0.82
READINGS = 16
CHARGES = "+⊕⊖"
# Signs that are hard to tell apart, and the doubt that taking one for the other adds.
_TWINS: dict[str, dict[str, float]] = {
    "I": {"l": 0, "1": 0.3, "i": 0.7},
    "l": {"I": 0.7, "1": 0.7, "i": 1.5},
    "1": {"l": 0.7, "I": 1.5},
    "i": {"l": 1.5},
    "O": {"o": 0, "0": 0},
    "D": {"O": 1.0},
    "Q": {"O": 1.5},
    "P": {"p": 0.5},
    "⊕": {"+": 0},
    "⊖": {"-": 0},
    "[": {"(": 0, "l": 1.5},
    "]": {")": 0, "l": 1.5},
    **{capital: {capital.lower(): 0} for capital in "CSVWXZ"},
}


@dataclass(eq=False)
class Word:
    glyphs: list[Piece]
    height: float  # of a capital
    marks: dict[Piece, str] = field(default_factory=dict)  # the glyphs that are known by their place, not their shape

    @property
    def box(self) -> Box:
        return reduce(Box.union, (glyph.box for glyph in self.glyphs))

    @property
    def capitals(self) -> list[Piece]:
        tall = [g for g in self.glyphs if g.box.height > TALL * self.height and g not in self.marks]
        return [g for g in tall if g.sign not in "()[]gpy23"] or tall

    @property
    def middle(self) -> float:
        return statistics.median(glyph.centre.imag for glyph in self.capitals or self.glyphs)

    @property
    def is_number(self) -> bool:
        """Such as number the atoms of a ring."""
        return (
            all(g.sign.isdigit() or g.sign in "lIO" for g in self.glyphs)
            and any(g.sign in "23456789" for g in self.glyphs)
            and self.glyphs[0].sign != "O"
            and self.glyphs[0].odds[SIGNS.index("S")] < 0.02
        )

    def misfit(self, glyph: Piece) -> float:
        """How far a glyph lies off this word's line: up to 1 if it may belong to it."""
        off = abs(glyph.centre.imag - self.middle) / self.height
        if glyph.box.height > TALL * self.height and self.capitals:
            return off / (0.6 if glyph.sign in "23456789" else 0.3)
        is_index = glyph.centre.imag < self.middle and self.glyphs[-1].sign in "RXYZAQLr"
        return off / (1.1 if is_index else 0.85)

    def _choices(self, glyph: Piece) -> list[tuple[str, float]]:
        if glyph in self.marks:
            return [(self.marks[glyph], 0)]
        size = glyph.box.height / self.height
        drop = (glyph.box.bottom - self.middle) / self.height - 0.5 if self.capitals else 0
        doubts: dict[str, float] = {}
        for n in np.argsort(-glyph.odds[1:])[:5] + 1:
            for sign, extra in {SIGNS[n]: 0, **_TWINS.get(SIGNS[n], {})}.items():
                if sign.isdigit():
                    extra += 1.5 * (size > 0.9 and abs(drop) < 0.1)
                elif sign.isalpha():
                    extra += 3 * (abs(drop) > 0.2 and sign not in "gpqyj") * (1 - 0.8 * (drop < 0 and sign.islower()))
                    extra += 2 * (
                        size < TALL if sign.isupper() or sign in "bdfhkl" else size > 0.88 and sign in "acemnorsuvwxz"
                    )
                doubts[sign] = min(doubts.get(sign, math.inf), extra - math.log(glyph.odds[n] + 1e-9))
        return [(sign, doubt) for sign, doubt in doubts.items() if doubt < 8 and sign not in "⊕⊖"]

    def readings(self) -> list[tuple[str, float]]:
        """A sign for each glyph, with the doubt about them all, the likeliest first."""
        found = [("", 0.0)]
        for glyph in self.glyphs:
            choices = self._choices(glyph)
            longer = [(text + sign, doubt + extra) for text, doubt in found for sign, extra in choices]
            found = sorted(longer, key=lambda reading: reading[1])[:READINGS]
        return found

    def read_as_line(self) -> tuple[str, float]:
        """What the line recogniser makes of it, and the doubt. It is slow, but needs no glyphs told apart."""
        left, top, right, bottom = map(int, self.box)
        ink = painted(self.glyphs, (bottom, right))[top:, left:]
        text, confidence = read_line(np.pad(255 - 255 * ink, int(self.height / 4), constant_values=255))
        text = unicodedata.normalize("NFKC", text).replace(" ", "")
        return re.sub(r"(?<![1-9])0", "O", text).replace("CI", "Cl"), 1.2 + 6 * (1 - confidence)

    def absorb(self, other: Word, at: int | None = None) -> None:
        """Takes in another word's glyphs: by their places, or as a line of their own before the glyph given."""
        if at is None:
            self.glyphs = sorted(self.glyphs + other.glyphs, key=lambda glyph: glyph.left)
            self.marks |= other.marks
        else:
            self.glyphs[at:at] = other.glyphs
            self.marks |= dict(zip(other.glyphs, other.readings()[0][0], strict=True))


def _is_weak(glyph: Piece, height: float) -> bool:
    return glyph.is_bar or glyph.sign in STROKE_LIKE or glyph.box.height < 0.5 * height


def _is_dash(piece: Piece, height: float) -> bool:
    return piece.box.height < 0.3 * height and piece.box.width > 1.1 * piece.box.height


def _rows(glyphs: list[Piece], dashes: list[Piece], height: float) -> list[Word]:
    words: list[Word] = []
    for glyph in sorted(glyphs, key=lambda glyph: glyph.left):
        fits = []
        for word in words:
            last = word.glyphs[-1]
            if -0.6 * height < glyph.left - last.box.right < SPACING * height and (misfit := word.misfit(glyph)) < 1:
                if glyph.is_bar and (misfit > 0.7 or glyph.box.height > 1.25 * height):
                    continue
                between = (d.centre for d in dashes if last.centre.real < d.centre.real < glyph.centre.real)
                if not any(abs(centre.imag - word.middle) < 0.3 * height for centre in between):
                    fits.append((misfit, word))
        if fits:
            min(fits, key=lambda fit: fit[0])[1].glyphs.append(glyph)
        else:
            words.append(Word([glyph], height))
    return words


def _add_mark(words: list[Word], piece: Piece, height: float) -> bool:
    """Gives a minus sign, a prime, the dot of an i or the hyphen of t-Bu to its word."""
    x, y = piece.box.centre
    for word in words:
        box, rise = word.box, (word.middle - y) / height
        if not box.left - 0.6 * height < x < box.right + 0.6 * height or not -0.35 < rise < 1:
            continue
        if piece.extent < 0.3 * height and any(g.left <= x <= g.box.right and g.sign in "Iil1j" for g in word.glyphs):
            return True
        mark = ""
        if _is_dash(piece, height) and 0.2 * height < piece.box.width < 0.75 * height and abs(piece.axis[0].imag) < 0.2:
            beyond = (g.box.grown(0.7 * height) for w in words if w is not word for g in w.glyphs)
            if rise > 0.25 and not any(
                b.left < x < b.right and b.top + height / 2 < y < b.bottom - height / 2 for b in beyond
            ):
                mark = "-"
            elif x > box.right and word.glyphs[-1].sign in "tni" and word.glyphs[-1].box.height < 0.95 * height:
                after = (w for w in words if 0 < w.box.left - x < 0.7 * height and abs(w.middle - y) < 0.5 * height)
                if following := next(after, None):
                    word.absorb(following)
                    words.remove(following)
                    mark = "-"
        elif (
            rise > 0.2
            and x > box.right
            and word.glyphs[0].sign in "RXYZA"
            and piece.box.width < piece.box.height < height / 2
        ):
            mark = "'"
        if mark:
            word.absorb(Word([piece], height, {piece: mark}))
            return True
    return False


def _stack(words: list[Word], height: float) -> None:
    """Joins the H, H2 or O2 that is set above or below an atom to it."""
    for word in list(words):
        if (readings := word.readings()) and readings[0][0] in ("H", "H2", "H3", "O2", "H+"):
            first = word.glyphs[0]
            for other in words:
                for n, glyph in enumerate(other.glyphs):
                    apart = (first.centre - glyph.centre) / height
                    if (
                        abs(apart.real) < 0.45
                        and 0.8 < abs(apart.imag) < 1.65
                        and glyph.sign in "NCOSPB"
                        and word in words
                    ):
                        words.remove(word)
                        other.absorb(word, n + 1)
                        break


def words_of(glyphs: list[Piece], others: list[Piece], height: float) -> tuple[list[Word], list[Piece]]:
    """The words, and the pieces that belong to none."""
    words, others = [], list(others)
    for word in _rows(glyphs, [piece for piece in others if _is_dash(piece, height)], height):
        alone = word.glyphs[0]
        is_iodine = (
            len(word.glyphs) == 1
            and alone.sign in "Il1"
            and not alone.is_bar
            and abs(alone.box.height / height - 1) < 0.15
        )
        if is_iodine or not all(_is_weak(glyph, height) or glyph.sign in CHARGES for glyph in word.glyphs):
            words.append(word)
        else:
            words += [Word([glyph], height) for glyph in word.glyphs if glyph.sign in CHARGES]
            others += [glyph for glyph in word.glyphs if glyph.sign not in CHARGES]
    others = [piece for piece in others if piece.extent > 0.75 * height or not _add_mark(words, piece, height)]
    _stack(words, height)
    return words, others
