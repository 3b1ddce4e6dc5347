"""The topics of an evaluation and their relevant items, as the store knows them."""

import logging
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from kg_pir.asking.naming import local_name
from kg_pir.errors import InputError
from kg_pir.evaluation.items import DOCUMENT, Item, Items
from kg_pir.evaluation.judgements import read_judgements
from kg_pir.stores.collection import Collection, content_of

CITATIONS = """SELECT * { ?citing pir:cites ?name LATERAL { ?name owl:sameAs? ?cited . ?cited a pir:Document }
    FILTER(?citing != ?cited && NOT EXISTS { ?citing pir:family ?family . ?cited pir:family ?family }) }"""
log = logging.getLogger("kg_pir")


@dataclass(frozen=True)
class Topic:
    name: str
    item: Item
    relevant: set[str]
    ignored: set[str]


@dataclass(frozen=True)
class Test:
    topics: list[Topic]
    level: str
    names: dict[str, str]  # of each item that the file names, by its key


def _of_citations(store: Collection) -> Test:
    """Only the cited documents that the store holds can be found, and only they count."""
    cited = defaultdict(set)
    for row in store.query(CITATIONS):
        cited[row["citing"]].add(row["cited"])
    if not cited:
        raise InputError("no document in the store cites another that is in it")
    return Test(
        [Topic(local_name(name), Item(DOCUMENT, name, (name,)), cited[name], {name}) for name in sorted(cited)],
        DOCUMENT,
        {},
    )


def test_of(store: Collection, file: Path | None) -> Test:
    """From a relevance file or, given None, from the store's own citations."""
    if not file:
        return _of_citations(store)
    try:
        judged, items = read_judgements(content_of(file)), Items(store, file.parent)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    found = {
        name: items.find(name) for name in sorted({name for topic in judged for name in topic.relevant | topic.ignored})
    }
    if len(levels := {item.level for item in found.values() if item}) != 1:
        raise InputError(
            f"{file} names {' and '.join(f'{level}s' for level in sorted(levels)) or 'nothing that is in the store'}"
            + ": it must keep to one kind" * bool(levels)
        )
    topics, missing = [], {name for name, item in found.items() if not item}
    for topic in judged:
        if item := found.get(topic.name) or items.topic(topic.name):
            relevant, ignored = (
                {one.key if (one := found[name]) else name for name in names}
                for names in (topic.relevant, topic.ignored)
            )
            topics += [Topic(topic.name, item, rest, ignored | {item.key})] if (rest := relevant - {item.key}) else []
        else:
            missing.add(topic.name)
    if not topics:
        raise InputError(f"none of the topics in {file} is in the store, or is an image beside that file")
    if missing:
        log.warning(
            f"{len(missing):,} name(s) are not in the store, such as {min(missing)}: as topics they are left "
            f"out, and as relevant items they count as not found"
        )
    return Test(topics, levels.pop(), {item.key: name for name, item in found.items() if item})
