"""Composes the SPARQL statement of a search by example, words, class, date and classification."""

import datetime

import msgspec
from pyoxigraph import Literal

from kg_pir.classification import lineage
from kg_pir.dates import parse_date
from kg_pir.errors import UsageError
from kg_pir.graph.terms import classification_node, parse_region, region_literal
from kg_pir.graph.vocabulary import PREFIXES
from kg_pir.naming import iri

# The most hits of one search.
MOST_HITS = 100_000


class Search(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What to look for. All that is given must hold."""

    examples: tuple[str, ...] = ()  # the IRIs of figures, sheets, documents or query images
    like: tuple[str, ...] = ()  # further examples, whose documents stay among the hits
    unlike: tuple[str, ...] = ()
    region: str | None = None  # of the first example's picture
    method: str | None = None
    own_document: bool = False  # keep the examples' own documents among the hits
    text: str | None = None  # in the caption, or in what the caption's "thereof" stands for
    part: str | None = None  # in the name of a numbered part
    concept: str | None = None  # the IRI of a SKOS concept, which takes in the narrower ones
    category: str | None = None  # the IRI of a class
    document: str | None = None  # its IRI
    applicant: str | None = None
    ipc: str | None = None  # an IPC or CPC code, or the start of one
    after: str | None = None  # published on or after this date
    before: str | None = None  # published before this date
    limit: int = 25


def date_literal(text: str) -> str:
    if not (date := parse_date(text)):
        example = datetime.date(2005, 1, 31)
        raise UsageError(
            f"{text!r} is no date, or is ambiguous: write it as {example}, {example:%Y-%m} or {example:%Y}"
        )
    return f'"{date.day}"^^xsd:date'


def _words(properties: str, text: str) -> str:
    return f'text:query ({properties} {Literal(text)} "operator:and")'


def _restrictions(search: Search, base: str) -> list[str]:
    lines = []
    if search.category:
        lines.append(f"?figure a {iri(search.category)} .")
    if search.part:
        lines.append(f"?part {_words('pir:name', search.part)} . ?figure pir:part ?part .")
    if search.concept:
        lines.append(f"?concept skos:broader* {iri(search.concept)} . ?figure pir:namesConcept ?concept .")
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
    bounds = [
        f"?issued {sign} {date_literal(date)}" for sign, date in ((">=", search.after), ("<", search.before)) if date
    ]
    if bounds:
        lines.append(f"?document dcterms:issued ?issued . FILTER({' && '.join(bounds)})")
    return lines


def _likeness(search: Search) -> str:
    examples = [*search.examples, *search.like]
    if search.region:
        examples[0] += "#xywh=percent:" + region_literal(parse_region(search.region)).value.removeprefix("pct:")
    arguments = [*map(iri, examples), search.limit, *([Literal(search.method)] if search.method else [])]
    arguments += ["pir:unlike", *map(iri, search.unlike)] if search.unlike else []
    return f"(?figure ?score ?match ?turn) pir:similarTo ({' '.join(map(str, arguments))}) ."


def matching(search: Search, base: str) -> str:
    """The statement that selects the figures, with no prefixes."""
    by_example = bool(search.examples or search.like)
    if not 1 <= search.limit <= MOST_HITS:
        raise UsageError(f"the limit must be 1 or more, and {MOST_HITS:,} at most")
    if (search.method or search.unlike or search.region) and not by_example:
        raise UsageError("a method, a region or an unwanted figure needs an example: give an image or a figure")
    lines = _restrictions(search, base)
    if search.text:
        lines.insert(
            0, f"{'?figure' if by_example else '(?figure ?score)'} {_words('pir:caption pir:subject', search.text)} ."
        )
    if by_example:
        lines.insert(0, _likeness(search))
        for name in () if search.own_document else search.examples:
            if not name.startswith("urn:kg-pir:") and (example := iri(name.partition("#xywh=")[0])):
                lines.append(f"FILTER(?document != {example} && NOT EXISTS {{ {example} pir:document ?document }})")
    elif not (search.text or search.category or search.part or search.concept):
        lines.append("?figure a pir:Figure .")
    order, patterns = "ORDER BY DESC(?score) " * bool(by_example or search.text), "\n      ".join(lines)
    return f"""SELECT DISTINCT ?figure ?document ?score{" ?match ?turn" * by_example} WHERE {{
      {patterns}
    }} {order}LIMIT {search.limit}"""


def statement(search: Search, base: str) -> str:
    used = ("pir", "text", "rdfs", "xsd", "dcterms", *["skos"] * bool(search.concept))
    prefixes = "".join(f"PREFIX {name}: <{PREFIXES[name]}>\n" for name in used)
    match = " ?match ?turn" * bool(search.examples or search.like)
    return f"""{prefixes}SELECT ?number ?label ?class ?score ?caption ?figure ?image{match} WHERE {{
  {{
    {matching(search, base)}
  }}
  OPTIONAL {{ ?document pir:number ?number }}
  OPTIONAL {{ ?figure pir:label ?label }}
  OPTIONAL {{ ?figure pir:category ?class }}
  OPTIONAL {{ ?figure pir:caption ?caption }}
  OPTIONAL {{ ?figure pir:image ?image }}
}} ORDER BY DESC(?score) ?number STRLEN(?label) ?label
"""
