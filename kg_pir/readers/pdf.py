"""PDF files: their pages as pictures, with the text layer and the bookmarks where there are any."""

import atexit
import contextlib
import math
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import pypdfium2
import pypdfium2.raw as pdfium

from kg_pir.errors import InputError
from kg_pir.model import Box, Line
from kg_pir.readers.encoding import usual_forms
from kg_pir.readers.limits import MOST_PIXELS, TOO_MANY_PIXELS, checked_pages
from kg_pir.readers.page import Page

# Pixels on the long side: 300 dpi for letter paper. Offices' page sizes in points are often wrong, so dpi is no guide.
RENDERED_SIDE = 3300
# Pages. Opening a file takes time in proportion to its length, but PDFium keeps what it has read until it is closed.
KEPT_OPEN = 50
DRAWINGS_BOOKMARK = re.compile(
    r"(page \d+ - )?(drawings?|dra\d*|(anhängende )?zeichnung(en)?|dessins?|도\s*면\d*|図面|(说明书)?附图)",
    re.IGNORECASE,
)
REPORT_BOOKMARK = re.compile(r"search.report|recherche", re.IGNORECASE)


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except pypdfium2.PdfiumError as error:
        if error.err_code == pdfium.FPDF_ERR_PASSWORD:
            raise InputError("it is encrypted: remove the password, for example with qpdf --decrypt") from None
        raise InputError(f"it is a damaged PDF ({error})") from None


def count_pages(path: Path) -> int:
    with _explained(), pypdfium2.PdfDocument(path) as document:
        return checked_pages(len(document))


def _sections(document: pypdfium2.PdfDocument) -> list[tuple[int, bool | None]]:
    """Each section's first page, and whether it holds the drawings, or None if the bookmarks do not tell."""
    titles: dict[int, list[str]] = {-1: []}
    for mark in document.get_toc():
        if (destination := mark.get_dest()) and (start := destination.get_index()) is not None:
            titles.setdefault(start, []).append(mark.get_title().strip())
    drawings = {start: any(map(DRAWINGS_BOOKMARK.fullmatch, titles[start])) for start in sorted(titles)}
    if any(drawings.values()):
        return list(drawings.items())
    return [(start, False if any(map(REPORT_BOOKMARK.search, titles[start])) else None) for start in drawings]


@lru_cache(maxsize=1)
def _opened(path: Path, *state: int) -> tuple[pypdfium2.PdfDocument, list[tuple[int, bool | None]]]:
    """The same document for as long as `state` is the same."""
    return (document := pypdfium2.PdfDocument(path)), _sections(document)


atexit.register(_opened.cache_clear)  # or pypdfium2 complains of a document left open


def _words(page: pypdfium2.PdfPage, to_pixels: pypdfium2.PdfPosConv) -> list[Line]:
    text_page = page.get_textpage()
    runs: list[tuple[str, Box]] = []
    joined = False
    for index in range(text_page.count_chars()):
        code = pdfium.FPDFText_GetUnicode(text_page, index)
        letter = "-" if code in (2, 0xFFFE) else chr(code)  # PDFium's marks for a hyphen that ends a line
        if letter.isspace() or not letter.isprintable():
            joined = False
            continue
        box = Box(*text_page.get_charbox(index, loose=True))
        if joined:
            text, last = runs[-1]
            size = max(box.height, box.width)
            if abs(box.left - last.right) < 0.7 * size and abs(box.centre[1] - last.centre[1]) < 0.6 * size:
                runs[-1] = (text + letter, last.union(box))
                continue
        runs.append((letter, box))
        joined = True
    return [Line(usual_forms(text), _placed(box, to_pixels)) for text, box in runs]


def _placed(bounds: Box, to_pixels: pypdfium2.PdfPosConv) -> Box:
    (x0, y0), (x1, y1) = to_pixels.to_bitmap(*bounds[:2]), to_pixels.to_bitmap(*bounds[2:])
    return Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))


def read_page(path: Path, number: int) -> Page:
    with _explained(), contextlib.ExitStack() as opened:
        stat = path.stat()
        document, sections = _opened(path, stat.st_ino, stat.st_ctime_ns, stat.st_size, number // KEPT_OPEN)
        page = opened.enter_context(contextlib.closing(document[number - 1]))
        images = list(page.get_objects(filter=[pdfium.FPDF_PAGEOBJ_IMAGE], max_depth=1))
        if any(math.prod(image.get_px_size()) > MOST_PIXELS for image in images):
            raise InputError(TOO_MANY_PIXELS)
        # Rendering, unlike pulling the images out, gets JBIG2, inverted CCITT and vector drawings right.
        bitmap = page.render(scale=RENDERED_SIDE / max(page.get_size()), grayscale=True)
        to_pixels = bitmap.get_posconv(page)
        pictures = [_placed(Box(*image.get_bounds()), to_pixels) for image in images]
        covered = sum(box.width * box.height for box in pictures) / (bitmap.width * bitmap.height)
        return Page(
            number=number,
            grey=bitmap.to_numpy().reshape(bitmap.height, -1)[:, : bitmap.width].copy(),
            words=_words(page, to_pixels),
            pictures=pictures,
            scanned=covered > 0.9,
            in_drawings=sections[bisect_right(sections, number - 1, key=lambda section: section[0]) - 1][1],
        )
