"""The figures to fit on, with their groups and classes, and the raw features of each."""

import csv
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from kg_pir import Store
from kg_pir.descriptors import embedding, keypoints, pen
from kg_pir.descriptors.scaling import fitted
from kg_pir.ingestion.pictures import stored
from training.drawn import DRAWERS, drawn

FIGURES = """SELECT * {
    ?figure pir:image ?image ; pir:document ?document ; pir:sheet [ pir:sourceName ?name ; pir:page ?page ]
    OPTIONAL { ?figure pir:label ?label }
    OPTIONAL {
        ?figure pir:parse/pir:suggests ?suggested ; pir:category ?suggested ; pir:categoryConfidence ?sure
        FILTER(?sure > 0.9)
    }
} ORDER BY ?figure ?name"""
# One figure in so many gives keypoints to the vocabularies.
KEYPOINT_SAMPLE = 12


@dataclass(frozen=True)
class Sample:
    image: Path | int  # a stored picture, or the seed of a drawn one
    group: str  # figures of one group show one invention, and are held out together
    category: str = ""  # one of DRAWERS, if known
    labelled: bool = False  # whether the class is from the labels file, rather than from the caption


class Features(NamedTuple):
    look: np.ndarray
    copied_look: np.ndarray
    pen: np.ndarray
    keypoints: np.ndarray


def read_labels(file: Path) -> dict[tuple[str, str, str], dict[str, str]]:
    rows = csv.DictReader(file.read_text(encoding="utf-8-sig").splitlines())
    return {(row["file"], row.get("page", ""), row.get("label", "")): row for row in rows}


def stored_samples(store: Store, labels: dict[tuple[str, str, str], dict[str, str]]) -> Iterator[Sample]:
    coarse = {
        row["class"]: name
        for row in store.query("SELECT * { ?class rdfs:subClassOf* ?above . ?above rdfs:subClassOf+ pir:Figure }")
        if (name := row["above"].partition("#")[2]) in DRAWERS
    }
    for row in {row["figure"]: row for row in store.query(FIGURES)}.values():
        whole, own = (
            labels.get((row["name"], "", ""), {}),
            labels.get((row["name"], str(row["page"]), row["label"]), {}),
        )
        category = own.get("class") or whole.get("class") or coarse.get(row["suggested"], "")
        yield Sample(store.image_path(row["image"]), whole.get("group") or row["document"], category, bool(own))


def drawn_samples(count: int) -> list[Sample]:
    return [Sample(seed, f"{name} {seed}", name) for name in DRAWERS for seed in range(count)]


def copied(picture: np.ndarray, dice: random.Random) -> np.ndarray:
    """The figure as another office or a screenshot might have it: bolder, smaller, turned or mirrored."""
    bolder = cv2.erode(picture, np.ones([dice.randint(1, 4)] * 2))
    framed = np.pad(bolder, [(dice.randint(0, 30), dice.randint(0, 30)) for _ in "yx"], constant_values=255)
    turned = np.rot90(fitted(framed, dice.randint(300, 900)), dice.choice((0, 0, 1, 3)))
    return np.ascontiguousarray(turned[:, :: dice.choice((1, -1))])


def features(model: Path, seed: int, sample: Sample) -> Features:
    if isinstance(sample.image, int):
        picture = stored(drawn(sample.category, sample.image))
    else:
        picture = np.asarray(cv2.imread(str(sample.image), cv2.IMREAD_GRAYSCALE))
    return Features(
        embedding.features(picture, model),
        embedding.features(copied(picture, random.Random(seed)), model),
        pen.features(picture),
        np.zeros((0, 128), np.float32) if seed % KEYPOINT_SAMPLE else keypoints.features(picture)[1],
    )
