"""Draws the sample figures. Each function fills a square of 300 points whose corner is the origin."""

import math
from collections.abc import Callable, Sequence

from reportlab.pdfgen.canvas import Canvas

SIDE = 300
Drawing = Callable[[Canvas], None]


def _numeral(canvas: Canvas, text: str, at: tuple[float, float], to: tuple[float, float]) -> None:
    canvas.setFont("Helvetica", 12)
    canvas.drawCentredString(at[0], at[1] - 4, text)
    share = 14 / math.dist(at, to)
    canvas.line(at[0] + (to[0] - at[0]) * share, at[1] + (to[1] - at[1]) * share, *to)


def _polyline(canvas: Canvas, points: Sequence[tuple[float, float]]) -> None:
    canvas.lines([(*start, *end) for start, end in zip(points, points[1:], strict=False)])  # noqa: RUF007


def _hatched(canvas: Canvas, x: float, y: float, width: float, height: float) -> None:
    canvas.rect(x, y, width, height)
    for offset in range(-int(height), int(width), 7):
        start, end = max(0, -offset), min(height, width - offset)
        canvas.line(x + offset + start, y + start, x + offset + end, y + end)


def _arrow(canvas: Canvas, start: tuple[float, float], end: tuple[float, float]) -> None:
    canvas.line(*start, *end)
    heading = math.atan2(end[1] - start[1], end[0] - start[0])
    for side in (-0.4, 0.4):
        canvas.line(*end, end[0] - 7 * math.cos(heading + side), end[1] - 7 * math.sin(heading + side))


def lens_barrel(lenses: int) -> Drawing:
    def draw(canvas: Canvas) -> None:
        _hatched(canvas, 30, 215, 240, 22)
        _hatched(canvas, 30, 63, 240, 22)
        for n in range(lenses):
            x, bulge = 60 + n * 180 / max(1, lenses - 1), 12 + 5 * (n % 2)
            canvas.ellipse(x - bulge, 85, x + bulge, 215)
        canvas.line(10, 150, 290, 150)
        _numeral(canvas, "10", (110, 275), (130, 237))
        _numeral(canvas, "12", (15, 190), (50, 175))
        _numeral(canvas, "14", (285, 110), (250, 125))

    return draw


def gears(teeth: int) -> Drawing:
    def draw(canvas: Canvas) -> None:
        for (x, y), radius, count in (((110, 150), 85, teeth), ((238, 150), 45, teeth // 2)):
            steps = [(n * math.pi / (2 * count), radius + (6 if n % 4 < 2 else -6)) for n in range(4 * count + 1)]
            _polyline(canvas, [(x + reach * math.cos(angle), y + reach * math.sin(angle)) for angle, reach in steps])
            canvas.circle(x, y, radius / 5)
            canvas.circle(x, y, radius * 0.7)
        _numeral(canvas, "20", (40, 270), (70, 226))
        _numeral(canvas, "22", (265, 240), (248, 198))

    return draw


def piston(stroke: int) -> Drawing:
    def draw(canvas: Canvas) -> None:
        for box in ((80, 40, 20, 220), (200, 40, 20, 220), (80, 260, 140, 20), (100, 120 + stroke, 100, 45)):
            _hatched(canvas, *box)
        canvas.rect(143, 10, 14, 110 + stroke)
        _numeral(canvas, "30", (35, 230), (80, 215))
        _numeral(canvas, "32", (268, 170 + stroke), (190, 145 + stroke))
        _numeral(canvas, "34", (205, 15), (157, 25))

    return draw


def housing(depth: int) -> Drawing:
    def draw(canvas: Canvas) -> None:
        canvas.rect(30, 40, 160, 130)
        _polyline(
            canvas,
            [(30, 170), (30 + depth, 170 + depth), (190 + depth, 170 + depth), (190 + depth, 40 + depth), (190, 40)],
        )
        canvas.line(190, 170, 190 + depth, 170 + depth)
        for radius in (45, 36):
            canvas.circle(110, 105, radius)
        _numeral(canvas, "40", (30, 240), (70, 190))
        _numeral(canvas, "12", (75, 12), (100, 62))

    return draw


def flowchart(*steps: str) -> Drawing:
    def draw(canvas: Canvas) -> None:
        pitch = SIDE / len(steps)
        for n, step in enumerate(steps):
            top = SIDE - n * pitch
            if step.endswith("?"):
                _polyline(canvas, [(150, top), (250, top - 20), (150, top - 40), (50, top - 20), (150, top)])
            else:
                canvas.rect(60, top - 40, 180, 40)
            canvas.setFont("Helvetica", 10)
            canvas.drawCentredString(150, top - 24, step)
            _numeral(canvas, f"S{n + 1}0", (285, top - 8), (243, top - 17))
            if n:
                _arrow(canvas, (150, top + pitch - 40), (150, top))

    return draw


def circuit(branches: int) -> Drawing:
    def draw(canvas: Canvas) -> None:
        canvas.lines(
            [
                (30, 240, 270, 240),
                (30, 60, 270, 60),
                (30, 60, 30, 144),
                (30, 156, 30, 240),
                (12, 156, 48, 156),
                (21, 144, 39, 144),
            ]
        )
        for n in range(branches):
            x = 270 - n * 180 / branches
            _polyline(
                canvas, [(x, 240), (x, 185), *((x + 9 * (-1) ** k, 180 - 10 * k) for k in range(7)), (x, 115), (x, 60)]
            )
        _numeral(canvas, "50", (72, 185), (46, 160))
        _numeral(canvas, "52", (240, 275), (230, 240))

    return draw


def graph(damping: float) -> Drawing:
    def draw(canvas: Canvas) -> None:
        _arrow(canvas, (30, 40), (290, 40))
        _arrow(canvas, (30, 40), (30, 280))
        _polyline(canvas, [(30 + t, 160 - 115 * math.exp(-damping * t / 100) * math.cos(t / 12)) for t in range(250)])
        canvas.setFont("Helvetica", 11)
        canvas.drawString(245, 22, "TIME")
        canvas.drawString(38, 280, "PRESSURE")

    return draw
