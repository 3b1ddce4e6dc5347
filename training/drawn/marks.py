"""Marks of solid and outlined parts, as an owner files them and as a searcher sketches them."""

import random
from dataclasses import dataclass, replace

import cv2
import numpy as np

SIDE = 400
# The number of corners of each figure, and how far every other one is drawn in.
FIGURES = {"disc": (48, 1.0), "triangle": (3, 1.0), "square": (4, 1.0), "hexagon": (6, 1.0), "star": (10, 0.45)}


@dataclass(frozen=True)
class Part:
    points: np.ndarray  # complex, within about 1 of the mark's centre
    is_solid: bool
    is_closed: bool = True


def _part(dice: random.Random, centre: complex, radius: float) -> Part:
    turn = np.exp(1j * dice.choice((0, 0.25, 0.5, 1)) * np.pi)
    if dice.random() < 0.2:
        along = np.linspace(-1, 1, 24)
        wave = along + 0.3j * dice.randrange(2) * np.sin(dice.choice((1.5, 3, 6)) * along + 1)
        return Part(centre + radius * turn * wave, False, False)
    corners, waist = dice.choice(list(FIGURES.values()))
    points = np.exp(2j * np.pi * np.arange(corners) / corners) * np.where(np.arange(corners) % 2, waist, 1)
    squeezed = points.real + 1j * dice.choice((1, 1, 0.55)) * points.imag
    return Part(centre + radius * turn * squeezed, dice.random() < 0.5)


def design(seed: int) -> list[Part]:
    """One to four parts in a ring or a row, and sometimes a frame around them."""
    dice = random.Random(f"mark {seed}")
    count, heading = dice.randint(1, 4), np.exp(0.5j * np.pi * dice.randrange(4))
    if dice.random() < 0.5 and count > 1:
        centres, radius = 0.55 * heading * np.exp(2j * np.pi * np.arange(count) / count), 0.36
    else:
        centres, radius = heading * (2 * np.arange(count) + 1 - count) / count, 0.9 / count
    parts = [_part(dice, centre, radius * dice.uniform(0.7, 1)) for centre in centres]
    if count > 1 and dice.random() < 0.6:
        return parts
    corners = dice.choice((4, 6, 48))
    frame = np.exp(2j * np.pi * (np.arange(corners) + 0.5) / corners) * 1.15 / np.cos(np.pi / corners)
    return [replace(part, points=part.points / abs(frame[0])) for part in (*parts, Part(frame, False))]


def refilled(parts: list[Part]) -> list[Part]:
    """Another mark with the same edges: its first closed part is solid if it was outlined, or the other way round."""
    first = next((part for part in parts if part.is_closed), None)
    return [replace(part, is_solid=not part.is_solid) if part is first else part for part in parts]


def _drawn(parts: list[Part], dice: random.Random, width: int, shake: float, grey: int) -> np.ndarray:
    page = np.full((SIDE, SIDE), 255, np.uint8)
    placing = SIDE * dice.uniform(0.25, 0.38) * np.exp(1j * np.radians(dice.uniform(-15, 15)))
    for part in parts:
        corners = np.append(part.points, part.points[: part.is_closed])
        points = np.interp(np.linspace(0, len(corners) - 1, 121), np.arange(len(corners)), corners)
        for waves in (0, 1, 2, 3, 5):
            drift = complex(dice.gauss(0, shake), dice.gauss(0, shake)) * np.ptp(points.real) / (1 + waves)
            points = points + drift * np.cos(np.linspace(0, 2 * np.pi * waves, len(points)) + dice.uniform(0, 7))
        pixels = points * placing + SIDE / 2 * (1 + 1j)
        path = [np.c_[pixels.real, pixels.imag].round().astype(np.int32)]
        if part.is_solid:
            cv2.fillPoly(page, path, (grey,), cv2.LINE_AA)
        else:
            cv2.polylines(page, path, False, (grey,), width, cv2.LINE_AA)
    return page


def printed(parts: list[Part], seed: int) -> np.ndarray:
    """A copy at another size and angle, with another pen, and with the spots and holes of a scan."""
    dice = random.Random(f"copy {seed}")
    page = _drawn(parts, dice, dice.randint(2, 9), 0.01, 0)
    noise = np.random.default_rng(seed).random(page.shape) < dice.uniform(0, 0.01)
    left, top, width, height = cv2.boundingRect(255 - page)
    return np.where(noise, 255 - page, page)[top : top + height, left : left + width]


def sketched(parts: list[Part], seed: int) -> np.ndarray:
    """In pencil, by an unsteady hand that fills nothing in."""
    dice = random.Random(f"sketch {seed}")
    return _drawn([replace(part, is_solid=False) for part in parts], dice, 2, 0.03, dice.randint(90, 180))
