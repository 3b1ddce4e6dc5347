"""Settles which figure is which, from the labels read on the sheets, those in the text, and their sequence."""

from collections.abc import Collection, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np

from kg_pir.model import Figure
from kg_pir.notation import labels

# A label read with this confidence stands, if the text knows it; with the second, even if the text does not.
LIKELY, CERTAIN = 0.7, 0.93
# The confidence of a label that comes from the sequence and the text alone.
INFERRED = 0.5
# Figures on either side. More doubtful ones than this leave too little to reason from.
MOST_DOUBTFUL = 300


class Identity(NamedTuple):
    label: str | None
    confidence: float


def _stem(label: str) -> int:
    return labels.parts(label)[0]


def _missing(sure: Collection[str], described: Collection[str]) -> list[str]:
    """The labels that should be on some sheet but were not read."""
    seen = {member for label in sure for member in labels.members(label)}
    stems = {_stem(label) for label in seen}
    whole = {_stem(label) for label in seen if not labels.parts(label)[1]}
    expected = set(described) | {
        str(n) for n in range(1, min(max(stems, default=0), labels.LONGEST_RANGE)) if n not in stems
    }
    lettered = {_stem(label) for label in expected | seen if labels.parts(label)[1]}
    wanted = [
        label
        for label in expected - seen
        if _stem(label) not in (whole if labels.parts(label)[1] else lettered | stems)
    ]
    return sorted(wanted, key=labels.parts)


def identify(sheets: Sequence[Sequence[Figure]], described: Collection[str]) -> list[list[Identity]]:
    """The label of each figure of each sheet. Sheets come in order; a sheet's figures need not."""
    stems = {_stem(label) for label in described}
    roman = "II" in described and "11" not in described
    found = [
        [Identity("II" if roman and f.label == "11" else f.label, f.label_confidence) for f in sheet]
        for sheet in sheets
    ]
    places = [(s, f) for s, sheet in enumerate(found) for f in range(len(sheet))]
    sure: dict[tuple[int, int], str] = {}
    for s, f in sorted(places, key=lambda at: -found[at[0]][at[1]].confidence):
        label, confidence = found[s][f]
        known = label is not None and (not described or _stem(label) in stems) and label not in sure.values()
        if label and confidence >= (LIKELY if known else CERTAIN):
            sure[s, f] = label
    doubtful = [at for at in places if at not in sure]
    missing = _missing(sure.values(), described)
    if doubtful and missing and len(doubtful) <= MOST_DOUBTFUL:
        from scipy.optimize import linear_sum_assignment  # which takes half a second to load

        costs = np.array([_costs(at, n / len(doubtful), found, sure, missing) for n, at in enumerate(doubtful)])
        for i, j in zip(*linear_sum_assignment(costs), strict=True):
            s, f = doubtful[i]
            if costs[i, j] < 1:
                agreed = found[s][f].label == missing[j]
                found[s][f] = Identity(missing[j], max(INFERRED, found[s][f].confidence) if agreed else INFERRED)
                sure[s, f] = missing[j]
    for s, f in doubtful:
        if (s, f) not in sure and (found[s][f].confidence < INFERRED or not found[s][f].label):
            found[s][f] = Identity(None, 0.0)
    return found


def _costs(
    at: tuple[int, int], place: float, found: list[list[Identity]], sure: dict[tuple[int, int], str], missing: list[str]
) -> list[float]:
    """How unlikely each missing label is for one figure. From 1 up, it is out of the question."""
    sheet = at[0]
    read, confidence = found[sheet][at[1]]
    earlier = max((s for s, _ in sure if s < sheet), default=None)
    later = min((s for s, _ in sure if s > sheet), default=None)
    low = min((labels.parts(label) for (s, _), label in sure.items() if s == earlier), default=(0, "", ""))
    high = max((labels.parts(label) for (s, _), label in sure.items() if s == later), default=(10**6, "", ""))
    # One loose sheet of a patent could be any of its sheets.
    enough = sum(map(len, found)) - len(sure) >= len(missing) / 2 or (earlier is not None and later is not None)
    costs = []
    for n, label in enumerate(missing):
        likeness = SequenceMatcher(None, read, label).ratio() if read else 0.0
        cost = 0.5 + 0.4 * (place - n / len(missing)) ** 2 - 0.6 * likeness * confidence - 0.1 * bool(confidence)
        costs.append(cost + 0.7 * (not low < labels.parts(label) < high) + 0.7 * (not enough))
    return costs
