"""A figure's class from its embedding."""

from collections.abc import Sequence

import numpy as np

from kg_pir import weights
from kg_pir.descriptors.layouts import looks_in

CHART, STRUCTURE, MARK = "chart", "structure", "mark"
# The classes whose figures each recogniser reads.
READS = {CHART: ("Flowchart", "BlockDiagram", "StateDiagram"), STRUCTURE: ("ChemicalStructure",), MARK: ("Trademark",)}


def class_names() -> list[str]:
    """The local names of the classes that can be told from pixels."""
    return weights.load("classes")["names"].tolist()


def probabilities(looks: np.ndarray) -> np.ndarray:
    """For each embedding's direction, the probability of each class."""
    fitted = weights.load("classes")
    odds = np.exp(looks @ fitted["coefficients"] + fitted["intercepts"])
    return odds / odds.sum(axis=1, keepdims=True)


def probability_of(names: Sequence[str], embedding: bytes) -> float:
    """That a figure is of one of these classes."""
    return float(probabilities(looks_in([embedding]))[0, np.isin(class_names(), names)].sum())
