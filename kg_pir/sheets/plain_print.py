"""Reads lines of plain Latin print with a small network, and leaves those that it doubts to the general one."""

import re
from functools import cache

import numpy as np

from kg_pir import weights
from kg_pir.sheets.ocr import LineModel, read_line

MODEL = "plain-print.onnx"
# What the network reads in place of a sign that it does not know.
OTHER = "\ufffd"
# The least certainty that is taken. At this, lines have no more errors than when the general model reads them all.
CERTAIN = 0.95
# Old-style digits look like letters, and pass for them with confidence.
SUSPECT = re.compile(rf"{OTHER}|\d[IlOo]|[IlOo]\d")


@cache
def _network() -> LineModel:
    return LineModel(weights.FOLDER / MODEL)


def _certainty(scores: np.ndarray) -> float:
    """The probability of the least sure sign, or that none was missed. At which step a sign stands is no matter."""
    best, steps = scores.argmax(axis=1), np.arange(len(scores))
    starts = np.flatnonzero(np.diff(best, prepend=-1))
    peaks = np.maximum.reduceat(scores[steps, best], starts)[best[starts] != 0]
    rivals = scores.copy()
    for signs in (0, best, np.roll(best, 1), np.roll(best, -1)):
        rivals[steps, signs] = 0
    return float(peaks.min(initial=1 - rivals.sum(axis=1).max()))


def read_print(grey: np.ndarray) -> tuple[str, float]:
    """As `read_line`, for running text. A word or two alone say too little of their type's size to be read so."""
    scores = _network().scores(grey)
    text, confidence = _network().decode(scores)
    if not text or SUSPECT.search(text) or _certainty(scores) < CERTAIN:
        return read_line(grey)
    return text, confidence
