"""The 64-bit keys by which all indexes know a subject, and what a search of any of them gives."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from hashlib import blake2b
from typing import NamedTuple, Protocol

import numpy as np
from pyoxigraph import BlankNode, NamedNode


def keys_of(terms: Iterable[str]) -> np.ndarray:
    """The keys of terms in N-Triples form."""
    return np.frombuffer(b"".join(blake2b(term.encode(), digest_size=8).digest() for term in terms), "<i8")


def term_of(subject: str) -> NamedNode | BlankNode:
    """From its N-Triples form."""
    return NamedNode(subject[1:-1]) if subject[0] == "<" else BlankNode(subject[2:])


def runs(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The numbers from each start up to its end, one run after another."""
    counts = ends - starts
    return np.repeat(ends - np.cumsum(counts), counts) + np.arange(counts.sum())


class Hits(NamedTuple):
    """Subjects from the best down. A subject may come more than once, and its first cost counts."""

    keys: np.ndarray
    costs: np.ndarray
    subject: Callable[[int], str]

    def subjects(self) -> list[str]:
        return list(map(self.subject, range(len(self.keys))))


class Ranking(Protocol):
    @property
    def size(self) -> int: ...

    def best(self, count: int) -> Hits:
        """The start of one fixed order."""
        ...

    def within(self, keys: np.ndarray) -> Ranking:
        """The same order, of these subjects alone."""
        ...


@dataclass(frozen=True)
class Listed:
    """A ranking that is known in full."""

    keys: np.ndarray
    costs: np.ndarray
    handles: np.ndarray  # by which each subject is named
    subject: Callable[[int], str]

    @property
    def size(self) -> int:
        return len(self.keys)

    def best(self, count: int) -> Hits:
        return Hits(self.keys[:count], self.costs[:count], lambda i: self.subject(self.handles[i]))

    def within(self, keys: np.ndarray) -> Listed:
        kept = np.isin(self.keys, keys)
        return Listed(self.keys[kept], self.costs[kept], self.handles[kept], self.subject)
