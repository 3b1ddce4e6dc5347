"""Traces the structures of a picture by rule: glyphs and lines, then labels and bonds, then diagrams."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import reduce
from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from kg_pir.model import Box
from kg_pir.recognisers.molecules import bonds
from kg_pir.recognisers.molecules.bonds import End, bend, meetings, splice, weld
from kg_pir.recognisers.molecules.diagram import AROMATIC, Bond, Diagram, Node
from kg_pir.recognisers.molecules.pieces import (
    Piece,
    carved,
    circles_in_rings,
    is_glyph,
    mended,
    painted,
    parted,
    pieces_of,
    sizes,
)
from kg_pir.recognisers.molecules.segments import Lines, Segment
from kg_pir.recognisers.molecules.words import Word, words_of

# Heights of a capital: how far short of its label a bond may stop, and how far beside the glyph's middle it may aim.
REACH, AIM = 0.95, 0.8


@dataclass(frozen=True)
class Manner:
    """One way to look at a picture. Where one misreads a blot or a gap, another often does not."""

    level: int = 185  # the lightest grey that is ink
    pen: float = 3.5  # pixels that a line is scaled to be wide
    blur: float = 0.17  # in widths of a line
    shortest: float = 0.24  # bond lengths: a shorter segment is part of a corner
    tolerance: float = 0.055  # bond lengths that a straight line may stray
    certainty: float = 0.9  # that a letter must have to be cut from a bond


@dataclass
class Fragment:
    """Connected bonds and their labels, or a word that has no bond."""

    diagram: Diagram
    box: Box
    ink: list[complex]  # points on its bonds and glyphs
    words: dict[int, Word] = field(default_factory=dict)  # by node


@dataclass
class Tracing:
    fragments: list[Fragment]
    bond: float
    height: float


def _sorted_ink(pieces: list[Piece], height: float, pen: float, manner: Manner) -> tuple[list[Piece], list[Piece]]:
    """The glyphs and the rest."""

    def whole(piece: Piece) -> list[Piece] | None:
        if piece.is_bar or (
            is_glyph(piece, height)
            and (piece.odds[1:].max() > 0.7 or piece.sign == "O")
            and piece.box.width < (1.6 if piece.sign in "MW" else 1.3) * height
        ):
            return [piece]
        return parted(piece, height, pen) or ([piece] if is_glyph(piece, height) else None)

    cut = []
    for piece in mended(pieces, height):
        if found := whole(piece):
            cut += found
        else:
            parts = carved(piece, height, pen, manner.certainty)
            cut += parts if len(parts) == 1 else [p for part in parts for p in whole(part) or [part]]
    glyphs = [p for p in cut if is_glyph(p, height) and not (p.is_bar and abs(p.axis[0].real) > 0.25)]
    return glyphs, [p for p in cut if p not in glyphs]


def _lone_iodines(segments: list[Segment], others: list[Piece], words: list[Word], height: float) -> None:
    """Without serifs, an I is an upright stroke that one bond points at."""
    ends = meetings(segments)
    for piece in others:
        if piece.is_bar and abs(piece.axis[0].real) < 0.1 and abs(piece.box.height / height - 1) < 0.2:
            own = [s for s in segments if abs(sum(s.points) / 2 - piece.centre) < 0.2 * height and s.order == 1]
            word = Word([piece], height, {piece: "I"})
            if len(own) == 1 and not any(_aimed_at((own[0], side), words) for side in (0, 1)):
                free = [at[0] for at in ends.values() if len(at) == 1 and at[0][0] is not own[0]]
                if sum(bool(_aimed_at(end, [word])) for end in free) == 1:
                    segments.remove(own[0])
                    words.append(word)


def _aimed_at(end: End, words: list[Word]) -> tuple[float, Word, Piece] | None:
    """The glyph that the end of a bond points at, with its word and how badly it fits."""
    point, outwards = end[0].points[end[1]], end[0].outwards(end[1])
    fits = []
    for word in words:
        for glyph in word.glyphs:
            if abs(glyph.centre - point) < 2.2 * word.height:
                box = glyph.box
                gap = np.hypot(
                    max(box.left - point.real, point.real - box.right, 0),
                    max(box.top - point.imag, point.imag - box.bottom, 0),
                )
                seen = (glyph.centre - point) * outwards.conjugate() / word.height
                if gap < REACH * word.height and seen.real > 0.05 and abs(seen.imag) < min(AIM, 0.35 + 0.6 * seen.real):
                    minor = glyph in word.marks or glyph.box.height < 0.8 * word.height
                    fits.append((gap / word.height + abs(seen.imag) + 0.4 * minor, word, glyph))
    return min(fits, key=lambda fit: fit[0], default=None)


def _attach(segments: list[Segment], words: list[Word], bond: float) -> dict[int, tuple[Word, Piece]]:
    """The label at each corner that has one."""
    labels, ends = {}, meetings(segments)
    for corner, at in ends.items():
        fits = [_aimed_at(end, words) for end in at]
        if len(at) == 1 and fits[0]:
            labels[corner] = fits[0][1:]
        elif (
            len(at) == 2
            and fits[0]
            and fits[1]
            and fits[0][2] is fits[1][2]
            and fits[0][0] + fits[1][0] < 1
            and fits[0][2].sign in "NOSC"
        ):
            labels[corner] = fits[0][1:]  # two bonds that touch each other just short of their atom
    return labels


def _closed(segments: list[Segment], labels: dict[int, tuple[Word, Piece]], bond: float) -> list[Segment]:
    """With the gaps closed that a poor scan, a hashed wedge or a bond in front has left."""
    ends = {corner: at for corner, at in meetings(segments).items() if corner not in labels}
    corners = list(ends)
    places = np.array([_place(ends[corner]) for corner in corners])
    pairs = []
    for corner, place in zip(corners, places, strict=True):
        if len(ends[corner]) > 1:
            continue
        segment, side = end = ends[corner][0]
        fits = []
        for n in np.flatnonzero(np.abs(places - place) < 0.6 * bond):
            if (other := corners[n]) not in segment.corners:
                seen = (places[n] - place) * segment.outwards(side).conjugate() / bond
                in_line = seen.real > 0 and abs(seen.imag) < 0.08 + 0.1 * bool(segment.style)
                facing = len(ends[other]) == 1 and bend(end, ends[other][0]) < bonds.STRAIGHT
                reach = 0.55 if in_line and facing else 0.42 if in_line and segment.style else 0.3 if in_line else 0.2
                if abs(seen) < reach + 0.08 * (segment.order > 1 or bool(segment.style)):
                    fits.append((abs(seen) - 0.3 * (in_line and facing), other))
        if fits:
            pairs.append((corner, min(fits)[1]))
    segments = weld(segments, pairs)
    bonds.straighten(segments, bond)
    return segments


def _met(segments: list[Segment], labels: dict[int, tuple[Word, Piece]], bond: float) -> list[Segment]:
    """With a corner wherever a bond stops just short of the side of a straight line."""
    pairs = []
    for corner, ((segment, side), *others) in meetings(segments).items():
        if not others and corner not in labels and segment.length > 0.35 * bond:
            for line in segments:
                seen = line.local(segment.points[side])
                across = abs((line.direction * segment.direction.conjugate()).imag) > 0.7
                if across and abs(seen.imag) < 0.25 * bond and 0.3 * bond < seen.real < line.length - 0.3 * bond:
                    pairs.append((corner, bonds.cut(segments, line, seen.real)))
                    break
    return weld(segments, pairs)


def _without_specks(segments: list[Segment], labels: dict[int, tuple[Word, Piece]], bond: float) -> list[Segment]:
    """A short stroke that ends in the open is dirt or a piece of a letter, not a methyl group."""
    ends = meetings(segments)
    return [s for s in segments if s.length > 0.3 * bond or all(len(ends[c]) > 1 or c in labels for c in s.corners)]


def _place(ends: list[End]) -> complex:
    return sum(segment.points[side] for segment, side in ends) / len(ends)


def _uncross(segments: list[Segment], labels: dict[int, tuple[Word, Piece]], bond: float) -> None:
    """Two bonds that cross have a short arm, unlike the four of a carbon."""
    for corner in [corner for corner, at in meetings(segments).items() if len(at) == 4]:
        ends = meetings(segments)
        through = [pair for pair in combinations(ends[corner], 2) if bend(*pair) < bonds.STRAIGHT]
        inner = [s.length for s, side in ends[corner] if len(ends[s.corners[1 - side]]) > 1]
        if (
            len(through) == 2
            and len({s for pair in through for s, _ in pair}) == 4
            and min(inner, default=bond) < 0.62 * bond
        ):
            for pair in through:
                splice(segments, *pair)


def _join_spaced(words: list[Word], labels: dict[int, tuple[Word, Piece]]) -> None:
    """Gives a word that no bond ends at to the label beside it: letters may be set wide, and charges high."""
    bonded = list(dict.fromkeys(word for word, _ in labels.values()))
    for word in bonded:
        while True:
            box, height = word.box, word.height
            for other in words:
                gap = max(other.box.left - box.right, box.left - other.box.right)
                is_charge = len(other.glyphs) == 1 and other.glyphs[0].sign in "+⊕⊖"
                if (
                    other not in bonded
                    and is_charge
                    and gap < 0.5 * height
                    and abs(other.middle - word.middle) < 1.5 * height
                ):
                    word.absorb(other, len(word.glyphs))
                    break
                if other not in bonded and 0 < gap < 0.8 * height and word.misfit(other.glyphs[0]) < 0.8:
                    word.absorb(other)
                    break
            else:
                break
            words.remove(other)


def _mark_aromatic(segments: list[Segment], circles: list[Piece]) -> None:
    for circle in circles:
        radius = circle.extent / 2
        facing = []
        for segment in segments:
            seen = segment.local(circle.centre)
            if 0.7 * radius < abs(seen.imag) < 2.3 * radius and -0.2 < seen.real / (segment.length or 1) < 1.2:
                facing.append((abs(seen.imag), segment))
        for distance, segment in facing:
            if distance < 1.35 * min(nearest for nearest, _ in facing):
                segment.order = AROMATIC


def _fragments(segments: list[Segment], words: list[Word], labels: dict[int, tuple[Word, Piece]]) -> list[Fragment]:
    def atom(corner: int) -> Word | int:
        return labels[corner][0] if corner in labels else corner

    ends = meetings(segments)
    linked = DisjointSet([*words, *map(atom, ends)])
    for segment in segments:
        linked.merge(*map(atom, segment.corners))
    members, within = defaultdict(list), defaultdict(list)
    for key in linked:
        members[linked[key]].append(key)
    for segment in segments:
        within[linked[atom(segment.corners[0])]].append(segment)
    found = []
    for root, keys in members.items():
        diagram, number = Diagram(), {key: n for n, key in enumerate(keys)}
        own = {n: key for key, n in number.items() if isinstance(key, Word)}
        for key in keys:
            if isinstance(key, Word):
                aimed = [glyph.centre.real for word, glyph in labels.values() if word is key] or [key.box.centre[0]]
                diagram.nodes.append(Node(float(np.mean(aimed)), key.middle, key.readings() or [("?", 0)]))
            else:
                diagram.nodes.append(Node(_place(ends[key]).real, _place(ends[key]).imag))
        made = set()
        for segment in within[root]:
            a, b = (number[atom(corner)] for corner in segment.corners)
            aims = [
                (at[0].glyphs.index(at[1]) + 0.5) / len(at[0].glyphs) if (at := labels.get(c)) else 0
                for c in segment.corners
            ]
            if a != b and (key := (frozenset((a, b)), frozenset(aims))) not in made:
                made.add(key)
                style = segment.style if segment.style in ("wedge", "hash") else ""
                diagram.bonds.append(Bond((a, b), segment.order, style, (aims[0], aims[1])))
        ink = [s.points[0] + share * (s.points[1] - s.points[0]) for s in within[root] for share in (0, 0.5, 1)]
        boxes = [Box(p.real, p.imag, p.real, p.imag) for p in ink] + [word.box for word in own.values()]
        ink += [glyph.centre for word in own.values() for glyph in word.glyphs]
        found.append(Fragment(diagram, reduce(Box.union, boxes), ink, own))
    return found


def trace(mask: np.ndarray, pen: float, manner: Manner) -> Tracing:
    """The mask has an empty rim, and its lines are `pen` pixels wide."""
    pieces = pieces_of(mask, 0.4 * pen * pen)
    circles = circles_in_rings(pieces, mask)
    pieces = [piece for piece in pieces if piece not in circles]
    height, bond = sizes(pieces, mask.shape, pen)
    hashes, strokes = bonds.hashed(pieces, bond, pen)
    words, others = words_of(*_sorted_ink([p for p in pieces if p not in strokes], height, pen, manner), height)
    words = [word for word in words if not word.is_number]
    others = [piece for piece in others if piece.extent > max(1.1 * pen, 0.17 * height)]
    bars = [piece for piece in others if piece.extent < 0.45 * height or (piece.is_bar and piece.axis[2] < 1.6 * pen)]
    lines = Lines(painted([piece for piece in others if piece not in bars], mask.shape))
    segments = bonds.tidied(lines.segments(max(0.6 * pen, manner.tolerance * bond)), bond, manner.shortest)
    bonds.mark_wedges(segments, lines, pen, bond)
    segments = bonds.paired(segments + [bonds.along(bar, pen) for bar in bars], max(bond, 1.7 * height))
    segments += hashes
    _lone_iodines(segments, others, words, height)
    labels = _attach(segments, words, bond)
    segments = _closed(segments, labels, bond)
    segments = _met(segments, labels, bond)
    segments = _without_specks(segments, labels, bond)
    _uncross(segments, labels, bond)
    _join_spaced(words, labels)
    _mark_aromatic(segments, circles)
    return Tracing(_fragments(segments, words, labels), bond, height)
