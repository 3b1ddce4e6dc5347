"""Structures are drawn here with RDKit, spoilt as scans are, and read back."""

import contextlib
import os
import random
import subprocess
import sys
import time

import cv2
import numpy as np
import psutil
import pytest
from PIL import Image
from rdkit import Chem
from rdkit.Chem.Draw import rdMolDraw2D

from kg_pir.errors import InputError
from kg_pir.ingestion.pictures import stored
from kg_pir.model import Box
from kg_pir.readers.encoding import decoded
from kg_pir.recognisers.molecules import osra, reading
from kg_pir.recognisers.molecules.diagram import Bond, Diagram, Node, assemble
from kg_pir.recognisers.molecules.molfile import read_molfile
from kg_pir.recognisers.molecules.reading import read_molecules

ASPIRIN = "CC(=O)Oc1ccccc1C(=O)O"
CAFFEINE = "Cn1c(=O)c2c(ncn2C)n(C)c1=O"
SULFONAMIDE = "N#Cc1ccc(S(=O)(=O)Nc2ccc(Br)cc2F)cc1Cl"
PROSE = "The mixture was stirred for two hours and then poured on ice"


@pytest.fixture(autouse=True)
def without_osra(monkeypatch):
    monkeypatch.setattr(reading, "second_opinion", lambda picture: [])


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


def blank(width, height):
    return np.full((height, width), 255, np.uint8)


def paste(page, picture, left, top):
    page[top : top + picture.shape[0], left : left + picture.shape[1]] = picture
    return Box(left, top, left + picture.shape[1], top + picture.shape[0])


def write(page, text, left, base, size=1.0):
    cv2.putText(page, text, (left, base), cv2.FONT_HERSHEY_SIMPLEX, size, 0, 2, cv2.LINE_AA)


def hexagon(page, x, y, radius):
    corners = [(x + radius * np.cos(k * np.pi / 3), y + radius * np.sin(k * np.pi / 3)) for k in range(6)]
    cv2.polylines(page, [np.int32(corners)], True, 0, 3, cv2.LINE_AA)


def machine():
    page = blank(900, 700)
    cv2.circle(page, (400, 350), 300, 0, 3)
    cv2.rectangle(page, (400, 250), (850, 450), 0, 3)
    for y in range(270, 450, 30):
        cv2.line(page, (720, y), (850, y - 20), 0, 2)
    hexagon(page, 260, 350, 60)
    write(page, "12", 30, 60)
    cv2.line(page, (75, 65), (180, 145), 0, 2)
    return page


def flowchart():
    page = blank(500, 700)
    for n, step in enumerate(("START", "OPEN", "CLOSE", "STOP")):
        cv2.rectangle(page, (100, 20 + 170 * n), (400, 110 + 170 * n), 0, 3)
        write(page, step, 190, 75 + 170 * n)
        if n:
            cv2.arrowedLine(page, (250, 170 * n - 60), (250, 170 * n + 20), 0, 3, tipLength=0.2)
    return page


def read(picture):
    return [molecule.smiles for molecule in read_molecules(stored(picture))]


def test_a_structure_is_read_with_its_identifiers():
    (molecule,) = read_molecules(drawn(ASPIRIN))
    assert (molecule.smiles, molecule.inchi_key) == (ASPIRIN, "BSYNRYMUTXBXSQ-UHFFFAOYSA-N")
    assert molecule.inchi.startswith("InChI=1S/C9H8O4/") and molecule.confidence > 0.9 and not molecule.r_groups


@pytest.mark.parametrize(
    "smiles",
    [
        CAFFEINE,
        SULFONAMIDE,
        "C[C@H](N)C(=O)O",
        "C[C@@H](N)C(=O)O",
        "C/C=C/c1ccc(I)cc1",
        "C/C=C\\c1ccccc1",
        "CC#CCOc1cccs1",
        "O=[N+]([O-])c1ccc2[nH]ccc2c1",
        "c1ccc2ccccc2c1",
    ],
)
def test_elements_bonds_charges_and_stereo_are_read(smiles):
    assert read(drawn(smiles)) == [Chem.CanonSmiles(smiles)]


@pytest.mark.parametrize("fault", ["small", "large", "skewed", "speckled", "dithered"])
def test_poor_scans_are_read(fault):
    size = {"small": {"bond": 32, "pen": 1.5}, "large": {"bond": 170, "pen": 8}, "skewed": {"turn": 17}}
    picture = drawn(SULFONAMIDE, **size.get(fault, {}))
    if fault == "speckled":
        noisy = cv2.GaussianBlur(picture, (0, 0), 0.8) + np.random.default_rng(0).normal(0, 22, picture.shape)
        picture = np.uint8(noisy > 170) * 255
    if fault == "dithered":
        picture = np.array(Image.fromarray(cv2.GaussianBlur(picture, (0, 0), 1)).convert("1").convert("L"))
    assert read(picture) == [Chem.CanonSmiles(SULFONAMIDE)]


