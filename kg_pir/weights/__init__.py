"""What `training` fits. A file of arrays has its digest in its name, which descriptors' versions carry."""

from functools import cache
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent


def digest(name: str) -> str:
    return next((file.stem.partition("-")[2] for file in FOLDER.glob(f"{name}-*.npz")), "unfitted")


@cache
def load(name: str) -> dict[str, Any]:
    import numpy as np  # a command that only names the descriptors does without it

    with np.load(FOLDER / f"{name}-{digest(name)}.npz") as arrays:
        return {key: array.astype(np.float32) if array.dtype == np.float16 else array for key, array in arrays.items()}
