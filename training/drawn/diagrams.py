"""Flowcharts, block diagrams, circuits, graphs and molecules."""

import math
from itertools import pairwise, product
from typing import Any

import numpy as np

from training.drawn.pen import Pen, Point


def flowchart(pen: Pen) -> None:
    count, decides, ends = pen.randint(3, 10), pen.chance(0.55), pen.chance(0.6)
    pitch = min(pen.uniform(150, 300), 1500 / count)
    width, height = pen.uniform(280, 560 if decides else 1100), pitch * pen.uniform(0.5, 0.78)
    x, prefix = 100 + width / 2, pen.choice(("", "S"))
    for n in range(count):
        y = 50 + pitch * (n + 0.5)
        if n < count - 1:
            pen.arrow((x, y), (x, y + pitch - height / 2))
        if ends and n in (0, count - 1):
            pen.shape(pen.choice(("round", "round", "oval")), x, y, 220, min(height, 80))
            pen.text("END" if n else "START", x, y)
            continue
        asks = decides and n < count - 1 and pen.chance(0.4)
        if asks:
            aside, back = x + width + pen.uniform(60, 160), 50 + pitch * pen.randint(1, count - 1)
            pen.arrow((x, y), (aside, y), (aside, back), (x, back))
            pen.text("NO", x + width / 2 + 30, y - 20)
            pen.text("YES", x + 45, y + height / 2 + 12)
            if pen.chance(0.6):
                pen.shape("box", aside, (y + back) / 2, width * 0.8, height * 0.8)
                pen.fill(aside, (y + back) / 2, width * 0.8, height * 0.8, verb=True)
        pen.shape("diamond" if asks else "box", x, y, width, height)
        pen.fill(x, y, width / (1 + asks), height / (1 + asks), verb=True)
        pen.numeral(x + width / (2 + 2 * asks), y - height / 4, prefix)


def block_diagram(pen: Pen) -> None:
    columns, rows = pen.randint(2, 6), pen.randint(1, 6)
    across, down = min(1400 / columns, 460), min(1400 / rows, pen.uniform(140, 300))
    cells = [(100 + across * (i + 0.5), 100 + down * (j + 0.5)) for i, j in product(range(columns), range(rows))]
    blocks = pen.sample(cells, max(2, int(len(cells) * pen.uniform(0.55, 1))))
    for _ in range(pen.choice((0, 0, 1, 1, 2, 3))):
        (x0, x1), (y0, y1) = map(sorted, zip(*pen.sample(blocks, 2), strict=True))
        x0, x1, y0, y1 = x0 - across * 0.46, x1 + across * 0.46, y0 - down * 0.46, y1 + down * 0.46
        pen.line((x0, y0), (x1, y0), (x1, y1), (x0, y1), (x0, y0), dashed=pen.chance(0.4))
    width, height, straight = across * pen.uniform(0.5, 0.8), down * pen.uniform(0.4, 0.75), pen.chance(0.2)
    for start in blocks[: pen.choice((2, 99, 99, 99))]:
        x, y = pen.choice(sorted(set(blocks) - {start}, key=lambda other: math.dist(start, other))[:4])
        end = (x - math.copysign(width / 2, x - start[0]), y) if x != start[0] else (x, y)
        (pen.arrow if pen.chance(0.6) else pen.line)(start, *[(start[0], y)] * (not straight), end)
    kinds, worded = pen.choice((["box"], ["box"], ["box"] * 4 + ["round", "oval", "cylinder"])), pen.chance(0.85)
    for x, y in blocks:
        tall = height * pen.choice((1, 1, 1, 1.25, 0.7))
        pen.shape(pen.choice(kinds), x, y, width, tall)
        if worded:
            pen.fill(x, y, width * 0.8, tall)
        pen.numeral(x + width / 3, y - tall / 2, reach=35)


