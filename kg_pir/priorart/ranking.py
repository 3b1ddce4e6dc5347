"""Ranks the prior-art candidates for a topic.

Words, meaning, classification and drawings each rank all candidates, roughly. The best of those are then weighed
closely, each together with its nearest neighbours, which make up for the words that a short abstract happens to lack.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from kg_pir import weights
from kg_pir.descriptors.layouts import unit
from kg_pir.graph.access import values_of
from kg_pir.graph.meanings import texts_of
from kg_pir.graph.vocabulary import PIR
from kg_pir.indexes.dossiers import place_of
from kg_pir.indexes.keys import Listed, keys_of, term_of
from kg_pir.indexes.vectors import UNWEIGHED
from kg_pir.indexes.view import View
from kg_pir.model import Text, Topic
from kg_pir.priorart import drawings, terms
from kg_pir.priorart.topics import family_of, terms_of
from kg_pir.query.fusion import among_nearest

# Candidates that are weighed closely, how far down each rough ranking is read, and what is added to its ranks.
SHORTLIST, ROUGH_DEPTH, DAMPING = 400, 2000, 30
NEIGHBOURS = 6
# Neighbours whose cosines add up to this count as much as the document itself, and remoter ones less.
FULL_NEIGHBOURHOOD = 0.8
# Characters of the claims, or failing all else of the description, that stand for a candidate beside its abstract.
EXCERPT = 700
# What words, meaning and classification count for in finding a document's neighbours.
NEIGHBOURLINESS = (1.0, 0.4, 0.12)
# The signals whose weights are fitted, and the weight of drawings, for which there were no citations to fit it on.
SIGNALS, DRAWINGS_WEIGHT = (
    ("words", "meaning", "classification", "years earlier", "published before", "neighbourhood"),
    10.0,
)
# The weighted sum at which a score is halfway, and the step that multiplies its odds by e.
MIDWAY, STEP = 7.5, 2.0
# What is cited is mostly some years older. Beyond the first figure age says no more; the second stands for an
# unknown date.
MOST_YEARS, USUAL_YEARS = 15, 8
STATUSES = PUBLISHED_BEFORE, FILED_BEFORE, LATER, UNKNOWN = "published before", "filed before", "later", "unknown"


@dataclass(frozen=True)
class Cut:
    """Which documents are candidates."""

    date: int = 0  # a day number, to stand for both the topic's filing and its priority
    published_only: bool = False


class Weighing(NamedTuple):
    shortlist: np.ndarray  # positions in the catalogue
    signals: np.ndarray  # a column for each of SIGNALS
    drawings: np.ndarray
    rest: np.ndarray  # the other candidates, from the best down


def status(first: int, issued: int, date: int) -> str:
    if date and 0 < issued < date:
        return PUBLISHED_BEFORE
    return UNKNOWN if not (date and first) else FILED_BEFORE if first < date else LATER


def _candidates(view: View, topic: Topic, cut: Cut) -> np.ndarray:
    first, issued = (view.catalogue.facts[name] for name in ("first", "issued"))
    filed, priority = cut.date or topic.filed or math.inf, cut.date or topic.priority or math.inf
    allowed = (
        (issued > 0) & (issued < priority)
        if cut.published_only
        else (first < filed) | ((issued > 0) & (issued < filed))
    )
    own = view.catalogue.positions(keys_of(map(str, family_of(view.graph, topic))))
    allowed[own[own >= 0]] = False
    return allowed


@lru_cache(maxsize=20_000)
def _rarity_of_place(view: View, place: str) -> float:
    """A section, such as G, says nothing."""
    return math.log(1 + len(view.catalogue.keys) / (len(view.catalogue.classified(place)) + 0.5)) * (len(place) > 1)


def _rough(view: View, topic: Topic, allowed: np.ndarray, words: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    """The candidates from the best down, by reciprocal rank fusion."""
    catalogue, total, shared = view.catalogue, np.zeros(len(allowed)), np.zeros(len(allowed))
    for place in topic.places:
        shared[catalogue.classified(place)] += _rarity_of_place(view, place) ** 2
    nearness = (
        catalogue.facts["has_meaning"] / (1.0 + catalogue.distances(topic.meaning))
        if topic.meaning
        else np.zeros(len(allowed))
    )
    for values, weight in ((words, 1), (nearness, 1), (shared, 0.5), (drawn, 1)):
        found = np.flatnonzero(allowed & (values > 0))
        best = np.sort(-values[found])[:ROUGH_DEPTH]
        found = found[-values[found] <= best.max(initial=-math.inf)]
        # Those that tie share the middle of their ranks.
        ranks = sum(np.searchsorted(best, -values[found], side) for side in ("left", "right")) / 2
        total[found] += weight / (DAMPING + ranks)
    candidates = np.flatnonzero(allowed)
    return candidates[np.argsort(-(total + nearness)[candidates], kind="stable")]


def summary_terms(view: View, document: Any) -> dict[str, int]:
    """Of its title, its abstract and its first claims, which stand for the abstract if it has none."""

    def excerpts(name: str) -> list[Text]:
        return [Text(text.value[:EXCERPT], text.language) for text in texts_of(view.graph, document, [name])[name]]

    texts, claims = texts_of(view.graph, document, ("title", "abstract")), excerpts("claims")
    return terms_of(
        texts | ({"claims": claims} if texts["abstract"] else {"abstract": claims or excerpts("description")})
    )


def _cosines(view: View, topic: Topic, shortlist: np.ndarray) -> list[np.ndarray]:
    """Between each two of the topic and the shortlist: by words, by meaning and by classification."""
    catalogue = view.catalogue
    documents = [term_of(catalogue.subject(position)) for position in shortlist]
    rows = [terms.fused(own) for own in (topic.terms, *(summary_terms(view, document) for document in documents))]
    places = [
        topic.places,
        *(map(place_of, values_of(view.graph, document, PIR.classifiedUnder)) for document in documents),
    ]
    words = terms.weighted(rows, terms.rarity(view))[0]
    codes = terms.weighted([dict.fromkeys(own, 1) for own in places], lambda place: _rarity_of_place(view, place))[0]
    own = np.frombuffer(topic.meaning, np.uint8) if topic.meaning else catalogue.usual_meaning
    meanings = unit(np.vstack([own, catalogue.meanings(shortlist)]) - catalogue.usual_meaning)
    meanings[1:] *= catalogue.facts["has_meaning"][shortlist, None]
    return [(words @ words.T).toarray(), meanings @ meanings.T, (codes @ codes.T).toarray()]


def _with_neighbours(likeness: np.ndarray) -> np.ndarray:
    """The cosine of the first with each other, once each has been blended with its nearest neighbours."""
    others = likeness - 9 * np.eye(len(likeness))
    blend = others.clip(0) * among_nearest(others, NEIGHBOURS)
    blend = blend / blend.sum(axis=1, keepdims=True).clip(FULL_NEIGHBOURHOOD) + np.eye(len(likeness))
    products = blend @ likeness
    lengths = np.sqrt(np.einsum("ij,ij->i", products, blend).clip(1e-9))
    return (products[1:] @ blend[0]) / (lengths[0] * lengths[1:])


def weigh(view: View, topic: Topic, cut: Cut) -> Weighing:
    catalogue, allowed = view.catalogue, _candidates(view, topic, cut)
    if not allowed.any():
        return Weighing(np.zeros(0, int), np.zeros((0, len(SIGNALS))), np.zeros(0), np.zeros(0, int))
    words, drawn = terms.bm25(view, topic.terms, allowed), np.zeros(len(allowed) + 1)
    pairs = drawings.matching_figures(view, topic)
    drawn[catalogue.positions(keys_of(map(str, pairs)))] = list(map(drawings.overall, pairs.values()))
    shortlist, rest = np.split(_rough(view, topic, allowed, words, drawn[:-1]), [SHORTLIST])
    cosines = _cosines(view, topic, shortlist)
    (first, issued), date = (
        (catalogue.facts[name][shortlist] for name in ("first", "issued")),
        cut.date or topic.priority,
    )
    years = np.where(first * bool(date), ((date - first) / 365).clip(0, MOST_YEARS), USUAL_YEARS)
    # A document that has no embedding is not held to be far in meaning.
    meaning = np.where(
        catalogue.facts["has_meaning"][shortlist], cosines[1][0, 1:], np.sqrt(cosines[0][0, 1:]) * bool(topic.meaning)
    )
    signals = (
        np.sqrt(words[shortlist] / max(1e-9, words[shortlist].max())),
        meaning,
        np.sqrt(cosines[2][0, 1:]),
        np.log1p(years),
        (issued > 0) & (issued < date),
        _with_neighbours(np.average(cosines, axis=0, weights=NEIGHBOURLINESS)),
    )
    return Weighing(shortlist, np.transpose(signals), drawn[shortlist], rest)


def rank(view: View, topic: Topic, cut: Cut) -> Listed:
    shortlist, signals, drawn, rest = weigh(view, topic, cut)
    total = signals @ weights.load("priorart")["weights"] + DRAWINGS_WEIGHT * drawn
    scores = (UNWEIGHED + (1 - UNWEIGHED) / (1 + np.exp((MIDWAY - total) / STEP))).round(6)
    order = np.argsort(-scores, kind="stable")
    positions = np.append(shortlist[order], rest)
    costs = -np.append(scores[order], UNWEIGHED * SHORTLIST / (SHORTLIST + 1 + np.arange(len(rest))))
    return Listed(view.catalogue.keys[positions], costs, positions, view.catalogue.subject)
