"""A map of candidates as a picture."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure


def write_map(found: dict[str, Any], threshold: float, file: Path) -> None:
    figure = Figure(figsize=(12, 6.5), layout="constrained")
    axes, heights = figure.subplots(1, 2, width_ratios=(4, 1))
    for n, cluster in enumerate(found["clusters"]):
        x, y, correlation = np.reshape(
            [(p["x"], p["y"], p["correlation"]) for p in found["points"] if p["cluster"] == n], (-1, 3)
        ).T
        label = f"{cluster['name']} ({cluster['patents']})".replace("$", r"\$")
        axes.scatter(x, y, np.where(correlation >= threshold, 22, 3), label=label, alpha=0.75)
    axes.scatter(found["topic"]["x"], found["topic"]["y"], 260, "black", "*", label="the topic")
    axes.set(
        xlabel=f"First component ({found['explained'][0]:.1%})",
        ylabel=f"Second component ({found['explained'][1]:.1%})",
    )
    axes.legend(fontsize=8)
    counts = np.arange(2, 2 + len(found["heights"]))
    heights.bar(counts, found["heights"], color=np.where(counts <= len(found["clusters"]), "tab:blue", "lightgrey"))
    heights.set(xlabel="Clusters", ylabel="Height of the split")
    figure.savefig(file, dpi=120)
