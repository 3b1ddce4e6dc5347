"""Shapes of many kinds, and what a hand or a printer makes of any picture."""

import random
from functools import cache
from importlib.resources import files

import cv2
import numpy as np
from matplotlib.ft2font import FT2Font
from PIL import Image, ImageDraw, ImageFont

from kg_pir.descriptors.scaling import squared
from kg_pir.ingestion.pictures import stored
from training.drawn.marks import SIDE, design, printed

FACE = str(files("matplotlib") / "mpl-data/fonts/ttf/DejaVuSans.ttf")


@cache
def _symbols() -> list[str]:
    """The face's dingbats, pictographs and letters."""
    blocks = (range(0x41, 0x5B), range(0x2600, 0x27C0), range(0x1F300, 0x1F700))
    return [chr(code) for code in sorted(FT2Font(FACE).get_charmap()) if any(code in block for block in blocks)]


def _symbol(number: int) -> np.ndarray:
    page = Image.new("L", (SIDE, SIDE), 255)
    symbol = _symbols()[number % len(_symbols())]
    ImageDraw.Draw(page).text((SIDE / 2, SIDE / 2), symbol, 0, ImageFont.truetype(FACE, 0.7 * SIDE), "mm")
    return np.asarray(page)


def _body(number: int) -> np.ndarray:
    """A trunk with limbs that bend and swell, as of an animal, a plant or a tool."""
    dice, page = random.Random(f"body {number}"), np.full((SIDE, SIDE), 255, np.uint8)
    joints, is_symmetric = [SIDE / 2 * (1 + 1j)], dice.random() < 0.4
    for limb in range(dice.randint(2, 8)):
        place, heading = dice.choice(joints), dice.choice((0, 0.5, 1, 1.5, dice.uniform(0, 2))) * np.pi
        radii = [dice.uniform(2, 14 if limb else 60) * dice.choice((1, 1, 2)) for _ in range(4)]
        bend, step, is_round = dice.gauss(0, 0.02), dice.uniform(1, 3), dice.random() < 0.6
        for radius in np.interp(np.linspace(0, 3, 40), range(4), radii).clip(max=70).astype(int).tolist():
            x, y = round(place.real), round(place.imag)
            if is_round:
                cv2.circle(page, (x, y), radius, (0,), cv2.FILLED)
            else:
                cv2.rectangle(page, (x - radius, y - radius // 2), (x + radius, y + radius // 2), (0,), cv2.FILLED)
            place, heading = place + step * np.exp(1j * heading), heading + bend
            joints += [place] * (limb < 2)
    return np.minimum(page, page[:, ::-1]) if is_symmetric else page


def shape(number: int) -> np.ndarray:
    """In turn two symbols, two bodies and a mark."""
    cycle, kind = divmod(number, 5)
    if kind == 4:
        return printed(design(cycle), cycle)
    return stored((_symbol, _body)[kind // 2](2 * cycle + kind % 2))


def distorted(picture: np.ndarray, seed: int, degrees: float = 30, wobble: float = 0.015) -> np.ndarray:
    """Turned by up to so much, stretched, bent by this share of its size, and perhaps mirrored."""
    dice, square = np.random.default_rng(seed), squared(picture, SIDE, SIDE // 5)
    turn = cv2.getRotationMatrix2D((0, 0), dice.uniform(-degrees, degrees), 1)[:, :2]
    places = np.dstack(np.meshgrid(*[np.arange(SIDE) - SIDE / 2] * 2)) @ turn * dice.uniform(0.88, 1.12, 2)
    for knots in (4, 9):
        drift = dice.normal(0, 4 * wobble * SIDE / knots, (knots, knots, 2))
        places += cv2.resize(drift, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    x, y = (places + SIDE / 2).astype(np.float32).transpose(2, 0, 1)
    return stored(cv2.remap(square, x, y, cv2.INTER_LINEAR, borderValue=(255,))[:, :: dice.choice((1, -1))])


def outlined(picture: np.ndarray, seed: int) -> np.ndarray:
    """The edges of a picture as a hand draws them, with some lines inside that the picture does not have."""
    dice, ink = np.random.default_rng(seed), (squared(distorted(picture, seed), SIDE, 10) < 128).view(np.uint8)
    page, inside = np.full((SIDE, SIDE), 255, np.uint8), np.argwhere(ink)[:, ::-1]
    for _ in range(dice.integers(7) if len(inside) else 0):
        steps = dice.normal(0, 4, 2) + dice.normal(0, 1.5, (16, 2)).cumsum(axis=0)
        cv2.polylines(page, [(dice.choice(inside) + steps.cumsum(axis=0)).astype(np.int32)], False, (0,), 2)
    page[ink == 0] = 255
    return stored(cv2.drawContours(page, cv2.findContours(ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0], -1, (0,), 2))


def photographed(sketch: np.ndarray, seed: int, width: int = 1600) -> np.ndarray:
    """In colour, on a sheet that lies askew on a wooden table, under a warm lamp and the shadow of a hand."""
    dice, height = np.random.default_rng(seed), width * 3 // 4
    sheet = squared(sketch, height, height // 6).astype(np.float32) / 255
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    placed = (0.5 + (corners - 0.5) * (0.62, 0.8) * dice.uniform(0.8, 1.3) + dice.normal(0, 0.02, (4, 2))) * (
        width,
        height,
    )
    view = cv2.getPerspectiveTransform((corners * height).astype(np.float32), placed.astype(np.float32))

    def mottled(rows: int, columns: int) -> np.ndarray:
        return cv2.resize(dice.random((rows, columns), np.float32), (width, height), interpolation=cv2.INTER_CUBIC)

    table = dice.uniform(0.15, 0.6) * (0.7 + 0.6 * mottled(200, 8))
    scene = cv2.warpPerspective(sheet, view, (width, height), table, borderMode=cv2.BORDER_TRANSPARENT)
    shadow = 1 - dice.uniform(0.2, 0.5) * ((mottled(3, 3) - 0.6) * dice.uniform(5, 40)).clip(0, 1)
    lit = scene * shadow * (0.6 + 0.35 * mottled(2, 2)) + 0.012 * dice.standard_normal((height, width), np.float32)
    return (lit[..., None].clip(0, 1) * np.array([255, 235, 190], np.float32)).astype(np.uint8)
