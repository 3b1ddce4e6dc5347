"""Reads a flowchart or a block diagram from its picture. No text is read until lines are seen to join boxes."""

import re
from dataclasses import replace
from statistics import mean, median

import numpy as np

from kg_pir.model import Box, Edge, Flowchart, Node
from kg_pir.recognisers.charts.flow import Route, is_headed, part_crossings, routes
from kg_pir.recognisers.charts.layers import MARGIN, layers_of, mended
from kg_pir.recognisers.charts.notes import as_answer, label_wires, pass_through_labels, take_numerals, titles, unboxed
from kg_pir.recognisers.charts.outlines import Face, find_outlines, may_be_chart
from kg_pir.recognisers.charts.tracing import find_wires
from kg_pir.recognisers.charts.wires import Wiring, nets
from kg_pir.recognisers.charts.writing import as_numeral, joined, notes_between, text_in

# A figure with more boxes is a table or a pattern.
MOST_BOXES = 150
# The least share of the boxes with writing that lines must join.
JOINED = 0.3
# The greatest share of them that have a wall in common with another.
CELLS = 0.7
# With more junctions for each box, or more line for each length of outline, it is a circuit, a grid or a machine.
MOST_JUNCTIONS, MOST_WIRE = 7, 4
_TERMINAL = re.compile(r"(?i)\W*(start|begin|end|stop|return|done|exit|finish|ende|开始|结束|開始|終了)\W*")


def _are_boxes(outlines: list[Face]) -> bool:
    """Rather than the cells of a table."""
    worded = [outline for outline in outlines if len(outline.letters) > 1 and not outline.is_frame]
    cells = sum(any(other in worded for other in outline.neighbours) for outline in worded)
    return 2 <= len(worded) <= MOST_BOXES and cells <= CELLS * len(worded)


def _at_corner(box: Box, point: np.ndarray, size: float) -> bool:
    return bool(np.abs(np.reshape(box, (2, 2)) - point).min(axis=0).max() < 0.5 * size)


def _is_wired(wiring: Wiring, outlines: list[Face]) -> bool:
    """Whether the lines between the boxes join them, and do little else."""
    linked: set[int] = set()
    for net in nets(wiring):
        ends = ((joint.node, joint.point) for joint in net if joint.node is not None)
        # A plain line from a corner is the side of a window or a table.
        nodes = {n for n, point in ends if is_headed(net) or not _at_corner(outlines[n].box, point, wiring.size)}
        linked |= nodes if len(nodes) > 1 else set()
    worded = {n for n, outline in enumerate(outlines) if len(outline.letters) > 1}
    frames = [outlines[n] for n in linked if outlines[n].is_frame]
    framed = {n for n in worded if any(frame.surrounds(outlines[n]) for frame in frames)}
    junctions = sum(len(joint.wires) > 2 for joint in wiring.joints)
    outlined = sum(2 * (outline.box.width + outline.box.height) for outline in outlines)
    if junctions > MOST_JUNCTIONS * len(worded) or sum(len(wire.path) for wire in wiring.wires) > MOST_WIRE * outlined:
        return False
    return len(worded & linked) >= max(2, JOINED * len(worded - (framed - linked)))


def _without_numeral(lines: list[str], inline: bool) -> tuple[str, str]:
    """A box's text, and the numeral that stands in it: on a line of its own, or at either end if that is the custom."""
    words = joined(lines).split()
    for parts in (lines, words) if inline else (lines,):
        for numeral, rest in ((parts[-1:], parts[:-1]), (parts[:1], parts[1:])):
            if rest and len(found := as_numeral(numeral[0])) > 1:
                return joined(rest), found
    return joined(lines), as_numeral(words[0]) if len(words) == 1 and len(words[0]) > 1 else ""


def _worded(texts: list[list[str]], numerals: dict[int, str]) -> list[tuple[str, str]]:
    """The text and the numeral of each box."""
    inside = [_without_numeral(lines, True) for lines in texts]
    inline = sum(bool(sign) and n not in numerals for n, (_, sign) in enumerate(inside)) > max(1, 0.4 * len(texts))
    numerals = {n: sign for n, sign in numerals.items() if not (inline and inside[n][1])}
    if sum(numeral.startswith("S") for numeral in numerals.values()) > len(numerals) / 2:
        lengths = {len(numeral) for numeral in numerals.values() if numeral.startswith("S")}
        numerals = {n: re.sub("^[358]", "S", sign) if len(sign) in lengths else sign for n, sign in numerals.items()}
    return [
        (joined(lines), numerals[n]) if n in numerals else _without_numeral(lines, inline)
        for n, lines in enumerate(texts)
    ]


