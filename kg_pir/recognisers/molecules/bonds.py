"""Makes bonds of segments: joins what thinning broke, pairs parallel lines, and finds wedges, solid and hashed.

All sizes are shares of the usual length of a bond.
"""

from collections import defaultdict
from collections.abc import Callable
from itertools import combinations, count

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from kg_pir.recognisers.molecules.pieces import Piece
from kg_pir.recognisers.molecules.segments import Lines, Segment

# The widest spacing of a double bond's lines, and of a hashed wedge's strokes.
DOUBLE_SPACING, HASH_SPACING = 0.33, 0.26
# Radians. Lines that differ by less are parallel, and bonds that do are one.
PARALLEL, STRAIGHT = 0.2, 0.3
# Widths of a line. With shorter bonds, a scan may not keep the lines of a double bond apart.
CRAMPED = 14
# A longer row of strokes is hatching.
MOST_HASHES = 30
# Corners of the skeleton have the numbers of their pixels, so new ones are negative.
new_corner = count(-1, -1).__next__

End = tuple[Segment, int]


def meetings(segments: list[Segment]) -> dict[int, list[End]]:
    ends = defaultdict(list)
    for segment in segments:
        for side in (0, 1):
            ends[segment.corners[side]].append((segment, side))
    return ends


def weld(segments: list[Segment], pairs: list[tuple[int, int]]) -> list[Segment]:
    """Makes one corner of each pair. Segments that then start where they end are dropped."""
    same = DisjointSet([*meetings(segments), *(corner for pair in pairs for corner in pair)])
    for pair in pairs:
        same.merge(*pair)
    for segment in segments:
        segment.corners = [same[corner] for corner in segment.corners]
    return [segment for segment in segments if segment.corners[0] != segment.corners[1]]


def bend(a: End, b: End) -> float:
    """The angle by which a path turns from one segment into another, in radians."""
    return abs(float(np.angle(-a[0].outwards(a[1]) * b[0].outwards(b[1]).conjugate())))


def splice(segments: list[Segment], a: End, b: End) -> None:
    """Lengthens the first segment by the second."""
    a[0].points[a[1]], a[0].corners[a[1]] = b[0].points[1 - b[1]], b[0].corners[1 - b[1]]
    segments.remove(b[0])


def cut(segments: list[Segment], segment: Segment, at: float) -> int:
    """Ends a segment at a distance from its start, and adds the rest. Returns the corner between them."""
    point, corner = segment.points[0] + at * segment.direction, new_corner()
    segments.append(Segment([point, segment.points[1]], [corner, segment.corners[1]], segment.order))
    segment.points[1], segment.corners[1] = point, corner
    return corner


def along(bar: Piece, pen: float, glyphs: list[Piece]) -> Segment:
    """A stroke that touches nothing needs no thinning, which would leave little of a short one."""
    direction, length, width = bar.axis
    if length < 1.5 * width and glyphs:  # a mere dot between two labels
        direction = np.exp(1j * np.angle(min((glyph.centre - bar.centre for glyph in glyphs), key=abs)))
    half = direction * max(length - pen / 2, 2) / 2
    return Segment([bar.centre - half, bar.centre + half], [new_corner(), new_corner()])


def straighten(segments: list[Segment], bond: float) -> None:
    for corner in list(meetings(segments)):
        ends = [(s, side) for s in segments if corner in s.corners for side in (0, 1) if s.corners[side] == corner]
        if len(ends) == 2 and (a := ends[0][0]) is not (b := ends[1][0]) and (a.order, a.style) == (b.order, b.style):
            limit = STRAIGHT * (2 if a.length + b.length < 1.15 * bond and min(a.length, b.length) < 0.35 * bond else 1)
            if (a.order == 1 or a.length + b.length < 1.3 * bond) and bend(*ends) < limit:
                splice(segments, *ends)


