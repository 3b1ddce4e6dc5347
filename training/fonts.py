"""Finds typefaces among matplotlib's and the system's."""

from functools import cache
from pathlib import Path

import matplotlib
from PIL import ImageFont

SYSTEM, BUNDLED = Path("/usr/share/fonts"), Path(matplotlib.get_data_path()) / "fonts"
# Pixels. Everything is drawn at this type size, and then scaled down and spoilt.
SIZE = 64


@cache
def font(face: str) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(next(path for root in (BUNDLED, SYSTEM) for path in root.rglob(f"{face}.[ot]tf")), SIZE)
