"""TIFF, PNG, JPEG and other image files, each frame a page."""

import contextlib
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageOps

from kg_pir.errors import InputError
from kg_pir.readers.page import Page

FORMATS = ("TIFF", "PNG", "JPEG", "GIF", "BMP", "WEBP")


@contextlib.contextmanager
def _opened(source: Path | IO[bytes]) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(source, formats=FORMATS) as image:
            yield image
    except Image.DecompressionBombError:
        raise InputError(f"it has more than {2 * (Image.MAX_IMAGE_PIXELS or 0):,} pixels: scale it down") from None
    except Image.UnidentifiedImageError:
        raise InputError(f"it is not a readable image ({', '.join(FORMATS)})") from None
    except (OSError, SyntaxError, ValueError, EOFError, TypeError) as error:
        raise InputError(f"it is a damaged image ({error})") from None


def count_pages(path: Path) -> int:
    with _opened(path) as image:
        # Only TIFF frames are pages. Those of other formats are previews or animation.
        return getattr(image, "n_frames", 1) if image.format == "TIFF" else 1


def read_page(source: Path | IO[bytes], number: int) -> Page:
    with _opened(source) as image:
        image.seek(number - 1)
        across, down = (float(dots) for dots in image.info.get("dpi", (1, 1)))
        frame = ImageOps.exif_transpose(image)
        if frame.mode.startswith(("I", "F")):
            levels = np.asarray(frame, np.float32)
            frame = Image.fromarray((levels * (255 / max(float(levels.max()), 1))).astype(np.uint8))
        if frame.has_transparency_data:
            frame = Image.alpha_composite(Image.new("RGBA", frame.size, "white"), frame.convert("RGBA"))
        frame = frame.convert("L")
        if down and 1.5 < across / down < 2.5:  # a fax, whose pixels are twice as tall as wide
            frame = frame.resize((frame.width, round(frame.height * across / down)))
        return Page(number, np.array(frame))
