"""An evaluation as a plot, and as a TREC run."""

import re
from collections.abc import Sequence
from pathlib import Path

from kg_pir.evaluation.running import Evaluation


def write_plot(evaluations: Sequence[Evaluation], file: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 5), layout="constrained")
    axes = figure.subplots()
    for evaluation in evaluations:
        recall, precision = ([getattr(point, name) for point in evaluation.curve] for name in ("recall", "precision"))
        axes.plot(recall, precision, label=f"{evaluation.method} (mAP {evaluation.measures['mAP']:.3f})")
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02))
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(file, dpi=130)


def write_run(evaluation: Evaluation, file: Path) -> None:
    def word(name: str) -> str:
        return re.sub(r"\s", "_", name)

    lines = (
        f"{word(ranked.topic)} Q0 {word(item)} {rank} {score:.6f} kg-pir-{evaluation.method}\n"
        for ranked in evaluation.rankings
        for rank, (item, score) in enumerate(zip(ranked.items, ranked.scores, strict=True), 1)
    )
    file.write_text("".join(lines), encoding="utf-8")
