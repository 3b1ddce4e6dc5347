"""The lines between a chart's boxes, as wires that run between joints."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations

import cv2
import numpy as np
from scipy.spatial import KDTree

from kg_pir.recognisers.charts.arrowheads import heading

# Letter heights. A shorter dead end is a barb or a blot, and junctions that are nearer than the second are one.
SPUR, KNOT = 1.0, 0.35


@dataclass(eq=False)
class Joint:
    """A junction, or the end of a wire: loose, or on a node."""

    point: np.ndarray
    wires: list[Wire] = field(default_factory=list)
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

    def tap(self, end: Joint, wire: Wire, at: int) -> None:
        """Carries a loose end on to a point of a wire's path."""
        own, junction = end.wires[0], Joint(wire.path[at])
        self.remove(wire)
        self.remove(own)
        self.add(Wire(wire.path[: at + 1], [wire.ends[0], junction]))
        self.add(Wire(wire.path[at:], [junction, wire.ends[1]]))
        self.add(Wire(np.vstack([own.towards(end), straight(end.point, junction.point)]), [own.other(end), junction]))

    def _join_up(self) -> None:
        for joint in self.joints:
            if len(joint.wires) == 2:
                self.splice(joint.wires[0], joint, joint.wires[1], joint)

    def _is_spur(self, wire: Wire, tip: Joint) -> bool:
        root = wire.other(tip)
        if (
            len(tip.wires) > 1
            or len(root.wires) < 3
            or len(wire.path) > (SPUR if tip.node is None else 2 * SPUR) * self.size
        ):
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


def net_of(start: Joint) -> list[Joint]:
    """The joints that wires lead to."""
    found, seen = [start], {start}
    for joint in found:
        onward = [end for wire in joint.wires for end in wire.ends if end not in seen]
        seen.update(onward)
        found += dict.fromkeys(onward)
    return found


def nets(wiring: Wiring) -> Iterator[list[Joint]]:
    seen: set[Joint] = set()
    for joint in wiring.joints:
        if joint not in seen:
            seen.update(net := net_of(joint))
            yield net


def crossing(joint: Joint, size: float) -> tuple[list[Wire], list[Wire]] | None:
    """The two lines that run straight through a junction of four wires, if they do."""
    if len(set(joint.wires)) != 4:
        return None
    for reach in (size, 5 * size):  # the second sees past the little bridge with which one line jumps another
        ways = {wire: heading(wire.towards(joint), reach) for wire in joint.wires}
        pair = list(min(combinations(joint.wires, 2), key=lambda pair: ways[pair[0]] @ ways[pair[1]]))
        rest = [wire for wire in joint.wires if wire not in pair]
        if ways[rest[0]] @ ways[rest[1]] < -0.7:
            return pair, rest
    return None


def distance(polygon: np.ndarray, point: np.ndarray) -> float:
    """Negative inside."""
    return -cv2.pointPolygonTest(polygon, (float(point[0]), float(point[1])), True)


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
    near = KDTree(points).query_pairs(reach, output_type="ndarray")
    gaps = np.hypot(*(points[near[:, 0]] - points[near[:, 1]]).T)
    pairs = []
    taken: set[int] = set()
    for a, b in near[gaps.argsort(kind="stable")].tolist():
        if not taken & {a, b} and facing(loose[a], loose[b], wiring.size):
            taken |= {a, b}
            pairs.append((loose[a], loose[b]))
    return pairs
