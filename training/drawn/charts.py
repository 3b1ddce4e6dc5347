"""Flowcharts with known graphs, drawn in many styles and then scanned badly."""

import math
import textwrap
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
from PIL import Image, ImageDraw

from kg_pir.ingestion.pictures import stored
from kg_pir.model import Box, Edge, Flowchart, Node
from training.drawn.pen import Pen, Point, font_of
from training.drawn.procedures import procedure

# The width and height of each shape, over those of its text.
_ROOM = {"diamond": (1.9, 1.9), "oval": (1.4, 1.1), "parallelogram": (1.25, 1), "double_rectangle": (1.2, 1)}


def _arc(x: float, y: float, across: float, down: float, start: float, end: float) -> list[Point]:
    return [
        (x + across * math.cos(turn), y + down * math.sin(turn)) for turn in np.radians(np.linspace(start, end, 25))
    ]


class _Draughtsman:
    """Lays a chart out along its main line, in the coordinates (aside, along), which a chart on its side swaps."""

    def __init__(self, pen: Pen, chart: Flowchart, main: int) -> None:
        self.pen, self.chart, self.main, self.unit = pen, chart, main, pen.size
        self.sideways, self.wrap = main < 7 and pen.chance(0.2), pen.randint(14, 40)
        self.head = pen.choice(("filled",) * 5 + ("open", "open", "hollow", "small", "none"))
        self.head = "filled" if self.sideways and self.head == "none" else self.head
        self.shadow, self.round, self.hexagons = pen.chance(0.15), pen.chance(0.15), pen.chance(0.15)
        self.ellipses, self.dashes, self.inline = pen.chance(0.4), pen.choice((0, 0, 0, 0.25)), pen.chance(0.15)
        self.numerals = pen.choice(("leader", "leader", "leader", "beside", "inside", "inline"))
        self.padding = pen.choice((0.15, 0.5, 0.8, 1.2)) * self.unit
        self.tight, self.bends = pen.chance(0.25), pen.choice((0, 0, 0.7)) * self.unit
        self.shading, self.merge_heads = pen.choice((255,) * 9 + (235,)), pen.chance(0.7)
        self.texts = [self._wrapped(node) for node in chart.nodes]
        self.halves = [self._half(node, text) for node, text in zip(chart.nodes, self.texts, strict=True)]
        self.detours = {edge.target: edge.source for edge in chart.edges if edge.target >= main}
        self.gap, along = pen.uniform(2.4, 4) * self.unit * (1.6 if self.sideways else 1), 4.0 * self.unit
        self.centres = []
        for n in range(main):
            half = max(self.halves[k][1] for k in range(len(chart.nodes)) if self.detours.get(k, k) == n)
            self.centres.append((0.0, along + half))
            along += 2 * half + self.gap
        trunk = max(half[0] for half in self.halves[:main]) + 5 * self.unit
        wing = max((half[0] for half in self.halves[main:]), default=0)
        self.centres += [(trunk + wing, self.centres[self.detours[n]][1]) for n in range(main, len(chart.nodes))]
        self.lanes = {-1: trunk, 1: trunk + 2 * wing}
        self.middle = trunk + (2 * len(chart.edges) - 2 * main + 8) * self.unit
        pen.page = Image.new("L", tuple(map(int, self.at(self.middle + 2 * wing, along + 3 * self.unit))), 255)  # type: ignore[arg-type]
        pen.draw = ImageDraw.Draw(pen.page)

    def at(self, aside: float, along: float) -> Point:
        return (along, aside + self.middle) if self.sideways else (aside + self.middle, along)

    def _extent(self, text: str) -> Box:
        return Box(*self.pen.draw.textbbox((0, 0), text, font_of(self.pen.face, self.pen.size), "mm"))

    def _wrapped(self, node: Node) -> str:
        text = f"{node.text} {node.numeral}" if self.numerals == "inline" else node.text
        text = textwrap.fill(text, 14 if node.shape == "diamond" or self.sideways else self.wrap)
        return f"{text}\n{node.numeral}" if node.numeral and self.numerals == "inside" else text

    def _half(self, node: Node, text: str) -> Point:
        box = self._extent(text)
        across, down = _ROOM.get(node.shape, (1, 1))
        across, down = (1.35, 1.5) if self.tight and node.shape == "diamond" else (across, down)
        width, height = box.width / 2 * across + self.padding + 8, box.height / 2 * down + self.padding + 8
        height += self.unit * (node.shape == "cylinder")
        if node.shape == "circle":
            width = height = self.unit
        return (height, width) if self.sideways else (width, height)

    def _strokes(self, shape: str, w: float, h: float) -> list[list[Point]]:
        """About the origin, given half the width and half the height. The first is the outline."""
        if shape == "diamond":
            flat = w - 0.7 * h if self.hexagons and w > 1.5 * h else 0
            return [[(-w, 0), (-flat, -h), (flat, -h), (w, 0), (flat, h), (-flat, h)]]
        if shape == "parallelogram":
            lean = min(0.35 * h, 0.15 * w)
            return [[(-w + lean, -h), (w + lean, -h), (w - lean, h), (-w - lean, h)]]
        if shape == "cylinder":
            lid = 0.55 * self.unit
            return [
                _arc(0, lid - h, w, lid, 180, 360) + _arc(0, h - lid, w, lid, 0, 180),
                _arc(0, lid - h, w, lid, 0, 180),
            ]
        if shape == "circle" or (shape == "oval" and self.ellipses):
            return [_arc(0, 0, w, h, 0, 360)]
        r = min(h, w) if shape == "oval" else min(0.4 * h, self.unit) * (self.round and shape == "rectangle")
        corners = ((w - r, h - r), (r - w, h - r), (r - w, r - h), (w - r, r - h))
        outline = [point for n, (x, y) in enumerate(corners) for point in _arc(x, y, r, r, 90 * n, 90 * n + 90)]
        bars = [[(x, -h), (x, h)] for x in (0.87 * w, -0.87 * w)] if shape == "double_rectangle" else []
        return [outline, *bars] * (shape != "no_box")

    def node(self, n: int) -> None:
        pen, node, (x, y) = self.pen, self.chart.nodes[n], self.at(*self.centres[n])
        w, h = self.halves[n][:: -1 if self.sideways else 1]
        dashed = node.shape == "rectangle" and not (self.round or self.shadow) and pen.chance(self.dashes)
        for k, stroke in enumerate(self._strokes(node.shape, w, h)):
            points = list(dict.fromkeys((x + dx, y + dy) for dx, dy in stroke))
            if k == 0 and self.shadow:
                pen.draw.polygon([(u + 0.25 * self.unit, v + 0.25 * self.unit) for u, v in points], 0)
            if k == 0:
                pen.draw.polygon(points, self.shading)
            pen.line(*points, *points[:2] * (k == 0), dashed=dashed)
        pen.text(self.texts[n], x, y + 0.45 * self.unit * (node.shape == "cylinder"))
        if node.numeral and self.numerals in ("leader", "beside"):
            start = (x + w / 2, y - h / 2) if node.shape == "diamond" and not self.hexagons else (x + 0.6 * w, y - h)
            end = (start[0] + 1.2 * self.unit, start[1] - self.unit)
            if self.numerals == "leader":
                pen.draw.line([start, (start[0] + 0.4 * self.unit, end[1] + 0.3 * self.unit), end], 0, 2, "curve")
            pen.text(node.numeral, end[0] + 5, end[1] + 0.2 * self.unit * (self.numerals == "beside"), "lm")

    def arrow(self, route: list[Point], label: str, head: str) -> None:
        pen, points = self.pen, [self.at(*point) for point in route]
        bent = [points[0]]
        for before, corner, after in zip(points, points[1:], points[2:], strict=False):
            bent += [tuple(corner + self.bends * np.sign(np.subtract(end, corner))) for end in (before, after)]
        pen.line(*bent, points[-1], dashed=pen.chance(self.dashes))
        first, *_, last = (np.subtract(b, a) / math.dist(a, b) for a, b in pairwise([*points, *points[-2:]]))
        if head != "none":
            length = (0.35 if head == "small" else 0.6) * self.unit + 2 * pen.width
            barbs = [tuple(points[-1] - length * (last + side * last[::-1] * (1, -1))) for side in (-0.38, 0.38)]
            if head != "open":
                pen.draw.polygon([points[-1], *barbs], 255 * (head == "hollow"))
            pen.draw.line([barbs[0], points[-1], barbs[1], *barbs[: head != "open"]], 0, pen.width)
        if label and self.inline and math.dist(*points[:2]) > 4.5 * self.unit:
            x, y = points[0] + 2.2 * self.unit * first
            pen.draw.rectangle(tuple(np.add(self._extent(label).grown(6), (x, y, x, y))), 255)
            pen.text(label, x, y)
        elif abs(first[0]) > 0.5:
            pen.text(label, points[0][0] + 1.5 * self.unit * first[0], points[0][1] - 0.75 * self.unit)
        else:
            pen.text(label, points[0][0] - 0.5 * self.unit, points[0][1] + 0.8 * self.unit * first[1], "rm")

    def edge(self, edge: Edge, entered: set[tuple[int, int]]) -> None:
        (u, v), (to_u, to_v) = self.centres[edge.source], self.centres[edge.target]
        (w, h), (to_w, to_h) = self.halves[edge.source], self.halves[edge.target]
        if edge.target == edge.source + 1 < self.main:
            self.arrow([(u, v + h), (u, to_v - to_h)], edge.text, self.head)
        elif edge.target >= self.main:
            self.arrow([(u + w, v), (to_u - to_w, v)], edge.text, self.head)
        else:
            side = 1 if edge.source >= self.main else self.pen.choice((-1, 1))
            self.lanes[side] += 1.8 * self.unit
            lane, is_plain = side * self.lanes[side], self.chart.nodes[edge.target].shape in ("rectangle", "oval")
            head = "filled" if self.head == "none" else self.head
            if is_plain and (edge.target, side) not in entered and self.pen.chance(0.5):
                entered.add((edge.target, side))
                end = (side * to_w, to_v)
            else:
                end = (0, to_v - to_h - self.gap * self.pen.uniform(0.42, 0.52))
                head = head if self.merge_heads or self.head == "none" else "none"
            self.arrow([(u + side * w, v), (lane, v), (lane, end[1]), end], edge.text, head)


