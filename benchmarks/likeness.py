"""Times the default and "part" searches over 2,000 and 20,000 distinct figures, and measures the shortlist's recall.

    uv run python -m benchmarks.likeness STORE... --keep DIR

The real figures come from the stores, and the rest are drawn and described, which takes half an hour on two cores.
"""

import argparse
import base64
import pickle
import random
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
import numpy as np

from benchmarks.serving import ask, described, fill, post, serving
from kg_pir import Store
from kg_pir.descriptors.choice import Choice
from kg_pir.descriptors.describe import describe
from kg_pir.descriptors.dinov2 import onnx_file
from kg_pir.descriptors.layouts import KEYPOINT
from kg_pir.indexes.postings import Example, KeypointIndex
from kg_pir.indexes.segments import Row
from kg_pir.ingestion import pictures
from kg_pir.query.likeness import VERIFIED
from training.drawn import DRAWERS
from training.drawn.pen import Pen

SIZES, QUERIES, CHUNK = (2000, 20_000), 40, 100
NAMES = ("ahdh", "embedding", "pen", "keypoints")
KINDS = ["TechnicalDrawing"] * 5 + ["Graph", "Flowchart", "BlockDiagram", "Circuit", "ChemicalStructure"]
Figure = dict[str, bytes]


def drawn_chunk(file: Path) -> list[Figure]:
    if not file.exists():
        cv2.setNumThreads(1)
        choice, figures = Choice(NAMES, onnx_file("")), []
        for n in range(CHUNK):
            DRAWERS[KINDS[n % len(KINDS)]](pen := Pen(f"{file.stem} {n}"))
            figures.append(describe(pictures.stored(np.asarray(pen.page)), choice))
        file.write_bytes(pickle.dumps(figures))
    return pickle.loads(file.read_bytes())


def real_figures(folders: list[Path]) -> list[tuple[Path, Figure]]:
    found = {}
    for folder in folders:
        with Store(folder) as store:
            for row in store.query(
                f"SELECT * {{ [] pir:image ?image ; {' ; '.join(f'pir:{name} ?{name}' for name in NAMES)} }}"
            ):
                found[row["image"]] = (
                    store.image_path(row["image"]),
                    {name: base64.b64decode(row[name]) for name in NAMES},
                )
    return random.Random(0).sample([found[image] for image in sorted(found)], len(found))


def detail(path: Path) -> bytes:
    """The middle of a figure, turned and shrunk."""
    picture = pictures.loaded(path)
    middle = picture[len(picture) // 5 : -len(picture) // 5, picture.shape[1] // 5 : -picture.shape[1] // 5]
    return cv2.imencode(".png", cv2.resize(np.rot90(middle), None, fx=0.7, fy=0.7, interpolation=cv2.INTER_AREA))[
        1
    ].tobytes()


def timed(store: Path, queries: dict[int, Path]) -> dict[str, float]:
    times: dict[str, list[float]] = {"default": [], "part": [], "describing the detail": []}
    with serving(store) as (port, _):
        for n, path in queries.items():
            milliseconds, image = post(port, "/api/images", detail(path), "image/png")
            times["describing the detail"].append(milliseconds)
            for name, arguments in (
                ("default", f"<http://example.org/f{n}> 25"),
                ("part", f'<{image["iri"]}> 25 "part"'),
            ):
                times[name].append(ask(port, f"SELECT * {{ (?figure ?score) pir:similarTo ({arguments}) }}")[0])
    print(
        *(f"{name} {statistics.median(own[1:]):.0f} / {max(own[1:]):.0f} ms" for name, own in times.items()), sep="; "
    )
    return {name: statistics.median(own[1:]) for name, own in times.items()}


def shortlist_recall(figures: list[Figure]) -> float:
    """With all keypoints in one cell, every signature is compared with every other."""

    def in_one_cell(value: bytes) -> bytes:
        records = np.frombuffer(value, KEYPOINT).copy()
        records["cells"] = [[0, 1], [0, 1]]
        return records.tobytes()

    found = []
    for change, least in ((bytes, 0.0), (in_one_cell, 2 * VERIFIED)):
        with tempfile.TemporaryDirectory() as folder:
            index, values = KeypointIndex(Path(folder) / "index"), [change(figure["keypoints"]) for figure in figures]
            index.replace(None, (Row(str(n), value) for n, value in enumerate(values)))
            hits = ((n, index.search([Example.of(values[n])], least or VERIFIED)) for n in range(2 * QUERIES))
            found.append({(n, match.subject) for n, matches in hits for match in matches if match.subject != str(n)})
    print(
        f"the shortlist verifies {len(found[0] & found[1])} of the {len(found[1])} clear matches of an "
        f"exhaustive search"
    )
    return len(found[0] & found[1]) / max(1, len(found[1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stores", nargs="+", type=Path, metavar="STORE")
    parser.add_argument("--keep", type=Path, required=True, metavar="DIR", help="for the drawn figures and the stores")
    options = parser.parse_args()
    options.keep.mkdir(parents=True, exist_ok=True)
    real = real_figures(options.stores)
    chunks = [options.keep / f"drawn-{n}.pickle" for n in range(-((len(real) - max(SIZES)) // CHUNK))]
    with ProcessPoolExecutor() as pool:
        figures = [figure for _, figure in real] + [
            figure for chunk in pool.map(drawn_chunk, chunks) for figure in chunk
        ]
    # The queries are real figures with enough in them to have a detail.
    queries = [(n, path) for n, (path, figure) in enumerate(real) if len(figure["keypoints"]) > 500 * KEYPOINT.itemsize]
    medians = []
    for size in SIZES:
        if not (folder := options.keep / f"store-{size}").exists():
            fill(folder, (f":f{n} a pir:Figure ; {described(one)} .\n" for n, one in enumerate(figures[:size])))
        print(f"{size:,} figures ({min(size, len(real)):,} real), median / slowest: ", end="")
        medians.append(timed(folder, dict(queries[: QUERIES + 1])))
    print(
        *(f"{name} takes {medians[1][name] / medians[0][name]:.1f} times as long" for name in ("default", "part")),
        sep="; ",
    )
    print(f"recall {shortlist_recall(figures[: min(SIZES)]):.3f}")


if __name__ == "__main__":
    main()
