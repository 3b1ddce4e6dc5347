"""OSRA, the Optical Structure Recognition Application, as a child process."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np
from rdkit import Chem, rdBase

# Seconds. A structure takes less than one.
TIME_LIMIT = 10
# The kernel kills the child when its parent dies, even by SIGKILL.
COMMAND = ("setpriv", "--pdeathsig", "KILL", "osra")


def second_opinion(picture: np.ndarray) -> list[Chem.Mol]:
    """The structures of a picture at about 300 dpi. Empty if OSRA is missing, fails, hangs or is stumped."""
    if not (shutil.which(COMMAND[0]) and shutil.which(COMMAND[-1])):
        return []
    with tempfile.TemporaryDirectory() as folder:
        cv2.imwrite(path := str(Path(folder, "structure.png")), np.pad(picture, 30, constant_values=255))
        try:
            done = subprocess.run([*COMMAND, "-r", "300", path], capture_output=True, timeout=TIME_LIMIT, check=True)
        except subprocess.SubprocessError:
            return []
    with rdBase.BlockLogs():
        mols = [Chem.MolFromSmiles(smiles) for smiles in done.stdout.decode("ascii", "replace").split()]
    # It writes a star for any label that it cannot read.
    return mols if all(mol and all(atom.GetAtomicNum() for atom in mol.GetAtoms()) for mol in mols) else []