def _scanned(pen: Pen) -> np.ndarray:
    if pen.chance(0.3):  # rows and columns that the scanner dropped
        for _ in range(6):
            x, y = pen.uniform(0, pen.page.width), pen.uniform(0, pen.page.height)
            pen.draw.line(pen.choice(((0, y, pen.page.width, y), (x, 0, x, pen.page.height))), 255, 1)
    for _ in range(pen.choice((0, 0, 40, 300))):
        x, y, size = pen.uniform(0, pen.page.width), pen.uniform(0, pen.page.height), pen.uniform(1, 3)
        pen.draw.ellipse((x, y, x + size, y + size), 0)
    page = pen.scanned()
    if pen.chance(0.2):  # a picture of low resolution, as many offices publish
        page = cv2.resize(page, None, fx=0.6, fy=0.6, interpolation=cv2.INTER_AREA)
    elif pen.chance(0.2):  # grey lines, dithered to black and white
        page = np.asarray(Image.fromarray(np.maximum(page, pen.randint(40, 110))).convert("1").convert("L"))
    return stored(page)


def drawn_chart(seed: int) -> tuple[np.ndarray, Flowchart]:
    """A figure as a store keeps it, and what it shows."""
    pen = Pen(f"chart {seed}")
    pen.size, pen.width = pen.randint(24, 40), pen.randint(2, 4)
    chart, main = procedure(pen, pen.randint(3, 9))
    case, prefix = pen.choice((str.upper, str.capitalize)), pen.choice(("", "S"))
    nodes = [
        replace(
            node,
            text=case(node.text),
            numeral=f"{prefix}{202 + 2 * n}" * (node.shape not in ("oval", "circle", "no_box")),
        )
        for n, node in enumerate(chart.nodes)
    ]
    draughtsman = _Draughtsman(pen, replace(chart, nodes=tuple(nodes)), main)
    for n in range(len(nodes)):
        draughtsman.node(n)
    entered: set[tuple[int, int]] = set()
    for edge in chart.edges:
        draughtsman.edge(edge, entered)
    if pen.chance(0.1):
        right, bottom = pen.page.width - 20, pen.page.height - 20
        pen.line((20, 20), (right, 20), (right, bottom), (20, bottom), (20, 20), dashed=pen.chance(0.5))
    pen.text("FIG. 3", pen.page.width / 2, pen.page.height - 2 * pen.size, size=1.5 * pen.size)
    return _scanned(pen), draughtsman.chart
