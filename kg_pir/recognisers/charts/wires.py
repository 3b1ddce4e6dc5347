"""The lines between a chart's boxes, as wires that run between joints."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from kg_pir.recognisers.charts.arrowheads import heading, heads, spread
from kg_pir.recognisers.charts.layers import Layers
from kg_pir.recognisers.charts.outlines import Outline, outside
from kg_pir.recognisers.charts.skeleton import Skeleton

# Letter heights. A line that stops within the first of a box ends on it, and one that points at it within the second.
TOUCH, AIM = 0.3, 1.3
# Letter heights. A shorter dead end is a barb or a blot, and junctions that are nearer than the second are one.
SPUR, KNOT = 1.0, 0.35
# The share of the usual area of a chart's arrowheads that the smallest has.
FAINT_HEAD = 0.25


@dataclass(eq=False)
class Joint:
    """A junction, or the end of a wire: loose, or on a node."""

    point: np.ndarray
    wires: list["Wire"] = field(default_factory=list)
    node: int | None = None

    @property
    def is_loose(self) -> bool:
        return len(self.wires) == 1 and self.node is None


@dataclass(eq=False)
class Wire:
    path: np.ndarray
    ends: list[Joint]
    heads: tuple[bool, bool] = (False, False)  # whether an arrowhead points to each end
    label: str = ""

    def other(self, joint: Joint) -> Joint:
        return self.ends[self.ends[0] is joint]

    def towards(self, joint: Joint) -> np.ndarray:
        return self.path if self.ends[1] is joint else self.path[::-1]

    def points_to(self, joint: Joint) -> bool:
        return self.heads[self.ends[1] is joint]


def straight(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The pixels between two points."""
    return np.rint(np.linspace(start, end, int(np.abs(end - start).max()) + 1)[1:-1]).astype(np.int32)


class Wiring:
    def __init__(self, size: float) -> None:
        self.size = size
        self._wires: dict[Wire, None] = {}

    @property
    def wires(self) -> list[Wire]:
        return list(self._wires)

    @property
    def joints(self) -> list[Joint]:
        return list(dict.fromkeys(end for wire in self._wires for end in wire.ends))

    def add(self, wire: Wire) -> None:
        self._wires[wire] = None
        for end in wire.ends:
            end.wires.append(wire)

    def remove(self, wire: Wire) -> None:
        del self._wires[wire]
        for end in wire.ends:
            end.wires.remove(wire)

    def splice(self, first: Wire, at: Joint, second: Wire, then: Joint, label: str = "") -> None:
        """Makes one wire of two, from the end `at` of the first to the end `then` of the second."""
        if first is second:
            self.remove(first)
            return
        before, after = first.towards(at), second.towards(then)[::-1]
        start, end = first.other(at), second.other(then)
        back, forth = first.points_to(start) or second.points_to(then), first.points_to(at) or second.points_to(end)
        self.remove(first)
        self.remove(second)
        path = np.vstack([before, straight(before[-1], after[0]), after])
        self.add(Wire(path, [start, end], (back, forth), label or first.label or second.label))

    def _join_up(self) -> None:
        for joint in self.joints:
            if len(joint.wires) == 2:
                self.splice(joint.wires[0], joint, joint.wires[1], joint)

    def _is_spur(self, wire: Wire, tip: Joint) -> bool:
        root = wire.other(tip)
        if len(tip.wires) > 1 or len(root.wires) < 3 or len(wire.path) > SPUR * self.size:
            return False
        twins = (twin for twin in root.wires if twin.other(root).node == tip.node)
        return tip.node is None or wire is not min(twins, key=lambda twin: len(twin.path))

    def tidy(self) -> None:
        """Takes out what thinning leaves of arrowheads and blots."""
        for _ in range(2):
            spurs = [wire for wire in self._wires if any(self._is_spur(wire, tip) for tip in wire.ends)]
            eyes = [wire for wire in self._wires if wire.ends[0] is wire.ends[1] and len(wire.path) < 4 * self.size]
            for wire in spurs + eyes:
                self.remove(wire)
            self._join_up()
        for wire in self.wires:
            kept, gone = wire.ends
            if len(wire.path) < KNOT * self.size and (kept is gone or min(len(kept.wires), len(gone.wires)) > 2):
                self.remove(wire)
                for moved in gone.wires[:] if kept is not gone else ():
                    moved.ends[moved.ends.index(gone)] = kept
                    kept.wires.append(moved)
        self._join_up()


