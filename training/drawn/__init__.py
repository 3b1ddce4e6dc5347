"""Random figures of each class, for the classes of which real patents have too few, and for benchmarks."""

import numpy as np

from training.drawn import diagrams, pictures, writing
from training.drawn.pen import Pen

DRAWERS = {
    "TechnicalDrawing": pictures.machine,
    "Photo": pictures.photo,
    "Screenshot": pictures.screenshot,
    "Symbol": writing.symbol,
    "Graph": diagrams.graph,
    "Flowchart": diagrams.flowchart,
    "BlockDiagram": diagrams.block_diagram,
    "Circuit": diagrams.circuit,
    "ChemicalStructure": diagrams.molecule,
    "Table": writing.table,
    "ProgramListing": writing.listing,
    "GeneSequence": writing.sequence,
    "MathFormula": writing.formula,
}


def drawn(category: str, seed: int) -> np.ndarray:
    """Dark on white. The same seed gives the same figure."""
    pen = Pen(f"{category} {seed}")
    DRAWERS[category](pen)
    return pen.scanned()
