"""One page of a PDF or image file, before anything is known of what it shows."""

from dataclasses import dataclass, field

import numpy as np

from kg_pir.model import Box, Line


def rim_of(image: np.ndarray) -> np.ndarray:
    """Its outermost pixels."""
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


@dataclass(frozen=True)
class Page:
    """Boxes are in pixels of `grey`, which is the page as a viewer shows it."""

    number: int
    grey: np.ndarray
    words: list[Line] = field(default_factory=list)
    pictures: list[Box] = field(default_factory=list)
    scanned: bool = True  # if so, any words come from someone's OCR
    in_drawings: bool | None = None  # what the bookmarks say, if they name a drawings section
