"""Tells the drawing sheets of a PDF from its other pages, and reads each as what it is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from kg_pir.model import Line
from kg_pir.readers.front_page import INID
from kg_pir.readers.page import Page
from kg_pir.sheets.drawing import Drawing, read_drawing, typeset_labels
from kg_pir.sheets.ink import Ink, on_white
from kg_pir.sheets.prose import prose_lines, read_layer, read_scan

# Lines of running text. A wordy flowchart has about 15, and a short page of text more.
PROSE_PAGE = 22
# Words of a text layer. A scan with fewer has none worth the name.
USEFUL_LAYER = 30
_SHEET_HEADER = re.compile(
    r"sheet\s*[\dIl]+\s*[o0]f|sheets.{0,3}sheet|^\W*\d+\s*sheets?\W*$|zeichnungen\s*blatt", re.IGNORECASE
)
_FRONT_PAGE = re.compile(r"PATENT OFFICE|References Cited|United States Patent|\W54\W.*\W(21|22|57)\W", re.DOTALL)
_NO_DRAWING = re.compile(
    r"search\s*report|recherchenbericht|rapport\s*de\s*recherche|references\s*cited|patent\s*documents|"
    r"PCT/ISA|certificate\s*of\s*correction|-\s?continued|^page\s*\d|what is claimed",
    re.IGNORECASE | re.MULTILINE,
)


class Verdict(Enum):
    TEXT = auto()
    PICTURE = auto()  # mostly graphics, with nothing that says whether it is a sheet
    SHEET = auto()


@dataclass(frozen=True)
class Perusal:
    """What one page showed. A page of doubtful kind is read both ways."""

    verdict: Verdict
    lines: Sequence[Line] = ()
    drawing: Drawing | None = None
    typeset: bool = False


def _lines(page: Page, ink: Ink) -> list[Line]:
    size = page.grey.shape[1], page.grey.shape[0]
    lines = read_layer(page.words, size, page.scanned)
    if (
        not page.scanned
        and len(page.words) >= USEFUL_LAYER // 3
        and not (page.number == 1 and _head_is_picture(page, lines))
    ):
        return lines
    # Others' OCR is good enough for a description, but garbles the numbers and codes of a front page.
    if page.scanned and len(page.words) >= USEFUL_LAYER and page.number > 1 and not is_front_page(lines):
        return lines
    return lines if not page.scanned and not page.pictures and page.words else read_scan(ink)


def _head_is_picture(page: Page, lines: Sequence[Line]) -> bool:
    """The JPO typesets the abstract, but pastes in the bibliographic data."""
    return (
        bool(page.pictures)
        and len({code for line in lines for code in INID.findall(line.text)} & {"21", "22", "54"}) == 0
    )


def is_front_page(lines: Sequence[Line]) -> bool:
    return bool(_FRONT_PAGE.search("\n".join(line.text for line in lines)))


def _has_sheet_header(lines: Sequence[Line]) -> bool:
    return bool(_SHEET_HEADER.search(" ".join(line.text for line in lines if line.box.top < 22)))


def peruse(page: Page) -> Perusal:
    ink = Ink(on_white(page.grey))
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
        return Perusal(Verdict.SHEET, _lines(page, ink) if labels else drawing.header, drawing, typeset)
    lines = _lines(page, ink)
    text = "\n".join(line.text for line in lines)
    graphics = ink.areas[ink.extents > 6].sum() / max(1, ink.areas.sum())
    if not drawing.cuttings or is_front_page(lines) or _NO_DRAWING.search(text):
        verdict = Verdict.TEXT
    elif any(cutting.label and cutting.label_confidence > 0.6 for cutting in drawing.cuttings):
        verdict = Verdict.SHEET
    else:
        verdict = Verdict.PICTURE if graphics > 0.4 and not (typeset and len(text) > 150) else Verdict.TEXT
    return Perusal(verdict, lines, drawing, typeset)


def choose_sheets(verdicts: Sequence[Verdict]) -> list[bool]:
    """Which pages are sheets. They stand together, so a bare picture is one if it adjoins them, or nothing else is."""
    chosen = [verdict is Verdict.SHEET for verdict in verdicts]
    if not any(chosen):
        return [verdict is Verdict.PICTURE for verdict in verdicts]
    for order in (range(1, len(chosen)), range(len(chosen) - 2, -1, -1)):
        for i in order:
            chosen[i] |= verdicts[i] is Verdict.PICTURE and chosen[i - order.step]
    return chosen