def _component(pen: Pen, start: Point, end: Point) -> None:
    along = np.subtract(end, start) / math.dist(start, end)
    middle, size = np.add(start, end) / 2, min(45, math.dist(start, end) / 4)

    def at(u: float, v: float) -> Point:
        x, y = middle + size * (u * along + v * np.array([-along[1], along[0]]))
        return x, y

    coil = [(t / 12.5 - 1 + 0.2 * math.sin(t), 0.35 * math.cos(t)) for t in np.arange(0, 25, 0.4)]
    zigzag = [(-1, 0), *((k / 3 - 0.85, 0.3 * (-1) ** k) for k in range(6)), (1, 0)]
    leads = [[(-1, 0), (-0.2, 0)], [(0.2, 0), (1, 0)]]
    strokes: Any = pen.choice(
        (
            [zigzag],
            [zigzag],
            [coil],
            [[(-1, -0.3), (1, -0.3), (1, 0.3), (-1, 0.3), (-1, -0.3)]],
            [*leads, [(-0.2, -0.6), (-0.2, 0.6)], [(0.2, -0.6), (0.2, 0.6)]],
            [[(-1, 0), (1, 0)], [(0.4, 0), (-0.4, 0.5), (-0.4, -0.5), (0.4, 0)], [(0.4, -0.5), (0.4, 0.5)]],
            [[(-1, 0), (-0.5, 0), (-0.5, 0.6), (0.5, 0.6), (0.5, 0), (1, 0)], [(-0.5, 0.9), (0.5, 0.9)]],
            [[(-1, 0), (0.6, 0.6)]],
            [[(math.cos(t), math.sin(t)) for t in np.arange(0, 6.4, 0.2)]],
        )
    )
    pen.line(start, at(-1, 0))
    pen.line(at(1, 0), end)
    for stroke in strokes:
        pen.line(*(at(u, v) for u, v in stroke))
    pen.text(f"{pen.choice('RRCLDQ1')}{pen.randint(1, 40)}", *at(0, -1.4))


def circuit(pen: Pen) -> None:
    xs, ys = (100 + np.cumsum([pen.uniform(110, 200) for _ in range(pen.randint(3, most))]) for most in (8, 6))
    wires = [((a, y), (b, y)) for a, b in pairwise(xs) for y in ys if y in (ys[0], ys[-1]) or pen.chance(0.45)]
    wires += [((x, a), (x, b)) for a, b in pairwise(ys) for x in xs if pen.chance(0.7)]
    for start, end in wires:
        if pen.chance(0.5 if start[0] == end[0] else 0.25):
            _component(pen, start, end)
        else:
            pen.line(start, end)
        if pen.chance(0.4):
            pen.shape("oval", *end, 14, 14, fill=0)
    for x in pen.sample(list(xs), pen.randint(0, 2)):
        pen.line((x, ys[-1]), (x, ys[-1] + 40))
        for n in range(3):
            pen.line((x - 30 + 10 * n, ys[-1] + 40 + 10 * n), (x + 30 - 10 * n, ys[-1] + 40 + 10 * n))
    for _ in range(pen.choice((0, 0, 1, 2))):
        pen.shape("box", pen.choice(xs), pen.choice(ys[1:]), pen.uniform(90, 200), pen.uniform(90, 250))


