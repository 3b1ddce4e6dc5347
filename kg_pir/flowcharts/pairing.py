"""Pairs the nodes of two graphs, so that like nodes meet and their neighbours do too."""

import numpy as np

from kg_pir.model import Flowchart

Pairs = tuple[np.ndarray, np.ndarray]


def adjacency(chart: Flowchart, directed: bool) -> np.ndarray:
    """Of the edges of one kind. An undirected edge stands on both sides of the diagonal."""
    matrix = np.zeros((len(chart.nodes),) * 2, np.float32)
    for edge in chart.edges:
        if edge.directed == directed:
            matrix[edge.source, edge.target] = 1
    return matrix if directed else np.maximum(matrix, matrix.T)


def best_pairs(worth: np.ndarray) -> Pairs:
    from scipy.optimize import linear_sum_assignment  # slow to load, and few commands need it

    return linear_sum_assignment(worth, maximize=True)


def support(ours: np.ndarray, theirs: np.ndarray, paired: np.ndarray) -> np.ndarray:
    """For each two nodes, how well the nodes before them and after them are paired."""
    return ours @ paired @ theirs.T + ours.T @ paired @ theirs


def as_matrix(pairs: Pairs, shape: tuple[int, ...]) -> np.ndarray:
    paired = np.zeros(shape, np.float32)
    paired[pairs] = 1
    return paired
