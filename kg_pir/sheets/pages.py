"""Tells the drawing sheets of a PDF from its other pages, and reads each as what it is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from kg_pir.model import Line
from kg_pir.readers.front_page import INID
from kg_pir.readers.page import Page
from kg_pir.sheets.drawing import Drawing, read_drawing, typeset_labels
from kg_pir.sheets.ink import Ink
from kg_pir.sheets.prose import prose_lines, read_layer, read_scan

# Lines of running text. A wordy flowchart has about 15, and a short page of text more.
PROSE_PAGE = 22
# Words of a text layer. A scan with fewer has none worth the name.
USEFUL_LAYER = 30
# Lines that start with "FIG", which mark the page with the brief description of the drawings.
CAPTION_PAGE = 5
_SHEET_HEADER = re.compile(r"sheet\s*[\dIl]+\s*[o0]f|\d\s*sheets\b|\b[1I] sheet\b|zeichnungen\s*blatt", re.IGNORECASE)
_FRONT_PAGE = re.compile(
    r"PATENT OFFICE|Patent Office|References Cited|United States Patent|\W54\W.*\W(21|22|57)\W", re.DOTALL
)
_NO_DRAWING = re.compile(
    r"search\s*report|recherchenbericht|rapport\s*de\s*recherche|references\s*cited|patent\s*documents|"
    r"PCT/ISA|certificate\s*of\s*correction|-\s?continued|^page\s*\d|what is claimed",
    re.IGNORECASE | re.MULTILINE,
)


class Verdict(Enum):
    TEXT = auto()
    PICTURE = auto()  # mostly graphics, with nothing that says whether it is a sheet
    LABELLED = auto()  # it has a figure label, as a page of text may too
    SHEET = auto()  # its header or a bookmark says so


@dataclass(frozen=True)
class Perusal:
    """What one page showed. A page of doubtful kind is read both ways."""

    verdict: Verdict
    lines: Sequence[Line] = ()
    drawing: Drawing | None = None
    typeset: bool = False


def _lines(page: Page, ink: Ink) -> list[Line]:
    lines = read_layer(page.words, (ink.width, ink.height), page.scanned)
    if page.scanned:
        # Others' OCR is good enough for a description, but garbles the codes of a front page and the captions' labels.
        captions = sum(bool(re.match(r"(?i)F\W?[I1l]\W?G", line.text)) for line in lines)
        usable = (
            len(page.words) >= USEFUL_LAYER and page.number > 1 and not is_front_page(lines) and captions < CAPTION_PAGE
        )
        return lines if usable else read_scan(ink)
    if not page.words:
        return read_scan(ink)
    codes = {code for line in lines for code in INID.findall(line.text)}
    if page.number > 1 or codes & {"21", "22", "54"}:
        return lines
    # The JPO typesets the abstract, but pastes the bibliographic data in as a picture.
    pasted = np.full_like(ink.grey, 255)
    for window in (ink.window(box) for box in page.pictures if box.width > ink.width / 2):
        pasted[window] = ink.grey[window]
    return read_scan(Ink(pasted)) + lines


def is_front_page(lines: Sequence[Line]) -> bool:
    return bool(_FRONT_PAGE.search("\n".join(line.text for line in lines))) and not is_continuation(lines)


def is_continuation(lines: Sequence[Line]) -> bool:
    return any(re.search(r"\bPage \d+$", line.text) for line in lines if line.box.top < 12)


def _has_sheet_header(lines: Sequence[Line]) -> bool:
    return bool(_SHEET_HEADER.search(" ".join(line.text for line in lines if line.box.top < 22)))


def peruse(page: Page, ink: Ink) -> Perusal:
    typeset = not page.scanned and bool(page.words)
    labels = typeset_labels(page.words) if typeset and page.pictures else []
    wordy = typeset and not labels and sum(len(word.text) for word in page.words) > (150 if page.in_drawings else 1200)
    if page.in_drawings is False or wordy or (not page.in_drawings and not labels and prose_lines(ink) >= PROSE_PAGE):
        lines = _lines(page, ink)
        if not (_has_sheet_header(lines) and not is_front_page(lines)) and not (page.in_drawings and page.pictures):
            return Perusal(Verdict.TEXT, lines, typeset=typeset)
    drawing = read_drawing(ink, labels, page.pictures)
    if drawing.cuttings and (page.in_drawings or _has_sheet_header(drawing.header)):
        # A typeset sheet may begin with the last lines of the description.
        return Perusal(Verdict.SHEET, _lines(page, ink) if labels else drawing.header, drawing, bool(labels))
    lines = _lines(page, ink)
    text = "\n".join(line.text for line in lines)
    written = " ".join(cutting.words for cutting in drawing.cuttings)
    graphics = ink.areas[ink.extents > 6].sum() / max(1, ink.areas.sum())
    if (
        not drawing.cuttings
        or is_front_page(lines)
        or is_continuation(lines)
        or _NO_DRAWING.search(f"{text}\n{written}")
    ):
        verdict = Verdict.TEXT
    elif _has_sheet_header(lines):
        verdict = Verdict.SHEET
    elif any(cutting.label and cutting.label_confidence > 0.6 for cutting in drawing.cuttings):
        verdict = Verdict.LABELLED
    else:
        verdict = Verdict.PICTURE if graphics > 0.3 and not (typeset and len(text) > 150) else Verdict.TEXT
    return Perusal(verdict, lines, drawing, typeset)


def choose_sheets(verdicts: Sequence[Verdict]) -> list[bool]:
    """Which pages are sheets: those with the best evidence that any has, and the doubtful ones that adjoin them."""
    best = max(verdicts, key=lambda verdict: verdict.value, default=Verdict.TEXT)
    chosen = [verdict is best and best is not Verdict.TEXT for verdict in verdicts]
    for order in (range(1, len(chosen)), range(len(chosen) - 2, -1, -1)):
        for i in order:
            chosen[i] |= verdicts[i] is not Verdict.TEXT and chosen[i - order.step]
    return chosen
