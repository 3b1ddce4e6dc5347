"""MOL files, as USPTO packages carry them beside the pictures of their formulae.

They are ChemDraw's exports of whatever was drawn: labels stand in aliases or overflow the symbol's column, and
captions are atoms without bonds. RDKit refuses many, so the atoms and bonds are read here, as a diagram.
"""

import re
from dataclasses import replace

from rdkit import Chem, rdBase
from scipy.cluster.hierarchy import DisjointSet

from kg_pir.errors import InputError
from kg_pir.model import Molecule
from kg_pir.recognisers.molecules.abbreviations import companion
from kg_pir.recognisers.molecules.diagram import AROMATIC, Bond, Diagram, Node, assemble, described

_COUNTS = re.compile(r"([ \d]{2}\d)([ \d]{2}\d)[ \d]*(V[23]000)?\s*")
_ATOM = re.compile(r"(.{10})(.{10}).{10} (\S+)(?: +-?\d+ +(\d))?")
_STYLES = {1: "wedge", 4: "wavy", 6: "hash"}
# ChemDraw's marks for subscripts, superscripts and plain type.
_TYPE_MARKS = re.compile(r"\\[sSn]|[\^\s]")
_PRIMES = str.maketrans({"′": "'", "’": "'", "″": "''", '"': "''", "−": "-", "—": "-"})


def _pairs(line: str) -> list[tuple[int, int]]:
    """The atoms, counted from 0, and the values of a line of properties."""
    numbers = [int(number) for number in line[9:].split()]
    return [(atom - 1, value) for atom, value in zip(numbers[::2], numbers[1::2], strict=True)]


def _diagram(lines: list[str], atoms: int, bonds: int) -> Diagram:
    nodes, labels, diagram = [], [], Diagram()
    for line in lines[:atoms]:
        if not (match := _ATOM.match(line)):
            raise ValueError(f"{line[:40]!r} is no atom")
        code = int(match[4] or 0)
        nodes.append(Node(float(match[1]), -float(match[2]), charge=4 - code if code else 0))
        labels.append(match[3])
    for line in lines[atoms : atoms + bonds]:
        a, b, order = int(line[:3]) - 1, int(line[3:6]) - 1, int(line[6:9])
        if not (0 <= a < len(nodes) and 0 <= b < len(nodes)):
            raise ValueError(f"the bond {line[:9]!r} ends at no atom")
        style = _STYLES.get(int(line[9:12].strip() or 0), "")
        leftwards = float(nodes[b].x < nodes[a].x)
        diagram.bonds.append(Bond((a, b), order if 0 < order <= AROMATIC else 1, style, (1 - leftwards, leftwards)))
    if len(nodes) < atoms or len(diagram.bonds) < bonds:
        raise ValueError("it ends early")
    aliased, rest = set(), iter(lines[atoms + bonds :])
    for line in rest:
        if line.startswith("M  END"):
            break
        if line.startswith("A  "):
            if alias := _TYPE_MARKS.sub("", next(rest, "")).translate(_PRIMES):
                labels[n := int(line[3:]) - 1] = alias
                aliased.add(n)
        elif line[:6] in ("M  CHG", "M  ISO", "M  RGP"):
            for n, value in _pairs(line):
                if line[3] == "C":
                    nodes[n].charge = value
                elif line[3] == "I":
                    nodes[n].isotope = value
                elif n not in aliased:
                    labels[n] = f"R{value}"
    # A superatom's own atoms are all in the file, so its S-group needs no reading.
    for n, (node, label) in enumerate(zip(nodes, labels, strict=True)):
        if n not in aliased and label in _ELEMENTS:
            node.element = label
        else:
            node.readings, node.name = [(label, 0)], label
            node.charge = 0 if re.search("[+-]", label) else node.charge
    return replace(diagram, nodes=nodes)


