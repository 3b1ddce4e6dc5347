"""Sorts the ink of a picture into the glyphs of labels and the lines of bonds."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import cv2
import numpy as np

from kg_pir.model import Box
from kg_pir.recognisers.molecules.glyphs import SIGNS, likelihoods
from kg_pir.recognisers.molecules.segments import Lines, Segment, usual_length
from kg_pir.sheets.ink import holes, hull

_CAPITALS = [SIGNS.index(sign) for sign in "CHNOSFBRPM"]
_TOUCHING = [SIGNS.index(sign) for sign in "CHNOSFPBR"]
_MENDED = [SIGNS.index(sign) for sign in "CHNOSFPBRMEAeahr2345"]
# Signs that a piece of a bond can pass for. They count only beside others.
STROKE_LIKE = "Il1ij()[]JL7/"
# More short segments than this in one piece are shading, not letters that touch.
MOST_SHORT = 300
# The heights of glyphs, from a subscript to a bracket, in heights of a capital.
SMALLEST, TALLEST = 0.4, 1.55


@dataclass(eq=False)
class Piece:
    """Connected ink, cropped."""

    left: int
    top: int
    mask: np.ndarray
    odds: np.ndarray  # the probability of each of SIGNS

    @cached_property
    def box(self) -> Box:
        return Box(self.left, self.top, self.left + self.mask.shape[1], self.top + self.mask.shape[0])

    @property
    def centre(self) -> complex:
        return complex(*self.box.centre)

    @property
    def extent(self) -> int:
        return max(self.mask.shape)

    @property
    def sign(self) -> str:
        return SIGNS[1 + int(self.odds[1:].argmax())]

    @cached_property
    def axis(self) -> tuple[complex, float, float]:
        """The direction, length and width of the bar that has the ink's spread."""
        m = cv2.moments(self.mask, True)
        skew = complex(m["mu20"] - m["mu02"], 2 * m["mu11"])
        length, width = ((6 * max(0, m["mu20"] + m["mu02"] + k * abs(skew)) / m["m00"] + 1) ** 0.5 for k in (1, -1))
        return complex(np.exp(0.5j * np.angle(skew))), length, width

    @property
    def is_bar(self) -> bool:
        _, length, width = self.axis
        return bool(self.mask.sum() > 0.8 * length * width and length > 1.8 * width)

    def paint(self, canvas: np.ndarray, value: int = 1) -> None:
        canvas[self.top : self.top + self.mask.shape[0], self.left : self.left + self.mask.shape[1]][self.mask > 0] = (
            value
        )


def _classified(crops: list[tuple[int, int, np.ndarray]]) -> list[Piece]:
    tight = []
    for left, top, mask in crops:
        x, y, width, height = cv2.boundingRect(mask)
        tight.append((left + x, top + y, mask[y : y + height, x : x + width] if width else np.ones((1, 1), np.uint8)))
    return [Piece(*crop, odds) for crop, odds in zip(tight, likelihoods([crop[2] for crop in tight]), strict=True)]


def pieces_of(mask: np.ndarray, least_area: float, left: int = 0, top: int = 0) -> list[Piece]:
    _, owner, stats, _ = cv2.connectedComponentsWithStats(mask)
    return _classified(
        [
            (left + x, top + y, (owner[y : y + height, x : x + width] == n).view(np.uint8))
            for n, (x, y, width, height, area) in enumerate(stats.tolist())
            if n and area >= least_area
        ]
    )


def painted(pieces: list[Piece], shape: tuple[int, ...]) -> np.ndarray:
    canvas = np.zeros(shape, np.uint8)
    for piece in pieces:
        piece.paint(canvas)
    return canvas


def erase_circles(mask: np.ndarray, pen: float) -> list[Box]:
    """Takes out the circles of aromatic rings: round holes with more ink close by all around."""
    found = []
    for hole in holes(mask, cv2.CHAIN_APPROX_NONE):
        left, top, width, height = cv2.boundingRect(hole)
        if min(width, height) > max(5 * pen, 0.6 * max(width, height)):
            box = Box(left, top, left + width - 1, top + height - 1)
            radii = np.hypot(*((hole[:, 0] - box.centre) / (box.width / 2, box.height / 2)).T)
            if radii.std() > 0.01 + 1 / width:  # an octagon strays by 0.024, and pixels add their share
                continue
            rays = np.exp(2j * np.pi * np.arange(36) / 36)[:, None] * (1 + np.arange(2, 0.65 * width) * 2 / width)
            rows = (box.centre[1] + rays.imag * box.height / 2).round().astype(int).clip(0, len(mask) - 1)
            columns = (box.centre[0] + rays.real * box.width / 2).round().astype(int).clip(0, mask.shape[1] - 1)
            met = mask[rows, columns]
            # The circle may touch its ring, so its own width is where the ink is thinnest.
            own = round(min(np.quantile(met.argmin(axis=1), 0.15) + 2, 1.3 * pen))
            if met[:, own:].any(axis=1).mean() > 0.72:
                cv2.drawContours(mask, [hole], 0, (0,), 2 * own + 1)
                found.append(box.grown(own))
    return found


