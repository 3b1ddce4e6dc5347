"""Times the reading and describing of sheets against RapidOCR, and of scanned text pages against Tesseract.

    uv run python -m benchmarks.reading FOLDER_OF_PDFS [--pages N]

Every engine gets the same rendered pages and one thread, in turn. Tesseract must be on the PATH.
"""

import argparse
import os
import random
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from rapidocr import RapidOCR

from kg_pir.descriptors.choice import Choice
from kg_pir.descriptors.describe import describe
from kg_pir.descriptors.dinov2 import onnx_file
from kg_pir.descriptors.versions import VERSIONS
from kg_pir.ingestion.pictures import stored
from kg_pir.readers import pdf
from kg_pir.sheets.drawing import read_drawing
from kg_pir.sheets.ink import Ink, on_white, turn
from kg_pir.sheets.pages import Verdict, peruse
from kg_pir.sheets.prose import prose_lines, read_scan

# Lines of running text that make a full page.
FULL_PAGE = 40


def choose(folder: Path, count: int) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Sheets and scanned pages of text, drawn at random."""
    pages = [(path, n + 1) for path in sorted(folder.glob("*.pdf")) for n in range(pdf.count_pages(path))]
    random.Random(0).shuffle(pages)
    sheets, texts = [], []
    for path, number in pages:
        page = pdf.read_page(path, number)
        if prose_lines(Ink(page.grey)) >= FULL_PAGE:
            texts += [page.grey] * (page.scanned and len(texts) < count // 2)
        elif len(sheets) < count and peruse(page, Ink(on_white(page.grey))).verdict is Verdict.SHEET:
            sheets.append(page.grey)
        if len(sheets) == count and len(texts) == count // 2:
            break
    return sheets, texts


def tesseract(grey: np.ndarray) -> None:
    picture, environment = cv2.imencode(".pgm", grey)[1].tobytes(), os.environ | {"OMP_THREAD_LIMIT": "1"}
    subprocess.run(
        ["tesseract", "-", "-", "--dpi", "300"], input=picture, env=environment, capture_output=True, check=True
    )


def compare(
    what: str, pages: list[np.ndarray], ours: Callable[..., object], peer: str, theirs: Callable[..., object]
) -> None:
    seconds = np.zeros(2)
    for n, page in enumerate([pages[0], *pages]):
        for side, read in enumerate((ours, theirs)):
            started = time.perf_counter()
            read(page)
            seconds[side] += (time.perf_counter() - started) * (n > 0) / len(pages)  # the first round loads models
    print(
        f"{what} ({len(pages)}): kg-pir {seconds[0]:.2f} s, {peer} {seconds[1]:.2f} "
        f"s: {seconds[1] / seconds[0]:.1f} times as fast"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pages", type=int, default=30)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    sheets, texts = choose(options.folder, options.pages)
    engine = RapidOCR(params={"EngineConfig.onnxruntime.intra_op_num_threads": 1, "Global.log_level": "critical"})

    def whole_page(grey: np.ndarray) -> None:
        for rotation in (0, 90):
            engine(turn(grey, rotation))

    compare(
        "drawing sheets",
        sheets,
        lambda grey: read_drawing(Ink(on_white(grey))),
        "RapidOCR at two rotations",
        whole_page,
    )
    figures = {id(grey): [stored(cut.picture) for cut in read_drawing(Ink(on_white(grey))).cuttings] for grey in sheets}
    choice = Choice(tuple(VERSIONS), onnx_file(""))
    compare(
        f"all descriptors of the {sum(map(len, figures.values()))} figures of those sheets",
        sheets,
        lambda grey: [describe(picture, choice) for picture in figures[id(grey)]],
        "RapidOCR at one rotation",
        engine,
    )
    compare("scanned text pages", texts, lambda grey: read_scan(Ink(on_white(grey))), "Tesseract", tesseract)


if __name__ == "__main__":
    main()