def tidied(
    segments: list[Segment], bond: float, shortest: float, leads_to_label: Callable[[End], object]
) -> list[Segment]:
    """Without the short steps where lines meet. Dashes, which meet nothing, and stubs of bonds stay."""
    ends = meetings(segments)
    steps = []
    for segment in segments:
        free = [side for side in (0, 1) if len(ends[segment.corners[side]]) == 1]
        if segment.length < (shortest, 0.7 * shortest, 0)[len(free)] * bond and not any(
            len(ends[segment.corners[1 - side]]) > 2 and leads_to_label((segment, side)) for side in free
        ):
            steps.append(segment)
    # A run of short steps is a curve or a small figure, not one corner.
    same, spans = DisjointSet(ends), {corner: [at[0][0].points[at[0][1]]] for corner, at in ends.items()}
    pairs = []
    for step in sorted(steps, key=lambda step: step.length):
        a, b = (same[corner] for corner in step.corners)
        if a != b and max(abs(p - q) for p in spans[a] for q in spans[b]) < 1.7 * shortest * bond:
            same.merge(a, b)
            spans[same[a]] = spans[a] + spans[b]
            pairs.append((a, b))
    segments = weld(segments, pairs)
    straighten(segments, bond)
    return segments


def _beside(long: Segment, short: Segment, bond: float) -> tuple[float, float] | None:
    """The stretch of the longer segment that the shorter runs beside."""
    a, b = sorted((long.local(point) for point in short.points), key=lambda point: point.real)
    skew, apart = abs(a.imag - b.imag), abs(a.imag + b.imag) / 2
    shared = min(b.real, long.length) - max(a.real, 0)
    twins = shared > 0.85 * long.length and long.length < 0.8 * bond  # as between letters, where they may be set wide
    spacing = DOUBLE_SPACING * bond * (1.3 if twins else 1)
    if skew < max(PARALLEL * short.length, 3.5) and 2 < apart < spacing and shared > 0.6 * short.length - 2:
        return (a.real, b.real) if short.length > min(0.2 * bond, 0.5 * long.length) else None
    return None


def _neighbours(segments: list[Segment], bond: float) -> list[tuple[Segment, Segment, tuple[float, float]]]:
    middles = np.array([sum(s.points) / 2 for s in segments])
    directions, lengths = np.array([s.direction for s in segments]), np.array([s.length for s in segments])
    near = np.abs(middles[:, None] - middles) < lengths[:, None] / 2 + 1.3 * DOUBLE_SPACING * bond
    near &= np.abs((directions[:, None] * directions.conjugate()).imag) < 0.5
    ranks = lengths.argsort().argsort()
    pairs = ((segments[a], segments[b]) for a, b in np.argwhere(near & (ranks[:, None] > ranks)))
    return [(a, b, span) for a, b in pairs if (span := _beside(a, b, bond))]


def _split_at_multiples(segments: list[Segment], bond: float) -> None:
    """The bonds on either side of a triple bond are in line with it."""
    cuts: dict[Segment, list[float]] = defaultdict(list)
    for long, short, span in _neighbours(segments, bond):
        if short.length > 0.45 * bond:
            cuts[long] += [at for at in span if 0.42 * bond < at < long.length - 0.42 * bond]
    for segment, places in cuts.items():
        for at in sorted(places, reverse=True):
            if segment.length - at > 0.35 * bond:
                cut(segments, segment, at)


def paired(segments: list[Segment], bond: float) -> list[Segment]:
    """With the lines of each double or triple bond made one segment."""
    if not segments:
        return segments
    _split_at_multiples(segments, bond)
    groups, ends = DisjointSet(segments), meetings(segments)
    for long, short, _ in _neighbours(segments, bond):
        groups.merge(long, short)
    kept, pairs = [], []
    for lines in sorted((sorted(group, key=segments.index) for group in groups.subsets()), key=lambda g: g[0].corners):
        main = max(lines, key=lambda s: s.length + 0.1 * bond * sum(len(ends[c]) > 1 for c in s.corners))
        kept.append(main)
        if len(lines) == 1:
            continue
        main.style = ""
        offsets = sorted(main.local(sum(line.points) / 2).imag for line in lines)
        abreast = sum(0.2 < line.local(sum(main.points) / 2).real / line.length < 0.8 for line in lines)
        main.order = min(3, max(abreast, 1 + int((np.diff(offsets) > max(2, 0.06 * bond)).sum())))
        shifts = [[main.points[0]], [main.points[1]]]
        for line in lines:
            for point, corner in zip(line.points, line.corners, strict=True):
                side = int(main.local(point).real > main.length / 2)
                if line is not main and abs(point - main.points[side]) < 0.55 * bond:
                    pairs.append((main.corners[side], corner))
                    if len(ends[main.corners[side]]) == 1:
                        shifts[side].append(point)
        main.points = [sum(points) / len(points) for points in shifts]
    return weld(kept, pairs)


