"""Sample patents that the project draws itself, for the demo and the tests. They describe no real invention."""

from pathlib import Path

from kg_pir.samples.catalogue import SAMPLES
from kg_pir.samples.printing import write_pdf


def write_samples(folder: Path) -> list[Path]:
    return [write_pdf(sample, folder / f"{sample.number}.pdf") for sample in SAMPLES]