def _series(pen: Pen, kind: str, t: np.ndarray) -> np.ndarray:
    """Values from 0 to 1."""
    if kind == "pulses":
        return np.repeat(pen.choices((0.1, 0.9), k=20), len(t) // 20)
    if kind == "peaks":
        values = sum(pen.random() / (1 + ((t - pen.random()) * pen.uniform(40, 200)) ** 2) for _ in range(9))
    elif kind == "wave":
        values = sum(np.sin(t * pen.uniform(5, 120)) * np.exp(-t * pen.uniform(0, 3)) for _ in range(3))
    else:
        values = np.polyval([pen.gauss(0, 1) for _ in range(4)], t) + np.tanh((t - pen.random()) * pen.uniform(0, 9))
    return pen.uniform(0, 0.2) + pen.uniform(0.4, 0.8) * (values - np.min(values)) / np.ptp(values)


def _plot(pen: Pen, kind: str, left: float, bottom: float, width: float, height: float, axes: str) -> None:
    right, top, ticks = left + width, bottom - height, pen.randint(3, 9)
    pen.line((left, top), (left, bottom), (right, bottom), *[(right, top), (left, top)] * (axes in ("frame", "grid")))
    for share in np.linspace(0, 1, ticks).tolist() if axes != "bare" else ():
        x, y = left + share * width, bottom - share * height
        pen.draw.line((x, bottom, x, top if axes == "grid" else bottom - 12), 0, 2)
        pen.draw.line((left, y, right if axes == "grid" else left + 12, y), 0, 2)
        pen.text(f"{share * (ticks - 1) * 10:.0f}", x, bottom + 24)
        pen.text(f"{share:.1f}", left - 10, y, "rm")
    pen.text(pen.words(2), left + width / 2, bottom + 58)
    if kind == "bars":
        count = pen.randint(3, 12)
        for n in range(count):
            x, tall = left + width * (n + 0.6) / (count + 0.2), height * pen.uniform(0.05, 0.9)
            pen.shape("box", x, bottom - tall / 2, width / count * 0.6, tall, pen.choice((0, 0, 150, 255)))
            pen.line((x, bottom - tall), (x, bottom - tall - 20))
        return
    t = np.linspace(0, 1, 12 if kind == "points" else 400)
    for n in range(pen.randint(1, 4) if kind in ("points", "curve") else 1):
        points = list(zip(left + t * width, bottom - _series(pen, kind, t) * height, strict=True))
        pen.line(*(points[::8] if n % 2 and kind == "curve" else points), dashed=n % 2 == 1)
        for point in points if kind == "points" else ():
            pen.shape(("oval", "box", "diamond", "oval")[n], *point, 18, 18, 255 * (n > 1))
        if pen.chance(0.4):
            pen.numeral(*pen.choice(points))


def graph(pen: Pen) -> None:
    kind = pen.choice(("curve", "curve", "points", "bars", "peaks", "wave", "pulses"))
    columns, rows = pen.choice(((1, 1),) * 5 + ((2, 2), (1, 2), (3, 1), (1, 3)))
    columns, rows = (1, pen.randint(3, 8)) if kind == "pulses" else (columns, rows)
    axes = "bare" if kind == "pulses" else pen.choice(("frame", "grid", "ticks", "ticks", "bare"))
    across, down = pen.uniform(900, 1450) / columns, pen.uniform(750 + 80 * rows, 1450) / rows
    for i, j in product(range(columns), range(rows)):
        _plot(pen, kind, 120 + i * across, (j + 1) * down - 20, across - 110, down - 90, axes)


def molecule(pen: Pen) -> None:
    bond, atoms = pen.uniform(45, 75), []

    def step(point: Point, angle: float) -> Point:
        end = point[0] + bond * math.cos(angle), point[1] + bond * math.sin(angle)
        pen.line(point, end)
        return end

    for row in range(pen.choice((1, 1, 2, 3))):
        at, turn = (100.0, 300.0 + 480 * row), math.pi / 6
        for _ in range(pen.randint(2, 8)):
            if pen.chance(0.5):
                sides = pen.choice((5, 6, 6, 6))
                ring = [at]
                for n in range(sides):
                    ring.append(step(ring[-1], -math.pi / 2 + math.pi / sides + 2 * math.pi * n / sides))
                centre = np.mean(ring[1:], axis=0)
                for pair in list(pairwise(ring))[:: pen.choice((2, 2, 9))]:
                    pen.line(*map(tuple, centre + 0.78 * (np.array(pair) - centre)))
                atoms += [(pen.choice(ring), pen.choice("NNOS"))] * pen.chance(0.4)
                at = ring[3]
            elif pen.chance(0.6):
                atoms.append((step(at, -math.copysign(math.pi / 2, turn)), pen.choice(("O", "OH", "R1", "Cl", "CH3"))))
            at, turn = step(at, turn), -turn
            atoms += [(at, pen.choice(("N", "O", "NH")))] * pen.chance(0.3)
    for (x, y), name in atoms:
        pen.draw.ellipse((x - 18, y - 18, x + 18, y + 18), 255)
        pen.text(name, x, y, size=bond / 2)
