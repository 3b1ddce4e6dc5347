"""Machine drawings, photographs and screens."""

import math

import cv2
import numpy as np
from PIL import Image, ImageDraw

from training.drawn.pen import SIDE, Pen, Point


def _outline(pen: Pen, x: float, y: float, size: float) -> list[Point]:
    kind = pen.choice(("turned", "toothed", "plate"))
    if kind == "turned":
        stops = sorted(pen.uniform(-size, size) for _ in range(pen.randint(3, 8)))
        radii = [size * pen.uniform(0.1, 0.6) for _ in stops]
        half = [(stops[n + k], radii[n]) for n in range(len(stops) - 1) for k in (0, 1)]
        points = half + [(u, -v) for u, v in reversed(half)]
    else:
        count = 4 * pen.randint(8, 24) if kind == "toothed" else pen.randint(3, 9)
        reaches = [0.62 + 0.07 * (n % 4 < 2) if kind == "toothed" else pen.uniform(0.4, 1) for n in range(count)]
        angles = np.linspace(0, 2 * math.pi, count, endpoint=False)
        points = [(size * r * math.cos(a), size * r * math.sin(a)) for r, a in zip(reaches, angles, strict=True)]
    upright = pen.chance(0.5)
    return [(x + v, y + u) if upright else (x + u, y + v) for u, v in points]


def machine(pen: Pen) -> None:
    depth = np.array([pen.uniform(20, 90), -pen.uniform(20, 60)]) * pen.chance(0.4)
    spread = pen.uniform(60, 380), pen.uniform(60, 380)
    for n in range(pen.randint(2, 14)):
        x, y = (SIDE / 2 + pen.uniform(-reach, reach) for reach in spread)
        size = pen.uniform(200, 420) / (1 + n / 4)
        outline = _outline(pen, x, y, size)
        if depth.any():
            pen.draw.polygon([tuple(point + depth) for point in outline], 255, 0, pen.width)
            for point in outline:
                pen.line(point, tuple(point + depth))
        pen.draw.polygon(outline, 255, 0, pen.width)
        if pen.chance(0.35):
            inside, pitch, slope = Image.new("1", (SIDE, SIDE)), pen.randint(12, 26), pen.choice((-1, 1))
            ImageDraw.Draw(inside).polygon(outline, 1)
            hatching = (np.arange(SIDE)[:, None] + slope * np.arange(SIDE)) % pitch < 3
            pen.page.paste(0, mask=Image.fromarray(hatching & np.asarray(inside)))
        for ring in range(pen.randint(0, 3)):
            pen.shape("oval", x, y, size / (2 + ring), size / (2 + ring))
        if pen.chance(0.3):
            pen.line((x - size, y), (x + size, y), dashed=True)
        pen.numeral(*pen.choice(outline), reach=pen.choice((-130, 130)))


def photo(pen: Pen) -> None:
    dice = np.random.default_rng(pen.getrandbits(32))
    width, height = pen.randint(500, 1300), pen.randint(400, 1000)

    def clouds(cells: int) -> np.ndarray:
        return cv2.resize(dice.standard_normal((cells, cells * pen.choice((1, 1, 4)))), (width, height), None, 0, 0, 2)

    kind, field = pen.choice(("texture", "grains", "cells", "gel")), clouds(pen.randint(4, 30))
    if kind == "grains":
        field = np.abs(field) ** 0.4 * 3 - 2
    elif kind == "cells":
        field = np.tanh(4 * (field - 1)) * pen.choice((-1.5, 1.5))
    elif kind == "gel":
        bands: np.ndarray = dice.random((pen.randint(6, 20), pen.randint(4, 12))) ** 5
        bands = cv2.resize(np.kron(bands, np.pad(np.ones((1, 4)), 1)), (width, height))
        field = (cv2.blur(bands, (9, 9)) * 6 - 1.5) * pen.choice((-1, 1))
    field = field + sum(clouds(cells) * pen.uniform(0, 0.35) for cells in (3, 40, 120, 300))
    grey = (pen.uniform(60, 170) + field * pen.uniform(25, 60)).clip(0, 255).astype(np.uint8)
    pen.page.paste(Image.fromarray(grey), (100, 100))
    for _ in range(pen.randint(0, 3)):
        pen.numeral(width, 100 + pen.uniform(0, height), reach=170)


def screenshot(pen: Pen) -> None:
    phone = pen.chance(0.35)
    width, height = (pen.uniform(550, 700), 1250) if phone else (pen.uniform(1100, 1400), pen.uniform(750, 1100))
    if phone:
        pen.shape("round", 100 + width / 2, 100 + height / 2, width + 60, height + 160)
    pen.shape("box", 100 + width / 2, 100 + height / 2, width, height)
    pen.shape("box", 100 + width / 2, 125, width, 50, pen.choice((255, 255, 180)))
    pen.text(pen.words(2), 120, 125, "lm")
    for n in range(3):
        pen.shape("box", 70 + width - 40 * n, 125, 26, 26)
    left, y = 120 + (not phone) * pen.choice((0, 260)), 190.0
    if left > 120:
        pen.line((left - 20, 150), (left - 20, 100 + height))
        pen.text("\n\n".join(pen.words(1) for _ in range(pen.randint(4, 10))), 120, 180, "la")
    while y < height:
        x, kind = float(left), pen.choice(("field", "buttons", "choice", "text", "icons"))
        for _ in range(pen.randint(1, max(1, int((width - left) / 300)))):
            if kind == "field":
                pen.shape("box", x + pen.text(pen.words(1) + ":", x, y, "lm") + 100, y, 170, 40)
            elif kind == "buttons":
                pen.shape("round", x + 120, y, 230, 50, pen.choice((255, 255, 200)))
                pen.text(pen.words(1, verb=True), x + 120, y)
            else:
                side = {"choice": 24, "icons": 64, "text": 8}[kind]
                pen.shape(pen.choice(("oval", "box")), x + side / 2, y, side, side, pen.choice((0, 255, 255)))
                pen.text(pen.words(2), x + side + 12, y, "lm", size=0.8 * pen.size)
            x += 340
        if pen.chance(0.25):
            pen.numeral(100 + width, y)
            pen.line((left - 20, y + 38), (100 + width, y + 38))
        y += pen.uniform(70, 130)
