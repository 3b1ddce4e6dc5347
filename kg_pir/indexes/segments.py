"""An index as a list of segments: memory-mapped arrays that never change, each with a list of the rows since deleted.

A write marks rows dead and adds a segment, and segments of like size are merged, so that the cost of a write follows
its own size.
"""

import contextlib
import json
import secrets
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

import numpy as np

from kg_pir.descriptors.versions import Version
from kg_pir.errors import StoreError
from kg_pir.indexes.keys import keys_of, runs
from kg_pir.runtime.flushing import sync, write_whole

NO_ROWS = np.zeros(0, np.int64)


class Row(NamedTuple):
    subject: str
    value: bytes | None  # None if it is malformed or of another version
    tags: Sequence[int] = ()  # the keys of its classes and its document


def places(sorted_keys: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Every place at which one of the keys stands."""
    return runs(np.searchsorted(sorted_keys, keys), np.searchsorted(sorted_keys, keys, "right"))


@contextlib.contextmanager
def opening(index: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError, EOFError) as error:
        raise StoreError(f"the index {index.name} cannot be opened ({error}): `kg-pir check` makes it anew") from None


def _save(folder: Path, **arrays: np.ndarray) -> str:
    name = secrets.token_hex(8)
    for part, array in arrays.items():
        np.save(path := folder / f"{name}.{part}.npy", array)
        sync(path)
    return name


class Segment:
    """Rows stand in the order of their subjects' keys."""

    LARGEST: ClassVar[int] = 1 << 31  # rows, all of which are in memory while a segment is written

    def __init__(self, folder: Path, name: str, deletions: str | None = None) -> None:
        self.folder, self.name, self.deletions = folder, name, deletions
        self.arrays = {
            path.suffixes[0][1:]: np.asarray(np.load(path, mmap_mode="r")) for path in folder.glob(f"{name}.*")
        }
        self.keys, self._names, self._ends = (self.arrays[part] for part in ("keys", "names", "ends"))
        self.dead = np.load(folder / f"{deletions}.dead.npy") if deletions else NO_ROWS
        self.alive = len(self.keys) - len(self.dead)

    @staticmethod
    def laid_out(rows: list[Row], version: Version) -> dict[str, np.ndarray]:
        """The arrays that are particular to this kind of segment."""
        raise NotImplementedError

    def rows(self) -> Iterator[Row]:
        """Those that are alive."""
        raise NotImplementedError

    @property
    def irregular(self) -> np.ndarray:
        """The rows, dead or alive, whose value is malformed or of another version."""
        raise NotImplementedError

    @classmethod
    def written(cls, folder: Path, rows: list[Row], version: Version) -> Self:
        keys = keys_of(row.subject for row in rows)
        order = np.argsort(keys, kind="stable")
        rows = [rows[i] for i in order.tolist()]
        names = [row.subject.encode() for row in rows]
        common = {"names": np.frombuffer(b"".join(names), np.uint8), "ends": np.cumsum([0, *map(len, names)])}
        return cls(folder, _save(folder, keys=keys[order], **common, **cls.laid_out(rows, version)))

    @cached_property
    def living(self) -> np.ndarray:
        """Whether each row is alive."""
        living = np.ones(len(self.keys), bool)
        living[self.dead] = False
        return living

    def without(self, keys: np.ndarray) -> Self:
        dead = np.union1d(self.dead, self.find(keys))
        return type(self)(self.folder, self.name, _save(self.folder, dead=dead)) if len(dead) > len(self.dead) else self

    def subject(self, row: int) -> str:
        return self._names[self._ends[row] : self._ends[row + 1]].tobytes().decode()

    def located(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A living row for each key that has one, and which keys those are."""
        rows = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        held = (self.keys[rows] == keys) & self.living[rows]
        return rows[held], held

    def find(self, keys: np.ndarray) -> np.ndarray:
        """The rows of these sorted, distinct keys, in order."""
        return places(self.keys, keys)


class Index[S: Segment]:
    """One descriptor of every figure."""

    def __init__(self, folder: Path, version: Version, kind: type[S]) -> None:
        self.folder, self.version, self._kind = folder, version, kind
        with opening(folder):
            listed = json.loads((folder / "manifest.json").read_bytes()) if folder.exists() else []
            self.segments = [kind(folder, *names) for names in listed]

    @property
    def size(self) -> int:
        return sum(segment.alive for segment in self.segments)

    def keys(self, regular: bool = False) -> np.ndarray:
        """Of the subjects, or of only those whose value is of this version."""
        found = [NO_ROWS]
        for segment in self.segments:
            kept = segment.living.copy()
            kept[segment.irregular if regular else NO_ROWS] = False
            found.append(segment.keys[kept])
        return np.concatenate(found)

    def replace(self, keys: np.ndarray | None, new: Iterable[Row]) -> None:
        """Drops the subjects with these keys, or all if there are none given, and adds the rows."""
        self.folder.mkdir(parents=True, exist_ok=True)
        old = [] if keys is None else [segment.without(np.unique(keys)) for segment in self.segments]
        segments = [segment for segment in old if segment.alive > len(segment.dead)]
        pending = chain(new, *(segment.rows() for segment in old if segment not in segments))
        while rows := list(islice(pending, self._kind.LARGEST)):
            while segments and segments[-1].alive <= min(2 * len(rows), self._kind.LARGEST - len(rows)):
                rows += segments.pop().rows()
            segments.append(self._kind.written(self.folder, rows, self.version))
        if segments == self.segments and (self.folder / "manifest.json").exists():
            return
        self.segments = segments
        names = [(segment.name, segment.deletions) for segment in self.segments]
        write_whole(self.folder / "manifest.json", json.dumps(names).encode())
        used = {"manifest", *(name for pair in names for name in pair)}
        for file in self.folder.iterdir():
            if file.name.partition(".")[0] not in used:
                file.unlink()
