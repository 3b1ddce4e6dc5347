"""Tells which sign a piece of ink is, or that it is none, with a small network that `training.glyphs` fits.

A line recogniser reads words, and reads something into any ink. Atom labels are mostly single signs among lines, and
finding those that touch takes hundreds of trials, so each must cost microseconds and be able to say no.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.special import softmax

from kg_pir import weights

NO_SIGN = "~"
# A capital stands for the signs that differ from it only in size, and I for every plain upright stroke.
SIGNS = NO_SIGN + "ABCDEFGHIJKLMNOPQRSTUVWXYZabdefghijklmnpqrtuy123456789()[]+⊕⊖"
# Pixels: the side of the square that a glyph is scaled into, and of the cells that its gradients are summed over.
SIDE, CELL = 28, 4
DIRECTIONS = 8


def _squared(mask: np.ndarray) -> np.ndarray:
    """Narrow glyphs are widened only partly, so that typefaces grow alike and strokes stay strokes."""
    height, width = mask.shape
    ratio = (min(height, width) / max(height, width)) ** 0.5
    long, short = SIDE - 4, max(2, round((SIDE - 4) * ratio / 2) * 2)
    across, down = (short, long) if height > width else (long, short)
    square = np.zeros((SIDE, SIDE), np.float32)
    left, top = (SIDE - across) // 2, (SIDE - down) // 2
    square[top : top + down, left : left + across] = cv2.resize(
        mask.astype(np.float32), (across, down), interpolation=cv2.INTER_AREA
    )
    return square


def features(masks: Sequence[np.ndarray]) -> np.ndarray:
    """Histograms of the gradient's direction, the slenderness and the density of each tightly cropped mask."""
    # The squares have white rims, so they can be filtered as one tall image.
    tall = cv2.GaussianBlur(np.vstack([_squared(mask) for mask in masks]), (3, 3), 0.8, borderType=cv2.BORDER_CONSTANT)
    across, down = (cv2.Sobel(tall, cv2.CV_32F, dx, 1 - dx, ksize=1, borderType=cv2.BORDER_CONSTANT) for dx in (1, 0))
    floor = np.hypot(across, down) * np.float32(np.cos(2 * np.pi / DIRECTIONS))
    planes = []
    for angle in np.arange(DIRECTIONS) * 2 * np.pi / DIRECTIONS:
        plane = (across * np.float32(np.cos(angle)) + down * np.float32(np.sin(angle)) - floor).clip(0)
        cells = cv2.resize(cv2.blur(plane, (3, 3)), None, fx=1 / CELL, fy=1 / CELL, interpolation=cv2.INTER_AREA)
        planes.append(cells.reshape(len(masks), -1))
    shapes = [(np.log(mask.shape[1] / mask.shape[0]), np.count_nonzero(mask) / mask.size) for mask in masks]
    return np.hstack([3 * np.sqrt(np.hstack(planes).clip(0)), np.array(shapes, np.float32)])


def likelihoods(masks: Sequence[np.ndarray]) -> np.ndarray:
    """A row for each mask, with the probability of each of SIGNS."""
    if not masks:
        return np.zeros((0, len(SIGNS)))
    net = weights.load("glyphs")
    hidden = (features(masks) @ net["first"] + net["first_bias"]).clip(0)
    return softmax(hidden @ net["second"] + net["second_bias"], axis=1)
