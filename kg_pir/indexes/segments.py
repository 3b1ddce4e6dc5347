"""One piece of a vector index: memory-mapped arrays that never change, and a list of the rows since deleted."""

import mmap
import secrets
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kg_pir.graph.folder import sync
from kg_pir.indexes.keys import keys_of, runs

# The tag of rows whose value is malformed or of another version.
IRREGULAR = 0
# Components: one cache line. A scan is bound by memory, and these few, chosen for their spread, rule out most rows.
HEAD = 64
# Rows. A segment with fewer is scanned sooner than its clusters could be consulted.
CLUSTERED = 200_000
NO_ROWS = np.zeros(0, np.int64)
_ARRAYS = ("keys", "matrix", "columns", "head", "names", "ends", "tags", "tagged")


class Row(NamedTuple):
    subject: str
    vector: bytes | None
    tags: Sequence[int]  # the keys of its classes and its document


def _save(folder: Path, **arrays: np.ndarray) -> str:
    name = secrets.token_hex(8)
    for part, array in arrays.items():
        np.save(path := folder / f"{name}.{part}.npy", array)
        sync(path)
    return name


def _places(sorted_keys: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Every place at which one of the keys stands."""
    return runs(np.searchsorted(sorted_keys, keys), np.searchsorted(sorted_keys, keys, "right"))


class Segment:
    """Rows stand in the order of their subjects' keys."""

    def __init__(self, folder: Path, name: str, deletions: str | None = None) -> None:
        self.folder, self.name, self.deletions = folder, name, deletions
        self.keys, self.matrix, self.columns, self.head, self._names, self._ends, self._tags, self._tagged = (
            np.asarray(np.load(folder / f"{name}.{part}.npy", mmap_mode="r")) for part in _ARRAYS
        )
        clustering = (folder / f"{name}.{part}.npy" for part in ("centres", "rings", "members", "ringed"))
        self.clustering = [np.asarray(np.load(path, mmap_mode="r")) for path in clustering if path.exists()]
        self.dead = np.load(folder / f"{deletions}.dead.npy") if deletions else NO_ROWS
        self.alive = len(self.keys) - len(self.dead)

    @classmethod
    def written(cls, folder: Path, rows: list[Row], length: int) -> "Segment":
        keys = keys_of(row.subject for row in rows)
        order = np.argsort(keys, kind="stable")
        rows = [rows[i] for i in order.tolist()]
        held = [{*row.tags} if row.vector else {*row.tags, IRREGULAR} for row in rows]
        tags = np.array([tag for own in held for tag in own], np.int64)
        by_tag = np.argsort(tags, kind="stable")
        names = [row.subject.encode() for row in rows]
        matrix = np.frombuffer(b"".join(row.vector or bytes(length) for row in rows), np.uint8).reshape(-1, length)
        columns = np.argsort(-matrix[:: 1 + len(matrix) // 10_000].std(axis=0))[:HEAD]
        head, clustering = matrix.take(columns, axis=1), {}
        if len(rows) >= CLUSTERED:
            from kg_pir.indexes.clusters import clustered  # Numba takes half a second to load

            clustering = clustered(matrix, head)
        name = _save(
            folder,
            keys=keys[order],
            matrix=matrix,
            columns=columns,
            head=head,
            names=np.frombuffer(b"".join(names), np.uint8),
            ends=np.cumsum([0, *map(len, names)]),
            tags=tags[by_tag],
            tagged=np.repeat(np.arange(len(rows)), list(map(len, held)))[by_tag],
            **clustering,
        )
        return cls(folder, name)

    @cached_property
    def repeats_a_subject(self) -> bool:
        return bool(np.any(self.keys[1:] == self.keys[:-1]))

    def map_pages(self) -> None:
        """Touches what searches read here and there, so that none of them waits for page faults."""
        for array in (
            *self.clustering,
            self.head,
            self.matrix,
            self.keys,
            self._names,
            self._ends,
            self._tags,
            self._tagged,
        ):
            array.reshape(-1)[:: mmap.PAGESIZE // array.itemsize].sum()

    def without(self, keys: np.ndarray) -> "Segment":
        dead = np.union1d(self.dead, self.find(keys))
        return Segment(self.folder, self.name, _save(self.folder, dead=dead)) if len(dead) > len(self.dead) else self

    def subject(self, row: int) -> str:
        return self._names[self._ends[row] : self._ends[row + 1]].tobytes().decode()

    def find(self, keys: np.ndarray) -> np.ndarray:
        """The rows of these sorted, distinct keys, in order."""
        return _places(self.keys, keys)

    def with_any(self, tags: np.ndarray) -> np.ndarray:
        """The rows that have one of these tags, in order."""
        if len(tags) == 1:
            return self._tagged[np.searchsorted(self._tags, tags[0]) : np.searchsorted(self._tags, tags[0], "right")]
        return np.unique(self._tagged[_places(self._tags, tags)])

    def rows(self) -> Iterator[Row]:
        tags = defaultdict(list)
        for row, tag in zip(self._tagged.tolist(), self._tags.tolist(), strict=True):
            tags[row].append(tag)
        for row in np.setdiff1d(np.arange(len(self.keys)), self.dead).tolist():
            yield Row(self.subject(row), None if IRREGULAR in tags[row] else self.matrix[row].tobytes(), tags[row])
