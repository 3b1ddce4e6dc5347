"""One descriptor of every figure as memory-mapped byte matrices, with the rows of each class.

The index is a list of segments that never change. A write marks rows dead and adds a segment, and segments of like
size are merged, so that the cost of a write follows its own size.
"""

import base64
import binascii
import json
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pyoxigraph import Literal

from kg_pir.descriptors.versions import Version
from kg_pir.graph.folder import sync, write_whole
from kg_pir.graph.vocabulary import PIR
from kg_pir.indexes.keys import Hits, keys_of

# The class of rows whose value is malformed or of another version. They come first, so that no query overlooks them.
IRREGULAR = ""
# No distance between bytes comes near this.
FAR = np.iinfo(np.uint16).max
NO_ROWS = np.zeros(0, np.int64)


class Row(NamedTuple):
    subject: str
    vector: bytes | None
    classes: Sequence[str]


def vector_of(value: object, version: Version) -> bytes | None:
    """The bytes of a literal of this version, or None."""
    if isinstance(value, Literal) and value.datatype == PIR[version.datatype]:
        try:
            vector = base64.b64decode(value.value, validate=True)
        except (binascii.Error, ValueError):
            return None
        return vector if len(vector) == version.length else None
    return None


@dataclass(frozen=True)
class _Entry:
    """A segment as the manifest lists it."""

    name: str
    classes: dict[str, list[int]]  # where each one's rows start and end in the file of members
    dead: str | None = None


class _Segment:
    def __init__(self, folder: Path, entry: _Entry) -> None:
        self.entry = entry
        self.keys, self.matrix, self._names, self._ends, self._members = (
            np.asarray(np.load(folder / f"{entry.name}.{part}.npy", mmap_mode="r"))
            for part in ("keys", "matrix", "names", "ends", "members")
        )
        self.dead = np.load(folder / f"{entry.dead}.dead.npy") if entry.dead else NO_ROWS
        self.alive = len(self.keys) - len(self.dead)

    def subject(self, row: int) -> str:
        return self._names[self._ends[row] : self._ends[row + 1]].tobytes().decode()

    def members(self, class_: str) -> np.ndarray:
        return self._members[slice(*self.entry.classes.get(class_, (0, 0)))]

    def find(self, keys: np.ndarray) -> np.ndarray:
        """The rows of these sorted, distinct keys."""
        starts = np.searchsorted(self.keys, keys)
        counts = np.searchsorted(self.keys, keys, "right") - starts
        return np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())

    def rows(self) -> Iterator[Row]:
        classes = defaultdict(list)
        for class_ in self.entry.classes:
            for row in self.members(class_).tolist():
                classes[row].append(class_)
        for row in np.setdiff1d(np.arange(len(self.keys)), self.dead).tolist():
            yield Row(
                self.subject(row), None if IRREGULAR in classes[row] else self.matrix[row].tobytes(), classes[row]
            )


