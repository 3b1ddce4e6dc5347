"""The silhouette: DINOv2's class token of a figure that is filled in, with its inner lines left grey.

Drawn so, a solid mark, an outlined one and a sketch of either are much the same picture.
"""

from pathlib import Path

import cv2
import numpy as np

from kg_pir import weights
from kg_pir.descriptors.dinov2 import SIDE, WIDTH
from kg_pir.descriptors.embedding import pooled
from kg_pir.descriptors.layouts import projected
from kg_pir.descriptors.regions import Regions
from kg_pir.descriptors.scaling import squared

# Pixels of the mask: half the widths of the gaps that are tried, from a slip of the pen to the open foot of a trunk.
GAPS = (3, 8, 16, 32)
# What lies behind a gap is inside if bare lines make up this share of its rim, and gaps at most that share. The space
# between two legs is bounded by what is filled already, and stays open.
FENCED, OPEN = 0.4, 0.3
# Pixels. What is no thicker than twice this, or little thicker than the pen, is a bare line. An inner line keeps
# as far from the outline.
THIN = 3.5
# The share of its ink that may lie deeper than that in a line drawing.
THICK = 0.15
# Pixels by which a drawn line is widened, since one stroke often stands for a leg or a handle.
BODY = 2.3
# A piece with less than this share of the largest one's area is a numeral, a sign such as TM, or dirt.
CRUMB = 0.01
# Grey level. In white, the lines that a sketcher adds would count for more than the shape does.
INNER_LINE = 128
# Pixels of white around the silhouette.
MARGIN = 8
_PEN = np.ones((2, 2), np.uint8)


def _filled(mask: np.ndarray) -> np.ndarray:
    outlines = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return cv2.drawContours(mask.astype(np.uint8), outlines, -1, (1,), cv2.FILLED) > 0


def _shrunk(mask: np.ndarray, radius: float) -> np.ndarray:
    return cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 5) > radius


def _grown(mask: np.ndarray, radius: float) -> np.ndarray:
    return ~_shrunk(~mask, radius)


def _shut(inside: np.ndarray, lines: np.ndarray, thin: float, gap: int) -> np.ndarray:
    """With what the bare lines would enclose but for gaps of this size."""
    bare = lines & ~_grown(_shrunk(inside, thin), thin + 2)
    if not bare.any():
        return inside
    added = _shrunk(_filled(_grown(inside, gap)), gap) & ~inside
    count, pockets = cv2.connectedComponents(added.view(np.uint8), connectivity=4, ltype=cv2.CV_16U)
    beside = cv2.dilate(pockets, np.ones((3, 3)))
    rim = (beside > 0) & ~added
    whole, fenced, gaps = (np.bincount(beside[rim & kind], minlength=count) for kind in (rim, bare, ~inside))
    return _filled(inside | ((fenced > FENCED * whole) & (gaps < OPEN * whole)).take(pockets.astype(int)))


def _without_crumbs(inside: np.ndarray) -> np.ndarray:
    _, pieces, sizes, _ = cv2.connectedComponentsWithStats(inside.view(np.uint8))
    areas = sizes[:, cv2.CC_STAT_AREA]
    return inside & (areas > CRUMB * areas[1:].max(initial=0)).take(pieces.astype(int))


def relief(regions: Regions) -> np.ndarray:
    """Black on white. Of the two mirror images it is the one with more weight on the right, so that both give one."""
    ink, solid, skeleton = (np.pad(mask, max(GAPS)) for mask in regions)
    # Where little is thick, what is solid is lines that have run together.
    lines = ink > solid * (_shrunk(ink, THIN).sum() > THICK * ink.sum())
    inside, pen = _filled(ink), cv2.countNonZero(ink - solid) / max(1, cv2.countNonZero(skeleton))
    thin = max(THIN, 0.8 * pen)
    for gap in GAPS:
        inside = _shut(inside, lines, thin, gap)
    inside = _without_crumbs(inside)
    edges = (cv2.dilate(skeleton | (solid > cv2.erode(solid, np.ones((3, 3)))), _PEN) > 0) & _shrunk(inside, thin + 1)
    inside |= _grown(lines & inside, BODY)
    left, top, width, height = cv2.boundingRect(inside.view(np.uint8))
    picture = np.where(edges, INNER_LINE, 255 * ~inside).astype(np.uint8)
    picture = picture[top : top + max(1, height), left : left + max(1, width)]
    return picture[:, :: -1 if cv2.moments(inside.view(np.uint8))["mu30"] > 0 else 1]


def features(relief: np.ndarray, model: Path) -> np.ndarray:
    return pooled(squared(relief, SIDE, MARGIN), model)[-WIDTH:]


def silhouette(relief: np.ndarray, model: Path) -> np.ndarray:
    return projected(features(relief, model), weights.load("silhouette"))
