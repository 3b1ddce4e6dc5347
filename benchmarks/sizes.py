"""Measures `kg-pir ingest` on inputs of the usual size and of ten times that, which it draws itself.

    uv run python -m benchmarks.sizes [pdf] [sheet] [weekly] [folder] [--scale 0.1] [--jobs N] [--all-descriptors]

pdf     100 and 1,000 typeset pages, each with a bookmark. Every fifth is a sheet with one figure, and the others are
        two columns of text. A scan would add the OCR of each page.
sheet   Six figures on a bilevel TIFF: A4 at 300 dpi, and A2 at 600 dpi. It takes no scale.
weekly  100 MB and 1 GB of USPTO grants in XML, about 140 KB each as the office's are, with 40 citations, 12 captions,
        20 claims and a description in made-up words.
folder  5,000 and 50,000 different zigzags of 320 by 60 pixels in one folder, read `--as trademarks`. A square picture
        takes several times as long to describe, and `--as figures` would also try each as a flowchart.

The weekly file and the folder are read with AHDH alone, unless --all-descriptors is given: they are to show how
finding, filing and indexing grow, and the models would only add a fixed time for each document or figure.

Memory is the peak of the proportional set size of the whole process tree, sampled at least once a second. Disk
counts hard-linked files once. Linux only.
"""

import argparse
import contextlib
import io
import itertools
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import psutil
import pypdfium2
from PIL import Image
from reportlab.lib.pagesizes import A4, letter
from reportlab.lib.utils import simpleSplit
from reportlab.pdfgen.canvas import Canvas

from kg_pir import Store, holdings
from kg_pir.samples import drawings
from kg_pir.settings import MEGABYTE, cores

# Seconds between looks at the memory, at the start and at most. A look takes time that the ingest then lacks.
SAMPLING = 0.1, 1.0
GRANT_BYTES = 140_000
VIEWS = ("perspective view", "side view", "sectional view", "block diagram", "flowchart", "plan view")
DRAWINGS = (drawings.gears(12), drawings.piston(40), drawings.lens_barrel(3), drawings.circuit(3), drawings.housing(40))


class Prose:
    """Sentences with numerals, in 20,000 words that are as unevenly frequent as a language's."""

    def __init__(self) -> None:
        self.dice = dice = random.Random(0)
        syllables = [start + vowel for start in "bcdfglmnprstv" for vowel in ("a", "e", "i", "o", "ur", "en")]
        self._words = ["".join(dice.choices(syllables, k=dice.randint(2, 4))) for _ in range(20_000)]
        self._weights = list(itertools.accumulate(1 / rank for rank in range(1, 20_001)))
        self._sentences = [
            f"The {self.words(2)} {dice.randrange(10, 99)} of the {self.words(3)} is {self.words(5)} to the "
            f"{self.words(2)} and {self.words(4)}{f', as FIG. {dice.randint(1, 12)} shows' * (n % 12 == 0)}."
            for n in range(20_000)
        ]

    def words(self, count: int) -> str:
        return " ".join(self.dice.choices(self._words, cum_weights=self._weights, k=count))

    def sentences(self, count: int) -> str:
        return " ".join(self.dice.choices(self._sentences, k=count))

    def caption(self, label: int) -> str:
        return f"FIG. {label} is a {self.dice.choice(VIEWS)} of a {self.words(2)}."


def _figure(canvas: Canvas, label: int, x: float, y: float, scale: float) -> None:
    canvas.saveState()
    canvas.translate(x, y)
    canvas.scale(scale * (1 - label / 5000), scale)  # so that no two pictures are the same
    DRAWINGS[label % len(DRAWINGS)](canvas)
    canvas.setFont("Helvetica-Bold", 18)
    canvas.drawCentredString(drawings.SIDE / 2, -25, f"FIG. {label}")
    canvas.restoreState()


def draw_pdf(folder: Path, pages: int) -> Path:
    canvas, prose, sheets = Canvas(str(path := folder / "US99000001B2.pdf"), letter), Prose(), pages // 5
    captions = list(map(prose.caption, range(1, sheets + 1)))
    for page in range(pages):
        canvas.setFont("Times-Roman", 10)
        if is_sheet := 0 < page <= sheets:
            canvas.drawString(260, 740, f"Sheet {page} of {sheets}")
            _figure(canvas, page, 110, 220, 1.3)
        for x in () if is_sheet else (66, 320):
            listed = [captions.pop(0) for _ in range(min(15, len(captions)) if page else 0)]
            paragraphs = [*listed, *(prose.sentences(4) for _ in range(5))]
            lines = [line for text in paragraphs for line in simpleSplit(text, "Times-Roman", 10, 226)]
            for n, line in enumerate(lines[:54]):
                canvas.drawString(x, 710 - 12 * n, line)
        canvas.bookmarkPage(str(page))
        canvas.addOutlineEntry(f"Page {page + 1} - {'Drawings' if is_sheet else 'Description'}", str(page))
        canvas.showPage()
    canvas.save()
    return path


