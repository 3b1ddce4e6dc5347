"""A segment of a vector index: a matrix of bytes, with the rows of each class and document."""

import mmap
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np

from kg_pir.descriptors.versions import Version
from kg_pir.indexes.rows import HEAD
from kg_pir.indexes.segments import Row, Segment, places

# The tag of rows whose value is malformed or of another version.
IRREGULAR = 0
# Rows. A segment with fewer is scanned sooner than its clusters could be consulted.
CLUSTERED = 200_000


class Matrix(Segment):
    """What a value has beyond its vector is its tail, which no search reads."""

    def __init__(self, folder: Path, name: str, deletions: str | None = None) -> None:
        super().__init__(folder, name, deletions)
        self.matrix, self.columns, self.head, self._tags, self._tagged = (
            self.arrays[part] for part in ("matrix", "columns", "head", "tags", "tagged")
        )
        self.clustering = [
            self.arrays[part] for part in ("centres", "rings", "members", "ringed") if part in self.arrays
        ]

    @staticmethod
    def laid_out(rows: list[Row], version: Version) -> dict[str, np.ndarray]:
        held = [{*row.tags} if row.value else {*row.tags, IRREGULAR} for row in rows]
        tags = np.array([tag for own in held for tag in own], np.int64)
        by_tag = np.argsort(tags, kind="stable")
        content = b"".join((row.value or bytes(version.length))[: version.length] for row in rows)
        tails = [(row.value or b"")[version.length :] for row in rows]
        tailed = {"tails": np.frombuffer(b"".join(tails), np.uint8), "starts": np.cumsum([0, *map(len, tails)])}
        matrix = np.frombuffer(content, np.uint8).reshape(-1, version.length)
        columns = np.argsort(-matrix[:: 1 + len(matrix) // 10_000].std(axis=0))[:HEAD]
        head, clustering = matrix.take(columns, axis=1), {}
        if len(rows) >= CLUSTERED and not version.is_direction:
            from kg_pir.indexes.clusters import clustered  # Numba takes half a second to load

            clustering = clustered(matrix, head)
        tagged = np.repeat(np.arange(len(rows)), list(map(len, held)))[by_tag]
        return {
            "matrix": matrix,
            "columns": columns,
            "head": head,
            "tags": tags[by_tag],
            "tagged": tagged,
            **clustering,
            **(tailed if any(tails) else {}),
        }

    @property
    def irregular(self) -> np.ndarray:
        return self.with_any(np.array([IRREGULAR]))

    @cached_property
    def repeats_a_subject(self) -> bool:
        return bool(np.any(self.keys[1:] == self.keys[:-1]))

    def map_pages(self) -> None:
        """Touches what searches read here and there, so that none of them waits for page faults."""
        for array in self.arrays.values():
            array.reshape(-1)[:: mmap.PAGESIZE // array.itemsize].sum()

    def with_any(self, tags: np.ndarray) -> np.ndarray:
        """The rows that have one of these tags, in order."""
        if len(tags) == 1:
            return self._tagged[np.searchsorted(self._tags, tags[0]) : np.searchsorted(self._tags, tags[0], "right")]
        return np.unique(self._tagged[places(self._tags, tags)])

    def tail(self, row: int) -> bytes:
        starts = self.arrays.get("starts")
        return b"" if starts is None else self.arrays["tails"][starts[row] : starts[row + 1]].tobytes()

    def rows(self) -> Iterator[Row]:
        tags = defaultdict(list)
        for row, tag in zip(self._tagged.tolist(), self._tags.tolist(), strict=True):
            tags[row].append(tag)
        for row in np.flatnonzero(self.living).tolist():
            yield Row(
                self.subject(row),
                None if IRREGULAR in tags[row] else self.matrix[row].tobytes() + self.tail(row),
                tags[row],
            )
