"""A figure's class from its embedding."""

import numpy as np

from kg_pir import weights


def class_names() -> list[str]:
    """The local names of the classes that can be told from pixels."""
    return weights.load("classes")["names"].tolist()


def probabilities(looks: np.ndarray) -> np.ndarray:
    """For each embedding's direction, the probability of each class."""
    fitted = weights.load("classes")
    odds = np.exp(looks @ fitted["coefficients"] + fitted["intercepts"])
    return odds / odds.sum(axis=1, keepdims=True)
