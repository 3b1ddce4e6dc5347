"""The index of documents: the dates, the classification and the sentence embedding of each."""

import datetime
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from pyoxigraph import NamedNode, Quad

from kg_pir.descriptors.layouts import MIDDLE
from kg_pir.descriptors.versions import MEANING
from kg_pir.graph.terms import bytes_of
from kg_pir.graph.vocabulary import DCTERMS, PIR
from kg_pir.indexes.keys import keys_of
from kg_pir.indexes.matrices import Matrix
from kg_pir.indexes.segments import NO_ROWS, Index, Row

PROPERTIES = (PIR.meaning, PIR.filingDate, PIR.priorityDate, DCTERMS.issued, PIR.classifiedUnder)
# Dates are day numbers, and 0 where unknown. `first` is the earliest priority or filing.
FACTS = np.dtype([("first", "<i4"), ("issued", "<i4"), ("has_meaning", "?")])


def day_of(terms: Iterable[Any]) -> int:
    """The earliest of these dates."""
    days = []
    for term in terms:
        try:
            days.append(datetime.date.fromisoformat(term.value[:10]).toordinal())
        except AttributeError, ValueError:
            continue
    return min(days, default=0)


def place_of(node: Any) -> str:
    """A code such as G02B13-00. IPC and CPC share their codes, so the scheme is left out."""
    return str(node.value).rpartition("/")[2]


def dossier_rows(quads: Callable[[NamedNode], Iterable[Quad]], documents: Iterable[Any]) -> Iterator[Row]:
    values = defaultdict(list)
    for predicate in PROPERTIES:
        for quad in quads(predicate):
            values[quad.subject, predicate].append(quad.object)
    for document in documents:
        meanings, filed, priority, issued, places = (values.get((document, predicate), ()) for predicate in PROPERTIES)
        meaning = next((bytes_of(value, MEANING) for value in meanings), None)
        facts = np.array((day_of([*filed, *priority]), day_of(issued), bool(meaning)), FACTS)
        tags = keys_of(place_of(node) for node in places if isinstance(node, NamedNode)).tolist()
        yield Row(str(document), (meaning or bytes([MIDDLE]) * MEANING.length) + facts.tobytes(), tags)


class DossierIndex(Index[Matrix]):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, MEANING, Matrix)


class Catalogue:
    """All segments as one table, in the order of the documents' keys. A document is known by its position in it."""

    def __init__(self, index: DossierIndex) -> None:
        self._segments = segments = index.segments
        self._starts = np.cumsum([0, *(len(segment.keys) for segment in segments)])
        keys = np.concatenate([NO_ROWS, *(segment.keys for segment in segments)])
        alive = np.flatnonzero(np.concatenate([NO_ROWS, *(segment.living for segment in segments)]))
        self._rows = alive[np.argsort(keys[alive], kind="stable")]
        self.keys = keys[self._rows]
        self.facts = np.concatenate(
            [np.zeros(0, FACTS), *(segment.arrays["tails"].view(FACTS) for segment in segments)]
        )[self._rows]
        self._positions = np.full(len(keys), -1)
        self._positions[self._rows] = np.arange(len(self._rows))

    def _located(self, position: int) -> tuple[Matrix, int]:
        n = int(np.searchsorted(self._starts, row := self._rows[position], "right")) - 1
        return self._segments[n], row - self._starts[n]

    def subject(self, position: int) -> str:
        segment, row = self._located(position)
        return segment.subject(row)

    def meanings(self, positions: Iterable[int]) -> np.ndarray:
        return np.array([segment.matrix[row] for segment, row in map(self._located, positions)]).reshape(
            -1, MEANING.length
        )

    def positions(self, keys: np.ndarray) -> np.ndarray:
        """-1 for what is no document."""
        found = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[found] == keys, found, -1) if len(self.keys) else np.full(len(keys), -1)

    def classified(self, place: str) -> np.ndarray:
        """The positions of the documents under a code."""
        rows = (
            start + segment.with_any(keys_of([place]))
            for start, segment in zip(self._starts, self._segments, strict=False)
        )
        found = self._positions[np.concatenate([NO_ROWS, *rows])]
        return found[found >= 0]

    def distances(self, meaning: bytes) -> np.ndarray:
        from kg_pir.indexes.scan import distances  # Numba takes half a second to load

        example = [np.frombuffer(meaning, np.uint8)]
        return np.concatenate([distances(segment.matrix, None, example) for segment in self._segments])[self._rows]

    @cached_property
    def usual_meaning(self) -> np.ndarray:
        """The mean of a sample. What all patents have in common says nothing of any two."""
        described = np.flatnonzero(self.facts["has_meaning"])
        sample = self.meanings(described[:2000].tolist()).astype(np.float32)
        # A few made-up neutral documents keep the mean of a tiny store from being its documents.
        return (sample.sum(axis=0) + 20 * MIDDLE) / (len(sample) + 20)
