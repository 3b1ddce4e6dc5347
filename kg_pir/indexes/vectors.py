"""One descriptor of every figure, with each figure's classes and document, searched exactly by L1 distance."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from kg_pir.descriptors.versions import Version
from kg_pir.graph.vocabulary import PIR, RDF
from kg_pir.indexes.keys import Hits, keys_of
from kg_pir.indexes.matrices import Matrix
from kg_pir.indexes.segments import NO_ROWS, Index

# The properties by whose values a search can be narrowed within the index.
TAGGING = (RDF.type, PIR.document)
# No distance between bytes comes near this.
FAR = np.iinfo(np.uint16).max
# The share of rows below which picking them out is quicker than reading all in turn.
SPARSE = 0.2
# The highest score of a figure that a method has not weighed, and the lowest of one that it has.
UNWEIGHED = 0.1


def tags_of(predicate: str, objects: Iterable[str]) -> np.ndarray:
    return keys_of(predicate + term for term in objects)


def _positions(rows: np.ndarray, among: np.ndarray | None) -> np.ndarray:
    """Where in `among`, which is all rows if None, those of `rows` are that it holds. Both are sorted."""
    if among is None or not len(rows):
        return rows
    places = np.searchsorted(among, rows)
    inside = places < len(among)
    return places[inside][among[places[inside]] == rows[inside]]


def _common(one: np.ndarray | None, other: np.ndarray) -> np.ndarray:
    if one is None:
        return other
    short, long = sorted((one, other), key=len)
    return long[_positions(short, long)]


def _smallest(values: np.ndarray, count: int) -> np.ndarray:
    """The places of at least `count` of the smallest values that are not FAR, if there are so many."""
    # A sample gives a bound that few more than that stay under, which spares a partition of all.
    step = max(1, len(values) // 8192)
    sample, rank = values[::step], count // step + 2
    while True:
        bound = min(FAR - 1, int(np.partition(sample, rank)[rank])) if rank < len(sample) else FAR - 1
        places = np.flatnonzero(values <= bound)
        if len(places) >= count or bound == FAR - 1:
            return places
        rank *= 2


class VectorIndex(Index[Matrix]):
    def __init__(self, folder: Path, version: Version) -> None:
        super().__init__(folder, version, Matrix)

    @property
    def has_one_each(self) -> bool:
        """Whether no subject has two descriptors."""
        return not any(segment.repeats_a_subject for segment in self.segments)

    def nearest(self, examples: Iterable[bytes | np.ndarray], cost: Callable[[np.ndarray], np.ndarray]) -> Nearest:
        """The subjects by their L1 distance from the nearest example."""
        vectors = [np.frombuffer(bytes(example), np.uint8) for example in examples]
        return Nearest([_Part(segment, None, vectors, self.version.is_direction) for segment in self.segments], cost)

    def vectors_of(self, subjects: Sequence[str]) -> np.ndarray:
        """A row for each subject, of zeros if it has no descriptor."""
        keys, vectors = keys_of(subjects), np.zeros((len(subjects), self.version.length), np.uint8)
        for segment in self.segments:
            rows, held = segment.located(keys)
            vectors[held] = segment.matrix[rows]
        return vectors


@dataclass
class _Part:
    """The rows of one segment that take part in a search: those chosen or, if None, all."""

    segment: Matrix
    chosen: np.ndarray | None
    examples: list[np.ndarray]
    headless: bool  # whether the head would rule out too few rows to be worth reading

    @property
    def size(self) -> int:
        return len(self.segment.keys if self.chosen is None else self.chosen)

    def among(self, rows: np.ndarray) -> _Part:
        return replace(self, chosen=_common(self.chosen, rows))

    def holds(self, keys: np.ndarray) -> np.ndarray:
        """Those of these sorted, distinct keys that take part."""
        return self.segment.keys[self._alive(self.segment.find(keys))]

    def _rows(self, places: np.ndarray) -> np.ndarray:
        return places if self.chosen is None else self.chosen[places]

    @cached_property
    def _irregular(self) -> np.ndarray:
        return _positions(self.segment.irregular, self.chosen)

    @cached_property
    def _floors(self) -> np.ndarray:
        """The distance in the head's components, which the whole distance cannot be less than."""
        from kg_pir.indexes.scan import distances  # Numba takes half a second to load

        if self.headless:
            floors = distances(self.segment.matrix, self.chosen, self.examples)
        else:
            floors = distances(
                self.segment.head, self.chosen, [example[self.segment.columns] for example in self.examples]
            )
        floors[self._irregular] = floors[_positions(self.segment.dead, self.chosen)] = FAR
        return floors

    def _alive(self, rows: np.ndarray) -> np.ndarray:
        """Those of these rows that take part, and are neither dead nor irregular."""
        rows = _common(self.chosen, rows)
        for left_out in (self.segment.dead, self._rows(self._irregular)):
            rows = np.delete(rows, _positions(left_out, rows)) if len(left_out) else rows
        return rows

    def _exact(self, rows: np.ndarray) -> np.ndarray:
        from kg_pir.indexes.scan import distances

        return distances(self.segment.matrix, rows, self.examples)

    def _by_clusters(self, count: int) -> np.ndarray | None:
        """Rows that include the nearest, or None if the clusters are no help in finding them."""
        from kg_pir.indexes.clusters import CLUSTERS, Reach

        if not self.segment.clustering or 20 * self.size < len(self.segment.keys):
            return None
        if count > self.size / CLUSTERS / 2:  # the nearest cluster is unlikely to hold so many
            return None
        reach = Reach(self.segment.clustering, self.segment.columns, self.examples)
        seeds = self._alive(reach.neighbours((2 * count + 20) * len(self.segment.keys) // self.size))
        if len(seeds) < count:
            return None
        bound = int(np.partition(self._exact(seeds), count - 1)[count - 1])
        rows = reach.within(bound, min(self.size, SPARSE * len(self.segment.keys)))
        return None if rows is None else self._alive(rows)

    def _by_heads(self, count: int) -> np.ndarray:
        """Rows that include the nearest."""
        rows = self._rows(_smallest(self._floors, 2 * count + 100))
        if len(rows) < count:
            return rows
        return self._rows(np.flatnonzero(self._floors <= np.partition(self._exact(rows), count - 1)[count - 1]))

    def best(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The nearest rows with all that tie, and the irregular ones at distance -1."""
        rows = self._by_clusters(count)
        rows = self._by_heads(count) if rows is None else rows
        exact = self._exact(rows)
        if len(rows) > count:
            near = exact <= np.partition(exact, count - 1)[count - 1]
            rows, exact = rows[near], exact[near]
        odd = np.setdiff1d(self._rows(self._irregular), self.segment.dead) if len(self._irregular) else NO_ROWS
        return np.concatenate([odd, rows]), np.concatenate([np.full(len(odd), -1.0), exact])


@dataclass
class Nearest:
    """A ranking by distance. Irregular rows cost minus infinity, so that no query overlooks them."""

    parts: list[_Part]
    cost: Callable[[np.ndarray], np.ndarray]  # of an L1 distance, and rising with it

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)

    def within(self, keys: np.ndarray) -> Self:
        keys = np.unique(keys)
        return replace(self, parts=[part.among(part.segment.find(keys)) for part in self.parts])

    def without(self, keys: np.ndarray) -> Self:
        return replace(
            self, parts=[part.among(np.flatnonzero(~np.isin(part.segment.keys, keys))) for part in self.parts]
        )

    def with_any(self, tags: np.ndarray) -> Self:
        return replace(self, parts=[part.among(part.segment.with_any(tags)) for part in self.parts])

    def best(self, count: int) -> Hits:
        found = [(part.segment, *part.best(count)) for part in self.parts if part.size]
        owners = np.repeat(np.arange(len(found)), np.array([len(rows) for _, rows, _ in found], int))
        rows = np.concatenate([NO_ROWS, *(rows for _, rows, _ in found)])
        keys = np.concatenate([NO_ROWS, *(segment.keys[rows] for segment, rows, _ in found)])
        distances = np.concatenate([[], *(distances for _, _, distances in found)])
        order = np.lexsort((keys, distances))[:count]
        costs = np.where(distances[order] < 0, -np.inf, self.cost(distances[order]))
        return Hits(keys[order], costs, lambda i: found[owners[order[i]]][0].subject(rows[order[i]]))


@dataclass
class Promoted(Nearest):
    """Some subjects by scores of their own, and after them all others by distance. A cost is minus a score."""

    first: Hits

    @classmethod
    def over(cls, rest: Nearest, scores: Mapping[str, float]) -> Promoted:
        """The scores, and minus the costs of the rest, run from 0 to 1."""
        subjects = sorted(scores, key=lambda subject: (-scores[subject], subject))
        costs = np.array([-UNWEIGHED - (1 - UNWEIGHED) * scores[subject] for subject in subjects])
        return cls(rest.parts, rest.cost, Hits(keys_of(subjects), costs, subjects.__getitem__))

    def best(self, count: int) -> Hits:
        first, keys = self.first, np.sort(self.first.keys)
        ahead = np.flatnonzero(
            np.isin(first.keys, np.concatenate([NO_ROWS, *(part.holds(keys) for part in self.parts)]))
        )
        ahead = ahead[:count]
        rest = super().best(count + len(ahead)) if len(ahead) < count else Hits(NO_ROWS, NO_ROWS, str)
        behind = np.flatnonzero(~np.isin(rest.keys, keys))[: count - len(ahead)]
        return Hits(
            np.append(first.keys[ahead], rest.keys[behind]),
            np.append(first.costs[ahead], UNWEIGHED * rest.costs[behind]),
            lambda i: first.subject(ahead[i]) if i < len(ahead) else rest.subject(behind[i - len(ahead)]),
        )
