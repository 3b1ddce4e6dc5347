"""The inverted index of keypoints, and the search for figures that hold the same ones in the same arrangement."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kg_pir.descriptors.layouts import KEYPOINT, SIZE_STEPS, SUBPIXELS
from kg_pir.descriptors.versions import KEYPOINTS, Version
from kg_pir.indexes.segments import Index, Row, Segment
from kg_pir.model import Box

# Bits. Signatures further apart are no match; the weight of a match falls to 1/e at the second figure.
FARTHEST, FALLOFF = 20, 14
# A keypoint keeps its nearest matches, about this many, so that hatching and lettering cost no more than the rest.
MATCHES = 40
# The nearest are kept even if they are more, as when a drawing is in the store many times, up to this number.
MOST_MATCHES = 1000
# The keypoints of all the examples together, and the fewest that one example is left with.
QUERY_KEYPOINTS, FEWEST_KEYPOINTS = 2000, 100
# The strength of a match that is halfway to certain.
HALFWAY = 10.0


def _words(cells: np.ndarray) -> np.ndarray:
    """For each keypoint, its own word and the three that it lies next to."""
    return (cells[:, 0, :, None].astype(np.uint16) << 8 | cells[:, 1, None, :]).reshape(-1, 4)


def _positions(records: np.ndarray) -> np.ndarray:
    return (records["x"] + 1j * records["y"]) / SUBPIXELS


def _frames(records: np.ndarray) -> np.ndarray:
    """Size and angle as one complex number."""
    return np.exp(records["size"] * (np.log(2) / SIZE_STEPS) + records["angle"] * (2j * np.pi / 256))


class Postings(Segment):
    """The keypoints of all rows, in the order of their words."""

    LARGEST = 25_000

    @staticmethod
    def laid_out(rows: list[Row], version: Version) -> dict[str, np.ndarray]:
        lists = [row.value or bytes(version.length) for row in rows]
        headers = np.frombuffer(b"".join(value[: version.length] for value in lists), KEYPOINT)
        records = np.frombuffer(b"".join(value[version.length :] for value in lists), KEYPOINT)
        owners = np.repeat(np.arange(len(rows), dtype=np.uint32), [len(value) // version.length - 1 for value in lists])
        words = _words(records["cells"])[:, 0]
        order = np.argsort(words, kind="stable")
        return {
            "headers": headers,
            "irregular": np.flatnonzero([not row.value for row in rows]),
            "words": words[order],
            "owners": owners[order],
            "signatures": records["signature"][order],
            "points": records.view(np.uint8).reshape(-1, version.length)[:, :-8].take(order, axis=0),
        }

    @property
    def irregular(self) -> np.ndarray:
        return self.arrays["irregular"]

    def records(self, postings: np.ndarray) -> np.ndarray:
        signatures = self.arrays["signatures"][postings].view(np.uint8).reshape(-1, 8)
        return np.hstack([self.arrays["points"].take(postings, axis=0), signatures]).view(KEYPOINT)[:, 0]

    def rows(self) -> Iterator[Row]:
        owners, irregular = self.arrays["owners"], set(self.irregular.tolist())
        postings = np.split(np.argsort(owners, kind="stable"), np.cumsum(np.bincount(owners, minlength=len(self.keys))))
        for row in np.flatnonzero(self.living).tolist():
            value = self.arrays["headers"][row].tobytes() + self.records(postings[row]).tobytes()
            yield Row(self.subject(row), None if row in irregular else value)


class Example(NamedTuple):
    """Keypoints to look for, and the corners of the picture or the region that they come from."""

    records: np.ndarray
    corners: np.ndarray

    @classmethod
    def of(cls, value: bytes, region: Box | None = None) -> Example:
        """The region is in percentages of the picture."""
        records = np.frombuffer(value, KEYPOINT)
        size, places = _positions(records[0]), _positions(records[1:])
        left, top, right, bottom = (region or Box(0, 0, 100, 100)).scaled(size.real / 100, size.imag / 100)
        inside = (places.real >= left) & (places.real <= right) & (places.imag >= top) & (places.imag <= bottom)
        return cls(records[1:][inside], np.array([complex(x, y) for x in (left, right) for y in (top, bottom)]))


class Match(NamedTuple):
    strength: float  # the sum of the weights of the keypoints that agree
    subject: str
    region: Box  # where the example lies, in percentages of the figure's picture
    turn: int  # the example's clockwise turn there, in degrees

    @property
    def certainty(self) -> float:
        """From 0 to 1."""
        return self.strength / (self.strength + HALFWAY)


class KeypointIndex(Index[Postings]):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, KEYPOINTS, Postings)

    def _pairs(self, records: np.ndarray) -> list[np.ndarray]:
        """For each segment, rows of keypoint, posting and distance. They do not depend on how rows are segmented."""
        from kg_pir.indexes import matching  # Numba takes half a second to load

        words, signatures, scans = _words(records["cells"]), np.ascontiguousarray(records["signature"]), []
        counts = np.zeros((len(records), 65), np.int64)
        for segment in self.segments:
            starts, ends = (np.searchsorted(segment.arrays["words"], words, side) for side in ("left", "right"))
            scans.append(
                (signatures, starts, ends, segment.arrays["signatures"], segment.arrays["owners"], segment.living)
            )
            matching.count(*scans[-1], FARTHEST, counts)
        within = np.cumsum(counts[:, : FARTHEST + 1], axis=1)
        allowed = (within <= MATCHES) | ((within - counts[:, : FARTHEST + 1] < MATCHES // 4) & (within <= MOST_MATCHES))
        farthest = allowed.sum(axis=1) - 1
        return [matching.collect(*scan, farthest, int((within * allowed).max(axis=1).sum())) for scan in scans]

    def _matches(self, example: Example, least: float) -> Iterator[Match]:
        from kg_pir.indexes import matching

        pairs = self._pairs(example.records)
        closeness = np.exp(-((np.arange(65) / FALLOFF) ** 2))
        # A keypoint that matches in many places says little about any of them.
        crowding = 1 + sum(np.bincount(found[:, 0], closeness[found[:, 2]], len(example.records)) for found in pairs)
        places, frames = _positions(example.records), _frames(example.records)
        for segment, found in zip(self.segments, pairs, strict=True):
            weights = closeness[found[:, 2]] / crowding[found[:, 0]] ** 0.5  # type: ignore[index]
            owners = segment.arrays["owners"][found[:, 1]]
            kept = np.flatnonzero(np.bincount(owners, weights)[owners] >= least)
            kept = kept[np.lexsort((-weights[kept].round(9), owners[kept]))]
            rows, starts = np.unique(owners[kept], return_index=True)
            ours, theirs = found[kept, 0], segment.records(found[kept, 1])
            strengths, turns, shifts = matching.verify(
                np.append(starts, len(kept)),
                ours,
                weights[kept],
                places,
                _positions(theirs),
                _frames(theirs) / frames[ours],
            )
            for i in np.flatnonzero(strengths >= least).tolist():
                size, corners = _positions(segment.arrays["headers"][rows[i]]), turns[i] * example.corners + shifts[i]
                whole = Box(corners.real.min(), corners.imag.min(), corners.real.max(), corners.imag.max())
                region = whole.in_percent(*np.maximum(1, [size.real, size.imag]))
                yield Match(
                    round(float(strengths[i]), 6),
                    segment.subject(rows[i]),
                    region,
                    round(np.angle(turns[i], deg=True)) % 360,
                )

    def search(self, examples: Sequence[Example], least: float, searches: int = 1) -> list[Match]:
        """The figures that match an example at least this strongly, each with its best match, from the best down.

        So many searches share the keypoints that one query may have.
        """
        best: dict[str, Match] = {}
        share = QUERY_KEYPOINTS / searches / max(1, sum(len(example.records) for example in examples))
        for records, corners in examples if self.segments else ():
            fewer = Example(records[: max(FEWEST_KEYPOINTS, int(share * len(records)))], corners)
            for match in self._matches(fewer, least):
                best[match.subject] = max(match, best.get(match.subject, match))
        return sorted(best.values(), reverse=True)
