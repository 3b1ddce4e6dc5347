"""The work of ingestion on one page or one image, and the assembly of a file's pages into a document."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import takewhile
from pathlib import Path

from kg_pir.descriptors.choice import Choice
from kg_pir.ingestion.pictures import figure_picture, sheet_picture
from kg_pir.model import Document, Figure, Line, Number, Picture, Role, Sheet, Source, Text
from kg_pir.readers import image, pdf
from kg_pir.readers.encoding import decoded
from kg_pir.readers.front_page import find_number, read_front_page
from kg_pir.readers.page import Page
from kg_pir.readers.running_text import language_of, sections
from kg_pir.recognisers.classes import STRUCTURE
from kg_pir.recognisers.recognition import recognise_molfile
from kg_pir.sheets.drawing import Cutting, Drawing, cut_out, read_drawing, read_whole
from kg_pir.sheets.formulae import find_structures
from kg_pir.sheets.ink import Ink, on_white
from kg_pir.sheets.pages import Verdict, choose_sheets, is_continuation, is_front_page, peruse
from kg_pir.sheets.wording import words_in

# The reader of each kind of file that has pages.
PAGED = {"pdf": pdf, "image": image}
_ROLES = {
    Role.FRONT_PAGE: r"-D00000\.|^imgaf\d+\.",
    Role.IN_TEXT: r"-[CMPST]\d{5}\.|^img[abc]\d+\.|^srep\d+\.",
}


@dataclass(frozen=True)
class PageReading:
    verdict: Verdict
    sheet: Sheet | None
    pictures: dict[str, Picture]  # of the sheet and its figures, by their hashes
    lines: Sequence[Line] = ()
    typeset: bool = False
    as_text: Sheet | None = None  # the structures on it, should it be a page of text


def _figure(cutting: Cutting, digest: str, picture: Picture) -> Figure:
    return Figure(
        region=cutting.region,
        image=digest,
        label=cutting.label,
        label_confidence=cutting.label_confidence,
        label_region=cutting.label_region,
        numerals=cutting.numerals,
        words=cutting.words,
        recognition=picture.recognition,
    )


def _sheet(ink: Ink, number: int, drawing: Drawing, choice: Choice, kind: str = "") -> tuple[Sheet, dict[str, Picture]]:
    whole, pictures = sheet_picture(ink.grey), [figure_picture(cut.picture, choice, kind) for cut in drawing.cuttings]
    figures = tuple(_figure(cut, *picture) for cut, picture in zip(drawing.cuttings, pictures, strict=True))
    return Sheet(number, drawing.rotation, figures, image=whole[0]), dict([whole, *pictures])


def count_pages(kind: str, path: Path) -> int:
    return PAGED[kind].count_pages(path)


def _page_of_patent(page: Page, choice: Choice) -> PageReading:
    perusal = peruse(page, ink := Ink(on_white(page.grey)))
    reading = PageReading(perusal.verdict, None, {}, perusal.lines, perusal.typeset)
    if perusal.drawing and perusal.verdict is not Verdict.TEXT:
        sheet, pictures = _sheet(ink, page.number, perusal.drawing, choice)
        reading = replace(reading, sheet=sheet, pictures=pictures)
    if choice.recognises and perusal.verdict is not Verdict.SHEET and (boxes := find_structures(ink)):
        sheet, pictures = _sheet(ink, page.number, cut_out(ink, boxes), choice, STRUCTURE)
        reading = replace(reading, as_text=replace(sheet, role=Role.TEXT_PAGE), pictures=reading.pictures | pictures)
    return reading


def read_page(kind: str, path: Path, number: int, uncut: bool, choice: Choice) -> PageReading:
    page = (image.read_artwork if choice.is_mark and kind == "image" else PAGED[kind].read_page)(path, number)
    if kind == "pdf" and not uncut:
        return _page_of_patent(page, choice)
    ink = Ink(on_white(page.grey))
    drawing = read_whole(ink) if uncut else read_drawing(ink)
    if choice.is_mark:
        drawing = replace(
            drawing, cuttings=tuple(replace(cut, words=words_in(cut.picture)) for cut in drawing.cuttings)
        )
    return PageReading(Verdict.SHEET, *_sheet(ink, number, drawing, choice))


def read_molfile(path: Path, number: Number | None) -> list[Document]:
    return [Document(Source.FILE_NAME, number, structure=recognise_molfile(decoded(path.read_bytes())))]


def _agreed(printed: Number | None, named: Number | None) -> Number | None:
    """A file's name is right where OCR is a digit out, and wrong where the page shows quite another number."""
    if not (printed and named):
        return printed or named
    if printed.stem == named.stem:
        return named if named.kind else printed
    alike = printed.office == named.office and SequenceMatcher(None, printed.serial, named.serial).ratio() > 0.7
    return named if alike or not printed.kind else printed


def assemble(kind: str, name: str, named: Number | None, pages: Sequence[PageReading]) -> Document:
    chosen = choose_sheets([page.verdict for page in pages])
    role = next((role for role, pattern in _ROLES.items() if re.search(pattern, name, re.IGNORECASE)), Role.DRAWINGS)
    taken = (
        page.sheet and replace(page.sheet, role=role) if is_sheet else page.as_text
        for page, is_sheet in zip(pages, chosen, strict=True)
    )
    sheets = tuple(filter(None, taken))
    texts = [
        page
        for page, is_sheet in zip(pages, chosen, strict=True)
        if not is_sheet or (page.typeset and page.verdict is Verdict.SHEET)
    ]
    if kind != "pdf":
        return Document(Source.FILE_NAME, named, sheets=sheets)
    front = next((page for page in texts[:3] if is_front_page(page.lines)), texts[0] if texts else None)
    lines = front.lines if front else ()
    number = _agreed(find_number(lines, [page.lines for page in pages]), named)
    # A long list of references runs on for pages, before the drawings.
    continued = list(takewhile(lambda page: page.verdict is Verdict.TEXT and is_continuation(page.lines), pages[1:]))
    source = Source.TEXT_LAYER if front and front.typeset else Source.SCAN
    document = read_front_page(lines, number, source, [line for page in continued for line in page.lines])
    # The front page of a design patent, or an old one, runs on into the description.
    is_design = bool(number and number.stem.startswith("USD"))
    heads = [] if is_design else [*continued, *[front] * bool(document.abstracts)]
    description, claims = sections(page.lines for page in texts if not any(page is head for head in heads))
    language = language_of(" ".join(description))
    return replace(
        document,
        language=language,
        description=tuple(description),
        claims=(Text("\n".join(claims), language),) if claims else (),
        sheets=sheets,
    )
