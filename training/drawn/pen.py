"""A page to draw on, with one random line width and typeface."""

import math
import random
from functools import cache
from importlib.resources import files

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

Point = tuple[float, float]
SIDE = 1600
# ReportLab ships these.
FACES = ("Vera.ttf", "VeraBd.ttf", "_a______.pfb", "_a______.pfb", "_ai_____.pfb", "_er_____.pfb", "_eb_____.pfb")
MONOSPACED, ITALIC, GREEK = "com_____.pfb", "_ei_____.pfb", "sy______.pfb"
NOUNS = (
    "signal data sensor memory processor unit module network controller image value user device server request "
    "filter power output input display interface buffer engine channel model node circuit driver storage frame"
)
VERBS = "receive determine send store compute select update generate detect apply compare obtain adjust identify"


@cache
def font_of(face: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(str(files("reportlab") / "fonts" / face), size)


class Pen(random.Random):
    def __init__(self, seed: str) -> None:
        super().__init__(seed)
        self.page = Image.new("L", (SIDE, SIDE), 255)
        self.draw = ImageDraw.Draw(self.page)
        self.width, self.face, self.size = self.randint(2, 5), self.choice(FACES), self.randint(18, 32)
        self._case = self.choice((str.upper, str.upper, str.capitalize, str.title))
        self._numeral = self.choice((10, 100, 200, 302, 500))

    def chance(self, share: float) -> bool:
        return self.random() < share

    def words(self, count: int, verb: bool = False) -> str:
        nouns = self.choices(NOUNS.split(), k=count - verb)
        return self._case(" ".join([*self.choices(VERBS.split(), k=verb), *nouns]))

    def line(self, *points: Point, dashed: bool = False) -> None:
        if not dashed:
            self.draw.line(points, 0, self.width, "curve")
            return
        for start, end in zip(points, points[1:], strict=False):  # noqa: RUF007
            stops = np.linspace(start, end, 2 * (1 + int(math.dist(start, end)) // 28))
            for dash in stops.reshape(-1, 4):
                self.draw.line(dash.tolist(), 0, self.width)

    def arrow(self, *points: Point) -> None:
        self.line(*points)
        (x0, y0), (x, y) = points[-2:]
        heading, size = math.atan2(y - y0, x - x0), 10 + 3 * self.width
        barbs = [(x - size * math.cos(heading + side), y - size * math.sin(heading + side)) for side in (-0.35, 0.35)]
        self.draw.polygon([(x, y), *barbs], 0)

    def shape(self, kind: str, x: float, y: float, width: float, height: float, fill: int | None = 255) -> None:
        """A "box", "round" box, "oval", "diamond" or "cylinder" about a centre."""
        left, top, right, bottom = x - width / 2, y - height / 2, x + width / 2, y + height / 2
        if kind == "diamond":
            self.draw.polygon([(left, y), (x, top), (right, y), (x, bottom)], fill, 0, self.width)
        elif kind == "oval":
            self.draw.ellipse((left, top, right, bottom), fill, 0, self.width)
        else:
            radius = 0 if kind == "box" else min(width, height, 90) / 2.2
            self.draw.rounded_rectangle((left, top, right, bottom), radius, fill, 0, self.width)
            if kind == "cylinder":
                self.draw.ellipse((left, top, right, top + height / 4), fill, 0, self.width)

    def text(self, text: str, x: float, y: float, anchor: str = "mm", face: str = "", size: float = 0) -> float:
        """Writes, and gives the width."""
        font = font_of(face or self.face, int(size or self.size))
        self.draw.text((x, y), text, 0, font, anchor, align="center" if anchor == "mm" else "left")
        return font.getlength(text.partition("\n")[0])

    def fill(self, x: float, y: float, width: float, height: float, verb: bool = False) -> None:
        """Writes as many words as a box has room for, or fewer."""
        across = max(1, int(width / self.size / 5.5))
        count = self.randint(1, max(1, int(height / self.size / 1.4)))
        self.text("\n".join(self.words(across, verb and not n) for n in range(count)), x, y)

    def numeral(self, x: float, y: float, prefix: str = "", reach: float = 50) -> None:
        self._numeral += 2
        to = x + reach * self.uniform(0.6, 1.2), y + abs(reach) * self.uniform(-1, 0.3)
        self.draw.line([(x, y), ((x + to[0]) / 2, to[1] + 6), to], 0, max(1, self.width - 1), "curve")
        self.text(f"{prefix}{self._numeral}", *to, "lm" if reach > 0 else "rm")

    def scanned(self) -> np.ndarray:
        """The page as a printer and a scanner leave it."""
        page = self.page.rotate(self.gauss(0, 0.3), Image.Resampling.BILINEAR, fillcolor=255)
        grey = np.asarray(page.filter(ImageFilter.GaussianBlur(self.uniform(0, 1))))
        if self.chance(0.7) and np.mean((grey > 40) & (grey < 215)) < 0.05:
            return np.where(grey < self.uniform(120, 200), 0, 255).astype(np.uint8)
        return np.asarray(page.convert("1").convert("L")) if self.chance(0.4) else grey