def draw_sheet(folder: Path, long_side: int) -> Path:
    canvas = Canvas(out := io.BytesIO(), A4)
    for n in range(6):
        _figure(canvas, n + 1, 70 + 260 * (n % 2), 590 - 255 * (n // 2), 0.62)
    canvas.save()
    with pypdfium2.PdfDocument(out.getvalue()) as document:
        grey = document[0].render(scale=long_side / A4[1], grayscale=True).to_numpy()
        Image.fromarray(np.squeeze(grey) > 150).save(path := folder / "sheet.tif", compression="group4")
    return path


def _grant(number: int, prose: Prose) -> str:
    def identity(serial: int, rest: str) -> str:
        return f"<document-id><country>US</country><doc-number>{serial}</doc-number>{rest}</document-id>"

    cited = "".join(
        f"<us-citation><patcit>{identity(prose.dice.randrange(5_000_000, 9_000_000), '<kind>B2</kind>')}</patcit>"
        "<category>cited by examiner</category></us-citation>"
        for _ in range(40)
    )
    head = f"""<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE us-patent-grant SYSTEM "us-patent-grant-v45-2014-04-03.dtd" [ ]>
<us-patent-grant lang="EN"><us-bibliographic-data-grant>
<publication-reference>{identity(90_000_000 + number, "<kind>B2</kind><date>20200107</date>")}</publication-reference>
<application-reference>{identity(15_000_000 + number, "<date>20170301</date>")}</application-reference>
<invention-title>{prose.words(6)}</invention-title><us-references-cited>{cited}</us-references-cited>
</us-bibliographic-data-grant><abstract><p>{prose.sentences(5)}</p></abstract><description><description-of-drawings>
{"".join(f"<p>{prose.caption(label)}</p>" for label in range(1, 13))}</description-of-drawings>"""
    claims = "".join(f"<claim><claim-text>{n}. {prose.sentences(3)}</claim-text></claim>\n" for n in range(1, 21))
    paragraphs, size = [], len(head) + len(claims)
    while size < GRANT_BYTES:
        paragraphs.append(f'<p id="p-{len(paragraphs):04}" num="{len(paragraphs):04}">{prose.sentences(5)}</p>\n')
        size += len(paragraphs[-1])
    return f"{head}{''.join(paragraphs)}</description><claims>{claims}</claims></us-patent-grant>\n"


def draw_weekly(folder: Path, megabytes: int) -> Path:
    prose = Prose()
    with (path := folder / "ipg200107.xml").open("w") as file:
        file.writelines(_grant(number, prose) for number in range(megabytes * MEGABYTE // GRANT_BYTES))
    return path


def draw_folder(folder: Path, images: int) -> Path:
    (path := folder / "images").mkdir()
    dice = np.random.default_rng(0)
    for number in range(images):
        picture = np.full((60, 320), 255, np.uint8)
        cv2.polylines(picture, [np.c_[10:311:30, dice.integers(5, 55, 11)].astype(np.int32)], False, 0)
        cv2.imwrite(str(path / f"drawing-{number}.png"), picture)
    return path


@dataclass(frozen=True)
class Case:
    draw: Callable[[Path, int], Path]
    unit: str
    sizes: tuple[int, int]
    scales: bool = True
    kind: str = "patents"
    ahdh_alone: bool = False


CASES = {
    "pdf": Case(draw_pdf, "pages", (100, 1000)),
    "sheet": Case(draw_sheet, "pixels long", (3508, 14_031), scales=False),
    "weekly": Case(draw_weekly, "MB", (100, 1000), ahdh_alone=True),
    "folder": Case(draw_folder, "images", (5000, 50_000), kind="trademarks", ahdh_alone=True),
}


def watched(command: list[str]) -> tuple[float, float, int]:
    """Wall seconds, processor seconds and peak bytes of a command with all that it starts."""
    started, before, peak = time.perf_counter(), sum(os.times()[2:4]), 0
    with tempfile.TemporaryFile() as errors:
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                tree = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_full_info().pss for member in tree))
            time.sleep(np.clip((time.perf_counter() - started) / 100, *SAMPLING))
        if process.returncode:
            errors.seek(0)
            raise SystemExit(f"the ingest failed: {errors.read().decode()[-1000:]}")
    return time.perf_counter() - started, sum(os.times()[2:4]) - before, peak


def disk_bytes(folder: Path) -> int:
    stats = (path.stat() for path in folder.rglob("*"))
    return 512 * sum({stat.st_ino: stat.st_blocks for stat in stats}.values())


def measure(name: str, size: int, options: argparse.Namespace) -> None:
    case = CASES[name]
    with tempfile.TemporaryDirectory() as scratch:
        source, path = case.draw(Path(scratch), size), Path(scratch, "store")
        command = ["kg-pir", "ingest", str(source), f"--store={path}", f"--as={case.kind}", f"--jobs={options.jobs}"]
        wall, cpu, peak = watched(
            command + ["--set=descriptors=ahdh"] * (case.ahdh_alone and not options.all_descriptors)
        )
        with Store(path) as store:
            held = holdings(store)
        disk, figures = disk_bytes(path), held["figures"]
    each = figures or float("nan")  # a PDF of under five pages has no sheet
    print(
        f"| {name}, {size:,} {case.unit} | {held['documents']:,} | {figures:,} | {wall:,.1f} s | {cpu:,.1f} s | "
        f"{peak / MEGABYTE:,.0f} MB | {disk / MEGABYTE:,.1f} MB | {1000 * cpu / each:,.1f} ms | "
        f"{disk / 1024 / each:,.1f} KB | {peak / 1024 / each:,.0f} KB |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help="default: all")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies both sizes")
    parser.add_argument("--jobs", type=int, default=cores())
    parser.add_argument("--all-descriptors", action="store_true")
    options = parser.parse_args()
    if set(options.cases) - CASES.keys():
        parser.error(f"the cases are {', '.join(CASES)}")
    print(
        "| Input | Documents | Figures | Wall | CPU | Peak memory | Disk | CPU/figure | Disk/figure | Memory/figure |"
    )
    print("|---" * 10 + "|")
    for name in options.cases or CASES:
        for size in CASES[name].sizes:
            measure(name, max(1, round(size * options.scale)) if CASES[name].scales else size, options)


if __name__ == "__main__":
    main()
