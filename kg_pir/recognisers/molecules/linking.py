"""Decides where each bond ends: at a label, or at other bonds that it stops short of."""

from itertools import combinations

import numpy as np

from kg_pir.model import Box
from kg_pir.recognisers.molecules import bonds
from kg_pir.recognisers.molecules.bonds import End, bend, meetings, splice, weld
from kg_pir.recognisers.molecules.diagram import AROMATIC
from kg_pir.recognisers.molecules.pieces import Piece
from kg_pir.recognisers.molecules.segments import Segment
from kg_pir.recognisers.molecules.words import CHARGES, Word

# Heights of a capital: how far short of its label a bond may stop, and how far beside the glyph's middle it may aim.
REACH, AIM = 0.95, 0.8

# For each corner that is at a label, that word and the glyph that its bond points at.
Labels = dict[int, tuple[Word, Piece]]


def find_iodines(segments: list[Segment], others: list[Piece], words: list[Word], height: float) -> None:
    """Without serifs, an I is an upright stroke that one bond points at."""
    ends = meetings(segments)
    for piece in others:
        if piece.is_bar and abs(piece.axis[0].real) < 0.1 and abs(piece.box.height / height - 1) < 0.2:
            own = [s for s in segments if abs(sum(s.points) / 2 - piece.centre) < 0.2 * height and s.order == 1]
            word = Word([piece], height, {piece: "I"})
            if len(own) == 1 and not any(aimed_at((own[0], side), words) for side in (0, 1)):
                free = [at[0] for at in ends.values() if len(at) == 1 and at[0][0] is not own[0]]
                if sum(bool(aimed_at(end, [word])) for end in free) == 1:
                    segments.remove(own[0])
                    words.append(word)


def aimed_at(end: End, words: list[Word]) -> tuple[float, Word, Piece] | None:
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
                # A level bond points along the line, over a subscript.
                target = (
                    complex(glyph.centre.real, word.middle)
                    if abs(outwards.imag) < 0.25 and glyph not in word.marks
                    else glyph.centre
                )
                seen = (target - point) * outwards.conjugate() / word.height
                if gap < REACH * word.height and seen.real > 0.05 and abs(seen.imag) < min(AIM, 0.35 + 0.6 * seen.real):
                    minor = glyph in word.marks or glyph.box.height < 0.8 * word.height
                    fits.append((gap / word.height + abs(seen.imag) + 0.4 * minor, word, glyph))
    return min(fits, key=lambda fit: fit[0], default=None)


def attach(segments: list[Segment], words: list[Word]) -> Labels:
    """The label at each corner that has one."""
    labels, ends = {}, meetings(segments)
    for corner, at in ends.items():
        fits = [aimed_at(end, words) for end in at]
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


def closed(segments: list[Segment], labels: Labels, bond: float) -> list[Segment]:
    """With the gaps closed that a poor scan, a hashed wedge or a bond in front has left."""
    ends = {corner: at for corner, at in meetings(segments).items() if corner not in labels}
    corners = list(ends)
    places = np.array([place_of(ends[corner]) for corner in corners])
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


def met(segments: list[Segment], labels: Labels, bond: float) -> list[Segment]:
    """With a corner wherever a bond stops just short of the side of a straight line."""
    long = [segment for segment in segments if segment.length > 0.6 * bond]
    middles, reaches = np.array([sum(s.points) / 2 for s in long]), np.array([s.length / 2 for s in long])
    pairs = []
    for corner, ((segment, side), *others) in meetings(segments).items():
        if not others and corner not in labels and segment.length > 0.35 * bond:
            for line in (long[n] for n in np.flatnonzero(np.abs(middles - segment.points[side]) < reaches)):
                seen = line.local(segment.points[side])
                across = abs((line.direction * segment.direction.conjugate()).imag) > 0.7
                if across and abs(seen.imag) < 0.25 * bond and 0.3 * bond < seen.real < line.length - 0.3 * bond:
                    pairs.append((corner, bonds.cut(segments, line, seen.real)))
                    break
    return weld(segments, pairs)


def without_specks(segments: list[Segment], labels: Labels, bond: float) -> list[Segment]:
    """A short stroke that ends in the open is dirt or a piece of a letter, not a methyl group."""
    ends = meetings(segments)
    return [s for s in segments if s.length > 0.3 * bond or all(len(ends[c]) > 1 or c in labels for c in s.corners)]


def place_of(ends: list[End]) -> complex:
    return sum(segment.points[side] for segment, side in ends) / len(ends)


