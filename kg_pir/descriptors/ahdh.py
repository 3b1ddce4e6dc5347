"""The Adaptive Hierarchical Density Histogram of Vrochidis and others (2010)."""

import cv2
import numpy as np

from kg_pir.descriptors.scaling import fitted
from kg_pir.descriptors.versions import AHDH

SIDE, SHARE_LEVELS, WORD_LEVELS = (int(AHDH.parameters[name]) for name in ("side", "shareLevels", "wordLevels"))
# Grey level. Scaling down turns hairlines pale, and they must still count.
INK_LEVEL = 215


def _sums(table: np.ndarray, left: np.ndarray, top: np.ndarray, right: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return table[bottom, right] - table[top, right] - table[bottom, left] + table[top, left]


def ahdh(picture: np.ndarray) -> np.ndarray:
    """Splits each region in four at the centroid of its ink, level after level.

    The first levels give each child's share of its parent's ink. Deeper ones turn each parent into a word of four
    bits, set where a child has at least its area's share of the ink, and give the histogram of the 15 words.
    Three components for the figure's proportions and density bring the length to 128.
    """
    ink = (fitted(picture, SIDE) < INK_LEVEL).astype(np.float64)
    height, width = ink.shape
    mass, across, down = (
        cv2.integral(ink * weight) for weight in (1, np.arange(width) + 0.5, np.arange(height)[:, None] + 0.5)
    )
    regions = np.array([[0], [0], [width], [height]])
    levels = []
    for level in range(SHARE_LEVELS + WORD_LEVELS):
        left, top, right, bottom = regions
        total = _sums(mass, *regions)
        weight = np.maximum(total, 1)
        x = np.where(total > 0, _sums(across, *regions) / weight, (left + right) / 2).round().astype(int)
        y = np.where(total > 0, _sums(down, *regions) / weight, (top + bottom) / 2).round().astype(int)
        children = np.array([[left, x, left, x], [top, top, y, y], [x, right, x, right], [y, y, bottom, bottom]])
        shares = _sums(mass, *children) / weight
        if level < SHARE_LEVELS:
            levels.append(shares.T.ravel())
        else:
            areas = (
                (children[2] - children[0])
                * (children[3] - children[1])
                / np.maximum((right - left) * (bottom - top), 1)
            )
            words = np.array([1, 2, 4, 8]) @ ((shares >= areas) & (shares > 0))
            levels.append(np.bincount(words, minlength=16)[1:] / (np.count_nonzero(words) or 1) * 2)
        regions = children.transpose(0, 2, 1).reshape(4, -1)
        if level >= SHARE_LEVELS - 1:  # an empty region has no word, nor has any region within it
            regions = regions[:, shares.T.ravel() > 0]
    return 255 * np.concatenate([*levels, [width / SIDE / 4, height / SIDE / 4, np.sqrt(ink.mean())]])