def _positions(rows: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Where in `among` those of `rows` are that it holds. Both are sorted."""
    places = np.searchsorted(among, rows)
    inside = places < len(among)
    return places[inside][among[places[inside]] == rows[inside]]


def _common(one: np.ndarray | None, other: np.ndarray) -> np.ndarray:
    if one is None:
        return other
    short, long = sorted((one, other), key=len)
    return long[_positions(short, long)]


class VectorIndex:
    def __init__(self, folder: Path, version: Version) -> None:
        self.folder, self.version = folder, version
        manifest = folder / "manifest.json"
        entries = json.loads(manifest.read_bytes()) if manifest.exists() else []
        self.segments = [_Segment(folder, _Entry(**entry)) for entry in entries]

    @property
    def size(self) -> int:
        return sum(segment.alive for segment in self.segments)

    def nearest(
        self, examples: Sequence[bytes], classes: Iterable[str], cost: Callable[[np.ndarray], np.ndarray]
    ) -> "Nearest":
        """The subjects that have all these classes, by their L1 distance from the nearest example."""
        chosen: list[np.ndarray | None] = [None] * len(self.segments)
        for class_ in classes:
            chosen = [
                _common(rows, segment.members(class_)) for rows, segment in zip(chosen, self.segments, strict=True)
            ]
        return Nearest(self.segments, chosen, [np.frombuffer(example, np.uint8) for example in examples], cost)

    def _save(self, name: str, **arrays: np.ndarray) -> None:
        for part, array in arrays.items():
            np.save(path := self.folder / f"{name}.{part}.npy", array)
            sync(path)

    def _written(self, rows: list[Row]) -> _Segment:
        keys = keys_of(row.subject for row in rows)
        order = np.argsort(keys, kind="stable")
        rows = [rows[i] for i in order.tolist()]
        members = defaultdict(list)
        for i, row in enumerate(rows):
            for class_ in {*row.classes, *([] if row.vector else [IRREGULAR])}:
                members[class_].append(i)
        ends = np.cumsum([0, *map(len, members.values())]).tolist()
        names, blank = [row.subject.encode() for row in rows], bytes(self.version.length)
        entry = _Entry(secrets.token_hex(8), {class_: ends[i : i + 2] for i, class_ in enumerate(members)})
        self._save(
            entry.name,
            keys=keys[order],
            matrix=np.frombuffer(b"".join(row.vector or blank for row in rows), np.uint8).reshape(len(rows), -1),
            names=np.frombuffer(b"".join(names), np.uint8),
            ends=np.cumsum([0, *map(len, names)]),
            members=np.array([i for held in members.values() for i in held], np.int64),
        )
        return _Segment(self.folder, entry)

    def replace(self, keys: np.ndarray | None, rows: list[Row]) -> None:
        """Drops the subjects with these keys, or all if there are none given, and adds the rows."""
        self.folder.mkdir(parents=True, exist_ok=True)
        segments, distinct = [], NO_ROWS if keys is None else np.unique(keys)
        for segment in self.segments if keys is not None else ():
            dead = np.union1d(segment.dead, segment.find(distinct))
            if len(dead) > len(segment.dead):
                self._save(name := secrets.token_hex(8), dead=dead)
                segment = _Segment(self.folder, replace(segment.entry, dead=name))
            if segment.alive > len(dead):
                segments.append(segment)
            else:
                rows += segment.rows()
        while rows and segments and segments[-1].alive <= 2 * len(rows):
            rows += segments.pop().rows()
        self.segments = segments + ([self._written(rows)] if rows else [])
        entries = [segment.entry for segment in self.segments]
        write_whole(self.folder / "manifest.json", json.dumps([vars(entry) for entry in entries]).encode())
        used = {"manifest", *(entry.name for entry in entries), *(entry.dead for entry in entries)}
        for file in self.folder.iterdir():
            if file.name.partition(".")[0] not in used:
                file.unlink()


@dataclass
class Nearest:
    """A ranking by distance. Nothing is scanned until it is asked for."""

    segments: list[_Segment]
    chosen: list[np.ndarray | None]  # the rows of each segment that take part, or None for all
    examples: list[np.ndarray]
    cost: Callable[[np.ndarray], np.ndarray]  # of an L1 distance, and rising with it

    @cached_property
    def _starts(self) -> np.ndarray:
        counts = (
            len(segment.keys if rows is None else rows)
            for segment, rows in zip(self.segments, self.chosen, strict=True)
        )
        return np.cumsum([0, *counts])

    @property
    def size(self) -> int:
        return int(self._starts[-1])

    def within(self, keys: np.ndarray) -> "Nearest":
        keys = np.unique(keys)
        return replace(
            self,
            chosen=[
                _common(rows, segment.find(keys)) for segment, rows in zip(self.segments, self.chosen, strict=True)
            ],
        )

    @cached_property
    def _distances(self) -> tuple[np.ndarray, np.ndarray]:
        """The distance of each row that takes part, which is FAR if it is dead, and the places of the irregular
        ones."""
        from kg_pir.indexes.scan import lower_distances  # Numba takes half a second to load

        distances, irregular = np.full(self.size, FAR, np.uint16), [NO_ROWS]
        for i, (segment, rows) in enumerate(zip(self.segments, self.chosen, strict=True)):
            own = distances[self._starts[i] : self._starts[i + 1]]
            for example in self.examples if len(own) else ():
                lower_distances(
                    segment.matrix, None if rows is None else np.require(rows, requirements="W"), example, own
                )
            odd = segment.members(IRREGULAR)
            dead, odd = (segment.dead, odd) if rows is None else (_positions(segment.dead, rows), _positions(odd, rows))
            own[dead] = own[odd] = FAR
            irregular.append(np.setdiff1d(odd, dead) + self._starts[i] if len(odd) else NO_ROWS)
        return distances, np.concatenate(irregular)

    def best(self, count: int) -> Hits:
        distances, irregular = self._distances
        # A sample gives a bound that a little more than `count` rows stay under, which spares a partition of all.
        step = max(1, len(distances) // 4096)
        sample, rank = distances[::step], count // step + 2
        while True:
            bound = min(FAR - 1, int(np.partition(sample, rank)[rank])) if rank < len(sample) else FAR - 1
            places = np.flatnonzero(distances <= bound)
            if len(places) >= count or bound == FAR - 1:
                break
            rank *= 2
        places = np.concatenate([irregular, places])
        costs = self.cost(distances[places].astype(float))
        costs[: len(irregular)] = -np.inf
        owners = np.searchsorted(self._starts, places, "right") - 1
        rows, keys = places - self._starts[owners], np.zeros(len(places), np.int64)
        for i, (segment, chosen) in enumerate(zip(self.segments, self.chosen, strict=True)):
            own = owners == i
            rows[own] = rows[own] if chosen is None else chosen[rows[own]]
            keys[own] = segment.keys[rows[own]]
        order = np.lexsort((keys, costs))[:count]
        return Hits(keys[order], costs[order], lambda i: self.segments[owners[order[i]]].subject(rows[order[i]]))