# In a patent's formulae, these are variables or groups far more often than elements.
_AMBIGUOUS = {"Ar", "Y", "W", "V", "U", "Ac", "Pr", "Ra", "Rb", "Re"}
_ELEMENTS = set(map(Chem.GetPeriodicTable().GetElementSymbol, range(1, 104))) - _AMBIGUOUS


def _parts(diagram: Diagram) -> list[Diagram]:
    linked = DisjointSet(range(len(diagram.nodes)))
    for bond in diagram.bonds:
        linked.merge(*bond.ends)
    parts: dict[int, Diagram] = {}
    numbers = []
    for n, node in enumerate(diagram.nodes):
        numbers.append(len(nodes := parts.setdefault(linked[n], Diagram()).nodes))
        nodes.append(node)
    for bond in diagram.bonds:
        parts[linked[bond.ends[0]]].bonds.append(replace(bond, ends=(numbers[bond.ends[0]], numbers[bond.ends[1]])))
    return list(parts.values())


def _molecules(diagram: Diagram) -> list[Molecule]:
    """Ions and acids that stand alone go with the nearest structure. Captions and impossibilities are left out."""
    parts = _parts(diagram)
    drawn = [(part, found[0]) for part in parts if part.bonds and (found := assemble(part))]
    mols = [mol for _, mol in drawn]
    loose = [
        (part, mol)
        for part, mol in drawn
        if Chem.GetFormalCharge(mol) < 0 and any(Chem.GetFormalCharge(m) > 0 for m in mols)
    ]
    drawn = [pair for pair in drawn if pair not in loose]
    for part in parts:
        node = part.nodes[0]
        if not part.bonds and node.name and (smiles := companion(node.name)):
            loose.append((part, Chem.MolFromSmiles(smiles)))
        elif not part.bonds and node.element not in ("C", "H") and (found := assemble(part)):
            loose.append((part, found[0]))
    mols = [mol for _, mol in drawn]
    for part, mol in loose if drawn else ():
        at = part.nodes[0]
        nearest = min(
            range(len(drawn)), key=lambda n: min(abs(complex(o.x - at.x, o.y - at.y)) for o in drawn[n][0].nodes)
        )
        mols[nearest] = Chem.CombineMols(mols[nearest], mol)
    return [described(mol) for mol in mols]


def _as_v2000(lines: list[str]) -> list[str]:
    with rdBase.BlockLogs():
        mol = Chem.MolFromMolBlock("\n".join(["", "", "", *lines]), sanitize=False, removeHs=False, strictParsing=False)
        if mol is None or max(mol.GetNumAtoms(), mol.GetNumBonds()) > 999:
            raise ValueError("its V3000 table is unreadable, or has over 999 atoms or bonds")
        Chem.ReapplyMolBlockWedging(mol)
        return Chem.MolToMolBlock(mol, kekulize=False).splitlines()[3:]


def read_molfile(text: str) -> tuple[Molecule, ...]:
    """The structures of a MOL file, or of all the tables of an RXN or SD file."""
    found: list[Molecule] = []
    tables = 0
    for record in re.split(r"(?m)^(?:\$MOL|\$\$\$\$)\s*?$", text)[text.startswith("$RXN") :]:
        lines = record.splitlines()
        # The counts are on the fourth line, unless an editor has added or dropped an empty one.
        start = next((n for n in (3, 4, 2, 1, 0, 5) if n < len(lines) and _COUNTS.fullmatch(lines[n])), None)
        if start is not None:
            tables += 1
            try:
                lines = _as_v2000(lines[start:]) if "V3000" in lines[start] else lines[start:]
                found += _molecules(_diagram(lines[1:], int(lines[0][:3]), int(lines[0][3:6])))
            except (ValueError, IndexError, OverflowError, RuntimeError) as error:
                raise InputError(f"it is a damaged MOL file ({error})") from None
    if not tables:
        raise InputError("it is no MOL file: its fourth line does not count atoms and bonds")
    return tuple(found)
