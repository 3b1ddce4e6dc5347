"""The fitting of each set of weights, and its file."""

import hashlib
import io
import zlib
from pathlib import Path

import numpy as np
from scipy.linalg import eigh
from scipy.stats import ortho_group
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression

from kg_pir.descriptors.keypoints import CELL_COMPONENTS
from kg_pir.descriptors.layouts import directions

Weights = dict[str, np.ndarray]
# The power of its variance by which a component of SIFT is divided. A half would whiten it.
PARTIAL_WHITENING = 0.25


def _deviations(features: np.ndarray, groups: np.ndarray) -> np.ndarray:
    _, member, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    sums = np.zeros((len(sizes), features.shape[1]))
    np.add.at(sums, member, features)
    return (features - (sums / sizes[:, None])[member])[sizes[member] > 1]


def discriminant(
    features: np.ndarray, groups: np.ndarray, noise: np.ndarray | None, blocks: int, length: int, shrinkage: float
) -> Weights:
    """The directions in which figures differ most, measured against how they differ within a group and by `noise`.

    Each of the equal `blocks` of the features starts with the same weight. The result is turned at random, so that
    all components have the same spread, and L1 distance follows the angle.
    """
    mean = features.mean(axis=0)
    spreads = [np.sqrt(block.var(axis=0).mean()) for block in np.split(features, blocks, axis=1)]
    gains = 1 / np.repeat(spreads, features.shape[1] // blocks)
    scaled = (features - mean) * gains
    differences = [_deviations(scaled, groups), *([] if noise is None else [noise * gains])]
    within = sum((np.cov(own.T) for own in differences if len(own) > 1), np.zeros((len(mean),) * 2))
    within += shrinkage * (np.trace(within) / len(within) or 1) * np.eye(len(within))
    axes = eigh(np.cov(scaled.T), within, subset_by_index=(len(within) - length, len(within) - 1))[1]
    projection = gains[:, None] * axes @ ortho_group.rvs(length, random_state=0)
    return {"mean": mean.astype(np.float32), "projection": (projection / np.abs(projection).max()).astype(np.float16)}


def vocabularies(vectors: np.ndarray) -> Weights:
    variances, axes = eigh(np.cov(vectors.T), subset_by_index=(64, 127))
    projection = (axes / variances**PARTIAL_WHITENING)[:, ::-1].astype(np.float32)
    components = (vectors - vectors.mean(axis=0)) @ projection
    halves = [KMeans(256, max_iter=15, random_state=0).fit(components[:, n:CELL_COMPONENTS:2]) for n in (0, 1)]
    # The leading components are much alike within a cell, so they say less in a signature.
    gains = np.where(np.arange(64) < CELL_COMPONENTS, 0.6, 1)[:, None]
    return {
        "mean": vectors.mean(axis=0),
        "projection": projection,
        "centres": np.array([half.cluster_centers_ for half in halves], np.float32),
        "planes": (gains * ortho_group.rvs(64, random_state=0)).astype(np.float32),
    }


def classifier(embeddings: np.ndarray, categories: np.ndarray, importance: np.ndarray) -> Weights:
    model = LogisticRegression(alpha=0.05, max_iter=500).fit(directions(embeddings), categories, importance)
    return {
        "names": model.classes_.astype(str),
        "coefficients": model.coef_.T.astype(np.float32),
        "intercepts": model.intercept_.astype(np.float32),
    }


def fold_of(group: str, folds: int) -> int:
    return 1 + zlib.crc32(group.encode()) % folds


def save(folder: Path, name: str, arrays: Weights) -> Path:
    content = io.BytesIO()
    np.savez_compressed(content, allow_pickle=False, **arrays)
    digest = hashlib.sha256(b"".join(array.tobytes() for array in arrays.values())).hexdigest()[:6]
    for old in folder.glob(f"{name}-*.npz"):
        old.unlink()
    (path := folder / f"{name}-{digest}.npz").write_bytes(content.getvalue())
    return path
