"""The measures of the CLEF-IP flowchart task: most common subgraph, node type match and text edit distance.

Any node may stand for any other, so a largest common subgraph pairs all the nodes of the smaller chart and keeps as
many edges as can be kept. Local search finds a good pairing at once, and an integer programme proves or betters it.
"""

import time
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from kg_pir.errors import InputError
from kg_pir.flowcharts.pairing import Pairs, adjacency, as_matrix, best_pairs, support
from kg_pir.model import Flowchart

SECONDS = 10.0
# Pairs of edges. The solver does not get a larger programme under way in seconds.
LARGEST_PROGRAMME = 20_000
# The tables that compare two charts grow with the square of these.
MOST_NODES, MOST_SIGNS = 500, 30_000
SEARCH_STARTS, SEARCH_ROUNDS = 12, 8


@dataclass(frozen=True)
class Comparison:
    common_subgraph: float  # its nodes and edges, over those of the two charts' union
    node_types: float  # the share of its nodes that have the same shape in both charts
    edit_sum: int  # Levenshtein distances of the paired nodes' texts
    edit_average: float
    edit_normalised: float  # the mean of each distance over the length of the longer text
    optimal: bool  # if not, time ran out, and these are the measures of the best pairings found


def _edit_distances(ours: list[str], theirs: list[str]) -> np.ndarray:
    """Of every text with every text. Their texts lie end to end in one row, each after a column of its own."""
    lengths = np.array([len(text) for text in theirs])
    starts = np.cumsum(lengths + 1) - lengths - 1
    signs = np.array([sign for text in theirs for sign in (-1, *map(ord, text))])
    columns = np.arange(len(signs)) - np.repeat(starts, lengths + 1)
    # This keeps the running minimum from reaching out of one text into the next.
    slope = columns + np.repeat(np.arange(len(theirs)), lengths + 1) * 4 * MOST_SIGNS
    table = []
    for text in ours:
        row = columns
        for n, sign in enumerate(text, 1):
            row = np.minimum(row + 1, np.roll(row, 1) + (signs != ord(sign)))
            row[starts] = n
            row = np.minimum.accumulate(row - slope) + slope
        table.append(row[starts + lengths])
    return np.array(table)


def _edges(chart: Flowchart) -> list[tuple[int, int, bool]]:
    ends = ((edge.source, edge.target, edge.directed) for edge in chart.edges)
    return sorted({(a, b, directed) if directed or a < b else (b, a, directed) for a, b, directed in ends})