def mark_wedges(segments: list[Segment], lines: Lines, pen: float, bond: float) -> None:
    shares = np.linspace(0.2, 0.8, 7)
    profiles = {segment: lines.thickness(segment, shares) for segment in segments if segment.length > 0.3 * bond}
    plain = np.quantile([np.median(widths) for widths in profiles.values()] or [pen], 0.3)
    for segment, widths in profiles.items():
        gain = float(np.polyfit(shares, widths, 1)[0])
        if abs(gain) > max(0.9 * pen, 0.06 * bond) and abs(np.corrcoef(shares, widths)[0, 1]) > 0.9:
            segment.style = "wedge"
            if gain < 0:
                segment.turn()
        elif np.median(widths) > 1.6 * plain + 1:
            segment.style = "bold"


def part_merged(segments: list[Segment], pen: float, bond: float) -> None:
    """In a cramped drawing, a bold line between two corners is a double bond whose lines have run together."""
    ends = meetings(segments)
    for segment in segments:
        if segment.style == "bold" and bond < CRAMPED * pen and all(len(ends[c]) > 1 for c in segment.corners):
            around = [other for corner in segment.corners for other, _ in ends[corner]]
            if all(other.order == 1 and other.style != "wedge" for other in around):
                segment.order = 2


def hashed(pieces: list[Piece], bond: float, pen: float, fewest: int) -> tuple[list[Segment], list[Piece]]:
    """The hashed and dashed bonds, and the pieces that they are made of: at least `fewest` to a bond."""
    strokes = [p for p in pieces if p.extent < 0.55 * bond and p.axis[2] < max(1.8 * pen, 0.09 * bond) + 1]
    rows = DisjointSet(range(len(strokes)))
    for m, n in sorted(KDTree(np.reshape([p.box.centre for p in strokes], (-1, 2))).query_pairs(HASH_SPACING * bond)):
        a, b = strokes[m], strokes[n]
        if step := b.centre - a.centre:
            slants = [abs((p.axis[0] * step.conjugate()).real) / abs(step) for p in (a, b) if p.axis[1] > 2 * p.axis[2]]
            askew = len(slants) == 2 and abs((a.axis[0] * b.axis[0].conjugate()).imag) > 0.5
            if not askew and (all(slant < 0.55 for slant in slants) or all(slant > 0.95 for slant in slants)):
                rows.merge(m, n)
    found, used = [], []
    for members in rows.subsets():
        row = [strokes[n] for n in sorted(members)]
        if not fewest <= len(row) <= MOST_HASHES:
            continue
        first, last = max(combinations(row, 2), key=lambda pair: abs(pair[0].centre - pair[1].centre))
        if first.axis[1] > last.axis[1]:
            first, last = last, first
        line = Segment([first.centre, last.centre], [new_corner(), new_corner()])
        gaps = np.diff(sorted(line.local(p.centre).real for p in row))
        regular = gaps.max() < 2.3 * gaps.min() + 2 and max(p.axis[1] for p in row) < 1.3 * last.axis[1] + 2
        if (
            regular
            and line.length > max(0.2 * bond, 0.9 * last.axis[1])
            and all(abs(line.local(p.centre).imag) < 0.1 * bond for p in row)
        ):
            step = line.direction * line.length / (len(row) - 1)
            line.points = [first.centre - step, last.centre + step / 2]
            line.style = "hash" if last.axis[1] > 1.3 * first.axis[1] else "dashed"
            found.append(line)
            used += row
    return found, used
