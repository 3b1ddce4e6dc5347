"""Makes bonds of segments: joins what thinning broke, pairs parallel lines, and finds wedges, solid and hashed.

All sizes are shares of the usual length of a bond.
"""

from collections import defaultdict
from itertools import combinations, count

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from kg_pir.recognisers.molecules.pieces import Piece
from kg_pir.recognisers.molecules.segments import Lines, Segment

# The widest spacing of a double bond's lines, and of a hashed wedge's strokes.
DOUBLE_SPACING, HASH_SPACING = 0.33, 0.26
# Radians. Lines that differ by less are parallel, and bonds that do are one.
PARALLEL, STRAIGHT = 0.2, 0.3
# Corners of the skeleton have the numbers of their pixels, so new ones are negative.
_new_corners = count(-1, -1)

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
    point, corner = segment.points[0] + at * segment.direction, next(_new_corners)
    segments.append(Segment([point, segment.points[1]], [corner, segment.corners[1]], segment.order))
    segment.points[1], segment.corners[1] = point, corner
    return corner


def along(bar: Piece, pen: float) -> Segment:
    """A stroke that touches nothing needs no thinning, which would leave little of a short one."""
    direction, length, width = bar.axis
    half = (direction if length > 1.3 * width else 1) * max(length - pen / 2, 2) / 2
    return Segment([bar.centre - half, bar.centre + half], [next(_new_corners), next(_new_corners)])


def straighten(segments: list[Segment], bond: float) -> None:
    for corner in list(meetings(segments)):
        ends = [(s, side) for s in segments if corner in s.corners for side in (0, 1) if s.corners[side] == corner]
        if len(ends) == 2 and (a := ends[0][0]) is not (b := ends[1][0]) and (a.order, a.style) == (b.order, b.style):
            limit = STRAIGHT * (2 if a.length + b.length < 1.15 * bond and min(a.length, b.length) < 0.35 * bond else 1)
            if a.order == 1 and bend(*ends) < limit:
                splice(segments, *ends)


def tidied(segments: list[Segment], bond: float, shortest: float) -> list[Segment]:
    """Without the short steps where lines meet. Dashes, which meet nothing, stay."""
    ends = meetings(segments)
    steps = []
    for segment in segments:
        free = sum(len(ends[corner]) == 1 for corner in segment.corners)
        if segment.length < (shortest, 0.7 * shortest, 0)[free] * bond:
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
    if skew < max(PARALLEL * short.length, 2.5) and 2 < apart < DOUBLE_SPACING * bond and shared > 0.6 * short.length:
        return (a.real, b.real) if short.length > min(0.25 * bond, 0.6 * long.length) else None
    return None


def _neighbours(segments: list[Segment], bond: float) -> list[tuple[Segment, Segment, tuple[float, float]]]:
    middles = np.array([sum(s.points) / 2 for s in segments])
    directions, lengths = np.array([s.direction for s in segments]), np.array([s.length for s in segments])
    near = np.abs(middles[:, None] - middles) < lengths[:, None] / 2 + DOUBLE_SPACING * bond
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
        main.order = min(3, 1 + int((np.diff(offsets) > max(2, 0.06 * bond)).sum()))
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
    for segment in segments:
        if segment.order == 1 and not segment.style and segment.length > 0.3 * bond:
            widths = lines.thickness(segment, shares)
            gain = float(np.polyfit(shares, widths, 1)[0])
            if abs(gain) > max(0.9 * pen, 0.06 * bond) and abs(np.corrcoef(shares, widths)[0, 1]) > 0.9:
                segment.style = "wedge"
                if gain < 0:
                    segment.points.reverse()
                    segment.corners.reverse()
            elif np.median(widths) > max(2.2 * pen, pen + 0.08 * bond):
                segment.style = "bold"


def hashed(pieces: list[Piece], bond: float, pen: float) -> tuple[list[Segment], list[Piece]]:
    """The hashed and dashed bonds, and the pieces that they are made of."""
    strokes = [p for p in pieces if p.extent < 0.55 * bond and p.axis[2] < max(1.8 * pen, 0.09 * bond) + 1]
    rows = DisjointSet(range(len(strokes)))
    for (m, a), (n, b) in combinations(enumerate(strokes), 2):
        if 0 < abs(step := b.centre - a.centre) < HASH_SPACING * bond:
            slants = [abs((p.axis[0] * step.conjugate()).real) / abs(step) for p in (a, b) if p.axis[1] > 2 * p.axis[2]]
            if all(slant < 0.55 for slant in slants) or all(slant > 0.95 for slant in slants):
                rows.merge(m, n)
    found, used = [], []
    for members in rows.subsets():
        row = [strokes[n] for n in sorted(members)]
        if len(row) < 3:
            continue
        first, last = max(combinations(row, 2), key=lambda pair: abs(pair[0].centre - pair[1].centre))
        if first.axis[1] > last.axis[1]:
            first, last = last, first
        line = Segment([first.centre, last.centre], [next(_new_corners), next(_new_corners)])
        if line.length > max(0.2 * bond, 0.9 * last.axis[1]) and all(
            abs(line.local(p.centre).imag) < 0.1 * bond for p in row
        ):
            step = line.direction * line.length / (len(row) - 1)
            line.points = [first.centre - step, last.centre + step / 2]
            line.style = "hash" if last.axis[1] > 1.3 * first.axis[1] else "dashed"
            found.append(line)
            used += row
    return found, used
