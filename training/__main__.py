"""Fits the embedding's and the pen's projections, the keypoint vocabularies and the classifier.

    uv run python -m training FOLDER... [--labels FILE] [--hold-out 1/4] [--out DIR]

Each folder is a store, or holds patents, which are then ingested into a temporary one.
"""

import argparse
import pickle
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from kg_pir import Store, weights
from kg_pir.descriptors.dinov2 import LAYERS, onnx_file
from kg_pir.descriptors.layouts import projected
from kg_pir.descriptors.versions import EMBEDDING, PEN
from kg_pir.settings import cores, load_settings
from training import corpus, fitting
from training.corpus import Features, Sample
from training.fitting import fold_of, save

DRAWN_PER_CLASS = 80
# How much a drawn figure counts beside a real one, and how many real ones a class may count as.
DRAWN_IMPORTANCE, LARGEST_CLASS = 0.5, 400
# Figures of one class and group beyond this many count for less, since they are much alike.
PER_GROUP = 8
# How much the difference between a figure and its copy counts beside that between two figures of a group.
COPY_IMPORTANCE = 0.5


def _features(samples: list[Sample], cache: Path | None) -> list[Features]:
    if cache and cache.exists():
        return pickle.loads(cache.read_bytes())
    describe = partial(corpus.features, onnx_file(load_settings(Path(), {}).models))
    with ThreadPoolExecutor(cores()) as pool:
        found = list(tqdm(pool.map(describe, range(len(samples)), samples), total=len(samples), disable=None))
    if cache:
        cache.write_bytes(pickle.dumps(found))
    return found


def _importance(samples: list[Sample]) -> np.ndarray:
    alike = Counter((sample.group, sample.category) for sample in samples)
    importance = np.array([min(1, PER_GROUP / alike[sample.group, sample.category]) ** 0.5 for sample in samples])
    categories = np.array([sample.category for sample in samples])
    bulk = np.array([not sample.labelled and isinstance(sample.image, Path) for sample in samples])
    for category in set(categories):
        chosen = bulk & (categories == category)
        importance[chosen] *= min(1, LARGEST_CLASS / 2 / max(1, importance[chosen].sum()))
    return np.where([isinstance(sample.image, int) for sample in samples], DRAWN_IMPORTANCE, importance)


def fit(samples: list[Sample], features: list[Features]) -> dict[str, fitting.Weights]:
    looks, copies, pens = (np.array([found[n] for found in features]) for n in range(3))
    groups, categories = np.array([(sample.group, sample.category) for sample in samples]).T
    real, known = np.array([isinstance(sample.image, Path) for sample in samples]), categories != ""
    # Drawn figures are there so that the rarer classes keep some directions of their own.
    seen = real | (np.arange(len(samples)) % 3 == 0)
    noise = COPY_IMPORTANCE * (looks - copies)[real]
    # A patent's graph is not another view of its drawing, so only figures of one class are drawn together.
    alike = np.where(known, np.char.add(groups, categories), np.arange(len(samples)).astype(str))
    embedding = fitting.discriminant(looks[seen], alike[seen], noise, len(LAYERS) + 1, EMBEDDING.length, 2)
    importance = _importance(samples)[known]
    return {
        "embedding": embedding,
        "pen": fitting.discriminant(pens[real], groups[real], None, 1, PEN.length, 0.5),
        "keypoints": fitting.vocabularies(np.concatenate([found.keypoints for found in features])),
        "classes": fitting.classifier(
            projected(np.concatenate([looks[known], copies[known]]), embedding),
            np.tile(categories[known], 2),
            np.concatenate([importance, importance / 4]),
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--labels", type=Path, help="CSV with the columns file, page, label, group and class")
    parser.add_argument("--hold-out", metavar="K/N", help="leave out the Kth of N folds of the groups, and list them")
    parser.add_argument("--features", type=Path, metavar="FILE", help="keep the features here, for the same folders")
    parser.add_argument("--out", type=Path, default=weights.FOLDER, metavar="DIR", help="default: the package's own")
    options = parser.parse_args()
    labels = corpus.read_labels(options.labels) if options.labels else {}
    samples = corpus.drawn_samples(DRAWN_PER_CLASS)
    with tempfile.TemporaryDirectory() as scratch:
        for n, folder in enumerate(options.folders):
            is_store = (folder / "store.json").exists()
            with Store(folder if is_store else f"{scratch}/{n}", descriptors="ahdh") as store:
                if not is_store:
                    store.ingest(folder)
                samples += corpus.stored_samples(store, labels)
        features = _features(samples, options.features)
    if not any(isinstance(sample.image, Path) for sample in samples):
        parser.error("the folders hold no figures")
    fold, folds = map(int, (options.hold_out or "0/1").split("/"))
    held = {
        sample.group for sample in samples if isinstance(sample.image, Path) and fold_of(sample.group, folds) == fold
    }
    kept = [n for n, sample in enumerate(samples) if sample.group not in held]
    options.out.mkdir(parents=True, exist_ok=True)
    for name, arrays in fit([samples[n] for n in kept], [features[n] for n in kept]).items():
        print("wrote", save(options.out, name, arrays))
    for group in sorted(held):
        print("held out", group)


if __name__ == "__main__":
    main()