def sizes(pieces: list[Piece], shape: tuple[int, ...], pen: float) -> tuple[float, float]:
    """The height of a label's capitals and the length of a bond. Captions have sizes of their own."""
    capitals = [
        p for p in pieces if p.odds[_CAPITALS].sum() > 0.7 and 2.5 * pen < p.box.height < 30 * pen and not p.is_bar
    ]
    others = [p for p in pieces if p.odds[0] > 0.5 or p.is_bar]
    largest = max((p.extent for p in others), default=0)
    drawn = painted([p for p in others if p.extent > 0.3 * largest], shape)
    bond = usual_length(Lines(drawn).segments(max(2, 0.7 * pen)))
    heights, votes = [], []
    for piece in capitals:
        left, top, right, bottom = (max(0, int(side)) for side in piece.box.grown(0.7 * piece.box.height))
        heights.append(piece.box.height)
        votes.append((1 if drawn[top:bottom, left:right].any() else 0.05) * (1 if piece.box.height < bond else 0.2))
    if sum(votes) < 0.2:
        return 0.42 * bond, bond
    alike = np.abs(np.log(np.divide.outer(heights, heights))) < 0.12
    height = float(np.median(np.array(heights)[alike[(alike @ votes * np.array(heights) ** 0.3).argmax()]]))
    return height, max(bond, 1.1 * height)


def is_glyph(piece: Piece, height: float) -> bool:
    size = piece.box.height / height
    # A coarse O is like a ring and a coarse digit like nothing, but no ring or bond has their size.
    expected = abs(size - 1) < 0.15 if piece.sign == "O" else size < 0.85 and piece.sign in "2345" and not piece.is_bar
    return bool(
        SMALLEST < size < TALLEST and piece.box.width < 1.6 * height and piece.odds[0] < (0.97 if expected else 0.6)
    )


def mended(pieces: list[Piece], height: float) -> list[Piece]:
    """With the glyphs put together again whose hairlines a scan has lost."""
    pieces = list(pieces)
    while small := [piece for piece in pieces if piece.extent < 1.25 * height]:
        boxes = np.array([piece.box for piece in small])
        gaps = np.maximum(boxes[:, None, :2] - boxes[:, 2:], boxes[:, :2] - boxes[:, None, 2:]).max(axis=2)
        weak = np.array([piece.sign in STROKE_LIKE or piece.odds[1:].max() < 0.5 for piece in small])
        near = gaps < np.where(weak[:, None] & weak, 0.33, 0.13) * height
        groups = set(map(tuple, np.argwhere(np.triu(near, 1)).tolist()))
        groups |= {tuple(np.flatnonzero(row).tolist()) for row in near if row.sum() > 2}
        tried, crops = [], []
        for group in sorted(groups):
            left, top, right, bottom = map(int, hull(boxes[list(group)]))
            parts = [small[n] for n in group]
            sound = sum(
                part.odds[1:].max() > 0.9 and part.sign not in STROKE_LIKE and part.box.height > 0.6 * height
                for part in parts
            )
            if sound < 2 and 0.5 * height < bottom - top < 1.2 * height and right - left < 1.3 * height:
                tried.append(parts)
                crops.append(
                    (
                        left,
                        top,
                        painted(
                            [replace(p, left=p.left - left, top=p.top - top) for p in parts],
                            (bottom - top, right - left),
                        ),
                    )
                )
        count = len(pieces)
        for glyph, parts in sorted(
            zip(_classified(crops), tried, strict=True), key=lambda pair: -np.count_nonzero(pair[0].mask)
        ):
            # A whole glyph does not swallow the dash or the l beside it.
            grows = any(
                part.odds[1:].max() > 0.9
                and part.sign not in STROKE_LIKE
                and part.box.height > 0.85 * glyph.box.height
                and part.box.width < 0.8 * glyph.box.width
                for part in parts
            )
            if glyph.odds[_MENDED].max() > 0.85 and not grows and all(part in pieces for part in parts):
                pieces = [piece for piece in pieces if piece not in parts] + [glyph]
        if len(pieces) == count:
            break
    return pieces


