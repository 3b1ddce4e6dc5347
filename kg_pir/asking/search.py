"""Composes the SPARQL statement of a search by example, words, steps, molecule, class, date and classification."""

import datetime
from collections.abc import Callable

import msgspec
from pyoxigraph import Literal

from kg_pir.errors import InputError, UsageError
from kg_pir.graph.terms import classification_node, iri, parse_region, region_literal
from kg_pir.graph.vocabulary import PREFIXES
from kg_pir.notation.codes import lineage, nice_classes, vienna_codes
from kg_pir.notation.dates import parse_date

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
    nice: str | None = None  # classes, of which any will do
    vienna: str | None = None  # codes or the starts of codes, of which any will do
    step: tuple[str, ...] = ()  # words in a flowchart's steps, each some time after the one before
    substructure: str | None = None  # SMILES or SMARTS
    molecule: str | None = None  # SMILES or InChI, by similarity to which the hits are ranked
    filed_after: str | None = None
    filed_before: str | None = None
    after: str | None = None  # published on or after this date
    before: str | None = None  # published before this date
    limit: int = 25


# What a caller may give. `image` is left out, since it names a file, which a request must not.
SEARCH_TERMS = ("figure", *(name for name in Search.__struct_fields__ if name != "examples"))


def date_literal(text: str) -> str:
    if not (date := parse_date(text)):
        example = datetime.date(2005, 1, 31)
        raise UsageError(
            f"{text!r} is no date, or is ambiguous: write it as {example}, {example:%Y-%m} or {example:%Y}"
        )
    return f'"{date.day}"^^xsd:date'


def _words(properties: str, text: str) -> str:
    return f'text:query ({properties} {Literal(text)} "operator:and")'


def _codes(text: str, scheme: str, read: Callable[[str], tuple[str, ...]]) -> tuple[str, ...]:
    try:
        codes = read(text)
    except InputError as error:
        raise UsageError(str(error)) from None
    if not codes:
        raise UsageError(f"{text!r} holds no {scheme.title()} code")
    return codes


def _restrictions(search: Search, base: str) -> list[str]:
    lines = []
    if search.category:
        lines.append(f"?figure a {iri(search.category)} .")
    if search.part:
        lines.append(f"?part {_words('pir:name', search.part)} . ?figure pir:part ?part .")
    for n, words in enumerate(search.step, 1):
        link = f"?step{n - 1} pir:next+" if n > 1 else "?figure pir:node"
        lines.append(f"?step{n} {_words('pir:text', words)} . {link} ?step{n} .")
    if search.substructure or search.molecule:
        lines.append("?figure pir:molecule ?molecule . ?molecule pir:smiles ?smiles .")
    if search.substructure:
        lines.append(f"FILTER(pir:hasSubstructure(?smiles, {Literal(search.substructure)}))")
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
    for scheme, given, read in (("nice", search.nice, nice_classes), ("vienna", search.vienna, vienna_codes)):
        if given:
            places = " ".join(str(classification_node(base, scheme, code)) for code in _codes(given, scheme, read))
            lines.append(f"VALUES ?{scheme} {{ {places} }} ?document pir:classifiedUnder ?{scheme} .")
    for name, link, dates in (
        ("?issued", "dcterms:issued", (search.after, search.before)),
        ("?filed", "pir:filingDate", (search.filed_after, search.filed_before)),
    ):
        if bounds := [
            f"{name} {sign} {date_literal(date)}" for sign, date in zip((">=", "<"), dates, strict=True) if date
        ]:
            lines.append(f"?document {link} {name} . FILTER({' && '.join(bounds)})")
    return lines


def _likeness(search: Search) -> str:
    examples = [*search.examples, *search.like]
    if search.region:
        examples[0] += "#xywh=percent:" + region_literal(parse_region(search.region)).value.removeprefix("pct:")
    arguments = [*map(iri, examples), search.limit, *([Literal(search.method)] if search.method else [])]
    arguments += ["pir:unlike", *map(iri, search.unlike)] if search.unlike else []
    return f"(?figure ?score ?match ?turn) pir:similarTo ({' '.join(map(str, arguments))}) ."


def _more_columns(search: Search) -> str:
    """With ?smiles, a figure has a row for each molecule that is a hit."""
    return " ?match ?turn" * bool(search.examples or search.like) + " ?smiles" * bool(
        search.substructure or search.molecule
    )


def matching(search: Search, base: str) -> str:
    """The statement that selects the figures, with no prefixes."""
    by_example, chemical = bool(search.examples or search.like), search.substructure or search.molecule
    if not 1 <= search.limit <= MOST_HITS:
        raise UsageError(f"the limit must be 1 or more, and {MOST_HITS:,} at most")
    if (search.method or search.unlike or search.region) and not by_example:
        raise UsageError("a method, a region or an unwanted figure needs an example: give an image or a figure")
    if by_example and search.molecule:
        raise UsageError("a search is ranked by an example or by a molecule, not both; a substructure goes with either")
    lines = _restrictions(search, base)
    if search.text:
        outputs = "?figure" if by_example or search.molecule else "(?figure ?score)"
        lines.insert(0, f"{outputs} {_words('pir:caption pir:subject', search.text)} .")
    if search.molecule:
        lines.append(f"BIND(pir:tanimoto(?smiles, {Literal(search.molecule)}) AS ?score)")
    if by_example:
        lines.insert(0, _likeness(search))
        for name in () if search.own_document else search.examples:
            if not name.startswith("urn:kg-pir:") and (example := iri(name.partition("#xywh=")[0])):
                lines.append(f"FILTER(?document != {example} && NOT EXISTS {{ {example} pir:document ?document }})")
    elif not any((search.text, search.category, search.part, search.concept, search.step, chemical)):
        lines.append("?figure a pir:Figure .")
    order, patterns = (
        "ORDER BY DESC(?score) " * bool(by_example or search.text or search.molecule),
        "\n      ".join(lines),
    )
    return f"""SELECT DISTINCT ?figure ?document ?score{_more_columns(search)} WHERE {{
      {patterns}
    }} {order}LIMIT {search.limit}"""


def statement(search: Search, base: str) -> str:
    used = ("pir", "text", "rdfs", "xsd", "dcterms", *["skos"] * bool(search.concept))
    prefixes = "".join(f"PREFIX {name}: <{PREFIXES[name]}>\n" for name in used)
    return f"""{prefixes}SELECT ?number ?label ?class ?score ?caption ?figure ?image{_more_columns(search)} WHERE {{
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
