"""Repeats the experiment of Leung and Chen: marks are searched by contours only, by skeletons only, and classified.

    uv run python -m benchmarks.strokes [--plot docs/strokes.png]

The marks are drawn in code. A group is the copies of one design, at other sizes and angles, with other pens and noise.
Each design has a twin with the same edges, in which one part is solid instead of outlined, or the other way round.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from kg_pir.descriptors.regions import is_line, regions_of
from kg_pir.descriptors.strokes import strokes
from kg_pir.indexes.segments import Row
from kg_pir.indexes.strokes import StrokeIndex
from training.drawn.marks import design, printed, refilled

COPIES = 8
# Far from the designs that the matching was tried on.
FIRST_DESIGN = 5000
CONDITIONS = {"classified": is_line, "contours only": lambda _: False, "skeletons only": lambda _: True}


def precisions(values: list[bytes]) -> np.ndarray:
    """For each mark as the query, the precision at each other copy of it."""
    with tempfile.TemporaryDirectory() as folder:
        index, found = StrokeIndex(Path(folder) / "index"), []
        index.replace(None, (Row(str(n), value) for n, value in enumerate(values)))
        for n, value in enumerate(values):
            hits = np.array(index.search([value], [], 0).subjects(), int)
            ranks = 1 + np.flatnonzero(hits[hits != n] // COPIES == n // COPIES)
            found.append(np.arange(1, COPIES) / ranks)
    return np.array(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--designs", type=int, default=125, help="each gives two groups")
    parser.add_argument("--plot", type=Path, metavar="FILE")
    options = parser.parse_args()
    designs = [design(FIRST_DESIGN + n) for n in range(options.designs)]
    groups = [parts for own in designs for parts in (own, refilled(own))]
    marks = [printed(parts, n * COPIES + copy) for n, parts in enumerate(groups) for copy in range(COPIES)]
    print(f"{len(marks):,} marks in {len(groups)} groups")
    figure = Figure(figsize=(5, 3.4), layout="constrained")
    axes = figure.subplots()
    for name, by_skeleton in CONDITIONS.items():
        curve = precisions([strokes(regions_of(mark, by_skeleton)).tobytes() for mark in marks]).mean(axis=0)
        print(f"{name}: mAP {curve.mean():.3f}; precision at each copy", *(f"{p:.3f}" for p in curve))
        axes.plot(np.arange(1, COPIES) / (COPIES - 1), curve, "o-", label=f"{name} (mAP {curve.mean():.2f})")
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1.02), ylim=(0, 1.02))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left")
    if options.plot:
        figure.savefig(options.plot, dpi=100)
        Image.open(options.plot).convert("RGB").quantize(32).save(options.plot, optimize=True)


if __name__ == "__main__":
    main()
