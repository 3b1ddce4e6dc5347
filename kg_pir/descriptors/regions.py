"""A picture's ink, small and free of noise, as solid regions and the skeletons of drawn lines."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from kg_pir.descriptors.scaling import fitted
from kg_pir.descriptors.tracing import thinned
from kg_pir.descriptors.versions import STROKES

SIDE = int(STROKES.parameters["side"])
# Pixels. Noise is filtered at no larger a size than this, at which scaling down has averaged most of it away.
FILTERED_SIDE = 3 * SIDE
# Grey level. Scaling down turns hairlines pale, and they must still count.
INK_LEVEL = 205
# The share of a pixel of the mask that ink must cover: less than a hairline does.
COVER = 0.25
# Pixels of the mask. A region of no more is dirt that the filter has let through.
SPECK = 20
# Pixels of paper around the mask, so that every contour is closed.
MARGIN = 2
# Pixels of the mask. A region is a drawn line if its skeleton lies no further from its contour on average than this,
# and that distance has a standard deviation of at most a pixel and this share of the mean.
THICKEST, UNEVENNESS = 0.04 * SIDE, 0.2
# A region whose skeleton is shorter than so many of those distances is a dot, however even it is.
STUBBY = 4
# Lines of three pixels: level, upright and both diagonals.
_MASKS = [np.array(mask, np.uint8) for mask in ([[1, 1, 1]], [[1], [1], [1]], np.eye(3), np.eye(3)[::-1])]


class Regions(NamedTuple):
    """Masks of 0 and 1, whose longer side is SIDE and two margins."""

    ink: np.ndarray
    solid: np.ndarray  # the regions that are best shown by their contours
    skeleton: np.ndarray  # of the others


def _in_lines(mask: np.ndarray) -> np.ndarray:
    return np.maximum.reduce([cv2.morphologyEx(mask, cv2.MORPH_OPEN, line) for line in _MASKS])


def filtered(mask: np.ndarray) -> np.ndarray:
    """Without spots and holes: a pixel stays only if one of the four masks fits its colour there, as on a hairline."""
    return 255 - _in_lines(255 - _in_lines(mask))


def _ink(picture: np.ndarray) -> np.ndarray:
    grey = fitted(picture, int(np.clip(max(picture.shape), SIDE, FILTERED_SIDE)))
    mask = filtered(cv2.inRange(grey, 0, INK_LEVEL))
    return np.pad(cv2.threshold(fitted(mask, SIDE), 255 * COVER, 1, cv2.THRESH_BINARY)[1], MARGIN)


def is_line(distances: np.ndarray) -> bool:
    """Whether a region is best shown by its skeleton, whose pixels lie these distances from its contour."""
    mean = distances.mean()
    return bool(mean <= THICKEST and distances.std() <= 1 + UNEVENNESS * mean and len(distances) >= STUBBY * mean)


def regions_of(picture: np.ndarray, by_skeleton: Callable[[np.ndarray], bool] = is_line) -> Regions:
    mask = _ink(picture)
    count, labels, sizes, _ = cv2.connectedComponentsWithStats(mask)
    regions = labels.astype(int)
    mask &= (sizes[:, cv2.CC_STAT_AREA] > SPECK).take(regions)
    skeleton = thinned(mask)
    owners, distances = regions[skeleton > 0], cv2.distanceTransform(mask, cv2.DIST_L2, 3)[skeleton > 0]
    spines = np.split(distances[np.argsort(owners)], np.cumsum(np.bincount(owners, minlength=count))[:-1])
    is_thinned = np.array([len(spine) > 0 and by_skeleton(spine) for spine in spines]).take(regions)
    return Regions(mask, mask * ~is_thinned, skeleton * is_thinned)
