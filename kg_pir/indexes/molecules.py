"""Two fingerprints of every molecule: one that screens for substructures, and one for Tanimoto similarity."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from kg_pir.descriptors.versions import Version
from kg_pir.indexes.keys import Listed
from kg_pir.indexes.segments import NO_ROWS, Index, Row, Segment
from kg_pir.notation import chemistry

WORDS = chemistry.BITS // 64
FINGERPRINTS = Version("smiles", "fingerprints-v1", "Fingerprints of a molecule", 2 * 8 * WORDS, {})


def molecule_rows(smiles: Iterable[tuple[str, str]]) -> Iterator[Row]:
    """Of subjects and their SMILES. What is no molecule has no bit set. With no RDKit, a row has no value."""
    for subject, text in smiles:
        if not chemistry.is_installed():
            yield Row(subject, None)
        elif (molecule := chemistry.parsed(text)) is None:
            yield Row(subject, bytes(FINGERPRINTS.length))
        else:
            yield Row(subject, chemistry.screen(molecule).tobytes() + chemistry.fingerprint(molecule).tobytes())


class Fingerprints(Segment):
    """Each word of all molecules is one row of an array, since a search reads only the words that it has bits in."""

    @staticmethod
    def laid_out(rows: list[Row], version: Version) -> dict[str, np.ndarray]:
        content = b"".join(row.value or bytes(version.length) for row in rows)
        words = np.ascontiguousarray(np.frombuffer(content, "<u8").reshape(-1, 2 * WORDS).T)
        return {
            "words": words,
            "counts": np.bitwise_count(words[WORDS:]).sum(axis=0, dtype=np.int32),
            "unknown": np.flatnonzero([not row.value for row in rows]),
            "maker": np.array([chemistry.fingerprinter()]),
        }

    @property
    def irregular(self) -> np.ndarray:
        is_current = self.arrays["maker"][0] == chemistry.fingerprinter()
        return self.arrays["unknown"] if is_current else np.arange(len(self.keys))

    def rows(self) -> Iterator[Row]:
        odd, words = set(self.irregular.tolist()), self.arrays["words"].T
        for row in np.flatnonzero(self.living).tolist():
            yield Row(self.subject(row), None if row in odd else words[row].tobytes())

    def screened(self, screen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = np.flatnonzero(self.living)
        for word in np.argsort(np.bitwise_count(~screen))[: np.count_nonzero(screen)].tolist():
            rows = rows[self.arrays["words"][word][rows] & screen[word] == screen[word]]
        return rows, np.ones(len(rows))

    def similarities(self, fingerprint: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        common, rows = np.zeros(len(self.keys), np.int32), np.flatnonzero(self.living)
        for word in np.flatnonzero(fingerprint).tolist():
            common += np.bitwise_count(self.arrays["words"][WORDS + word] & fingerprint[word])
        return rows, chemistry.tanimoto(common, self.arrays["counts"], int(np.bitwise_count(fingerprint).sum()))[rows]


class MoleculeIndex(Index[Fingerprints]):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, FINGERPRINTS, Fingerprints)

    @property
    def is_complete(self) -> bool:
        """Whether this RDKit has fingerprinted every molecule."""
        return self.folder.exists() and not any(one.living[one.irregular].any() for one in self.segments)

    def _ranked(self, scored: Callable[[Fingerprints], tuple[np.ndarray, np.ndarray]]) -> Listed:
        found = [(segment, *scored(segment)) for segment in self.segments]
        keys = np.concatenate([NO_ROWS, *(segment.keys[rows] for segment, rows, _ in found)])
        handles = np.concatenate([NO_ROWS, *(rows * len(found) + n for n, (_, rows, _) in enumerate(found))])
        costs = -np.concatenate([[], *(scores for _, _, scores in found)])
        order = np.argsort(costs, kind="stable")
        return Listed(
            keys[order], costs[order], handles[order], lambda n: found[n % len(found)][0].subject(n // len(found))
        )

    def may_hold(self, pattern: Any) -> Listed:
        """The molecules that pass the screen, which include all that hold the pattern."""
        screen = chemistry.screen(pattern)
        return self._ranked(lambda segment: segment.screened(screen))

    def nearest(self, molecule: Any) -> Listed:
        fingerprint = chemistry.fingerprint(molecule)
        return self._ranked(lambda segment: segment.similarities(fingerprint))