class _Matching:
    """The search for pairings of two charts' nodes."""

    def __init__(self, found: Flowchart, truth: Flowchart) -> None:
        self.shape = len(found.nodes), len(truth.nodes)
        self.edges = _edges(found), _edges(truth)
        self.layers = [(adjacency(found, directed), adjacency(truth, directed)) for directed in (True, False)]
        kinds = ([(a == b, directed) for a, b, directed in edges] for edges in self.edges)
        ours, theirs = kinds
        self.most = sum(min(ours.count(kind), theirs.count(kind)) for kind in set(ours))
        self.known: list[Pairs] = []

    def kept(self, pairs: Pairs) -> int:
        directed, undirected = (a[np.ix_(pairs[0], pairs[0])] * b[np.ix_(pairs[1], pairs[1])] for a, b in self.layers)
        return int(directed.sum() + np.triu(undirected).sum())

    def search(self, worth: np.ndarray, deadline: float) -> None:
        dice = np.random.default_rng(0)
        for start in range(SEARCH_STARTS):
            paired = as_matrix(best_pairs(worth + dice.random(self.shape) * start / SEARCH_STARTS), self.shape)
            self.known.append(np.nonzero(paired))
            for _ in range(SEARCH_ROUNDS):
                if time.monotonic() > deadline:
                    return
                self.known.append(best_pairs(worth / 2 + sum(support(a, b, paired) for a, b in self.layers)))
                paired = (paired + as_matrix(self.known[-1], self.shape)) / 2

    def best(self, worth: np.ndarray) -> Pairs:
        return max(self.known, key=lambda pairs: (self.kept(pairs), worth[pairs].sum()))

    def prove(self, worth: np.ndarray, seconds: float) -> bool:
        """Looks for the pairing that keeps most edges and, among those, is worth most. Worths are from 0 to 1."""
        from scipy.optimize import LinearConstraint, milp  # slow to load, and few commands need it
        from scipy.sparse import coo_array

        best = self.best(worth)
        if self.kept(best) == self.most and worth[best].sum() >= worth[best_pairs(worth)].sum() - 1e-9:
            return True
        if seconds <= 0 or max(len(self.edges[0]) * len(self.edges[1]), worth.size) > LARGEST_PROGRAMME:
            return False
        # A variable for each two nodes, then one for each way to lay an edge on an edge, which needs its ends paired.
        cell, count = np.arange(worth.size).reshape(self.shape), worth.size
        needs = defaultdict(list)
        for e, (a, b, directed) in enumerate(self.edges[0]):
            for f, (c, d, also_directed) in enumerate(self.edges[1]):
                if directed == also_directed and (a == b) == (c == d):
                    for tail, head in {(c, d)} if directed else {(c, d), (d, c)}:
                        for pair in {cell[a, tail], cell[b, head]}:
                            needs[pair, e].append(count)
                            needs[pair, ~f].append(count)
                        count += 1
        rows = [[(n, 1) for n in line] for line in (*cell, *cell.T)]
        rows += [[(pair, -1), *((n, 1) for n in ways)] for (pair, _), ways in needs.items()]
        row, column, value = np.array([(n, *term) for n, terms in enumerate(rows) for term in terms]).T
        lower, upper = np.full(len(rows), -np.inf), np.arange(len(rows)) < sum(self.shape)
        lower[: sum(self.shape)] = np.repeat([side == min(self.shape) for side in self.shape], self.shape)
        result = milp(
            -np.r_[worth.ravel(), np.full(count - worth.size, min(self.shape) + 1)],
            integrality=np.arange(count) < worth.size,
            bounds=(0, 1),
            constraints=LinearConstraint(coo_array((value, (row, column))), lower, upper),
            options={"time_limit": seconds, "mip_rel_gap": 0, "presolve": False},
        )
        if result.x is not None:
            self.known.append(best_pairs(result.x[: worth.size].reshape(self.shape)))
        if result.success:
            self.most = self.kept(self.known[-1])
        return bool(result.success)


def compared(found: Flowchart, truth: Flowchart, seconds: float = SECONDS) -> Comparison:
    """Each of the later measures is the best that any largest common subgraph gives."""
    deadline = time.monotonic() + seconds
    for chart in (found, truth):
        if len(chart.nodes) > MOST_NODES or sum(len(node.text) for node in chart.nodes) > MOST_SIGNS:
            raise InputError(f"a flowchart of over {MOST_NODES} nodes or {MOST_SIGNS:,} characters cannot be compared")
    if not (found.nodes and truth.nodes):
        return Comparison(float(found == truth), float(found == truth), 0, 0.0, 0.0, True)
    ours, theirs = ([" ".join(node.text.split()) for node in chart.nodes] for chart in (found, truth))
    distance = _edit_distances(ours, theirs)
    normalised = distance / np.maximum.outer([len(text) or 1 for text in ours], [len(text) for text in theirs])
    same = np.array([[a.shape == b.shape for b in truth.nodes] for a in found.nodes], float)
    worths = [1 - normalised, 1 - distance / max(1, distance.max()), same]
    matching = _Matching(found, truth)
    for worth in worths:
        matching.search(worth, deadline)
    proven = [matching.prove(worth, (deadline - time.monotonic()) / (3 - n)) for n, worth in enumerate(worths)]
    by_share, by_sum, by_type = map(matching.best, worths)
    common = min(matching.shape) + matching.kept(by_type)
    return Comparison(
        common / (sum(matching.shape) + sum(map(len, matching.edges)) - common),
        float(same[by_type].mean()),
        int(distance[by_sum].sum()),
        float(distance[by_sum].mean()),
        float(normalised[by_share].mean()),
        all(proven),
    )
