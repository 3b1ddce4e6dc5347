"""What the bytes of the learned descriptors mean. The indexes read them by this, with no image library."""

import numpy as np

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


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def rounded(components: np.ndarray) -> np.ndarray:
    return components.clip(0, 255).round().astype(np.uint8)


def packed(vectors: np.ndarray) -> np.ndarray:
    return rounded(MIDDLE + DEVIATION * vectors.shape[-1] ** 0.5 * unit(vectors))


def directions(stored: np.ndarray) -> np.ndarray:
    return unit(stored.astype(np.float32) - MIDDLE)


def projected(features: np.ndarray, fitted: dict[str, np.ndarray]) -> np.ndarray:
    return packed((features - fitted["mean"]) @ fitted["projection"])
