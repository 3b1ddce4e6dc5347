"""Fits the silhouette's projection, on shapes that are drawn in code.

    uv run python -m training.silhouettes [--shapes N] [--out DIR]

Each shape is seen as it is, distorted, and sketched. What differs among those three counts for less.
"""

import argparse
from pathlib import Path

import numpy as np
from tqdm import trange

from kg_pir import weights
from kg_pir.descriptors.dinov2 import onnx_file
from kg_pir.descriptors.regions import regions_of
from kg_pir.descriptors.silhouette import features, relief
from kg_pir.descriptors.versions import SILHOUETTE
from kg_pir.settings import load_settings
from training import fitting
from training.drawn.shapes import distorted, outlined, shape
from training.fitting import save


def views(number: int, model: Path) -> list[np.ndarray]:
    """One shape in three is turned any way, and the others a little."""
    own = shape(number)
    pictures = own, distorted(own, 2 * number, 30 if number % 3 else 180), outlined(own, 2 * number + 1)
    return [features(relief(regions_of(picture)), model) for picture in pictures]


def fit(seen: np.ndarray) -> fitting.Weights:
    groups = np.repeat(np.arange(len(seen)), seen.shape[1])
    return fitting.discriminant(np.concatenate(seen), groups, None, 1, SILHOUETTE.length, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--shapes", type=int, default=700, metavar="N")
    parser.add_argument("--out", type=Path, default=weights.FOLDER, metavar="DIR", help="default: the package's own")
    options = parser.parse_args()
    model = onnx_file(load_settings(Path(), {}).models)
    seen = np.array([views(number, model) for number in trange(options.shapes, disable=None)])
    print("wrote", save(options.out, "silhouette", fit(seen)))


if __name__ == "__main__":
    main()
