"""Turns an XML tree into a document, given the XPaths at which its format keeps each field."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from lxml import etree

from kg_pir.errors import InputError
from kg_pir.model import Document, Number, Source, Text
from kg_pir.notation.codes import find_codes, find_locarno
from kg_pir.notation.dates import parse_date
from kg_pir.notation.numbers import application_number, parse_number, priority
from kg_pir.readers.markup import Element, paragraphs, text_of, tidy

NOWHERE = "*[false()]"


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Paths from a document's element, or, where a comment says so, from another field's element."""

    source: Source = Source.OFFICE
    documents: str = "."
    home: str | None = None  # the office to assume
    language: str = "@lang"
    default_language: str | None = None
    publication: str
    application: str = NOWHERE
    priorities: str = NOWHERE
    citations: str = NOWHERE
    # From a publication, application, priority or citation:
    office: str
    serial: str
    kind: str
    date: str
    issued: str = NOWHERE
    filed: str = NOWHERE
    titles: str
    title_language: str = "@lang"  # from a title
    abstracts: str
    claims: str
    description: str
    drawing_description: str = NOWHERE
    applicants: str
    inventors: str
    name: tuple[str, ...]  # from a party: the pieces of its name, in order
    ipc: str
    cpc: str = NOWHERE
    locarno: str = NOWHERE
    sheet_files: str


@cache
def _compiled(path: str) -> etree.XPath:
    return etree.XPath(path, smart_strings=False)


def _all(element: Element, path: str) -> Any:
    return _compiled(path)(element)


def _first(element: Element, path: str) -> str:
    return next(filter(None, map(text_of, _all(element, path))), "")


def unique[T](values: Iterable[T | None]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(value for value in values if value))


def _number(element: Element, layout: Layout) -> Number | None:
    office = _first(element, layout.office).upper() or layout.home
    number = parse_number(_first(element, layout.serial) or text_of(element), office)
    kind = re.search(r"\b[A-Z]\d?\b", unicodedata.normalize("NFKC", _first(element, layout.kind)).upper())
    return parse_number(number.stem + kind[0]) if number and kind else number


def _codes(root: Element, path: str) -> tuple[str, ...]:
    def spelled(element: Element) -> str:
        if element.find("main-group") is None:
            return "".join(element.itertext()).strip()
        section, class_, subclass, group, subgroup = (
            _first(element, tag) for tag in ("section", "class", "subclass", "main-group", "subgroup")
        )
        return f"{section}{class_}{subclass} {group}/{subgroup}"

    return unique(code for element in _all(root, path) for code in find_codes(spelled(element)))


def _language(tag: str, default: str | None) -> str | None:
    return tag.lower() if re.fullmatch(r"[A-Za-z]{2}", tag) and tag.lower() != "ol" else default


def _read(root: Element, layout: Layout) -> Document:
    publication = next(iter(_all(root, layout.publication)), None)
    number = _number(publication, layout) if publication is not None else None
    if publication is None or number is None:
        raise InputError(f"a <{root.tag}> has no readable publication number")
    language = _language(_first(root, layout.language), layout.default_language)
    application = next(iter(_all(root, layout.application)), None)

    def texts(path: str, language_path: str = "@lang") -> tuple[Text, ...]:
        """One text for each language, since aggregators repeat a text once for each of their sources."""
        found: dict[str | None, Text] = {}
        for element in _all(root, path):
            tag = _language(_first(element, language_path), language)
            lines = [
                line for line in paragraphs(element) if not re.fullmatch(r"(?i)abstract( of( the)? disclosure)?", line)
            ]
            if lines:
                found.setdefault(tag, Text("\n".join(lines), tag))
        return tuple(found.values())

    def names(path: str) -> tuple[str, ...]:
        joined = (" ".join(_first(party, piece) for piece in layout.name) for party in _all(root, path))
        return unique(tidy(unicodedata.normalize("NFKC", name)).strip(", ") for name in joined)

    description = _all(root, layout.description)[:1]
    return Document(
        source=layout.source,
        number=number,
        language=_language(_first(description[0], "@lang"), language) if description else language,
        titles=texts(layout.titles, layout.title_language),
        abstracts=texts(layout.abstracts),
        claims=texts(layout.claims),
        description=tuple(text for element in description for text in paragraphs(element)),
        drawing_paragraphs=tuple(
            text for element in _all(root, layout.drawing_description) for text in paragraphs(element)
        ),
        issued=parse_date(_first(root, layout.issued) or _first(publication, layout.date)),
        filed=parse_date(
            _first(root, layout.filed) or (_first(application, layout.date) if application is not None else "")
        ),
        application=application_number(_first(application, layout.serial), number.office)
        if application is not None
        else None,
        priorities=unique(
            priority(
                _first(claim, layout.serial),
                _first(claim, layout.office) or number.office,
                parse_date(_first(claim, layout.date)),
            )
            for claim in _all(root, layout.priorities)
        ),
        applicants=names(layout.applicants),
        inventors=names(layout.inventors),
        ipc=_codes(root, layout.ipc),
        cpc=_codes(root, layout.cpc),
        locarno=unique(code for element in _all(root, layout.locarno) for code in find_locarno(text_of(element))),
        cites=unique(_number(element, layout) for element in _all(root, layout.citations)),
        sheet_files=unique(map(text_of, _all(root, layout.sheet_files))),
    )


def read(root: Element, layout: Layout) -> Iterator[Document | InputError]:
    for element in _all(root, layout.documents):
        try:
            yield _read(element, layout)
        except InputError as error:
            yield error
