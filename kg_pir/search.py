"""Composes the SPARQL statement of a search by example, words, class, date and classification."""

import datetime
import re
from dataclasses import dataclass

from pyoxigraph import Literal, NamedNode

from kg_pir import labels
from kg_pir.classification import lineage
from kg_pir.dates import parse_date
from kg_pir.errors import UsageError
from kg_pir.graph.terms import classification_node
from kg_pir.graph.vocabulary import PREFIXES
from kg_pir.model import Number
from kg_pir.numbers import parse_number

COLUMNS = "?number ?label ?class ?score ?caption ?figure ?image"


@dataclass(frozen=True, kw_only=True)
class Search:
    """What to look for. All that is given must hold."""

    example: str | None = None  # the IRI of a figure, sheet, document or query image
    method: str | None = None
    own_document: bool = False  # keep the example's own document among the hits
    text: str | None = None  # in the caption, or in what the caption's "thereof" stands for
    part: str | None = None  # in the name of a numbered part
    category: str | None = None  # the IRI of a class
    document: str | None = None  # its IRI
    applicant: str | None = None
    ipc: str | None = None  # an IPC or CPC code, or the start of one
    after: str | None = None  # published on or after this date
    before: str | None = None  # published before this date
    limit: int = 25


def iri(value: str) -> NamedNode:
    try:
        return NamedNode(value)
    except ValueError:
        raise UsageError(f"{value!r} is not an IRI") from None


def _date(text: str) -> str:
    if not (date := parse_date(text)):
        example = datetime.date(2005, 1, 31)
        raise UsageError(
            f"{text!r} is no date, or is ambiguous: write it as {example}, {example:%Y-%m} or {example:%Y}"
        )
    return f'"{date.day}"^^xsd:date'


def _words(properties: str, text: str) -> str:
    return f'text:query ({properties} {Literal(text)} "operator:and")'


def split_figure_name(name: str) -> tuple[Number, str | None]:
    """The publication number and the label in "EP 1 000 000 A1 fig. 3", "EP1000000A1:3" or a bare number."""
    match = re.fullmatch(
        r"(?i)(.+?)(?:\s*[:#]\s*|[\s,/]*fig(?:ure)?[\s./]*|(?<=[A-Z\d])/(?=\d{1,3}[A-Z]?$))(\S+)", name.strip()
    )
    number = parse_number(match[1] if match else name)
    if not number:
        raise UsageError(f"{name!r} does not start with a publication number, as in EP1000000A1:3")
    return number, labels.normal(match[2]) if match else None


def _restrictions(search: Search, base: str) -> list[str]:
    lines = []
    if search.category:
        lines.append(f"?figure a {iri(search.category)} .")
    if search.part:
        lines.append(f"?part {_words('pir:name', search.part)} . ?figure pir:part ?part .")
    lines.append("?figure pir:document ?document .")
    if search.document:
        lines.append(f"VALUES ?document {{ {iri(search.document)} }}")
    if search.applicant:
        lines.append(f"?applicant {_words('rdfs:label', search.applicant)} . ?document pir:applicant ?applicant .")
    if search.ipc:
        if not (codes := lineage(search.ipc)):
            raise UsageError(f"{search.ipc!r} is not an IPC code or the start of one, such as G02B or G02B 13/00")
        places = " ".join(str(classification_node(base, scheme, codes[0])) for scheme in ("ipc", "cpc"))
        lines.append(f"VALUES ?place {{ {places} }} ?document pir:classifiedUnder ?place .")
    bounds = [f"?issued {sign} {_date(date)}" for sign, date in ((">=", search.after), ("<", search.before)) if date]
    if bounds:
        lines.append(f"?document dcterms:issued ?issued . FILTER({' && '.join(bounds)})")
    return lines


def statement(search: Search, base: str) -> str:
    if search.limit < 1:
        raise UsageError("the limit must be 1 or more")
    if search.method and not search.example:
        raise UsageError("a method needs an example: give an image or a figure")
    lines = _restrictions(search, base)
    if search.text:
        lines.insert(
            0,
            f"{'?figure' if search.example else '(?figure ?score)'} {_words('pir:caption pir:subject', search.text)} .",
        )
    if search.example:
        example, method = iri(search.example), f" {Literal(search.method)}" if search.method else ""
        lines.insert(0, f"(?figure ?score) pir:similarTo ({example} {search.limit}{method}) .")
        if not search.own_document and search.example.startswith(base):
            lines.append(f"FILTER(?document != {example} && NOT EXISTS {{ {example} pir:document ?document }})")
    elif not (search.text or search.category or search.part):
        lines.append("?figure a pir:Figure .")
    order = "ORDER BY DESC(?score) " if search.example or search.text else ""
    prefixes = "".join(f"PREFIX {name}: <{PREFIXES[name]}>\n" for name in ("pir", "text", "rdfs", "xsd", "dcterms"))
    patterns = "\n      ".join(lines)
    return f"""{prefixes}SELECT {COLUMNS} WHERE {{
  {{
    SELECT DISTINCT ?figure ?document ?score WHERE {{
      {patterns}
    }} {order}LIMIT {search.limit}
  }}
  OPTIONAL {{ ?document pir:number ?number }}
  OPTIONAL {{ ?figure pir:label ?label }}
  OPTIONAL {{ ?figure pir:category ?class }}
  OPTIONAL {{ ?figure pir:caption ?caption }}
  OPTIONAL {{ ?figure pir:image ?image }}
}} ORDER BY DESC(?score) ?number STRLEN(?label) ?label
"""
