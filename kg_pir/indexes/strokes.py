"""The strokes of every figure, as the features by which they are matched."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from kg_pir.descriptors.layouts import MIDDLE, STROKE, resampled, rounded
from kg_pir.descriptors.versions import STROKES, Version
from kg_pir.indexes.keys import Hits, keys_of
from kg_pir.indexes.rows import LENGTH, MOST, STEPS
from kg_pir.indexes.segments import NO_ROWS, Index, Row, Segment

# Points at which a stroke is sampled.
SAMPLES = 32
# Strokes whose centres are closer than this share of the figure's radius stand in no clear order.
LEVEL = 0.3


def features(value: bytes, mirrored: bool = False) -> np.ndarray:
    """A row for each stroke. None depends on the figure's place or size."""
    records = np.frombuffer(value, STROKE)[1 : 1 + MOST]
    if not len(records):
        return np.zeros((0, LENGTH), np.uint8)
    samples = resampled(records["points"] * (-1 if mirrored else 1, 1), SAMPLES + 1)
    lengths, samples = np.abs(np.diff(samples)).sum(axis=1) + 1, (samples[:, 1:] + samples[:, :-1]) / 2
    centres, shares = samples.mean(axis=1), np.sqrt(lengths) / np.sqrt(lengths).sum()
    offsets, centres = samples - centres[:, None], centres - shares @ centres
    sizes = np.sqrt((np.abs(offsets) ** 2).mean(axis=1)) + 1
    radius = np.sqrt(shares @ (sizes**2 + np.abs(centres) ** 2))
    places = np.c_[centres.real, centres.imag] / radius
    # From -1 for a stroke that all others lie after, to 1 for one that they all lie before, across and down.
    order = shares @ np.tanh((places[:, None] - places) / LEVEL)
    lie = (offsets**2).mean(axis=1) / sizes**2
    lobes = np.abs(np.fft.rfft(np.abs(offsets) / sizes[:, None])[:, 3:7]) / SAMPLES
    scaled = np.c_[
        STEPS * places,
        60 * order,
        50 * np.log(sizes / radius),
        50 * np.log(lengths / sizes),
        records["confidences"] / 8,
        25 * lie.real,
        25 * lie.imag,
        40 * np.abs(lie),
        300 * lobes,
        np.zeros((len(records), 2)),  # sixteen features are compared in one instruction
    ]
    return rounded(np.c_[records["kind"], 255 * shares, MIDDLE + scaled])


class Tracings(Segment):
    LARGEST = 25_000

    @staticmethod
    def laid_out(rows: list[Row], version: Version) -> dict[str, np.ndarray]:
        values = [row.value or b"" for row in rows]
        tables = [features(value) for value in values]
        return {
            "values": np.frombuffer(b"".join(values), np.uint8),
            "places": np.cumsum([0, *map(len, values)]),
            "features": np.concatenate(tables),
            "starts": np.cumsum([0, *map(len, tables)]),
        }

    @property
    def irregular(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.arrays["places"]) == 0)

    def rows(self) -> Iterator[Row]:
        values, places = self.arrays["values"], self.arrays["places"]
        for row in np.flatnonzero(self.living).tolist():
            yield Row(self.subject(row), values[places[row] : places[row + 1]].tobytes() or None)

    def likeness(self, rows: np.ndarray, examples: Sequence[np.ndarray], any_kind: bool = False) -> np.ndarray:
        """To the likest example, from 0 to 1."""
        from kg_pir.indexes.pairing import likeness  # Numba takes half a second to load

        found = (likeness(own, self.arrays["features"], self.arrays["starts"], rows, any_kind) for own in examples)
        return np.max([np.zeros(len(rows)), *found], axis=0)


class StrokeIndex(Index[Tracings]):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, STROKES, Tracings)

    def likeness(self, examples: Sequence[bytes], subjects: Sequence[str]) -> np.ndarray:
        """As for a sketch, which may be a mirror image and outlines what is solid: strokes of any kind may pair."""
        sought = [features(value, mirrored) for value in examples for mirrored in (False, True)]
        keys, found = keys_of(subjects), np.zeros(len(subjects))
        for segment in self.segments:
            rows, held = segment.located(keys)
            found[held] = segment.likeness(rows, sought, any_kind=True)
        return found

    def search(self, liked: Sequence[bytes], unliked: Sequence[bytes], aversion: float) -> Hits:
        """Every figure, from the likest down. A cost is minus the likeness, less some of that to an unwanted figure."""
        wanted, unwanted = ([features(value) for value in values] for values in (liked, unliked))
        parts = [(segment, np.flatnonzero(segment.living)) for segment in self.segments]
        scores = [own.likeness(rows, wanted) * (1 - aversion * own.likeness(rows, unwanted)) for own, rows in parts]
        costs = -np.concatenate([[], *scores]).round(6)
        keys = np.concatenate([NO_ROWS, *(segment.keys[rows] for segment, rows in parts)])
        owners = np.repeat(np.arange(len(parts)), np.array([len(rows) for _, rows in parts], int))
        rows, order = np.concatenate([NO_ROWS, *(rows for _, rows in parts)]), np.lexsort((keys, costs))
        return Hits(keys[order], costs[order], lambda i: self.segments[owners[order[i]]].subject(rows[order[i]]))