def _settled(nodes: list[Node], found: list[Route]) -> list[Node]:
    """A box with round corners is an oval if it starts or ends the chart and the steps look otherwise."""
    inner = {route.source for route in found} & {route.target for route in found}
    steps = {n for n, node in enumerate(nodes) if node.shape == "rounded" and not _TERMINAL.fullmatch(node.text)}
    is_custom = steps & inner or len(steps) > 2 or len(steps) == len(nodes)
    return [
        replace(node, shape="oval" if _TERMINAL.fullmatch(node.text) or not is_custom else "rectangle")
        if node.shape == "rounded"
        else node
        for node in nodes
    ]


def _flows(nodes: list[Node]) -> bool:
    """Whether these are steps, so that even a line without a head has a direction."""
    lengths = [len(node.text) for node in nodes]
    return median(lengths) > 30 or any(
        node.shape == "diamond" or node.numeral.startswith("S") or _TERMINAL.fullmatch(node.text) for node in nodes
    )


def _chart(nodes: list[Node], found: list[Route], kept: list[int]) -> Flowchart:
    place = {n: k for k, n in enumerate(kept)}
    flows = _flows([nodes[n] for n in kept]) or mean(route.headed for route in found) > 0.6
    edges: dict[tuple[int, int], Edge] = {}
    for route in found:
        if route.source in place and route.target in place:
            ends = place[route.source], place[route.target]
            label = next((wire.label for wire in route.wires if wire.label), "")
            label = as_answer(label) if nodes[route.source].shape == "diamond" else label
            if ends not in edges or (label and not edges[ends].text):
                edges[ends] = Edge(*ends, label, bool(route.headed or flows))
    return Flowchart(tuple(nodes[n] for n in kept), tuple(edges[ends] for ends in sorted(edges)))


def read_chart(picture: np.ndarray) -> Flowchart | None:
    """The chart in a stored figure, with its nodes from top to bottom, or None if it shows none."""
    layers = layers_of(picture)
    if layers is None or not may_be_chart(layers):
        return None
    lines = mended(layers)
    outlines = find_outlines(layers, lines)
    if not _are_boxes(outlines):
        return None
    wiring, rims = find_wires(layers, lines, outlines)
    if not _is_wired(wiring, outlines):
        return None
    texts = [[] if outline.is_frame else text_in(outline, layers) for outline in outlines]
    is_worded = sum(bool(re.search(r"[^\W\d_]{2}", joined(lines))) for lines in texts) > 1
    # Some charts have only numerals in their boxes, and Korean cannot be read. Arrows tell that they are charts.
    unread = {n for n, outline in enumerate(outlines) if len(outline.letters) > 1 and not outline.is_frame}
    if not is_worded and (len(unread) < max(2, len(outlines) / 3) or not any(any(wire.heads) for wire in wiring.wires)):
        return None
    boxes = {n: rim for n, rim in enumerate(rims) if not outlines[n].is_frame}
    notes = pass_through_labels(wiring, notes_between(list(boxes.values()), layers), boxes)
    part_crossings(wiring)
    numerals = take_numerals(wiring, notes, rims)
    bare = unboxed(wiring, notes, len(outlines))
    notes = [note for note in notes if note not in bare]
    headings = titles({n: outline for n, outline in enumerate(outlines) if outline.is_frame}, notes, layers.size)
    worded = _worded([[headings[n].text] if n in headings else lines for n, lines in enumerate(texts)], numerals)

    def placed(box: Box) -> Box:
        return Box(*(side - MARGIN for side in box)).in_percent(*picture.shape[::-1])

    nodes = [Node(outline.shape, *words, placed(outline.box)) for outline, words in zip(outlines, worded, strict=True)]
    nodes += [Node("no_box", note.text, "", placed(note.box)) for note in bare]
    shapes = [node.shape for node in nodes]
    found = routes(wiring, shapes)
    label_wires(found, [note for note in notes if note not in headings.values()], shapes, layers.size)
    linked = {end for route in found if route.headed for end in (route.source, route.target)}
    ends = {end for route in found for end in (route.source, route.target)}
    kept = [n for n in boxes if nodes[n].text or nodes[n].numeral or n in linked | unread]
    kept += [n for n in range(len(nodes)) if n not in boxes and n in (ends if nodes[n].text else linked)]
    kept.sort(key=lambda n: (nodes[n].box or (0, 0))[1::-1])
    if not (found and kept):
        return None
    chart = _chart(_settled(nodes, found), found, kept)
    return chart if chart.edges else None
