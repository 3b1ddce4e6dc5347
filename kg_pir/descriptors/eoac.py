"""The Edge Orientation Autocorrelogram, which PATSEEK searched by."""

import cv2
import numpy as np

from kg_pir.descriptors.scaling import fitted
from kg_pir.descriptors.versions import EOAC

SIDE, BINS = int(EOAC.parameters["side"]), int(EOAC.parameters["orientationBins"])
DISTANCES = [int(distance) for distance in str(EOAC.parameters["distances"]).split()]
# The weakest Sobel gradient that counts as an edge.
EDGE = 60


def eoac(picture: np.ndarray) -> np.ndarray:
    """For each orientation and distance, how many edge pixels have another of that orientation that far away."""
    reach = max(DISTANCES)
    padded = np.pad(fitted(picture, SIDE), reach + 2, constant_values=255)
    smooth = cv2.GaussianBlur(padded, (3, 3), 0)
    strength, angle = cv2.cartToPolar(cv2.Sobel(smooth, cv2.CV_32F, 1, 0), cv2.Sobel(smooth, cv2.CV_32F, 0, 1))
    bins = np.where(strength > EDGE, np.round(angle / np.pi * BINS).astype(int) % BINS, -1).ravel()
    edges, stride = np.flatnonzero(bins >= 0), padded.shape[1]
    own = bins[edges]
    counts = np.array(
        [
            sum(
                np.bincount(own[bins[edges + step * distance] == own], minlength=BINS)
                for step in (1, stride - 1, stride, stride + 1)
            )
            for distance in DISTANCES
        ]
    )
    # The square root keeps the level and upright edges, which every drawing is full of, from swamping the rest.
    return 512 * np.sqrt(counts.T.ravel() / max(1, counts.sum()))
