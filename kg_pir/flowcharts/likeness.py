"""How alike two flowcharts are in their steps and in the order of those steps, however they are laid out."""

import re
import zlib
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kg_pir.flowcharts.pairing import adjacency, as_matrix, best_pairs, support
from kg_pir.model import Flowchart, Node

# Bytes of a signature: for the letters of the steps, the shapes that follow one another, and the chart's size.
TEXT_BYTES, STRUCTURE_BYTES, SIZE_BYTES = 448, 32, 32
LENGTH = TEXT_BYTES + STRUCTURE_BYTES + SIZE_BYTES
# What the first two parts add up to, so that their L1 distance is what two charts do not share.
TEXT_MASS, STRUCTURE_MASS = 6000, 1500
# The third part is a bar that grows by this many bytes when the number of steps doubles.
DOUBLING = 5
# Columns of a step's vector. Letter triples survive misreading and inflection, and need no language.
COLUMNS = 4 * TEXT_BYTES
# Only so many steps, those with the longest texts, are compared: pairing them takes cubic time.
MOST_STEPS = 120
# What two steps of one shape are worth with no word in common, and what a different shape leaves of their worth.
SHAPE_ALONE, OTHER_SHAPE = 0.15, 0.85
# An order of two steps counts this much if another step stands between them.
ONE_BETWEEN = 0.5
# The share of the score that depends on the order of the steps.
ORDER = 0.45
# Letter triples. A step with fewer counts for less.
FULL_STEP = 16
_FILLERS = re.compile(r"\b(?:an?|the|of|to|and|or|for|from|in|on|by|with|is|are|at|as|said|whether)\b")


class _Steps(NamedTuple):
    texts: np.ndarray  # a unit vector each
    shapes: np.ndarray
    weights: np.ndarray  # "Start" says less than a sentence does
    order: np.ndarray  # how soon each follows each


def _hash(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


def _columns(node: Node) -> np.ndarray:
    text = node.text.casefold()
    words = re.findall(r"[^\W_]+", _FILLERS.sub(" ", text)) or [text.strip() or node.shape]
    signs = np.array([*map(ord, f" {' '.join(words)} ")], np.uint64)
    triples = (signs[:-2] << np.uint64(42)) + (signs[1:-1] << np.uint64(21)) + signs[2:]
    return (triples * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40)) % np.uint64(COLUMNS)


@lru_cache(maxsize=4)  # the example of a search is compared with every candidate
def _steps(chart: Flowchart) -> _Steps:
    # Sorted, so that ties between pairings fall the same way in whatever order the nodes come.
    links = np.maximum(adjacency(chart, True), adjacency(chart, False))
    names = np.array([_hash(f"{node.shape} {node.text}") for node in chart.nodes], float)
    places = names
    for _ in range(3):
        places = (31 * places + 7 * (links @ places) + 3 * (links.T @ places)) % 2**31
    kept = np.lexsort((places, names, np.array([-len(node.text) for node in chart.nodes])))[:MOST_STEPS]
    texts = np.zeros((len(kept), COLUMNS), np.float32)
    for row, n in zip(texts, kept, strict=True):
        row[_columns(chart.nodes[n])] = 1
    order = np.maximum(links[np.ix_(kept, kept)], ONE_BETWEEN * (links[kept] @ links[:, kept] > 0), dtype=np.float32)
    shapes = np.array([_hash(chart.nodes[n].shape) for n in kept], np.int64)
    lengths = np.sqrt(texts.sum(axis=1))
    return _Steps(texts / lengths[:, None], shapes, np.minimum(1, lengths**2 / FULL_STEP), order)


def _with_mass(counts: np.ndarray, mass: int) -> np.ndarray:
    return counts * mass / (counts.sum() or 1)


def signature(chart: Flowchart) -> bytes:
    """Charts that are alike have signatures at a small L1 distance."""
    steps = _steps(chart)
    letters = (steps.weights @ steps.texts**2).reshape(-1, TEXT_BYTES).sum(axis=0)
    before, after = np.nonzero(steps.order == 1)
    kinds = np.r_[steps.shapes, steps.shapes[before] // 7 + steps.shapes[after] // 1009]
    weights = np.r_[steps.weights, np.sqrt(steps.weights[before] * steps.weights[after])]
    # Each kind is spread over several bytes, or the commonest would overflow its own.
    places = (kinds[:, None] >> 5 * np.arange(4)) % STRUCTURE_BYTES
    structure = np.bincount(places.ravel(), weights.repeat(4), STRUCTURE_BYTES)
    size = 255 * (DOUBLING * np.log2(max(1, steps.weights.sum())) - np.arange(SIZE_BYTES))
    parts = np.r_[_with_mass(letters, TEXT_MASS), _with_mass(structure, STRUCTURE_MASS), size]
    return np.rint(parts).clip(0, 255).astype(np.uint8).tobytes()


def similarity(a: Flowchart, b: Flowchart) -> float:
    """From 0 to 1: how much of the steps, and of their order, a pairing of the steps keeps."""
    if not (a.nodes and b.nodes):
        return float(a == b)
    ours, theirs = _steps(a), _steps(b)
    texts = ours.texts @ theirs.texts.T
    alike = np.where(
        ours.shapes[:, None] == theirs.shapes, SHAPE_ALONE + (1 - SHAPE_ALONE) * texts, OTHER_SHAPE * texts
    )
    # Neighbours decide between steps that read the same. The slight pull to the diagonal settles full ties.
    worth = alike + 1e-4 * np.eye(*alike.shape)
    paired = as_matrix(best_pairs(worth), alike.shape) * alike
    i, j = best_pairs(worth * (1 + support(ours.order, theirs.order, paired) / 4))
    shared = alike[i, j] * np.minimum(ours.weights[i], theirs.weights[j])
    steps = 2 * shared.sum() / (ours.weights.sum() + theirs.weights.sum())
    kept = np.sqrt(shared) @ np.minimum(ours.order[np.ix_(i, i)], theirs.order[np.ix_(j, j)]) @ np.sqrt(shared)
    whole = sum(np.sqrt(side.weights) @ side.order @ np.sqrt(side.weights) for side in (ours, theirs))
    return round(min(1.0, float((1 - ORDER) * steps + ORDER * (2 * kept / whole if whole else steps))), 5)
