"""Runs the topics of a relevance file through the store's searches."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pyoxigraph import Literal

from kg_pir.collection import Collection, Location, Progress, content_of, unseen
from kg_pir.errors import InputError, QueryError, UsageError
from kg_pir.evaluation import measures
from kg_pir.evaluation.items import FIGURE, Item, Items, key_of
from kg_pir.evaluation.judgements import read_judgements
from kg_pir.evaluation.measures import Point, Ranked
from kg_pir.records import listed
from kg_pir.settings import cores

METHODS = ("fused", "embedding", "part", "ahdh", "eoac")
log = logging.getLogger("kg_pir")


@dataclass(frozen=True)
class Evaluation:
    method: str
    measures: dict[str, float]
    curve: list[Point]
    rankings: list[Ranked]


@dataclass(frozen=True)
class _Topic:
    name: str
    item: Item
    relevant: set[str]
    ignored: set[str]


@dataclass(frozen=True)
class _Test:
    topics: list[_Topic]
    level: str
    names: dict[str, str]  # of each item that the file names, by its key


def _test_of(store: Collection, file: Path) -> _Test:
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
            topics += [_Topic(topic.name, item, rest, ignored | {item.key})] if (rest := relevant - {item.key}) else []
        else:
            missing.add(topic.name)
    if not topics:
        raise InputError(f"none of the topics in {file} is in the store, or is an image beside that file")
    if missing:
        log.warning(
            f"{len(missing):,} name(s) are not in the store, such as {min(missing)}: as topics they are left "
            f"out, and as relevant items they count as not found"
        )
    return _Test(topics, levels.pop(), {item.key: name for name, item in found.items() if item})


def _ranked(store: Collection, test: _Test, topic: _Topic, method: str, depth: int) -> Ranked:
    rows = store.query(f"""SELECT * {{
        (?figure ?score) pir:similarTo ({listed(topic.item.examples)} {depth:d} {Literal(method)})
        OPTIONAL {{ ?figure pir:sheet ?sheet }} OPTIONAL {{ ?figure pir:document ?document }} }} ORDER BY
        DESC(?score) ?figure""")
    best: dict[str, float] = {}
    for row in rows:
        if (key := key_of(row, test.level) or row[FIGURE]) not in topic.ignored:
            best.setdefault(key, row["score"])
    names, is_relevant = (
        [test.names.get(key, key) for key in best],
        np.array([key in topic.relevant for key in best], bool),
    )
    return Ranked(topic.name, names, np.array(list(best.values())), is_relevant, len(topic.relevant))


def _measured(method: str, rankings: list[Ranked]) -> Evaluation:
    values = {
        "mAP": map(measures.average_precision, rankings),
        "recall@25": (measures.recall(ranked, 25) for ranked in rankings),
        "recall@100": (measures.recall(ranked, 100) for ranked in rankings),
        "PRES@100": (measures.pres(ranked, 100) for ranked in rankings),
    }
    return Evaluation(
        method, {name: float(np.mean(list(own))) for name, own in values.items()}, measures.curve(rankings), rankings
    )


def evaluate(
    store: Collection, file: Location, methods: Sequence[str] = (), depth: int = 300, progress: Progress = unseen
) -> list[Evaluation]:
    """Scores each method, or all that the store has the descriptors for, on TREC qrels or a table of groups."""
    if depth < 1:
        raise UsageError("the depth must be 1 or more")
    test, evaluations, chosen = _test_of(store, Path(file)), [], list(dict.fromkeys(methods or METHODS))
    threads = ThreadPoolExecutor(cores())
    try:
        for turn, method in enumerate(chosen):
            rankings = []
            try:
                for future in [threads.submit(_ranked, store, test, topic, method, depth) for topic in test.topics]:
                    rankings.append(future.result())
                    progress((turn + len(rankings) / len(test.topics)) / len(chosen), method)
            except QueryError as error:
                if methods:
                    raise
                log.warning(f"{method} is left out: {error}")
                continue
            evaluations.append(_measured(method, rankings))
    finally:
        threads.shutdown(cancel_futures=True)
    return evaluations