def uncross(segments: list[Segment], bond: float) -> None:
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


def join_spaced(words: list[Word], labels: Labels) -> None:
    """Gives a word that no bond ends at to the label beside it: letters may be set wide, and charges high."""
    bonded = list(dict.fromkeys(word for word, _ in labels.values()))
    for word in bonded:
        while True:
            box, height = word.box, word.height
            for other in words:
                gap = max(other.box.left - box.right, box.left - other.box.right)
                is_charge = len(other.glyphs) == 1 and other.glyphs[0].sign in CHARGES
                if (
                    other not in bonded
                    and is_charge
                    and gap < 0.5 * height
                    and abs(other.middle - word.middle) < 1.5 * height
                ):
                    word.absorb(other, len(word.glyphs))
                    break
                is_count = (
                    other.box.left > box.left
                    and other.middle > word.middle + 0.2 * height
                    and word.glyphs[-1].sign in "HFl)"
                )
                if (
                    other not in bonded
                    and 0 < gap < 0.8 * height
                    and word.misfit(other.glyphs[0]) < 0.9
                    and (is_count or not other.is_number)
                ):
                    word.absorb(other)
                    break
            else:
                break
            words.remove(other)


def _crosses(a: Segment, b: Segment) -> bool:
    return not set(a.corners) & set(b.corners) and all(
        one.local(other.points[0]).imag * one.local(other.points[1]).imag < 0 for one, other in ((a, b), (b, a))
    )


def place_floating(segments: list[Segment], labels: Labels, bond: float) -> None:
    """A bond into the middle of a ring may start at any of its atoms. It is given the nearest that is free."""
    ends = meetings(segments)
    inner = [corner for corner, at in ends.items() if len(at) > 1 and corner not in labels]
    places = np.array([place_of(ends[corner]) for corner in inner])
    for corner, ((segment, side), *others) in ends.items():
        if not others and corner not in labels:
            distances = np.abs(places - segment.points[side])
            ring = [inner[n] for n in np.argsort(distances)[:6] if distances[n] < 1.6 * bond]
            if any(_crosses(segment, line) for atom in ring for line, _ in ends[atom]):
                free = [atom for atom in ring if len(ends[atom]) == 2 and atom not in segment.corners]
                if free and len(ring) > 2:
                    segment.corners[side], segment.points[side] = free[0], place_of(ends[free[0]])
                    ends[free[0]].append((segment, side))


def point_wedges(segments: list[Segment], labels: Labels) -> None:
    """A bold or dashed bond has no tip, so it is taken to start at the end that has more bonds."""
    ends = meetings(segments)
    for segment in segments:
        first, second = (0 if corner in labels else len(ends[corner]) for corner in segment.corners)
        if segment.style in ("bold", "dashed") and first != second and max(first, second) > 2:
            segment.style = "wedge" if segment.style == "bold" else "hash"
            if second > first:
                segment.turn()


def adjoin(segments: list[Segment], words: list[Word], labels: Labels) -> None:
    """Draws the bond that is left out where a formula is set right against the corner of a ring."""
    corners = {corner: at for corner, at in meetings(segments).items() if len(at) == 2 and corner not in labels}
    for word in words:
        if len(word.glyphs) < 2 or word.glyphs[0].sign not in "CHNOS":
            continue
        for glyph, edge, inwards in ((word.glyphs[0], word.box.left, 1), (word.glyphs[-1], word.box.right, -1)):
            point = complex(edge, word.middle)
            for corner, at in corners.items():
                apart = (point - place_of(at)) * inwards / word.height
                if (
                    0 < apart.real < 0.7
                    and abs(apart.imag) < 0.35
                    and all(s.outwards(side).real * inwards > 0.2 for s, side in at)
                ):
                    segments.append(Segment([place_of(at), point], [corner, bonds.new_corner()]))
                    labels[segments[-1].corners[1]] = word, glyph


def mark_aromatic(segments: list[Segment], circles: list[Box]) -> None:
    for circle in circles:
        radius = max(circle.width, circle.height) / 2
        facing = []
        for segment in segments:
            seen = segment.local(complex(*circle.centre))
            if 0.55 * radius < abs(seen.imag) < 2.3 * radius and -0.2 < seen.real / (segment.length or 1) < 1.2:
                facing.append((abs(seen.imag), segment))
        for distance, segment in facing:
            if distance < 1.35 * min(nearest for nearest, _ in facing):
                segment.order = AROMATIC