def parted(piece: Piece, height: float, pen: float) -> list[Piece] | None:
    """The glyphs and dashes of a run of them that touch, cut where the ink is thinnest."""
    rows, columns = piece.mask.shape
    if not (0.6 * height < rows < 1.8 * height and 0.7 * height < columns < 12 * height):
        return None
    profile = piece.mask.sum(axis=0, dtype=np.float32)
    reach = max(1, round(height / 10))
    lowest = cv2.erode(profile[None], np.ones((1, 2 * reach + 1)))[0]
    cuts = [0]
    for x in np.flatnonzero((profile <= lowest + 1) & (profile < 0.6 * height)).tolist():
        if x - cuts[-1] >= reach and columns - x >= reach:
            cuts.append(x)
    cuts.append(columns)
    spans = [(a, b) for a, b in product(cuts, cuts) if 0.15 * height < b - a < min(1.55 * height, columns)]
    parts = _classified([(piece.left + a, piece.top, np.ascontiguousarray(piece.mask[:, a:b])) for a, b in spans])
    best: dict[int, tuple[float, list[Piece]]] = {0: (0, [])}
    for (a, b), part in zip(spans, parts, strict=True):
        if part.box.height < 1.8 * pen + 1 and b - a > 0.3 * height:
            cost = 0.7
        elif 0.5 * height < part.box.height < 1.4 * height:
            cost = (
                0.3
                - np.log(part.odds[1:].max() + 1e-9)
                + 0.8 * (part.sign in STROKE_LIKE)
                + 1.5 * (part.sign in "f()[]jJ7")
            )
        else:
            continue
        cost += (profile[b] / height if b < columns else 0) + best.get(a, (np.inf,))[0]
        if cost < best.get(b, (np.inf,))[0]:
            best[b] = cost, [*best[a][1], part]
    cost, found = best.get(columns, (np.inf, []))
    has_capital = any(part.odds[_CAPITALS].sum() > 0.7 and abs(part.box.height / height - 1) < 0.2 for part in found)
    return found if has_capital and cost < 1.1 * len(found) else None


def _windows(segments: list[Segment], height: float, pen: float) -> set[tuple[int, ...]]:
    """The boxes of the size of a capital that short segments fill."""
    short = np.array([s.points for s in segments if s.length < 1.3 * height]).reshape(-1, 2)
    if len(short) > MOST_SHORT:
        return set()
    lefts, rights, tops, bottoms = short.real.min(1), short.real.max(1), short.imag.min(1), short.imag.max(1)
    found = set()
    for top in set(tops):
        band = (tops >= top) & (bottoms <= top + 1.1 * height)
        near = band & (np.abs(lefts[:, None] - lefts[tops == top]).min(axis=1) < height)
        for left, width in product(set(lefts[near]), (0.6, 0.8, 1.0)):
            inside = band & (lefts >= left) & (rights <= left + width * height)
            if inside.sum() > 1 and (spare := height - (bottoms[inside].max() - top)) < pen + 0.25 * height:
                rim = pen / 2 + 1
                if rights[inside].max() - left > 0.3 * height:
                    down = max(rim, spare / 2)
                    box = left - rim, top - down, rights[inside].max() + rim + 1, bottoms[inside].max() + down + 1
                    found.add(tuple(max(0, round(side)) for side in box))
    return found


def _loops(mask: np.ndarray, height: float) -> list[tuple[int, int, np.ndarray]]:
    """The ink around each hole that may be that of an O."""
    found = []
    for contour in holes(mask, cv2.CHAIN_APPROX_NONE):
        left, top, across, down = cv2.boundingRect(contour)
        if 0.45 * height < down < height and 0.3 * down < across < 1.3 * down:
            rim = round((height - down) / 2 + 0.5)
            left, top = max(0, left - rim), max(0, top - rim)
            window = mask[top : top + down + 2 * rim, left : left + across + 2 * rim]
            band = cv2.drawContours(np.zeros_like(window), [contour], 0, (1,), 2 * rim + 1, offset=(-left, -top))
            found.append((left, top, window & band))
    return found


def carved(piece: Piece, height: float, pen: float, certainty: float) -> list[Piece]:
    """A piece cut into the capitals that touch its bonds, and what is left."""
    if piece.box.height < 0.85 * height or piece.is_bar:
        return [piece]
    rest = np.pad(piece.mask, 1)
    windows = sorted(_windows(Lines(rest).segments(max(1.5, height / 14)), height, pen))
    crops = [(piece.left - 1 + x0, piece.top - 1 + y0, rest[y0:y1, x0:x1].copy()) for x0, y0, x1, y1 in windows]
    crops += [(piece.left - 1 + x, piece.top - 1 + y, loop) for x, y, loop in _loops(rest, height)]
    found: list[Piece] = []
    for glyph in sorted(_classified(crops), key=lambda glyph: -glyph.odds[_TOUCHING].max() * glyph.mask.sum()):
        window = np.s_[glyph.top - piece.top + 1 :, glyph.left - piece.left + 1 :]
        ink = rest[window][: glyph.mask.shape[0], : glyph.mask.shape[1]]
        fits = abs(glyph.box.height / height - 1) < 0.2 and ink.sum() > 0.9 * glyph.mask.sum()
        if fits and glyph.odds[_TOUCHING].max() > certainty:
            found.append(glyph)
            ink[:] = 0
    return found + pieces_of(rest, 2 * pen * pen, piece.left - 1, piece.top - 1) if found else [piece]
