"""What a result list shows besides its rows: each hit's document, the words that matched, look-alikes, and facets."""

import base64
import re
from collections import Counter, defaultdict
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from kg_pir.asking.naming import Query
from kg_pir.asking.records import Record, listed
from kg_pir.descriptors.layouts import looks_in
from kg_pir.descriptors.versions import EMBEDDING
from kg_pir.notation.words import STEMMERS, stems

# The cosine of their embeddings from which two pictures are taken for the same drawing.
NEAR_IDENTICAL = 0.95
# Values listed for each facet.
FACET_VALUES = 12
_OF_DOCUMENT = ("document", "title", "issued", "family", "file", "identifier")
_FACETS = {
    "category": "?figure pir:category ?value",
    "applicant": "?document pir:applicant/rdfs:label ?value",
    "ipc": "?document pir:ipc|pir:cpc ?code LATERAL { ?code skos:notation ?text } BIND(SUBSTR(?text, 1, 4) AS ?value)",
    "year": "?document dcterms:issued ?date BIND(SUBSTR(STR(?date), 1, 4) AS ?value)",
}


def matched_words(text: str, sought: str) -> list[str]:
    """The words of a text that a text search has asked for."""
    asked = re.findall(
        r"[\w*?]+", re.sub(r'(?:^|\s)(?:NOT\s+|-)(?:"[^"]*"|\S+)|\b(?:AND|OR)\b|[~^][\d.]+', " ", sought).lower()
    )
    wanted = {(form, *stems(word, form)) for word in asked if word.isalnum() for form in STEMMERS}
    found = [
        word
        for word in dict.fromkeys(re.findall(r"\w+", text))
        if any((form, *stems(word, form)) in wanted for form in STEMMERS)
        or any(fnmatchcase(word.lower(), own) for own in asked)
    ]
    # Chinese, Japanese and Korean words stand within a run of signs.
    return found + [word for word in asked if word > "\u3000" and word in text and word not in found]


def _twins(hits: list[Record], embeddings: dict[str, str], said: dict[str, str | None]) -> dict[str, str]:
    """For each hit that is nearly the same drawing as a better one, that one. Molecules that differ in one atom look
    the same, so what two figures were read to say must agree too."""
    figures = [hit["figure"] for hit in hits if hit["figure"] in embeddings]
    looks = looks_in(base64.b64decode(embeddings[figure]) for figure in figures)
    twins, firsts = {}, list[int]()
    for n, figure in enumerate(figures):
        alike = (figures[firsts[i]] for i in np.flatnonzero(looks[firsts] @ looks[n] >= NEAR_IDENTICAL))
        if same := next((other for other in alike if said[other] == said[figure]), None):
            twins[figure] = same
        else:
            firsts.append(n)
    return twins


def detailed(query: Query, rows: list[Record], text: str | None) -> list[Record]:
    """The rows of a search, one for each figure."""
    best = {row["figure"]: row for row in reversed(rows)}
    hits = [best[figure] for figure in dict.fromkeys(row["figure"] for row in rows)]
    known = query(f"""SELECT ?figure ?document ?title ?issued ?family ?file ?identifier ?molecule ?embedding
        (LANG(?title) = "en" AS ?english) {{
        VALUES ?figure {{ {listed(hit["figure"] for hit in hits if hit["figure"][0] != "_")} }} LATERAL {{
        ?figure pir:document ?document
        OPTIONAL {{ ?document dcterms:title ?title }} OPTIONAL {{ ?document dcterms:issued ?issued }}
        OPTIONAL {{ ?document pir:family ?family }} OPTIONAL {{ ?document dcterms:identifier ?identifier }}
        OPTIONAL {{ ?figure pir:sheet|pir:textPage ?page LATERAL {{ ?page pir:sourceName ?file }} }}
        OPTIONAL {{ ?figure pir:molecule ?read LATERAL {{ ?read pir:smiles ?molecule }} }}
        OPTIONAL {{ ?figure pir:embedding ?embedding FILTER(DATATYPE(?embedding) = pir:{EMBEDDING.datatype}
            && REGEX(STR(?embedding), "^[A-Za-z0-9+/]+==$") && STRLEN(STR(?embedding)) =
            {4 * -(-EMBEDDING.length // 3)}) }}
        }} }} ORDER BY ?english ?molecule""")
    more = {row["figure"]: row for row in known}
    embeddings = {figure: row["embedding"] for figure, row in more.items() if row["embedding"]}
    twins = _twins(hits, embeddings, {figure: row["molecule"] for figure, row in more.items()})
    return [
        {"match": None, "turn": None, "smiles": None}
        | hit
        | {name: more.get(hit["figure"], {}).get(name) for name in _OF_DOCUMENT}
        | {"same_as": twins.get(hit["figure"]), "words": matched_words(str(hit["caption"] or ""), text) if text else []}
        for hit in hits
    ]


def facets(query: Query, matching: str) -> dict[str, Any]:
    """`matching` is a statement that selects ?figure and ?document."""
    rows = list({row["figure"]: row for row in query(matching)}.values())
    figures_of = Counter(row["document"] for row in rows)
    counts = defaultdict[str, Counter[str]](Counter)
    for name, pattern in _FACETS.items():
        key = "figure" if name == "category" else "document"
        values = listed(row[key] for row in rows if row[key][0] != "_")
        for row in query(f"SELECT DISTINCT ?{key} ?value {{ VALUES ?{key} {{ {values} }} LATERAL {{ {pattern} }} }}"):
            counts[name][str(row["value"])] += 1 if key == "figure" else figures_of[row[key]]
    return {"counted": len(rows)} | {
        name: [
            {"value": value, "figures": count}
            for value, count in counts[name].most_common(None if name == "category" else FACET_VALUES)
        ]
        for name in _FACETS
    }
