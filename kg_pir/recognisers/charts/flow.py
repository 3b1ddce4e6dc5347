"""Follows wires through their junctions and crossings, from the node that each leaves to those that it reaches."""

from typing import NamedTuple

import numpy as np

from kg_pir.recognisers.charts.arrowheads import heading
from kg_pir.recognisers.charts.wires import Joint, Wire, Wiring, crossing, net_of, nets

# Nodes. A bus that joins more says little about any two of them.
LARGEST_BUS = 12


class Route(NamedTuple):
    source: int
    target: int
    wires: tuple[Wire, ...]
    headed: bool


def is_headed(net: list[Joint]) -> bool:
    return any(any(wire.heads) for joint in net for wire in joint.wires)


def _is_complete(net: list[Joint]) -> bool:
    """Whether these wires make sense by themselves: as an arrow with a start and an end, or as a leader line."""
    ends = [joint for joint in net if len(joint.wires) == 1]
    entered = [joint.wires[0].points_to(joint) for joint in ends]
    return any(joint.is_loose for joint in ends) or (is_headed(net) and not all(entered))


def _move(wires: list[Wire], old: Joint, new: Joint) -> None:
    for wire in wires:
        wire.ends[wire.ends.index(old)] = new
        old.wires.remove(wire)
        new.wires.append(wire)


def part_crossings(wiring: Wiring) -> None:
    """Two lines that cross do not meet, unless an arrow ends there or one of them leads nowhere without the other."""
    parted = []
    for joint in wiring.joints:
        if (lines := crossing(joint, wiring.size)) and not any(wire.points_to(joint) for wire in joint.wires):
            _move(lines[0], joint, twin := Joint(joint.point))
            parted.append((joint, twin))
    for joint, twin in parted:
        first, second = net_of(joint), net_of(twin)
        has_leader = any(end.is_loose for end in first + second)
        has_heads = is_headed(first + second)
        if has_heads and not has_leader and not (_is_complete(first) and _is_complete(second)):
            _move(twin.wires[:], twin, joint)


def _by_custom(ends: list[Joint], shapes: list[str], size: float) -> list[Joint]:
    """The ends at which lines without heads arrive: charts flow down, then to the right, and out of decisions."""

    def arrival(end: Joint) -> float:
        wire, (dx, dy) = end.wires[0], heading(end.wires[0].towards(end), size)
        if wire.points_to(wire.other(end)):
            return -9
        return 2 * dy + 0.5 * dx - 1.5 * (shapes[end.node or 0] == "diamond") * abs(dx)

    best = max(map(arrival, ends))
    arrivals = [end for end in ends if arrival(end) > best - 0.3]
    return arrivals if len(arrivals) < len(ends) else [max(ends, key=lambda end: (end.point[1], end.point[0]))]


def _reached(start: Joint) -> dict[Joint, tuple[Wire, ...]]:
    """The way to each joint that can be had without going against an arrow."""
    ways: dict[Joint, tuple[Wire, ...]] = {start: ()}
    for joint in (queue := [start]):
        for wire in joint.wires:
            end = wire.other(joint)
            if end not in ways and (joint is start or wire.points_to(end) or not wire.points_to(joint)):
                ways[end] = (*ways[joint], wire)
                queue.append(end)
    return ways


def _is_ruled(wires: tuple[Wire, ...], size: float) -> bool:
    """Whether they run across and down only, as leader lines do not."""
    step = max(2, round(0.5 * size))
    moves = np.abs(np.vstack([wire.path[step:] - wire.path[:-step] for wire in wires]))
    return not len(moves) or bool(np.mean(moves.min(axis=1) <= 0.15 * step) > 0.6)


def routes(wiring: Wiring, shapes: list[str]) -> list[Route]:
    found, size = [], wiring.size
    for net in nets(wiring):
        ends = [joint for joint in net if joint.node is not None]
        if len(ends) < 2:
            continue
        headed = is_headed(net)
        # A leader line may run from a box into a passing line.
        strays = [end for end in ends if len(end.wires[0].path) < 4 * size and not _is_ruled((end.wires[0],), size)]
        strays = [end for end in strays if not any(end.wires[0].heads)]
        ends = [end for end in ends if end not in strays] if len(ends) - len(strays) > 1 else ends
        targets = [end for end in ends if end.wires[0].points_to(end)] or _by_custom(ends, shapes, size)
        sources = [end for end in ends if end not in targets]
        is_fed = any(joint.is_loose and len(joint.wires[0].path) > 2 * size for joint in net)
        if not sources and not is_fed and len(ends) <= LARGEST_BUS:
            sources = ends
        for source in sources:
            ways = _reached(source)
            for target in targets:
                if not (way := ways.get(target)) or source.node is None or target.node is None:
                    continue
                may_loop = headed and (len(way) == 1 or shapes[source.node] == "diamond")
                if source.node != target.node or (may_loop and sum(len(wire.path) for wire in way) > 4 * size):
                    found.append(Route(source.node, target.node, way, headed))
    if sum(route.headed for route in found) > len(found) / 2:
        found = [route for route in found if route.headed or _is_ruled(route.wires, size)]
    return found
