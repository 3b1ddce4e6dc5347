"""A figure's class from its embedding."""

import numpy as np
from scipy.special import softmax

from kg_pir import weights
from kg_pir.descriptors.layouts import directions


def class_names() -> list[str]:
    """The local names of the classes that can be told from pixels."""
    return weights.load("classes")["names"].tolist()


def probabilities(embeddings: np.ndarray) -> np.ndarray:
    """For each row of stored components, the probability of each class."""
    fitted = weights.load("classes")
    return softmax(directions(embeddings) @ fitted["coefficients"] + fitted["intercepts"], axis=1)
