"""Times a sketch over 20,000 marks, from the upload to the hits, and measures the shortlist's recall.

    uv run python -m benchmarks.sketch --keep DIR

So that the store takes minutes to build, 2,000 shapes are drawn and described, and the other marks are copies of their
descriptors with noise added. The store holds only what a sketch is compared with.
"""

import argparse
import pickle
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
import numpy as np

from benchmarks.serving import ask, described, fill, post, serving
from kg_pir.descriptors.choice import Choice
from kg_pir.descriptors.describe import describe
from kg_pir.descriptors.dinov2 import onnx_file
from kg_pir.descriptors.layouts import DEVIATION, MIDDLE, packed, rounded
from kg_pir.descriptors.scaling import squared
from kg_pir.descriptors.versions import AHDH, OF_SHAPE, OUTLINE, SILHOUETTE
from kg_pir.indexes.segments import Row
from kg_pir.indexes.strokes import StrokeIndex
from kg_pir.ingestion.query_images import describe_sketch
from kg_pir.query.likeness import BY_SHAPE
from kg_pir.query.shapes import Shapes, likeness
from training.drawn.shapes import distorted, outlined, shape

COPIES, QUERIES, HITS, CANVAS = 10, 40, 25, 512
# Far from the shapes that the projection was fitted on.
FIRST_SHAPE = 10_000
# Standard deviations of the noise in a copy's components, which leave it a cosine of 0.9 and much the same outline.
NOISE = {SILHOUETTE.name: DEVIATION / 2, OUTLINE.name: 0.7}
Mark = dict[str, bytes]


def drawn_mark(number: int) -> Mark:
    cv2.setNumThreads(1)
    return describe(distorted(shape(FIRST_SHAPE + number), number), Choice((AHDH.name, *OF_SHAPE), onnx_file("")))


def copy_of(mark: Mark, dice: np.random.Generator) -> Mark:
    noisy = {name: dice.normal(np.frombuffer(mark[name], np.uint8), spread) for name, spread in NOISE.items()}
    return mark | {
        SILHOUETTE.name: packed(noisy[SILHOUETTE.name] - MIDDLE).tobytes(),
        OUTLINE.name: rounded(noisy[OUTLINE.name]).tobytes(),
    }


def timed(store: Path, sketches: list[bytes]) -> None:
    with serving(store) as (port, _):
        for method in ("sketch", "strokes"):
            times = []
            for sketch in sketches:
                describing, image = post(port, "/api/images?as=sketch", sketch, "image/png")
                pattern = f'(?figure ?score) pir:similarTo (<{image["iri"]}> {HITS} "{method}")'
                searching, hits = ask(port, f"SELECT * {{ {pattern} . ?figure a pir:Trademark }}")
                assert len(hits) == HITS
                times.append((describing + searching, describing, searching))
            steps = zip(("in all", "upload and description", "query"), *times[1:], strict=True)
            print(
                f"{method}, median / slowest:",
                "; ".join(f"{step} {statistics.median(own):.0f} / {max(own):.0f} ms" for step, *own in steps),
            )


def shortlist_recall(marks: list[Mark], sketches: list[Mark]) -> float:
    """The share of the likest marks, by silhouette, outline and strokes together, that are on the shortlist."""

    def shapes(own: list[Mark]) -> Shapes:
        return Shapes({name: np.array([np.frombuffer(mark[name], np.uint8) for mark in own]) for name in NOISE})

    every, subjects, found = shapes(marks), list(map(str, range(len(marks)))), []
    with tempfile.TemporaryDirectory() as folder:
        index = StrokeIndex(Path(folder) / "index")
        index.replace(None, (Row(str(n), mark["strokes"]) for n, mark in enumerate(marks)))
        for sketch in sketches:
            alike, _ = likeness(own := shapes([sketch]), every, index.likeness([sketch["strokes"]], subjects))
            apart = np.abs(every.vectors[SILHOUETTE.name].astype(np.int16) - own.vectors[SILHOUETTE.name]).sum(axis=1)
            found.append(np.isin(np.argsort(-alike)[:HITS], np.argsort(apart)[:BY_SHAPE]).mean())
    return statistics.mean(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--keep", type=Path, required=True, metavar="DIR", help="for the drawn marks and the store")
    parser.add_argument("--shapes", type=int, default=2000, metavar="N")
    options = parser.parse_args()
    options.keep.mkdir(parents=True, exist_ok=True)
    if not (file := options.keep / f"marks-{options.shapes}.pickle").exists():
        with ProcessPoolExecutor() as pool:
            file.write_bytes(pickle.dumps(list(pool.map(drawn_mark, range(options.shapes), chunksize=20))))
    drawn, dice = pickle.loads(file.read_bytes()), np.random.default_rng(0)
    marks = [*drawn, *(copy_of(mark, dice) for mark in drawn * (COPIES - 1))]
    if not (folder := options.keep / f"store-{len(marks)}").exists():
        fill(folder, (f":m{n} a pir:Figure, pir:Trademark ; {described(mark)} .\n" for n, mark in enumerate(marks)))

    canvases = (squared(outlined(shape(FIRST_SHAPE + n), n), CANVAS, CANVAS // 10) for n in range(QUERIES + 1))
    sketches = [cv2.imencode(".png", cv2.cvtColor(canvas, cv2.COLOR_GRAY2BGRA))[1].tobytes() for canvas in canvases]
    print(f"{len(marks):,} marks")
    timed(folder, sketches)
    examples = [describe_sketch(sketch, Choice(OF_SHAPE, onnx_file(""))).figures[0] for sketch in sketches]
    for own in (drawn, marks):
        print(f"recall of the best {HITS} among {len(own):,} marks: {shortlist_recall(own, examples):.3f}")


if __name__ == "__main__":
    main()
