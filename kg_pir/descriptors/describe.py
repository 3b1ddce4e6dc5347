"""All the descriptors of a figure."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from kg_pir.descriptors.ahdh import ahdh
from kg_pir.descriptors.choice import Choice
from kg_pir.descriptors.embedding import embedding
from kg_pir.descriptors.eoac import eoac
from kg_pir.descriptors.keypoints import keypoints
from kg_pir.descriptors.layouts import rounded
from kg_pir.descriptors.outline import outline
from kg_pir.descriptors.pen import pen
from kg_pir.descriptors.regions import regions_of
from kg_pir.descriptors.silhouette import relief, silhouette
from kg_pir.descriptors.strokes import strokes


def describe(picture: np.ndarray, choice: Choice) -> dict[str, bytes]:
    """The picture is dark ink on white, cropped to the ink."""
    # Three descriptors share these steps.
    regions = cache(lambda: regions_of(picture))
    filled = cache(lambda: relief(regions()))
    describers: dict[str, Callable[[np.ndarray], np.ndarray]] = {
        "ahdh": ahdh,
        "eoac": eoac,
        "embedding": partial(embedding, model=choice.model),
        "pen": pen,
        "keypoints": keypoints,
        "strokes": lambda _: strokes(regions()),
        "silhouette": lambda _: silhouette(filled(), choice.model),
        "outline": lambda _: outline(filled()),
    }
    return {name: rounded(describers[name](picture)).tobytes() for name in choice.names}
