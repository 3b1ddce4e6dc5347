"""Molecules as SMILES: their fingerprints, substructures and pictures. It needs RDKit, which the extra brings."""

from functools import cache, lru_cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from kg_pir.errors import QueryError

# Bits of each fingerprint: the screen for substructures, and Morgan's of radius 2 (ECFP4) for similarity.
BITS, RADIUS = 2048, 2
# Characters. The longest drug has a few thousand, and RDKit's work on rings grows much faster than the text.
LONGEST = 10_000
# Parsed molecules that are kept, since the planner tries a candidate before the statement itself comes to it.
RECENT = 4096


def is_installed() -> bool:
    return find_spec("rdkit") is not None


@cache
def _chem() -> Any:
    if not is_installed():
        raise QueryError("molecules need RDKit: install the extra chemistry, as by `uv sync --extra chemistry`")
    from rdkit import Chem, RDLogger

    RDLogger.DisableLog("rdApp.*")  # type: ignore[attr-defined]
    return Chem


def fingerprinter() -> str:
    """Fingerprints of two releases of RDKit may differ."""
    return _chem().rdBase.rdkitVersion if is_installed() else ""


def parsed(smiles: str) -> Any:
    """None if it is no molecule."""
    if not 0 < len(smiles := smiles.strip()) <= LONGEST or not smiles.isascii():
        return None
    return _chem().MolFromInchi(smiles) if smiles.startswith("InChI=") else _chem().MolFromSmiles(smiles)


recent = lru_cache(RECENT)(parsed)


def molecule(smiles: str) -> Any:
    if (found := recent(smiles)) is None:
        raise QueryError(f"{smiles[:80]!r} is no molecule: write it as SMILES, such as c1ccccc1O, or as InChI")
    return found


@lru_cache(64)
def pattern(text: str) -> Any:
    """SMILES, in which a ring may be written with double bonds and * is any atom, or else SMARTS."""
    chem, found = _chem(), parsed(text)
    # As SMILES, the [OH] of a SMARTS pattern would be a radical.
    if found is not None and not any(atom.GetNumRadicalElectrons() for atom in found.GetAtoms()):
        wild = chem.AdjustQueryParameters.NoAdjustments()
        wild.makeDummiesQueries = True
        return chem.AdjustQueryProperties(found, wild)
    found = chem.MolFromSmarts(text.strip()) if len(text) <= LONGEST and text.isascii() else None
    if found is None or not found.GetNumAtoms():
        raise QueryError(f"{text[:80]!r} is no substructure: write it as SMILES or SMARTS, such as c1ccccc1[OH]")
    return found


def _words(bits: Any) -> np.ndarray:
    from rdkit import DataStructs

    return np.frombuffer(DataStructs.BitVectToBinaryText(bits), "<u8")


def screen(structure: Any) -> np.ndarray:
    """Every bit of a pattern's is set in that of each molecule which holds it."""
    return _words(_chem().PatternFingerprint(structure, BITS))


@cache
def _morgan() -> Any:
    from rdkit.Chem import rdFingerprintGenerator

    return rdFingerprintGenerator.GetMorganGenerator(radius=RADIUS, fpSize=BITS)


def fingerprint(structure: Any) -> np.ndarray:
    return _words(_morgan().GetFingerprint(structure))


def tanimoto(common: Any, one: Any, other: Any) -> Any:
    """From the number of bits set in both fingerprints, and in each."""
    return common / np.maximum(1, one + other - common)


def depiction(smiles: str) -> str:
    """As SVG, whose letters are outlines."""
    structure = molecule(smiles)
    from rdkit.Chem.Draw import rdMolDraw2D

    canvas: Any = rdMolDraw2D.MolDraw2DSVG(-1, -1)
    canvas.drawOptions().scalingFactor = 24
    rdMolDraw2D.PrepareAndDrawMolecule(canvas, structure)
    canvas.FinishDrawing()
    return canvas.GetDrawingText()
