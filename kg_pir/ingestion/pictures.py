"""The pictures that a store keeps: figures with their descriptors, whole sheets, and thumbnails."""

import hashlib
from pathlib import Path

import cv2
import numpy as np

from kg_pir.descriptors.choice import Choice
from kg_pir.descriptors.describe import describe
from kg_pir.descriptors.scaling import fitted
from kg_pir.descriptors.versions import STROKES
from kg_pir.errors import InputError
from kg_pir.model import Picture, Recognition
from kg_pir.recognisers.classes import MARK
from kg_pir.recognisers.recognition import recognise
from kg_pir.sheets.ink import INK_LEVEL

# Pixels. Stored figures are no longer than this, which keeps the smallest numerals legible.
STORED_SIDE = 2400
THUMBNAIL_SIDE = 360


def _sixteen_greys(picture: np.ndarray) -> np.ndarray:
    """They look the same, and take a third of the space."""
    return (picture >> 4) * np.uint8(17)


def stored(picture: np.ndarray) -> np.ndarray:
    """A figure as it is kept: cropped to its ink."""
    picture = _sixteen_greys(fitted(picture, STORED_SIDE) if max(picture.shape) > STORED_SIDE else picture)
    left, top, width, height = cv2.boundingRect((picture <= INK_LEVEL).view(np.uint8))
    return picture[top : top + height, left : left + width] if width else picture


def _png(picture: np.ndarray) -> bytes:
    is_bilevel = cv2.countNonZero(cv2.inRange(picture, 1, 254)) == 0
    return cv2.imencode(".png", picture, [cv2.IMWRITE_PNG_BILEVEL, int(is_bilevel)])[1].tobytes()


def _thumbnail(picture: np.ndarray) -> bytes:
    """Thin lines fade when they are shrunk, so the ink is darkened again."""
    ink = 255 - fitted(picture, min(THUMBNAIL_SIDE, max(picture.shape)))
    darkest = np.percentile(ink[ink > 16], 90) if ink.max() > 16 else 255
    return _png(_sixteen_greys(255 - cv2.convertScaleAbs(ink, alpha=min(3, 255 / darkest))))


def _named(picture: Picture) -> tuple[str, Picture]:
    return hashlib.sha256(picture.png).hexdigest(), picture


def figure_picture(picture: np.ndarray, choice: Choice, kind: str = "") -> tuple[str, Picture]:
    """With its hash. `kind` names the recogniser to use, where that is known."""
    kept = stored(picture)
    descriptors = describe(kept, choice)
    recognition = recognise(kept, descriptors, MARK if choice.is_mark else kind) if choice.recognises else None
    return _named(Picture(_png(kept), _thumbnail(kept), descriptors, recognition))


def sheet_picture(grey: np.ndarray) -> tuple[str, Picture]:
    return _named(Picture(_png(_sixteen_greys(grey))))


def loaded(path: Path) -> np.ndarray:
    picture = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) if path.is_file() else None
    if picture is None:
        raise InputError(f"the image {path.name} is missing or damaged")
    return picture


def describe_file(path: Path, choice: Choice) -> dict[str, bytes]:
    return describe(loaded(path), choice)


def recognise_file(path: Path, kind: str) -> Recognition | None:
    picture = loaded(path)
    return recognise(picture, describe(picture, Choice((STROKES.name,) * (kind == MARK))), kind)


def thumbnail_of_file(path: Path) -> bytes:
    return _thumbnail(loaded(path))
