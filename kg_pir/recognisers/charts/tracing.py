"""Traces the lines between a chart's boxes, and finds their arrowheads and the boxes on which they end."""

from itertools import permutations

import cv2
import numpy as np

from kg_pir.model import Box
from kg_pir.recognisers.charts.arrowheads import heading, heads, spread
from kg_pir.recognisers.charts.faces import Face, outside
from kg_pir.recognisers.charts.layers import Layers, square
from kg_pir.recognisers.charts.wires import Joint, Wire, Wiring, crossing, distance, loose_pairs, nets, straight
from kg_pir.recognisers.skeleton import Skeleton, thinned
from kg_pir.sheets.ink import holes

# Letter heights. A line that stops within the first of a box ends on it, and one that points at it within the second.
TOUCH, AIM = 0.3, 1.3
# Letter heights: the longest arrow that is restored from its remains.
STEM = 5
# With more branches than these, the lines are hatching or noise, and are not followed.
MOST_BRANCHES = 3000
# The share of the usual area of a chart's arrowheads that the smallest has.
FAINT_HEAD = 0.25


def _attach(wiring: Wiring, rims: list[np.ndarray], chosen: list[int], reach: float) -> None:
    """Ends each loose wire on the box that it touches, or that it points at from no further than `reach`."""
    if not chosen:
        return
    size, corners = wiring.size, np.array([[*rims[n].min(axis=0), *rims[n].max(axis=0)] for n in chosen])
    for joint in wiring.joints:
        gaps = np.maximum(corners[:, :2] - joint.point, joint.point - corners[:, 2:]).max(axis=1)
        near = [chosen[n] for n in np.flatnonzero(gaps < reach + TOUCH * size)] if joint.is_loose else []
        if not near:
            continue
        gap, node = min((abs(distance(rims[n], joint.point)), n) for n in near)
        path = joint.wires[0].towards(joint)
        ahead = joint.point + heading(path, size) * gap
        is_aimed = gap < reach and len(path) > 0.3 * size and abs(distance(rims[node], ahead)) < 0.2 * gap
        if gap < TOUCH * size or is_aimed:
            joint.node = node


def _tap_lines(wiring: Wiring) -> None:
    """Joins a wire that stops just short of another, as where a scan has lost the stem of an arrow at a junction."""
    size = wiring.size
    for end in [joint for joint in wiring.joints if joint.is_loose and joint.wires[0].other(joint).node is not None]:
        if not end.is_loose:
            continue
        own = end.wires[0]
        way = heading(own.towards(end), size)
        if np.abs(way).max() < 0.95 or len(own.path) < TOUCH * size:
            continue
        for wire in wiring.wires:
            ahead, aside = ((wire.path - end.point) @ np.c_[way, way[::-1] * (1, -1)]).T
            near = np.flatnonzero((ahead > 0) & (ahead < AIM * size) & (np.abs(aside) < 0.15 * size))
            if wire is not own and len(near) and 1 < (at := near[ahead[near].argmin()]) < len(wire.path) - 2:
                wiring.tap(end, wire, at)
                break


def _find_heads(wiring: Wiring, lines: np.ndarray) -> None:
    size, widths = wiring.size, {}
    for joint in wiring.joints:  # the bridge of a line that jumps another would pass for an open head
        for first, second in crossing(joint, size) or ():
            paths = [wire.towards(joint)[-round(2 * size) :] for wire in (first, second)]
            if heading(paths[0], size) @ heading(paths[1], size) > -0.85:
                cv2.polylines(lines, [path.copy() for path in paths], False, (0,), max(5, round(0.35 * size)))
    for wire in wiring.wires:
        # The skeleton of a blunt head stops short of its tip.
        steps = np.arange(1, 0.3 * size)[:, None]
        first, last = (
            path[-1] + heading(path, size) * steps[: len(steps) * (len(end.wires) == 1)]
            for path, end in zip((wire.path[::-1], wire.path), wire.ends, strict=True)
        )
        widths[wire] = spread(lines, np.vstack([first[::-1], wire.path, last]), size)
    everywhere = np.concatenate([np.zeros(0), *widths.values()])
    usual = float(np.percentile(everywhere[everywhere > 0], 35)) if everywhere.any() else 0.0
    found = np.array([heads(own, usual, size) for own in widths.values()]).reshape(-1, 2)
    # A chart's heads are of one size. What is much smaller is a blot, or the side of a head on the next wire.
    least = FAINT_HEAD * np.percentile(found[found > 0], 60) if found.any() else 0
    for wire, (first, last) in zip(widths, found.tolist(), strict=True):
        if len(wire.path) > 0.5 * size or all(len(end.wires) == 1 for end in wire.ends):
            wire.heads = first > max(least, last / 2), last > max(least, first / 2)


