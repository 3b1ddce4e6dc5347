"""All the descriptors of a figure."""

import numpy as np

from kg_pir.descriptors.ahdh import ahdh
from kg_pir.descriptors.eoac import eoac

DESCRIBERS = {"ahdh": ahdh, "eoac": eoac}


def describe(picture: np.ndarray) -> dict[str, bytes]:
    """The picture is dark ink on white, cropped to the ink."""
    return {
        name: describer(picture).clip(0, 255).round().astype(np.uint8).tobytes()
        for name, describer in DESCRIBERS.items()
    }
