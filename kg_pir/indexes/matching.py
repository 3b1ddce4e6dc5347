"""The compiled steps of a keypoint search: comparing signatures, and testing matches for a common arrangement."""

from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

# Matches from which a placement is tried, for each figure.
TRIALS = 16
# How far a match's own turn and scale may be from the placement's, as a share of that.
FRAME_TOLERANCE = 0.4
# Pixels that a keypoint may lie off its place, and more for each pixel from the centre: much while the placement
# rests on one match, and little once it is fitted, for paper that has stretched.
SLACK, FIRST_DRIFT, DRIFT = 4.0, 0.2, 0.03
# Keypoints closer together than this, as a variance in pixels, fix no turn or scale.
LEAST_SPREAD = 25.0


@intrinsic
def _bits(_: Any, value: Any) -> Any:
    return numba.int64(numba.uint64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@numba.njit(cache=True, nogil=True)
def count(
    ours: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    theirs: np.ndarray,
    owners: np.ndarray,
    living: np.ndarray,
    farthest: int,
    counts: np.ndarray,
) -> None:
    """Adds, for each keypoint, the number of postings at each distance."""
    for i in range(len(ours)):
        for probe in range(starts.shape[1]):
            for posting in range(starts[i, probe], ends[i, probe]):
                distance: int = _bits(ours[i] ^ theirs[posting])  # type: ignore[call-arg]
                if distance <= farthest and living[owners[posting]]:
                    counts[i, distance] += 1


@numba.njit(cache=True, nogil=True)
def collect(
    ours: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    theirs: np.ndarray,
    owners: np.ndarray,
    living: np.ndarray,
    farthest: np.ndarray,
    most: int,
) -> np.ndarray:
    pairs, found = np.empty((most, 3), np.int64), 0
    for i in range(len(ours)):
        for probe in range(starts.shape[1]):
            for posting in range(starts[i, probe], ends[i, probe]):
                distance: int = _bits(ours[i] ^ theirs[posting])  # type: ignore[call-arg]
                if distance <= farthest[i] and living[owners[posting]]:
                    pairs[found] = i, posting, distance
                    found += 1
    return pairs[:found]


@numba.njit(cache=True)
def _squared(z: complex) -> float:
    return z.real * z.real + z.imag * z.imag


@numba.njit(cache=True, nogil=True)
def verify(
    starts: np.ndarray,
    ours: np.ndarray,
    weights: np.ndarray,
    places: np.ndarray,
    theirs: np.ndarray,
    frames: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each run of matches, the weight that agrees with the best placement, z -> turn * z + shift, and that.

    A keypoint of the example counts once, however many it matches.
    """
    figures = len(starts) - 1
    strengths, turns, shifts = np.zeros(figures), np.zeros(figures, np.complex128), np.zeros(figures, np.complex128)
    counted, attempt = np.zeros(len(places), np.int64), 0
    for figure in range(figures):
        start, end = starts[figure], starts[figure + 1]
        for trial in range(start, min(end, start + TRIALS)):
            turn, centre, image = frames[trial], places[ours[trial]], theirs[trial]
            for refit in range(3):
                attempt += 1
                scale, drift = _squared(turn), DRIFT if refit else FIRST_DRIFT
                agreeing, total, spread, mean, mean_image, moment = 0, 0.0, 0.0, 0j, 0j, 0j
                for i in range(start, end):
                    if _squared(frames[i] - turn) > FRAME_TOLERANCE**2 * scale or counted[ours[i]] == attempt:
                        continue
                    offset, their_offset = places[ours[i]] - centre, theirs[i] - image
                    allowed = SLACK**2 * max(1.0, scale) + drift**2 * scale * _squared(offset)
                    if _squared(turn * offset - their_offset) < allowed:
                        counted[ours[i]] = attempt
                        agreeing += 1
                        total += weights[i]
                        mean += weights[i] * offset
                        mean_image += weights[i] * their_offset
                        spread += weights[i] * _squared(offset)
                        moment += weights[i] * their_offset * offset.conjugate()
                if agreeing < 3:
                    break
                mean, mean_image = mean / total, mean_image / total
                variance = spread / total - _squared(mean)
                if variance < LEAST_SPREAD:
                    break
                turn = (moment / total - mean_image * mean.conjugate()) / variance
                centre, image = centre + mean, image + mean_image
                if refit and total > strengths[figure]:
                    strengths[figure], turns[figure], shifts[figure] = total, turn, image - turn * centre
    return strengths, turns, shifts
