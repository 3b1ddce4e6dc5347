"""The learned embedding: DINOv2's tokens, pooled over the ink, and projected so that views of one object lie close."""

from functools import cache
from pathlib import Path

import numpy as np

from kg_pir import weights
from kg_pir.descriptors.dinov2 import PATCH, SIDE
from kg_pir.descriptors.layouts import projected
from kg_pir.descriptors.scaling import squared
from kg_pir.runtime.inference import session

# Pixels of white around the figure.
MARGIN = 5
# The darkness from which a patch counts in full.
INKED = 1 / 30


_session = cache(session)


def pooled(square: np.ndarray, model: Path) -> np.ndarray:
    """Each layer's tokens averaged over the ink, and the class token."""
    patches = square.reshape(SIDE // PATCH, PATCH, -1, PATCH).swapaxes(1, 2).reshape(-1, PATCH**2).astype(np.float32)
    (tokens,) = _session(model).run(None, {"patches": patches[None]})
    inked = np.minimum((1 - patches.mean(axis=1) / 255) / INKED, 1) + 1e-4
    return np.append(inked / inked.sum() @ tokens[:, 1:], tokens[-1, 0])


def features(picture: np.ndarray, model: Path) -> np.ndarray:
    """Of the picture as it lies and on its side. Lines keep their weight: evening it out costs a sixth of the mAP."""
    square = squared(picture, SIDE, MARGIN)
    return pooled(square, model) + pooled(square.T, model)


def embedding(picture: np.ndarray, model: Path) -> np.ndarray:
    return projected(features(picture, model), weights.load("embedding"))