@pytest.mark.parametrize("radius", [42, 58])
def test_a_circle_makes_a_ring_aromatic_even_if_it_touches(radius):
    page = blank(400, 200)
    hexagon(page, 100, 100, 70)
    cv2.circle(page, (100, 100), radius, 0, 3, cv2.LINE_AA)
    cv2.line(page, (170, 100), (225, 100), 0, 3)
    write(page, "OH", 232, 111)
    assert read(page) == ["Oc1ccccc1"]


def test_abbreviations_are_expanded():
    picture = drawn("*c1ccc(*)cc1", labels={0: "OMe", 5: "NHBoc"}, turn=90)
    assert read(picture) == [Chem.CanonSmiles("COc1ccc(NC(=O)OC(C)(C)C)cc1")]


def test_a_markush_structure_keeps_its_variables():
    (molecule,) = read_molecules(drawn("*c1ccc(C(=O)N*)cc1", labels={0: "R<sup>1</sup>", 8: "Ar"}))
    assert (molecule.r_groups, molecule.inchi, molecule.inchi_key) == (("Ar", "R1"), "", "")
    atoms = Chem.MolFromSmiles(molecule.smiles).GetAtoms()
    bearers = {a.GetProp("atomLabel"): a.GetNeighbors()[0].GetSymbol() for a in atoms if a.HasProp("atomLabel")}
    assert bearers == {"R1": "C", "Ar": "N"}


def test_a_scheme_gives_each_structure_with_its_box_and_its_salt():
    page = blank(1500, 500)
    first, second = paste(page, drawn(ASPIRIN), 0, 0), paste(page, drawn(CAFFEINE), 800, 0)
    cv2.arrowedLine(page, (450, 130), (720, 130), 0, 3, tipLength=0.06)
    write(page, "heat", 540, 110)
    write(page, "(1)", 130, 420)
    write(page, "HCl", int(second.right) + 70, 150)
    molecules = read_molecules(picture := stored(page))
    assert [molecule.smiles for molecule in molecules] == [ASPIRIN, Chem.CanonSmiles(CAFFEINE + ".Cl")]
    assert np.allclose(molecules[0].box.scaled(picture.shape[1] / 100, picture.shape[0] / 100), first, atol=8)


def test_no_molecule_is_invented():
    text, noise = blank(1100, 100), np.random.default_rng(0).integers(0, 256, (300, 300), np.uint8)
    write(text, PROSE, 10, 60)
    unreadable = drawn("*c1ccc(C(=O)O)cc1", labels={0: "dye"})
    for picture in (machine(), flowchart(), text, noise, unreadable, blank(50, 50), ~blank(50, 50), ~blank(900, 1)):
        assert read(picture) == []


@pytest.mark.parametrize(
    ("label", "aims", "smiles"),
    [
        ("CO2Et", [0], "*C(=O)OCC"),
        ("EtOOC", [1], "*C(=O)OCC"),
        ("H3COCHN", [1], "*NC(C)=O"),
        ("SO2NH2", [0], "*S(N)(=O)=O"),
        ("O2N", [1], "*[N+](=O)[O-]"),
        ("(H3C)2N", [1], "*N(C)C"),
        ("PO(OEt)2", [0], "*P(=O)(OCC)OCC"),
        ("t-Bu", [0], "*C(C)(C)C"),
        ("OC4H9", [0], "*OCCCC"),
        ("SnBu3", [0], "*[Sn](CCCC)(CCCC)CCCC"),
        ("-OOC", [1], "*C(=O)[O-]"),
        ("NH3+", [0], "*[NH3+]"),
        ("(CH2)3O", [0, 1], "*CCCO*"),
        ("CH3CHCH2OH", [0.35], "CC(*)CO"),
        ("CH5", [0], None),
        ("Table", [0], None),
        ("(" * 20 + "C" + ")9" * 12, [0], None),
    ],
)
def test_condensed_formulae(label, aims, smiles):
    nodes = [Node(0, 0, [(label, 0)]), *(Node(n + 1, n, [("R", 0)]) for n in range(len(aims)))]
    found = assemble(Diagram(nodes, [Bond((0, n + 1), aims=(aim, 0)) for n, aim in enumerate(aims)]))
    assert (found and Chem.CanonSmiles(Chem.MolToSmiles(found[0]))) == (smiles and Chem.CanonSmiles(smiles))


def fake_osra(folder, monkeypatch, script):
    (folder / "osra").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "osra").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.parametrize(
    ("script", "count"), [("echo CCO", 1), ("echo '*CO'", 0), ("kill -SEGV $$", 0), ("exec sleep 60", 0)]
)
def test_a_failure_of_osra_costs_only_its_opinion(tmp_path, monkeypatch, script, count):
    fake_osra(tmp_path, monkeypatch, script)
    monkeypatch.setattr(osra, "TIME_LIMIT", 0.3 if "sleep" in script else 60)
    assert len(osra.second_opinion(blank(20, 20))) == count


