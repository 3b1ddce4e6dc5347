"""Gives each note between the boxes its part: a node's numeral, an edge's label, or a node without a box."""

import re

import numpy as np

from kg_pir.model import Box
from kg_pir.recognisers.charts.arrowheads import heading
from kg_pir.recognisers.charts.faces import Face
from kg_pir.recognisers.charts.flow import Route, is_headed
from kg_pir.recognisers.charts.wires import Joint, Wiring, distance, loose_pairs, net_of
from kg_pir.recognisers.charts.writing import Note

# Letter heights: how far a note may stand from its leader line, from an arrow, from its edge and from its box.
FROM_END, FROM_ARROW, FROM_EDGE, FROM_BOX = 1.5, 2.2, 1.6, 2.5
_ANSWER = re.compile(r"(?i)\W*(y|n|yes|no|true|false|ja|nein|oui|non|是|否|はい|いいえ)\W*")
_NAME = re.compile(r"[^\W\d_]{2}|^[A-H]$")
_MISREAD = {
    "Yes": re.compile(r"(?i).?es|ye.?|[il|] ?yes|yes ?[il|]"),
    "No": re.compile(r"(?i)[ykmhv]o|n0|[il|] ?no|no ?[il|]"),
}


def _gaps(box: Box, points: np.ndarray) -> np.ndarray:
    return np.hypot(*np.maximum(box[:2] - points, points - box[2:]).clip(0).T)


def _pointed_at(joint: Joint, notes: list[Note], size: float) -> Note | None:
    ahead = joint.point + heading(joint.wires[0].towards(joint), size) * np.arange(0, FROM_ARROW * size, 2)[:, None]
    hits = [(gaps.argmin(), n) for n, note in enumerate(notes) if (gaps := _gaps(note.box, ahead)).min() < 0.3 * size]
    return notes[min(hits)[1]] if hits else None


def pass_through_labels(wiring: Wiring, notes: list[Note], rims: dict[int, np.ndarray]) -> list[Note]:
    """Mends the lines that a label interrupts, and those with a long gap. Returns the other notes."""
    size, words, used = wiring.size, [note for note in notes if not note.is_numeral], set()
    for a, b in loose_pairs(wiring, 20 * size):
        if a.wires and b.wires:
            note, is_near = _pointed_at(a, words, size), np.hypot(*(a.point - b.point)) < 2.5 * size
            is_entered = a.wires[0].points_to(a) or b.wires[0].points_to(b)
            if note and note is _pointed_at(b, words, size) and (_ANSWER.fullmatch(note.text) or not is_entered):
                wiring.splice(a.wires[0], a, b.wires[0], b, note.text)
                used.add(note)
            elif is_near and not note:
                wiring.splice(a.wires[0], a, b.wires[0], b)
    for joint in wiring.joints:
        if joint.is_loose and (note := _pointed_at(joint, words, size)) and not joint.wires[0].points_to(joint):
            way = heading(joint.wires[0].towards(joint), size)
            beyond = joint.point + way * (np.abs(way) @ (note.box.width, note.box.height) + size)
            gap, node = min((distance(rim, beyond), n) for n, rim in rims.items())
            if gap < 0.8 * size:
                joint.node, joint.wires[0].label = node, note.text
                used.add(note)
    return [note for note in notes if note not in used]


def take_numerals(wiring: Wiring, notes: list[Note], rims: list[np.ndarray]) -> dict[int, str]:
    """The numeral of each node: at the end of a leader line, or else beside it. Leader lines are taken away."""
    size, numerals, led = wiring.size, [note for note in notes if note.is_numeral], set()
    if sum(len(note.text) > 2 for note in numerals) > len(numerals) / 2:  # any hook of a line reads as a digit
        numerals = [note for note in numerals if len(note.text) > 1]
    found: dict[int, str] = {}
    loose = [joint for joint in wiring.joints if joint.is_loose]
    points = np.array([joint.point for joint in loose]).reshape(-1, 2)
    near = [(gap, k, n) for n, note in enumerate(numerals) for k, gap in enumerate(_gaps(note.box, points))]
    for _, k, n in sorted(item for item in near if item[0] < FROM_END * size):
        if n in led or not loose[k].wires:
            continue
        nodes = {joint.node for joint in net_of(loose[k]) if joint.node is not None}
        if len(nodes) == 1:
            found.setdefault(nodes.pop(), numerals[n].text)
            led.add(n)
        elif nodes and len(loose[k].wires[0].path) > size:  # it names a line
            wiring.remove(loose[k].wires[0])
            led.add(n)
    beside = [
        (abs(distance(rim, np.array(note.box.centre))) - note.box.width / 2, node, n)
        for n, note in enumerate(numerals)
        for node, rim in enumerate(rims)
        if n not in led and node not in found
    ]
    for gap, node, n in sorted(beside):
        if gap < FROM_BOX * size and n not in led and node not in found:
            found[node] = numerals[n].text
            led.add(n)
    return found


def unboxed(wiring: Wiring, notes: list[Note], count: int) -> list[Note]:
    """The notes at which arrows start or end. They become the nodes after the first `count`."""
    words = [note for note in notes if not note.is_numeral and not _ANSWER.fullmatch(note.text)]
    words = [note for note in words if _NAME.search(note.text)]
    nodes: list[Note] = []
    for joint in wiring.joints:
        if not joint.is_loose or len(joint.wires[0].path) < 0.8 * wiring.size:
            continue
        note, net = _pointed_at(joint, words, wiring.size), net_of(joint)
        is_ruled = np.abs(heading(joint.wires[0].towards(joint), wiring.size)).max() > 0.97
        if note and is_headed(net) and is_ruled and any(end.node is not None for end in net):
            nodes += [note] * (note not in nodes)
            joint.node = count + nodes.index(note)
    return nodes


def titles(frames: dict[int, Face], notes: list[Note], size: float) -> dict[int, Note]:
    """The first note in each frame, if it stands near the top or is the frame's only one."""
    found, free = {}, [note for note in notes if not note.is_numeral and not _ANSWER.fullmatch(note.text)]
    for n, frame in sorted(frames.items(), key=lambda item: item[1].area):
        own = [note for note in free if frame.box.holds(note.box.centre)]
        free = [note for note in free if note not in own]
        if own and (len(own) == 1 or own[0].box.top - frame.box.top < FROM_BOX * size):
            found[n] = own[0]
    return found


def as_answer(label: str) -> str:
    """A decision's label, mended if it is one letter off. Such short words often touch their line."""
    for answer, misread in _MISREAD.items():
        if misread.fullmatch(label) and label.lower() != answer.lower():
            return answer.upper() if label.isupper() else answer
    return label


def label_wires(found: list[Route], notes: list[Note], shapes: list[str], size: float) -> None:
    """A label goes to the nearest wire, and an answer rather to one that leaves a decision."""
    asked = {route.wires[0] for route in found if shapes[route.source] == "diamond"}
    wires = list(dict.fromkeys(wire for route in found for wire in route.wires))
    near = [
        (_gaps(note.box, wire.path).min() / size - (0.6 + (wire in asked)) * bool(_ANSWER.fullmatch(note.text)), k, n)
        for n, note in enumerate(notes)
        for k, wire in enumerate(wires)
        if not note.is_numeral
    ]
    used = set()
    for gap, k, n in sorted(near):
        if gap < FROM_EDGE and n not in used and not wires[k].label:
            wires[k].label = notes[n].text
            used.add(n)
