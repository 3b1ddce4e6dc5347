"""Lifts a sketch off whatever it was drawn on: a canvas, a scan, or a sheet on a table under a lamp."""

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

from kg_pir.descriptors.scaling import fitted
from kg_pir.readers.page import rim_of

# Pixels. A photo is looked at no larger than this, at which a pencil line across a tenth of it is still a pixel wide.
PHOTO_SIDE = 1200
# The share of the photo's side that the widest pen stays under.
WIDEST_PEN = 0.015
# The change in the logarithm of the light, over five pixels, that marks the edge of the sheet. Shadows are softer.
EDGE = 0.15
# The share of the light that an area which is filled in gives back at most. A shadow gives more.
FILLED = 0.55
# The share of the light that is lost in the faintest stroke, and in the least that a picture's strokes must reach.
FAINT, PLAIN = 0.05, 0.1
# The least share of the photo that a part of the sheet takes up.
PART = 0.05
# Grey level, with room for JPEG's noise.
WHITE = 250


def _flatness(pixels: np.ndarray, levels: int) -> float:
    """The share of the pixels that have one of the commonest grey levels."""
    return float(np.sort(np.bincount(pixels.ravel()))[-levels:].sum() / pixels.size)


def is_photo(grey: np.ndarray) -> bool:
    """A canvas or a scan has a white rim. Other artwork is flat, both at its rim and within."""
    sample = grey[:: 1 + len(grey) // 200, :: 1 + grey.shape[1] // 200]
    is_flat = _flatness(rim_of(sample), 2) > 0.5 and _flatness(sample, 4) > 0.6
    return not is_flat and bool(np.mean(rim_of(sample) >= WHITE) < 0.5)


def _sheet(light: np.ndarray, pen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the brightest large area with no edge in it, and of all that this spans."""
    is_even = cv2.dilate(cv2.morphologyEx(np.log(light), cv2.MORPH_GRADIENT, np.ones((5, 5))), pen) < EDGE
    count, areas = cv2.connectedComponents(is_even.view(np.uint8), connectivity=4)
    members = areas[is_even].astype(int)
    # The sheet is near the middle, and as a rule brighter than the table.
    central = np.outer(*(np.hanning(length) for length in light.shape))
    weights = np.bincount(members, (central * light**2)[is_even], count)
    # A shadow with a hard edge cuts the sheet in parts. Unlike the table, they do not reach the rim.
    is_part = np.bincount(members, minlength=count) > PART * light.size
    is_part[rim_of(areas)] = False
    bare = is_even & (areas == weights.argmax())
    spanned = bare | is_part.take(areas.astype(int))
    hull = [cv2.convexHull(cv2.findNonZero(spanned.view(np.uint8)))] if bare.any() else []
    return bare, cv2.fillPoly(np.zeros(light.shape, np.uint8), hull, (1,)) > 0


def flattened(photo: np.ndarray) -> np.ndarray:
    """The strokes on white: each pixel as a share of the light that falls there, and nothing of the table."""
    grey = cv2.GaussianBlur(fitted(photo, min(PHOTO_SIDE, max(photo.shape))).astype(np.float32) + 1, (0, 0), 0.7)
    pen = np.ones((2 * round(WIDEST_PEN * max(grey.shape) / 2) + 3,) * 2, np.uint8)
    light = cv2.morphologyEx(cv2.medianBlur(grey, 5), cv2.MORPH_CLOSE, pen)
    bare, sheet = _sheet(light, pen)
    if not bare.any():
        return np.full(grey.shape, 255, np.uint8)
    # What the bare paper surrounds is filled in with ink. A shadow with a hard edge reaches in from outside.
    outlines = cv2.findContours(bare.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    inked = (cv2.drawContours(np.zeros(grey.shape, np.uint8), outlines, -1, (1,), cv2.FILLED) > 0) & ~bare
    if inked.any():
        around = light[tuple(distance_transform_edt(~bare, return_distances=False, return_indices=True))]
        light = np.where(inked & (light < FILLED * around), around, light)
    loss = 1 - grey / light
    grain = np.median(loss[bare])
    noise = 1.5 * np.median(np.abs(loss[bare] - grain))
    loss -= grain
    # A faint line counts if it is plain somewhere on the sheet, and does not run off the photo as a ruling would.
    count, pieces = cv2.connectedComponents((loss > max(FAINT, 3 * noise)).view(np.uint8))
    plain = np.bincount(pieces[sheet & (loss > max(PLAIN, 6 * noise))], minlength=count)
    is_kept = plain >= len(pen)
    is_kept[np.append(0, rim_of(pieces))] = False
    return (255 - 255 * loss.clip(0, 1) * is_kept.take(pieces.astype(int))).astype(np.uint8)


def darkened(grey: np.ndarray) -> np.ndarray:
    """Ink on white, with pencil as dark as a pen."""
    ink = 255 - grey
    counts = cv2.calcHist([ink], [0], None, [256], [0, 256]).ravel().cumsum()
    faintest = round(255 * FAINT)
    darkest = np.searchsorted(counts, counts[faintest] + 0.9 * (counts[-1] - counts[faintest]))
    return 255 - cv2.convertScaleAbs(ink, alpha=255 / max(int(darkest), 255 * PLAIN))