def test_osra_dies_with_its_worker(tmp_path, monkeypatch):
    os.mkfifo(tmp_path / "pid")
    fake_osra(tmp_path, monkeypatch, f"echo $$ > {tmp_path / 'pid'}; exec sleep 600")
    code = f"import numpy, {osra.__name__} as osra; osra.second_opinion(numpy.zeros((9, 9), 'uint8'))"
    with subprocess.Popen([sys.executable, "-c", code]) as worker:
        child = psutil.Process(int((tmp_path / "pid").read_text()))
        worker.kill()
    with contextlib.suppress(psutil.NoSuchProcess):
        for _ in range(600):
            if child.status() == psutil.STATUS_ZOMBIE:
                return
            time.sleep(0.05)
        child.kill()
        pytest.fail("it lives on")


def molfile(symbols, bonds, *properties):
    """In ChemDraw's manner: CRLF, short lines for bonds, and symbols that overflow their column."""
    lines = [
        "US09999999-C00001.cdx",
        "  ChemDraw01012700002D",
        "",
        f"{len(symbols):3}{len(bonds):3}  0  0  0  0  0  0  0  0999 V2000",
    ]
    lines += [f"{n:10.4f}{n % 2 / 2:10.4f}{0:10.4f} {symbol:3} 0  0  0  0" for n, symbol in enumerate(symbols)]
    lines += [f"{a:3}{b:3}{order:3}  0      " for a, b, order in bonds]
    return "\r\n".join([*lines, *properties, "M  END", ""]).encode()


CHAIN = [(1, 2, 1), (2, 3, 1)]


@pytest.mark.parametrize("smiles", [ASPIRIN, "C[C@H](N)/C=C/[13CH3]", "C[N+](C)(C)C.CC(=O)[O-]", "CCN.Cl"])
@pytest.mark.parametrize("v3000", [False, True])
def test_mol_files_are_read(smiles, v3000):
    block = Chem.MolToMolBlock(Chem.MolFromSmiles(smiles), forceV3000=v3000)
    (molecule,) = read_molfile(decoded(block.encode("utf-8-sig")))
    assert (molecule.smiles, molecule.confidence) == (Chem.CanonSmiles(smiles), 1)


def test_aliases_superatoms_and_captions_of_mol_files():
    data = molfile("CCCCC", CHAIN, "A    1", "MeO2C", "A    3", "NHBoc", "A    4", "Example 1", "A    5", "2HCl")
    assert [m.smiles for m in read_molfile(decoded(data))] == [Chem.CanonSmiles("COC(=O)CNC(=O)OC(C)(C)C.Cl.Cl")]
    data = molfile("COC", CHAIN, "M  STY  1   1 SUP", "M  SAL   1  2   2   3", "M  SMT   1 OMe")
    assert [m.smiles for m in read_molfile(decoded(data))] == ["COC"]


def test_variables_of_mol_files():
    bonds = [*CHAIN, (3, 4, 1), (4, 5, 1)]
    data = molfile(
        ["R#", "Y", "R34-(j+h)", "C", "C"], bonds, "A    4", "a|b$;c", "A    5", "OR\\S2", "M  RGP  1   1   7"
    )
    (molecule,) = read_molfile(decoded(data))
    assert molecule.r_groups == ("R2", "R34-(j+h)", "R7", "Y", "a_b__c") and not molecule.inchi
    assert Chem.MolFromSmiles(molecule.smiles).GetNumAtoms() == 6


def test_a_reaction_gives_its_possible_molecules():
    tables = [molfile("CCO", CHAIN), molfile("CFC", CHAIN), molfile("CCN", CHAIN)]
    data = b"$RXN\r\n\r\n\r\n\r\n  2  1\r\n" + b"".join(b"$MOL\r\n" + table for table in tables)
    assert [molecule.smiles for molecule in read_molfile(decoded(data))] == ["CCO", "CCN"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "no MOL file"),
        (b"II*\0\xff\xfe" * 99, "no MOL file"),
        (molfile("CCO", CHAIN)[:150], "damaged"),
        (molfile("CC", CHAIN), "ends at no atom"),
    ],
)
def test_what_is_no_mol_file_is_refused(data, message):
    with pytest.raises(InputError, match=message):
        read_molfile(decoded(data))


def test_a_garbled_mol_file_is_read_or_refused():
    rng, sound = random.Random(0), molfile("CCN", CHAIN, "A    1", "(CH3)2N", "M  CHG  1   3   1", "M  ISO  1   2  13")
    outcomes = set()
    for _ in range(1500):
        data = bytearray(sound)
        for _ in range(rng.randint(1, 4)):
            data[rng.randrange(40, len(data))] = rng.choice(b"0123456789 -+()CHR\n\xff")
        try:
            outcomes.add(all(Chem.MolFromSmiles(molecule.smiles) for molecule in read_molfile(decoded(bytes(data)))))
        except InputError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}
