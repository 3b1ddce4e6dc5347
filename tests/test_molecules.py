"""Structures are drawn here with RDKit, spoilt as scans are, and read back."""

import cv2
import numpy as np
import pytest
from rdkit import Chem
from rdkit.Chem.Draw import rdMolDraw2D

from kg_pir.errors import InputError
from kg_pir.pictures import stored
from kg_pir.recognisers.molecules.molfile import read_molfile
from kg_pir.recognisers.molecules.reading import read_molecules

ASPIRIN = "CC(=O)Oc1ccccc1C(=O)O"


def drawn(smiles, bond=60, pen=2.5, font=0.6, turn=0, labels=None):
    mol = Chem.MolFromSmiles(smiles)
    drawer = rdMolDraw2D.MolDraw2DCairo(-1, -1)
    options = drawer.drawOptions()
    options.useBWAtomPalette()
    options.scalingFactor, options.bondLineWidth, options.rotate = bond / 1.5, pen, turn
    options.baseFontSize, options.maxFontSize, options.additionalAtomLabelPadding = font * 1.5, 200, 0.1
    for atom, label in (labels or {}).items():
        options.atomLabels[atom] = label
    rdMolDraw2D.PrepareAndDrawMolecule(drawer, mol)
    drawer.FinishDrawing()
    return stored(cv2.imdecode(np.frombuffer(drawer.GetDrawingText(), np.uint8), cv2.IMREAD_GRAYSCALE))


def test_a_structure_is_read():
    (molecule,) = read_molecules(drawn(ASPIRIN))
    assert (molecule.smiles, molecule.inchi_key) == (ASPIRIN, "BSYNRYMUTXBXSQ-UHFFFAOYSA-N")
    assert molecule.confidence > 0.9


def test_a_mol_file_is_read():
    (molecule,) = read_molfile(Chem.MolToMolBlock(Chem.MolFromSmiles(ASPIRIN)).encode())
    assert (molecule.smiles, molecule.confidence) == (ASPIRIN, 1)
    with pytest.raises(InputError, match="no MOL file"):
        read_molfile(b"II*\0")
