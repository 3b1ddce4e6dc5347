"""What the bytes of the descriptors mean. The indexes read them by this, with no image library."""

from collections.abc import Iterable
from itertools import groupby

import numpy as np

from kg_pir.descriptors.versions import EMBEDDING
from kg_pir.model import Stroke

# A direction is a unit vector whose components are stored about 128, in steps that give them this standard deviation.
MIDDLE, DEVIATION = 128, 28
# A keypoint lies in a cell of each of two vocabularies, and near a second. Size is in eighths of an octave from one
# pixel, and angle in 256ths of a turn. A list starts with one record whose x and y are the picture's width and height.
KEYPOINT = np.dtype(
    [("cells", "u1", (2, 2)), ("x", "<u2"), ("y", "<u2"), ("size", "u1"), ("angle", "u1"), ("signature", "<u8")]
)
SIZE_STEPS = 8
# x and y are in parts of a pixel.
SUBPIXELS = 8
# A stroke has its confidences for line, circle and polygon in 255ths, and its corners in pixels, the last of them
# repeated. A list starts with one record whose first point is the picture's lower right corner.
STROKE = np.dtype([("kind", "u1"), ("confidences", "u1", (3,)), ("points", "u1", (46, 2))])
STROKE_KINDS = ("contour", "skeleton")


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def rounded(components: np.ndarray) -> np.ndarray:
    return components.clip(0, 255).round().astype(np.uint8)


def packed(vectors: np.ndarray) -> np.ndarray:
    return rounded(MIDDLE + DEVIATION * vectors.shape[-1] ** 0.5 * unit(vectors))


def directions(stored: np.ndarray) -> np.ndarray:
    return unit(stored.astype(np.float32) - MIDDLE)


def looks_in(embeddings: Iterable[bytes]) -> np.ndarray:
    """Their directions, a row for each."""
    return directions(np.frombuffer(b"".join(embeddings), np.uint8).reshape(-1, EMBEDDING.length))


def projected(features: np.ndarray, fitted: dict[str, np.ndarray]) -> np.ndarray:
    return packed((features - fitted["mean"]) @ fitted["projection"])


def resampled(paths: np.ndarray, count: int) -> np.ndarray:
    """For each path, whose rows are x and y, so many points at equal steps from end to end, as complex numbers."""
    points = paths[..., 0] + 1j * paths[..., 1]
    # Laid end to end, each with a length of 1, all paths are interpolated at once.
    along = np.cumsum(np.abs(np.diff(points, prepend=points[:, :1])), axis=1)
    starts = 2 * np.arange(len(paths))[:, None]
    places = starts + along / np.maximum(along[:, -1:], 1e-9)
    return np.interp(starts + np.linspace(0, 1, count), places.ravel(), points.ravel()) if len(paths) else points


def strokes_in(value: bytes) -> tuple[Stroke, ...]:
    """Those of a pir:strokes literal, from the longest down. A closed stroke ends at its first point."""
    records = np.frombuffer(value, STROKE)
    places = (100.0 * records["points"][1:] / np.maximum(records["points"][0, 0], 1)).clip(max=100).round(1)
    return tuple(
        Stroke(
            STROKE_KINDS[bool(record["kind"])],
            tuple(point for point, _ in groupby(map(tuple, points))),
            *(record["confidences"] / 255).round(2).tolist(),
        )
        for record, points in zip(records[1:], places.tolist(), strict=True)
    )
