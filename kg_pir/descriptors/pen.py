"""The texture of a figure's lines, which tells the hand and the scanner that it came from, and nothing of its
subject."""

import cv2
import numpy as np

from kg_pir import weights
from kg_pir.descriptors.layouts import projected
from kg_pir.descriptors.versions import PEN

STEPS = [int(step) for step in str(PEN.parameters["steps"]).split()]
_BITS = 2 ** np.arange(9, dtype=np.float32).reshape(3, 3)


def features(picture: np.ndarray) -> np.ndarray:
    """How often each pattern of three by three pixels occurs, at each step between pixels."""
    dark = (picture < 128).view(np.uint8)
    patterns = (cv2.filter2D(dark[::step, ::step], cv2.CV_16S, _BITS).view(np.uint16) for step in STEPS)
    counts = np.array([cv2.calcHist([codes], [0], None, [511], [1, 512]).ravel() for codes in patterns])
    return np.sqrt(counts / (counts.sum(axis=1, keepdims=True) + 1)).ravel()


def pen(picture: np.ndarray) -> np.ndarray:
    return projected(features(picture), weights.load("pen"))
