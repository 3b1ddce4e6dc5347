"""Terms, as a language and a stem: how rare each is, BM25 over them, and matrices of them."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

import numpy as np
from scipy import sparse
from tantivy import Occur, Query

from kg_pir.indexes.dossiers import Catalogue
from kg_pir.indexes.text import Matches, schema
from kg_pir.indexes.view import View
from kg_pir.priorart.topics import FIELDS

# What a word counts for in each field of the topic, and what a match counts for in each field of a candidate.
IN_TOPIC, IN_CANDIDATE = {"T": 1.0, "A": 1.0, "C": 0.5}, {"title": 0.4, "abstract": 1.0, "claims": 0.6}
# The topic's terms that are searched for, and the best texts that are read of their matches.
SOUGHT, TEXTS_READ = 50, 3000
# Of the documents. Below this share of candidates, the search is held to them, or too few would be among the best.
FEW_CANDIDATES = 0.15


def fused(terms: Mapping[str, float]) -> Counter[str]:
    """With the fields' columns added up: A_en_valve and T_en_valve become en_valve."""
    total = Counter[str]()
    for term, count in terms.items():
        total[term[2:]] += IN_TOPIC[term[0]] * count  # type: ignore[assignment]
    return total


@lru_cache(maxsize=1)
def rarity(view: View) -> Callable[[str], float]:
    """The inverse document frequency of a term such as en_valve, and 0 for one that no document has."""
    searcher, documents = view.text.searcher, len(view.catalogue.keys)

    @lru_cache(maxsize=200_000)
    def of(term: str) -> float:
        form, _, stem = term.partition("_")
        count = max(searcher.doc_freq(f"{name}_{form}", stem) for name in FIELDS)
        return math.log(1 + max(0, documents - count + 0.5) / (count + 0.5)) if count else 0.0

    return of


def telling(view: View, terms: Mapping[str, float]) -> dict[str, float]:
    """The topic's weightiest terms, from the most down."""
    idf = rarity(view)
    weights = {term: math.log1p(count) * idf(term) for term, count in fused(terms).items()}
    return dict(
        sorted(((term, weight) for term, weight in weights.items() if weight), key=lambda pair: (-pair[1], pair[0]))[
            :SOUGHT
        ]
    )


def bm25(view: View, terms: Mapping[str, float], allowed: np.ndarray) -> np.ndarray:
    """For each document, the sum over its fields. It is 0 for those that are far down."""
    catalogue: Catalogue = view.catalogue
    counts, clauses = fused(terms), []
    for term in telling(view, terms):
        form, _, stem = term.partition("_")
        for name, weight in IN_CANDIDATE.items():
            query = Query.term_query(schema(), f"{name}_{form}", stem, "freq")
            clauses.append((Occur.Should, Query.boost_query(query, weight * 9 * counts[term] / (counts[term] + 8))))
    matches = Matches(view.text.searcher, Query.boolean_query(clauses))
    hits = (matches.within(catalogue.keys[allowed]) if allowed.mean() < FEW_CANDIDATES else matches).best(TEXTS_READ)
    found = catalogue.positions(hits.keys)
    return np.bincount(found[found >= 0], -hits.costs[found >= 0], len(allowed)).astype(float)


def weighted(rows: Sequence[Mapping[str, float]], weight: Callable[[str], float]) -> tuple[sparse.csr_array, list[str]]:
    """A matrix of damped counts times weights, with rows of length 1, and the names of its columns."""
    columns: dict[str, int] = {}
    indices = np.array([columns.setdefault(term, len(columns)) for row in rows for term in row], int)
    counts = np.array([count for row in rows for count in row.values()], float)
    values = np.where(counts > 1, 1 + np.log(counts.clip(1)), counts) * np.array([*map(weight, columns), 0])[indices]
    owners = np.repeat(np.arange(len(rows)), [len(row) for row in rows])
    values /= np.sqrt(np.bincount(owners, values**2, len(rows)))[owners].clip(1e-9)
    return sparse.csr_array((values, (owners, indices)), shape=(len(rows), max(1, len(columns)))), list(columns)
