"""Draws what is read on each sheet of a file, for a person to check."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from kg_pir.captions.extraction import find_captions
from kg_pir.descriptors.choice import Choice
from kg_pir.errors import InputError
from kg_pir.ingestion import extraction
from kg_pir.model import Box, Sheet
from kg_pir.readers.inputs import Walk
from kg_pir.runtime.processes import Limits, Pool
from kg_pir.settings import Settings, cores
from kg_pir.sheets.identification import Identity, identify
from kg_pir.sheets.ink import on_white, turn

# Blue, green, red.
FIGURE, LABEL, NUMERAL = (0, 0, 220), (220, 90, 0), (0, 150, 0)


def _annotated(grey: np.ndarray, sheet: Sheet, identities: list[Identity]) -> np.ndarray:
    picture = cv2.cvtColor(turn(on_white(grey), sheet.rotation), cv2.COLOR_GRAY2BGR)
    height, width = picture.shape[:2]
    size = max(height, width, 1000) / 2000
    page = Box(0, 0, 100, 100).turned(sheet.rotation)

    def mark(region: Box, text: str, colour: tuple[int, int, int], scale: float) -> None:
        box = region.turned(sheet.rotation)
        box = Box(box.left - page.left, box.top - page.top, box.right - page.left, box.bottom - page.top)
        left, top, right, bottom = map(round, box.scaled(width / 100, height / 100).grown(3))
        cv2.rectangle(picture, (left, top), (right, bottom), colour, round(2 * size))
        cv2.putText(
            picture,
            text,
            (left, max(top - 8, round(30 * scale))),
            cv2.FONT_HERSHEY_SIMPLEX,
            scale,
            colour,
            round(2 * size),
        )

    for figure, (label, confidence) in zip(sheet.figures, identities, strict=True):
        mark(figure.region, f"Fig. {label} ({confidence:.2f})" if label else "no label", FIGURE, size)
        if figure.label_region:
            mark(figure.label_region, "", LABEL, size)
        for sign in figure.numerals:
            mark(sign.box, sign.text, NUMERAL, 0.6 * size)
    return picture


def inspect(path: Path, folder: Path, settings: Settings) -> Iterator[str]:
    """Writes a PNG of each sheet, turned upright, and yields a line about each."""
    source = next(Walk(settings.archive_expansion, folder)(path), None)
    if not source or source.path != path or source.kind not in extraction.PAGED:
        raise InputError(
            f"{path}: {source.problem if source and source.problem else 'only a PDF or an image has sheets'}"
        )
    kind, limits = source.kind, Limits.of("page", settings)
    with closing(Pool(cores())) as pool, ThreadPoolExecutor(cores()) as threads:
        numbers = range(1, pool.call(limits, extraction.count_pages, kind, path) + 1)
        pages = list(
            threads.map(lambda n: pool.call(limits, extraction.read_page, kind, path, n, False, Choice(())), numbers)
        )
    document = extraction.assemble(kind, source.name, source.number, pages)
    identities = identify([sheet.figures for sheet in document.sheets], find_captions(document.description, ()))
    folder.mkdir(parents=True, exist_ok=True)
    for sheet, named in zip(document.sheets, identities, strict=True):
        target = folder / f"page-{sheet.page:03}.png"
        picture = _annotated(extraction.PAGED[kind].read_page(path, sheet.page).grey, sheet, named)
        target.write_bytes(cv2.imencode(".png", picture)[1].tobytes())
        numerals = sum(len(figure.numerals) for figure in sheet.figures)
        labels = ", ".join(label or "unlabelled" for label, _ in named) or "none"
        yield f"{target}: turned {sheet.rotation}°; figures: {labels}; numerals: {numerals}"
    if not document.sheets:
        yield f"{path} has no drawing sheets"
