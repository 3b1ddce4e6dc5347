"""Runs the topics of a relevance file through the store's searches."""

import logging
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pyoxigraph import Literal

from kg_pir.asking.naming import local_name
from kg_pir.asking.records import listed
from kg_pir.errors import QueryError, UsageError
from kg_pir.evaluation import measures
from kg_pir.evaluation.items import DOCUMENT, FIGURE, Items, key_of
from kg_pir.evaluation.judgements import read_run
from kg_pir.evaluation.measures import Point, Ranked
from kg_pir.evaluation.topics import Test, Topic, test_of
from kg_pir.settings import cores
from kg_pir.stores.collection import Collection, Location, Progress, content_of, unseen

METHODS = ("fused", "embedding", "part", "ahdh", "eoac")
PRIOR_ART = "priorart"
log = logging.getLogger("kg_pir")


@dataclass(frozen=True)
class Evaluation:
    method: str
    measures: dict[str, float]
    curve: list[Point]
    rankings: list[Ranked]


def _judged(test: Test, topic: Topic, hits: Iterable[tuple[str, float]]) -> Ranked:
    best: dict[str, float] = {}
    for key, score in hits:
        if key not in topic.ignored:
            best.setdefault(key, score)
    names = [test.names.get(key) or (local_name(key) if test.level == DOCUMENT else key) for key in best]
    return Ranked(
        topic.name,
        names,
        np.array(list(best.values())),
        np.array([key in topic.relevant for key in best], bool),
        len(topic.relevant),
    )


def _ranked(store: Collection, test: Test, topic: Topic, method: str, depth: int) -> Ranked:
    examples = listed(topic.item.examples)
    if method == PRIOR_ART:
        rows = store.query(
            f"SELECT * {{ (?document ?score) pir:priorArt ({examples} {depth:d}) }} ORDER BY DESC(?score) ?document"
        )
    else:
        rows = store.query(f"""SELECT * {{ (?figure ?score) pir:similarTo ({examples} {depth:d} {Literal(method)})
            OPTIONAL {{ ?figure pir:sheet ?sheet }} OPTIONAL {{ ?figure pir:document ?document }} }} ORDER BY
            DESC(?score) ?figure""")
    return _judged(test, topic, ((key_of(row, test.level) or row[FIGURE], row["score"]) for row in rows))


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
    store: Collection, file: Location | None, methods: Sequence[str] = (), depth: int = 300, progress: Progress = unseen
) -> list[Evaluation]:
    """Scores each method, or all that the store has the descriptors for, on TREC qrels, a table of groups or,
    given None, the store's citations."""
    if depth < 1:
        raise UsageError("the depth must be 1 or more")
    test, evaluations = test_of(store, Path(file) if file else None), []
    if PRIOR_ART in methods and test.level != DOCUMENT:
        raise UsageError(f"{PRIOR_ART} ranks documents, and the relevance file names {test.level}s")
    chosen = list(dict.fromkeys(methods or ([PRIOR_ART] if test.level == DOCUMENT else METHODS)))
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


def evaluate_run(store: Collection, file: Location | None, run: Location) -> Evaluation:
    """Scores a TREC run, whichever system made it. A topic that it lacks scores 0."""
    test, items, hits = (
        test_of(store, Path(file) if file else None),
        Items(store, Path(run).parent),
        read_run(content_of(run)),
    )
    keys = {
        name: item.key if (item := items.find(name)) else name
        for name in {*hits, *(name for own in hits.values() for name, _ in own)}
    }
    by_key = {keys[name]: [(keys[item], score) for item, score in own] for name, own in hits.items()}
    return _measured(Path(run).name, [_judged(test, topic, by_key.get(topic.item.key, ())) for topic in test.topics])
