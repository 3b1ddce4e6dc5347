"""A prior-art search as a user asks for it: its statement, its hits with their evidence, and its map."""

from collections.abc import Callable
from typing import Any, Literal

import msgspec

from kg_pir import tasks
from kg_pir.asking.naming import Query
from kg_pir.asking.records import Record
from kg_pir.asking.search import MOST_HITS, date_literal
from kg_pir.errors import UsageError
from kg_pir.graph.terms import iri
from kg_pir.graph.vocabulary import PREFIXES

# The best candidates that a map shows, and those that come with their evidence.
MAPPED, EXPLAINED = 1000, 200
Run = Callable[[tasks.Task], Any]


class Question(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    topic: str  # the IRI of a document, or of a topic that was sent
    date: str | None = None  # in place of the topic's filing and priority dates
    published: bool = False  # keep only what was published before that
    limit: int = 25


class MapQuestion(Question, frozen=True, kw_only=True):
    limit: int = MAPPED
    fields: Literal["both", "titles", "abstracts"] = "both"
    narrow: tuple[int, ...] = ()  # for each narrowing to the topic's cluster, the number of clusters, or 0 as proposed
    clusters: int = 0  # of the last map


def statement(question: Question) -> str:
    if not 1 <= question.limit <= MOST_HITS:
        raise UsageError(f"the limit must be 1 or more, and {MOST_HITS:,} at most")
    options = [*([date_literal(question.date)] if question.date else []), *['"published"'] * question.published]
    prefixes = "".join(f"PREFIX {name}: <{PREFIXES[name]}>\n" for name in ("pir", "xsd", "dcterms"))
    return f"""{prefixes}SELECT ?number ?score ?status ?issued ?title ?document ?family WHERE {{
  (?document ?score ?status) pir:priorArt ({" ".join([str(iri(question.topic)), str(question.limit), *options])}) .
  OPTIONAL {{ ?document pir:number ?number }}
  OPTIONAL {{ ?document dcterms:issued ?issued }}
  OPTIONAL {{ ?document pir:family ?family }}
  OPTIONAL {{ ?document dcterms:title ?title }}
}} ORDER BY DESC(?score) ?document DESC(LANG(?title) = "en")
"""


def one_each(rows: list[Record]) -> list[Record]:
    """A document has a row for each title. The first is the English one."""
    firsts: dict[str, Record] = {}
    for row in (row for row in rows if row["document"][0] != "_"):
        firsts.setdefault(row["document"], row)
    return list(firsts.values())


def explained(run: Run, topic: str, hits: list[Record]) -> list[Record]:
    found = run(tasks.ListEvidence(topic, [hit["document"] for hit in hits[:EXPLAINED]]))
    none: Record = {
        "terms": [],
        "passage": None,
        "field": None,
        "words": [],
        "code": None,
        "image": None,
        "figures": [],
    }
    return [hit | (found[n] if n < len(found) else none) for n, hit in enumerate(hits)]


def explored(query: Query, run: Run, question: MapQuestion) -> Record:
    if question.limit > MAPPED or min(question.clusters, *question.narrow, 0) < 0 or len(question.narrow) > 20:
        raise UsageError(
            f"a map has at most {MAPPED:,} candidates and 20 narrowings, and no negative number of clusters"
        )
    hits = {hit["document"]: hit for hit in one_each(query(statement(question)))}
    documents = list(hits)
    for count in (*question.narrow, question.clusters):
        found = run(tasks.DrawMap(question.topic, documents, question.fields, count or None))
        documents = [document for point in found["points"] if point["cluster"] == 0 for document in point["documents"]]
    return found | {"points": [hits[point["documents"][0]] | point for point in found["points"]]}