def _doubt_stubs(wiring: Wiring) -> None:
    """Where an arrow ends on a line close to a box, its barbs look like a head on the bit of line before the box."""
    for joint in wiring.joints:
        for wire in joint.wires:
            is_stub = len(wire.path) < 1.3 * wiring.size and wire.other(joint).node is not None
            if is_stub and any(other.points_to(joint) for other in joint.wires if other is not wire):
                wire.heads = (False, False)


def _contacts(between: np.ndarray, free: np.ndarray) -> list[np.ndarray]:
    """The middle of each place where a line touches a box. Thinning would turn aside into a barb before it."""
    touching = cv2.subtract(between, cv2.erode(free, square(3)))
    places = cv2.findContours(touching, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    return [place[np.abs(place - place.mean(axis=0)).sum(axis=(1, 2)).argmin(), 0] for place in places]


def _restore_stems(wiring: Wiring, rims: dict[int, np.ndarray], ink: np.ndarray) -> None:
    """Joins a box to the one just below, if there are remains of an arrow between them and no whole line."""
    size, boxes = wiring.size, {n: Box(*rim.min(axis=0), *rim.max(axis=0)) for n, rim in rims.items()}
    linking = [net for net in nets(wiring) if len({joint.node for joint in net} - {None}) > 1]
    taken = np.vstack([np.zeros((0, 2)), *(wire.path for net in linking for joint in net for wire in joint.wires)])
    for (above, a), (below, b) in permutations(boxes.items(), 2):
        x = round((a.centre[0] + b.centre[0]) / 2)
        if 0.4 * size < b.top - a.bottom < STEM * size and abs(a.centre[0] - b.centre[0]) < size:
            left, right = max(0, round(x - 0.6 * size)), round(x + 0.6 * size)
            remains = ink[a.bottom : b.top, left:right]
            is_taken = ((taken > (left, a.bottom)) & (taken < (right, b.top))).all(axis=1).any()
            is_narrow = not remains[:, [0, -1]].any() and remains.any(axis=1).sum() > 0.3 * size
            if is_narrow and not is_taken:
                path = straight(np.array([x, a.bottom]), np.array([x, b.top]))
                wiring.add(Wire(path, [Joint(path[0], node=above), Joint(path[-1], node=below)], (False, True)))


def find_wires(layers: Layers, lines: np.ndarray, outlines: list[Face]) -> tuple[Wiring, list[np.ndarray]]:
    """With the polygon around each box. A wire may pass through a frame, or end on it."""
    size, rims = layers.size, [outside(outline, lines, layers.size) for outline in outlines]
    free = np.ones_like(lines)
    for n in sorted(range(len(rims)), key=lambda n: -outlines[n].area):
        cv2.fillPoly(free, [rims[n]], (0,))
        if outlines[n].is_frame:
            cv2.fillPoly(free, [outlines[n].hull], (1,))
            cv2.polylines(free, [outlines[n].hull], True, (0,), 5)
    between = lines & free
    for contour in holes(between):
        if cv2.contourArea(contour) < 0.6 * size**2:  # a hollow arrowhead
            cv2.fillPoly(between, [contour], (1,))
    wiring = Wiring(size)
    joints: dict[bytes, Joint] = {}
    branches = Skeleton(thinned(between, _contacts(between, free))).branches()
    for path in branches if len(branches) <= MOST_BRANCHES else ():
        if len(path) > 1:
            wiring.add(Wire(path, [joints.setdefault(end.tobytes(), Joint(end)) for end in (path[0], path[-1])]))
    frames = [n for n, outline in enumerate(outlines) if outline.is_frame]
    boxes = [n for n, outline in enumerate(outlines) if not outline.is_frame]
    _attach(wiring, rims, boxes, 0)
    for wire in wiring.wires:
        if len(wire.path) < TOUCH * size and all(end.is_loose for end in wire.ends):  # a speck
            wiring.remove(wire)
    for a, b in loose_pairs(wiring, 0.8 * size) if frames else ():
        if a.wires and b.wires:
            wiring.splice(a.wires[0], a, b.wires[0], b)
    _attach(wiring, rims, frames, 0)
    wiring.tidy()
    _attach(wiring, rims, boxes, AIM * size)
    _tap_lines(wiring)
    _find_heads(wiring, layers.lines & free)
    _doubt_stubs(wiring)
    _restore_stems(wiring, {n: rims[n] for n in boxes}, layers.lines & free)
    return wiring, rims
