"""An evaluation as a plot, and as a TREC run."""

import re
from collections.abc import Iterable, Sequence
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


def run_lines(topic: str, ranking: Iterable[tuple[str, float]], method: str) -> str:
    def word(name: str) -> str:
        return re.sub(r"\s", "_", name)

    return "".join(
        f"{word(topic)} Q0 {word(item)} {rank} {score:.6f} kg-pir-{method}\n"
        for rank, (item, score) in enumerate(ranking, 1)
    )


def write_run(evaluation: Evaluation, file: Path) -> None:
    lines = (
        run_lines(one.topic, zip(one.items, one.scores, strict=True), evaluation.method) for one in evaluation.rankings
    )
    file.write_text("".join(lines), encoding="utf-8")
