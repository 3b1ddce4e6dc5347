"""A picture as a small mask of its ink, free of noise, from which strokes and silhouettes are taken."""

import cv2
import numpy as np

from kg_pir.descriptors.scaling import fitted
from kg_pir.descriptors.versions import STROKES

SIDE = int(STROKES.parameters["side"])
# Pixels. Noise is filtered at no larger a size than this, at which scaling down has averaged most of it away.
FILTERED_SIDE = 3 * SIDE
# Grey level. Scaling down turns hairlines pale, and they must still count.
INK_LEVEL = 205
# The share of a pixel of the mask that ink must cover: less than a hairline does.
COVER = 0.25
# Pixels of paper around the mask, so that every contour is closed.
MARGIN = 2
# Lines of three pixels: level, upright and both diagonals.
_MASKS = [np.array(mask, np.uint8) for mask in ([[1, 1, 1]], [[1], [1], [1]], np.eye(3), np.eye(3)[::-1])]


def _in_lines(mask: np.ndarray) -> np.ndarray:
    return np.maximum.reduce([cv2.morphologyEx(mask, cv2.MORPH_OPEN, line) for line in _MASKS])


def filtered(mask: np.ndarray) -> np.ndarray:
    """Without spots and holes: a pixel stays only if one of the four masks fits its colour there, as on a hairline."""
    return 255 - _in_lines(255 - _in_lines(mask))


def ink_mask(picture: np.ndarray) -> np.ndarray:
    """255 for ink. Its longer side is SIDE and two margins."""
    grey = fitted(picture, int(np.clip(max(picture.shape), SIDE, FILTERED_SIDE)))
    mask = filtered(cv2.inRange(grey, 0, INK_LEVEL))
    return np.pad(cv2.threshold(fitted(mask, SIDE), 255 * COVER, 255, cv2.THRESH_BINARY)[1], MARGIN)