def distance(polygon: np.ndarray, point: np.ndarray) -> float:
    """Negative inside."""
    return -cv2.pointPolygonTest(polygon, (float(point[0]), float(point[1])), True)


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


def facing(a: Joint, b: Joint, size: float) -> bool:
    """Whether two loose ends point at each other."""
    gap = b.point - a.point
    for joint, step in ((a, gap), (b, -gap)):
        dx, dy = heading(joint.wires[0].towards(joint), size)
        if step @ (dx, dy) <= 0 or abs(step @ (dy, -dx)) > 0.2 * size + 0.15 * np.hypot(*step):
            return False
    return True


def loose_pairs(wiring: Wiring, reach: float) -> list[tuple[Joint, Joint]]:
    """The loose ends that face each other, nearest first, each in one pair."""
    loose = [joint for joint in wiring.joints if joint.is_loose]
    points = np.array([joint.point for joint in loose]).reshape(-1, 2)
    gaps = np.linalg.norm(points[:, None] - points, axis=2)
    pairs = []
    taken: set[int] = set()
    for a, b in sorted(np.argwhere(np.triu(gaps < reach, 1)).tolist(), key=lambda pair: gaps[*pair]):
        if not taken & {a, b} and facing(loose[a], loose[b], wiring.size):
            taken |= {a, b}
            pairs.append((loose[a], loose[b]))
    return pairs


def _find_heads(wiring: Wiring, lines: np.ndarray) -> None:
    size, widths = wiring.size, {}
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
        wire.heads = first > max(least, last / 2), last > max(least, first / 2)


def find_wires(layers: Layers, lines: np.ndarray, outlines: list[Outline]) -> tuple[Wiring, list[np.ndarray]]:
    """With the polygon around each box. A wire may pass through a frame, or end on it."""
    size, rims = layers.size, [outside(outline, lines, layers.size) for outline in outlines]
    free = np.ones_like(lines)
    for n in sorted(range(len(rims)), key=lambda n: -outlines[n].area):
        cv2.fillPoly(free, [rims[n]], (0,))
        if outlines[n].is_frame:
            cv2.fillPoly(free, [outlines[n].hull], (1,))
            cv2.polylines(free, [outlines[n].hull], True, (0,), 5)
    between = lines & free
    contours, family = cv2.findContours(between, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for n, contour in enumerate(contours):
        if family[0, n, 3] >= 0 and cv2.contourArea(contour) < 0.6 * size**2:  # a hollow arrowhead
            cv2.fillPoly(between, [contour], (1,))
    wiring = Wiring(size)
    joints: dict[bytes, Joint] = {}
    for path in Skeleton(between).branches():
        if len(path) > 1:
            wiring.add(Wire(path, [joints.setdefault(end.tobytes(), Joint(end)) for end in (path[0], path[-1])]))
    frames = [n for n, outline in enumerate(outlines) if outline.is_frame]
    boxes = [n for n, outline in enumerate(outlines) if not outline.is_frame]
    _attach(wiring, rims, boxes, 0)
    for a, b in loose_pairs(wiring, 0.8 * size) if frames else ():
        if a.wires and b.wires:
            wiring.splice(a.wires[0], a, b.wires[0], b)
    _attach(wiring, rims, frames, 0)
    wiring.tidy()
    _attach(wiring, rims, boxes, AIM * size)
    _find_heads(wiring, layers.lines & free)
    return wiring, rims
