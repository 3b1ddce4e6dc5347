"""Traces the structures of a picture by rule: glyphs and lines, then labels and bonds, then diagrams."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import reduce

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from kg_pir.model import Box
from kg_pir.recognisers.molecules import bonds, linking
from kg_pir.recognisers.molecules.bonds import meetings
from kg_pir.recognisers.molecules.diagram import Bond, Diagram, Node
from kg_pir.recognisers.molecules.pieces import (
    Piece,
    carved,
    erase_circles,
    is_glyph,
    mended,
    painted,
    parted,
    pieces_of,
    sizes,
)
from kg_pir.recognisers.molecules.segments import Lines, Segment
from kg_pir.recognisers.molecules.words import Word, words_of

# The ink of a full sheet of structures, in bonds, and its segments. A figure with more is something else.
MOST_INK, MOST_SEGMENTS = 2500, 2000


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
    specks: list[complex]  # where ink was set aside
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
    for piece in pieces:
        if found := whole(piece):
            cut += found
        else:
            parts = carved(piece, height, pen, manner.certainty)
            cut += parts if len(parts) == 1 else [p for part in parts for p in whole(part) or [part]]
    glyphs = [p for p in cut if is_glyph(p, height) and not (p.is_bar and abs(p.axis[0].real) > 0.25)]
    return glyphs, [p for p in cut if p not in glyphs]


def _fragments(segments: list[Segment], words: list[Word], labels: linking.Labels) -> list[Fragment]:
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
                diagram.nodes.append(Node(linking.place_of(ends[key]).real, linking.place_of(ends[key]).imag))
        made = set()
        for segment in within[root]:
            a, b = (number[atom(corner)] for corner in segment.corners)
            aims = [
                (at[0].glyphs.index(at[1]) + 0.5) / len(at[0].glyphs) if (at := labels.get(c)) else 0
                for c in segment.corners
            ]
            if a != b and (key := (frozenset((a, b)), frozenset(aims))) not in made:
                made.add(key)
                diagram.bonds.append(Bond((a, b), segment.order, segment.style, (aims[0], aims[1])))
        ink = [s.points[0] + share * (s.points[1] - s.points[0]) for s in within[root] for share in (0, 0.5, 1)]
        boxes = [Box(p.real, p.imag, p.real, p.imag) for p in ink] + [word.box for word in own.values()]
        ink += [glyph.centre for word in own.values() for glyph in word.glyphs]
        found.append(Fragment(diagram, reduce(Box.union, boxes), ink, own))
    return found


def trace(mask: np.ndarray, pen: float, manner: Manner) -> Tracing:
    """The mask has an empty rim, and its lines are `pen` pixels wide."""
    circles = erase_circles(mask, pen)
    pieces = pieces_of(mask, 0.4 * pen * pen)
    height, bond = sizes(pieces, mask.shape, pen)
    if bond < 3 * pen or np.count_nonzero(mask) > MOST_INK * bond * pen:
        return Tracing([], [], bond, height)
    # Many strokes in a row are a hashed bond for sure, but three may be a broken letter.
    hashes, strokes = bonds.hashed(pieces, bond, pen, 4)
    pieces = mended([piece for piece in pieces if piece not in strokes], height)
    short_hashes, strokes = bonds.hashed(pieces, bond, pen, 3)
    words, others = words_of(*_sorted_ink([p for p in pieces if p not in strokes], height, pen, manner), height)
    numbers = [word for word in words if word.is_number]
    words = [word for word in words if word not in numbers]
    capitals = [glyph for word in words for glyph in word.capitals]
    others = [piece for piece in others if piece.extent > max(0.9 * pen, 0.14 * height)]
    bars = [piece for piece in others if piece.extent < 0.45 * height or (piece.is_bar and piece.axis[2] < 1.6 * pen)]
    lines = Lines(painted([piece for piece in others if piece not in bars], mask.shape))
    segments = lines.segments(max(0.6 * pen, manner.tolerance * bond))
    if len(segments) > MOST_SEGMENTS:
        return Tracing([], [], bond, height)
    segments = bonds.tidied(segments, bond, manner.shortest, lambda end: linking.aimed_at(end, words))
    specks = lines.unexplained(segments, 0.09 * bond + pen / 2)
    bonds.mark_wedges(segments, lines, pen, bond)
    segments = bonds.paired(segments + [bonds.along(bar, pen, capitals) for bar in bars], max(bond, 1.7 * height))
    bonds.part_merged(segments, pen, bond)
    segments += hashes + short_hashes
    linking.find_iodines(segments, others, words, height)
    labels = linking.attach(segments, words)
    segments = linking.closed(segments, labels, bond)
    segments = linking.met(segments, labels, bond)
    traced, segments = segments, linking.without_specks(segments, labels, bond)
    specks += [sum(speck.points) / 2 for speck in traced if speck not in segments and speck.length > 0.3 * height]
    linking.uncross(segments, bond)
    linking.adjoin(segments, words, labels)
    words += numbers
    linking.join_spaced(words, labels)
    linking.mark_aromatic(segments, circles)
    linking.place_floating(segments, labels, bond)
    linking.point_wedges(segments, labels)
    return Tracing(_fragments(segments, words, labels), specks, bond, height)
