"""TIFF, PNG, JPEG, SVG and other image files, each frame a page."""

import contextlib
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageOps

from kg_pir.errors import InputError
from kg_pir.readers.artwork import SIDE, as_ink, rendered_svg
from kg_pir.readers.encoding import decoded, is_svg
from kg_pir.readers.limits import MOST_PAGES, MOST_PIXELS, TOO_MANY_PIXELS, checked_pages
from kg_pir.readers.page import Page

FORMATS = ("TIFF", "PNG", "JPEG", "GIF", "BMP", "WEBP")
# Pixels. A larger image is shrunk by a whole factor as it is read, to no less than this, which is still more than any
# later step keeps.
SHRUNK_SIDE = 4800
# Rows of the shrunk image that are made at once.
BAND = 128
# Bytes, within which an SVG file has shown itself, after any comments and entities.
SVG_HEAD = 8192


def _raster(source: Path | IO[bytes]) -> Path | IO[bytes]:
    with source.open("rb") if isinstance(source, Path) else contextlib.nullcontext(source) as file:
        head = file.read(SVG_HEAD)
        if head.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \r\n\t").startswith(b"<") and is_svg(decoded(head)):
            return rendered_svg(head + file.read())
        file.seek(0)
    return source


@contextlib.contextmanager
def _opened(source: Path | IO[bytes]) -> Iterator[Image.Image]:
    # Pillow refuses an image of twice its number, which is the calling program's too.
    usual, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MOST_PIXELS // 2
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(_raster(source), formats=FORMATS) as image:
            yield image
    except Image.DecompressionBombError:
        raise InputError(TOO_MANY_PIXELS) from None
    except Image.UnidentifiedImageError:
        raise InputError(f"it is not a readable image ({', '.join(FORMATS)}, SVG)") from None
    except (OSError, SyntaxError, ValueError, EOFError, TypeError) as error:
        raise InputError(f"it is a damaged image ({error})") from None
    finally:
        Image.MAX_IMAGE_PIXELS = usual


def count_pages(path: Path) -> int:
    with _opened(path) as image:
        # Only TIFF frames are pages. Those of other formats are previews or animation.
        count = 1
        with contextlib.suppress(EOFError):
            while image.format == "TIFF" and count <= MOST_PAGES:
                image.seek(count)
                count += 1
        return checked_pages(count)


def _shrunk(image: Image.Image) -> Image.Image:
    """Band by band, since each conversion of a whole poster would take another gigabyte."""
    if (factor := min(max(image.size) // SHRUNK_SIDE, *image.size)) < 2:
        return image
    image.load()
    grey = "F" if image.mode.startswith(("I", "F")) else "L" if image.mode in ("1", "L") else None
    mode = "RGBA" if image.has_transparency_data else grey or "RGB"
    small = Image.new(mode, (-(-image.width // factor), -(-image.height // factor)))
    for top in range(0, image.height, BAND * factor):
        band = image.crop((0, top, image.width, min(image.height, top + BAND * factor)))
        small.paste(band.convert(mode).reduce(factor), (0, top // factor))
    small.info = {name: value for name, value in image.info.items() if name != "transparency"}
    return small


def _frame(image: Image.Image, number: int) -> Image.Image:
    """Upright, and of eight bits."""
    image.seek(number - 1)
    frame = ImageOps.exif_transpose(_shrunk(image))
    if frame.mode.startswith(("I", "F")):
        levels = np.asarray(frame, np.float32)
        frame = Image.fromarray((levels * (255 / max(float(levels.max()), 1))).astype(np.uint8))
    return frame


def read_artwork(source: Path | IO[bytes], number: int) -> Page:
    """A mark, in whatever colours, as dark ink on white."""
    with _opened(source) as image:
        frame = _frame(image, number).convert("RGBA")
        frame.thumbnail((SIDE, SIDE), Image.Resampling.BOX)
        return Page(number, as_ink(frame))


def read_page(source: Path | IO[bytes], number: int) -> Page:
    with _opened(source) as image:
        frame = _frame(image, number)
        across, down = (float(dots) for dots in image.info.get("dpi", (1, 1)))
        if frame.has_transparency_data:
            frame = Image.alpha_composite(Image.new("RGBA", frame.size, "white"), frame.convert("RGBA"))
        frame = frame.convert("L")
        if down and 1.5 < across / down < 2.5:  # a fax, whose pixels are twice as tall as wide
            frame = frame.resize((frame.width, round(frame.height * across / down)))
        return Page(number, np.array(frame))
