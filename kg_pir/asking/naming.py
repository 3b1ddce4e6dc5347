"""Finds the IRI of what a person names: a document, a figure, a class or a concept."""

import re
import string
from collections.abc import Callable
from difflib import get_close_matches
from typing import Any

from pyoxigraph import Literal

from kg_pir.errors import NotFoundError, UsageError
from kg_pir.graph.terms import iri
from kg_pir.graph.vocabulary import PIR
from kg_pir.model import Number
from kg_pir.notation import labels
from kg_pir.notation.numbers import parse_number, register_number

Query = Callable[[str], Any]
_KINDS = ["", *(letter + digit for letter in string.ascii_uppercase for digit in ("", *string.digits))]


def is_iri(name: str) -> bool:
    return bool(re.match(r"(https?|urn|tag|file):", name))


def local_name(iri: str) -> str:
    return re.split("[#/:]", iri)[-1]


def split_figure_name(name: str) -> tuple[Number, str | None]:
    """The publication number and the label in "EP 1 000 000 A1 fig. 3", "EP1000000A1:3" or a bare number."""
    match = re.fullmatch(
        r"(?i)(.+?)(?:\s*[:#]\s*|[\s,/]*fig(?:ure)?[\s./]*|(?<=[A-Z\d])/(?=\d{1,3}[A-Z]?$))(\S+)", name.strip()
    )
    number = parse_number(match[1] if match else name)
    if not number:
        raise UsageError(f"{name!r} does not start with a publication number, as in EP1000000A1:3")
    return number, labels.normal(match[2]) if match else None


def find(query: Query, name: str) -> str:
    name, mark, region = name.strip().partition("#xywh=")
    if mark:
        return find(query, name) + mark + region
    if is_iri(name):
        rows = query(f"SELECT ?now {{ {iri(name)} owl:sameAs ?now FILTER NOT EXISTS {{ {iri(name)} a [] }} }}")
        return rows[0]["now"] if rows else name
    try:
        return _by_number(query, name)
    except NotFoundError, UsageError:
        if found := _by_mark(query, name):
            return found
        raise


def _by_mark(query: Query, name: str) -> str | None:
    """A mark has no publication number, and goes by its number in the register or by its file's name."""
    rows = query(f"""SELECT DISTINCT ?document {{
        {{ ?document dcterms:identifier {Literal(register_number(name))} }}
        UNION {{ ?document pir:sourceName {Literal(name)} }}
        LATERAL {{ ?document a pir:Document }} FILTER NOT EXISTS {{ ?document pir:number [] }} }} LIMIT 2""")
    if len(rows) > 1:
        raise UsageError(f"several documents go by {name}: give the IRI of one")
    return rows[0]["document"] if rows else None


def _by_number(query: Query, name: str) -> str:
    parsed, label = split_figure_name(name)
    spellings, number = " ".join(f'"{parsed.stem}{kind}"' for kind in _KINDS), str(parsed)
    rows = query(f"SELECT * {{ VALUES ?number {{ {spellings} }} LATERAL {{ ?document pir:number ?number }} }}")
    rows = [row for row in rows if row["number"] == number] or [
        row for row in rows if row["number"].startswith(number) or number.startswith(row["number"])
    ]
    if not rows:
        raise NotFoundError(f"the store has no document {number}")
    if len(rows) > 1:
        raise UsageError(f"{number} may be {' or '.join(sorted(row['number'] for row in rows))}: give the kind code")
    if not label:
        return rows[0]["document"]
    figures = query(
        f"SELECT * {{ ?figure pir:document <{rows[0]['document']}> LATERAL {{ ?figure pir:label ?label }} }} "
        f"ORDER BY ?figure"
    )
    for figure in (figure for figure in figures if figure["label"] == label):
        return figure["figure"]
    known = ", ".join(figure["label"] for figure in figures) or "none"
    raise NotFoundError(f"{rows[0]['number']} has no figure {label}; it has {known}")


def _plain(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()


def _chosen(name: str, rows: list[dict[str, Any]], kind: str) -> str | None:
    """By IRI, then by its last part, then by label."""
    local = _plain(re.sub(r"^\w*:(?!/)", "", name.strip()))
    tests: tuple[Callable[[dict[str, Any]], bool], ...] = (
        lambda row: row["iri"] == name,
        lambda row: _plain(local_name(row["iri"])) == local,
        lambda row: _plain(str(row["label"] or "")) == _plain(name) != "",
    )
    for test in tests:
        if len(found := sorted({row["iri"] for row in rows if test(row)})) > 1:
            raise UsageError(f"the {kind} {name!r} may be {' or '.join(found)}: give its IRI")
        if found:
            return found[0]
    return None


def find_class(query: Query, name: str) -> str:
    rows = query("SELECT * { ?iri rdfs:subClassOf* pir:Figure OPTIONAL { ?iri rdfs:label ?label } } ORDER BY ?iri")
    if found := _chosen(name, rows, "class"):
        return found
    known = dict.fromkeys(row["iri"].removeprefix(PIR.iri) for row in rows)
    raise UsageError(f"there is no class {name!r}; there are {', '.join(known)}")


def find_concept(query: Query, name: str) -> str:
    if is_iri(name) and query(f"ASK {{ {iri(name)} a skos:Concept }}"):
        return name
    words = Literal(" ".join(re.findall(r"\w+", name.lower())) or "_")
    rows = query(
        f"SELECT * {{ ?iri text:query (skos:prefLabel skos:altLabel {words} 200) ; a skos:Concept ; "
        "skos:prefLabel|skos:altLabel ?label }"
    )
    if found := _chosen(name, rows, "concept"):
        return found
    near = get_close_matches(name, [str(row["label"]) for row in rows], 3, 0.3)
    hint = f"did you mean {' or '.join(map(repr, near))}?" if near else "load a SKOS scheme with `kg-pir ontology add`"
    raise UsageError(f"there is no concept {name!r}: {hint}")
