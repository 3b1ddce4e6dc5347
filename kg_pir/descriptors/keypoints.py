"""Local features: SIFT keypoints, each with its cells in two vocabularies and a binary signature."""

import math

import cv2
import numpy as np

from kg_pir import weights
from kg_pir.descriptors.layouts import KEYPOINT, SIZE_STEPS, SUBPIXELS, rounded
from kg_pir.descriptors.scaling import fitted
from kg_pir.descriptors.versions import KEYPOINTS

MOST, SIDE = (int(KEYPOINTS.parameters[name]) for name in ("most", "side"))
# Pixels, as the side of a square of the same area. SIFT doubles a picture, so a scan at half size loses nothing, but
# a small picture is not shrunk below this. A detail has few features to spare, and is looked at more closely.
SMALL_SIDE, DETAIL_SIDE = 150, 490
# Pixels of white around the picture, without which SIFT would find nothing at its rim.
MARGIN = 12
# How many of the leading components the two vocabularies share between them.
CELL_COMPONENTS = 24


def features(picture: np.ndarray, least_side: int = SMALL_SIDE) -> tuple[np.ndarray, np.ndarray]:
    """Records with only their places filled in, the most telling first, and the RootSIFT of all but the header."""
    side = math.sqrt(picture.size)
    scale = max(min(0.5, SIDE / side), min(1, least_side / side), min(2, SMALL_SIDE / side))
    small = fitted(picture, round(scale * max(picture.shape)))
    sift, padded = cv2.SIFT.create(), np.pad(small, MARGIN, constant_values=255)
    found, vectors = sift.detectAndCompute(padded, None)
    x, y, size, angle, response = (
        np.array([(*key.pt, key.size, key.angle, key.response) for key in found]).reshape(-1, 5).T
    )
    best = np.argsort(-response * size, kind="stable")[:MOST]
    records = np.zeros(1 + len(best), KEYPOINT)
    for name, places, length in (("x", x, small.shape[1]), ("y", y, len(small))):
        records[name] = SUBPIXELS * np.append(length, (places[best] - MARGIN).clip(0, length))
    records["size"][1:] = rounded(SIZE_STEPS * np.log2(size[best]))
    records["angle"][1:] = np.round(angle[best] * 256 / 360) % 256
    vectors = vectors[best] if found else np.zeros((0, 128), np.float32)
    return records, np.sqrt(vectors / (vectors.sum(axis=1, keepdims=True) + 1e-6))


def keypoints(picture: np.ndarray, least_side: int = SMALL_SIDE) -> np.ndarray:
    records, vectors = features(picture, least_side)
    fitted_ = weights.load("keypoints")
    components = (vectors - fitted_["mean"]) @ fitted_["projection"]
    for half, centres in enumerate(fitted_["centres"]):
        distances = (centres**2).sum(axis=1) - 2 * components[:, half:CELL_COMPONENTS:2] @ centres.T
        records["cells"][1:, half] = np.argpartition(distances, 1, axis=1)[:, :2]
    records["signature"][1:] = np.packbits(components @ fitted_["planes"] > 0, axis=1).view("<u8")[:, 0]
    return records.view(np.uint8)
