"""Prints a sample as a PDF in the manner of a US patent."""

import io
from collections.abc import Iterable
from pathlib import Path

import pypdfium2
from reportlab.lib.pagesizes import letter
from reportlab.lib.utils import ImageReader, simpleSplit
from reportlab.pdfgen.canvas import Canvas

from kg_pir.samples.catalogue import Sample, SampleSheet
from kg_pir.samples.drawings import SIDE

WIDTH, HEIGHT = letter
# Points.
COLUMNS, COLUMN_WIDTH, LEADING = (66, 320), 226, 12


def _printed_number(sample: Sample) -> str:
    return f"US {int(sample.number[2:-2]):,} {sample.number[-2:]}"


def _column(canvas: Canvas, x: float, y: float, paragraphs: Iterable[str], gap: float = 8) -> None:
    canvas.setFont("Times-Roman", 10)
    for paragraph in paragraphs:
        for line in simpleSplit(paragraph, "Times-Roman", 10, COLUMN_WIDTH):
            canvas.drawString(x, y, line)
            y -= LEADING
        y -= gap


def _front_page(canvas: Canvas, sample: Sample) -> None:
    canvas.setFont("Times-Bold", 15)
    canvas.drawString(COLUMNS[0], 720, "(12) United States Patent")
    canvas.setFont("Times-Bold", 11)
    canvas.drawString(COLUMNS[1], 722, f"(10) Patent No.: {_printed_number(sample)}")
    canvas.drawString(COLUMNS[1], 707, f"(45) Date of Patent: {sample.issued}")
    fields = (
        f"(54) {sample.title}",
        f"(73) Assignee: {sample.applicant}, Sample City (US)",
        f"(21) Appl. No.: 99/{sample.number[4:7]},{sample.number[7:10]}",
        f"(22) Filed: {sample.filed}",
        f"(51) Int. Cl. {sample.ipc} (2006.01)",
    )
    _column(canvas, COLUMNS[0], 670, fields)
    _column(canvas, COLUMNS[1], 670, ["(57) ABSTRACT", sample.abstract])


def _sheet(canvas: Canvas, sample: Sample, sheet: SampleSheet, position: int) -> None:
    canvas.setFont("Times-Bold", 12)
    header = ("U.S. Patent", sample.issued, f"Sheet {position} of {len(sample.sheets)}", _printed_number(sample))
    for x, text in zip((66, 190, 310, 440), header, strict=True):
        canvas.drawString(x, 740, text)
    canvas.translate(WIDTH / 2, 375)
    canvas.rotate(90 * sheet.sideways)
    scale = 1.3 if len(sheet.figures) == 1 else 0.9
    canvas.scale(scale, scale)
    for n, (label, draw, _) in enumerate(sheet.figures):
        canvas.saveState()
        canvas.translate(-SIDE / 2, -SIDE / 2 + 15 + 375 * ((len(sheet.figures) - 1) / 2 - n))
        draw(canvas)
        canvas.setFont("Helvetica-Bold", 18)
        canvas.drawCentredString(SIDE / 2, -25, f"FIG. {label}")
        canvas.restoreState()


def _description(canvas: Canvas, sample: Sample) -> None:
    canvas.setFont("Times-Roman", 12)
    canvas.drawCentredString(WIDTH / 2, 745, _printed_number(sample))
    captions = [f"FIG. {label} {words}." for sheet in sample.sheets for label, _, words in sheet.figures]
    _column(
        canvas, COLUMNS[0], 700, ["SUMMARY", sample.abstract, "BRIEF DESCRIPTION OF THE DRAWINGS", *captions], gap=0
    )
    claim = f"1. A {sample.title.lower()}, as shown and described."
    _column(canvas, COLUMNS[1], 700, ["DETAILED DESCRIPTION", *sample.details, "What is claimed is:", claim], gap=0)


def _scanned(pdf: bytes) -> bytes:
    """The same pages as black-and-white pictures."""
    canvas = Canvas(out := io.BytesIO(), letter, invariant=True)
    with pypdfium2.PdfDocument(pdf) as document:
        for page in document:
            picture = page.render(scale=300 / 72, grayscale=True).to_pil().point(lambda level: 255 * (level > 150))
            canvas.drawImage(ImageReader(picture), 0, 0, WIDTH, HEIGHT)
            canvas.showPage()
    canvas.save()
    return out.getvalue()


def write_pdf(sample: Sample, path: Path) -> Path:
    canvas = Canvas(out := io.BytesIO(), letter, invariant=True)
    _front_page(canvas, sample)
    canvas.showPage()
    for position, sheet in enumerate(sample.sheets, 1):
        _sheet(canvas, sample, sheet, position)
        canvas.showPage()
    _description(canvas, sample)
    canvas.save()
    path.write_bytes(_scanned(out.getvalue()) if sample.scanned else out.getvalue())
    return path
