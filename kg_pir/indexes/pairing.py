"""The compiled matching of two figures' strokes, after Leung and Chen."""

import numba
import numpy as np

from kg_pir.indexes.rows import FEATURES, KIND, LENGTH, MOST, SHARE, STEPS, UNLIKE, X, Y
from kg_pir.indexes.scan import l1

# Beside the likeness of the paired strokes: the weight of their relations, and the cost of what is left unpaired.
RELATIONS, UNPAIRED = 0.5, 0.25


@numba.njit(cache=True)
def _paired(ours: np.ndarray, theirs: np.ndarray, any_kind: bool, partners: np.ndarray, alike: np.ndarray) -> None:
    """From our longest stroke down, each takes the likest of its kind that is free, by shape and spatial order."""
    taken = 0
    for i in range(len(ours)):
        partner, least = -1, UNLIKE
        for j in range(len(theirs)):
            if (any_kind or ours[i, KIND] == theirs[j, KIND]) and not taken >> j & 1:
                distance = l1(ours[i, FEATURES:], theirs[j, FEATURES:], LENGTH - FEATURES)
                if distance < least:
                    partner, least = j, int(distance)
        partners[i], alike[i] = partner, 1 - least / UNLIKE
        if partner >= 0:
            taken |= 1 << partner


@numba.njit(cache=True, nogil=True)
def likeness(
    ours: np.ndarray, features: np.ndarray, starts: np.ndarray, rows: np.ndarray, any_kind: bool
) -> np.ndarray:
    """Of each of these figures: 1 for the same strokes, and 0 if none can be paired."""
    scores, partners, alike = np.zeros(len(rows)), np.empty(MOST, np.int64), np.empty(MOST)
    for n, row in enumerate(rows):
        theirs = features[starts[row] : starts[row + 1]]
        _paired(ours, theirs, any_kind, partners, alike)
        strokes, related, paired = 0.0, 0.0, 0.0
        for i in range(len(ours)):
            j = partners[i]
            if j < 0:
                continue
            share = (float(ours[i, SHARE]) + theirs[j, SHARE]) / 510
            paired += share
            strokes += share * alike[i]
            alike[i] *= share
            related += alike[i] ** 2
            for k in range(i):
                m = partners[k]
                if m >= 0:
                    # How differently the one stroke lies from the other, in the two figures.
                    across = float(ours[i, X]) - ours[k, X] - theirs[j, X] + theirs[m, X]
                    down = float(ours[i, Y]) - ours[k, Y] - theirs[j, Y] + theirs[m, Y]
                    related += 2 * alike[i] * alike[k] * max(0, 1 - (abs(across) + abs(down)) / STEPS / 2)
        total = strokes + RELATIONS * related - UNPAIRED * (1 - paired)
        scores[n] = min(1, (total + UNPAIRED) / (1 + RELATIONS + UNPAIRED))
    return scores
