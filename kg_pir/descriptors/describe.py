"""All the descriptors of a figure."""

from collections.abc import Callable
from functools import partial

import numpy as np

from kg_pir.descriptors.ahdh import ahdh
from kg_pir.descriptors.choice import Choice
from kg_pir.descriptors.embedding import embedding
from kg_pir.descriptors.eoac import eoac
from kg_pir.descriptors.keypoints import keypoints
from kg_pir.descriptors.layouts import rounded
from kg_pir.descriptors.pen import pen
from kg_pir.descriptors.strokes import strokes


def describe(picture: np.ndarray, choice: Choice) -> dict[str, bytes]:
    """The picture is dark ink on white, cropped to the ink."""
    describers: dict[str, Callable[[np.ndarray], np.ndarray]] = {
        "ahdh": ahdh,
        "eoac": eoac,
        "embedding": partial(embedding, model=choice.model),
        "pen": pen,
        "keypoints": keypoints,
        "strokes": strokes,
    }
    return {name: rounded(describers[name](picture)).tobytes() for name in choice.names}
