"""A structure as it is drawn, and the molecule that it stands for."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from rdkit import Chem, rdBase

from kg_pir.model import Box, Molecule
from kg_pir.recognisers.molecules.condensed import UNSTATED_HYDROGEN, Expansion, Item, Link, expand

AROMATIC = 4
_ORDERS = {1: Chem.BondType.SINGLE, 2: Chem.BondType.DOUBLE, 3: Chem.BondType.TRIPLE, AROMATIC: Chem.BondType.AROMATIC}
_STYLES = {"wedge": Chem.BondDir.BEGINWEDGE, "hash": Chem.BondDir.BEGINDASH, "wavy": Chem.BondDir.UNKNOWN}
# What CXSMILES has no room for in a label.
_UNWRITABLE = re.compile(r"[^!-~]|[$;|&]")


@dataclass
class Node:
    """A bare corner, or a label with the ways to read it and the doubt about each. Its y grows downwards."""

    x: float
    y: float
    readings: Sequence[tuple[str, float]] = ()
    element: str = "C"  # of a node without readings
    name: str = ""  # a label that is certain: if it is no formula, it is a variable
    charge: int = 0
    isotope: int = 0


@dataclass
class Bond:
    """A wedge or a hashed wedge has its tip at the first end."""

    ends: tuple[int, int]
    order: int = 1
    style: str = ""
    aims: tuple[float, float] = (0, 0)  # where it meets each label, from 0 at the left to 1 at the right


@dataclass
class Diagram:
    nodes: list[Node] = field(default_factory=list)
    bonds: list[Bond] = field(default_factory=list)

    @cached_property
    def ends(self) -> list[list[tuple[int, int]]]:
        """For each node of the finished diagram, the bonds that end at it, each with the side that does."""
        found: list[list[tuple[int, int]]] = [[] for _ in self.nodes]
        for k, bond in enumerate(self.bonds):
            for side in (0, 1):
                found[bond.ends[side]].append((k, side))
        return found

    def links(self, node: int) -> list[tuple[int, float]]:
        """The order and the aim of each bond at a node. An aromatic bond takes at least one valence."""
        return [(self.bonds[k].order % AROMATIC or 1, self.bonds[k].aims[side]) for k, side in self.ends[node]]


def _add_item(mol: Chem.RWMol, item: Item) -> tuple[int, int]:
    """The atoms at its head and its tail."""
    if item.branch:
        head = _add(mol, item.branch)[0]
        return head, head
    start = mol.GetNumAtoms()
    if item.kind == "group":
        mol.InsertMol(Chem.MolFromSmiles(item.name))
        return start, start if item.valences == (1,) else mol.GetNumAtoms() - 1
    if item.kind == "bond":
        return -1, -1
    atom = (
        Chem.Atom(0 if item.kind == "variable" else 1)
        if item.kind == "variable" or item.name == "D"
        else Chem.Atom(item.name)
    )
    if item.kind == "variable":
        atom.SetProp("atomLabel", item.name)
    elif item.name == "D":
        atom.SetIsotope(2)
    atom.SetFormalCharge(item.charge)
    mol.AddAtom(atom)
    return start, start


def _add(mol: Chem.RWMol, expansion: Expansion) -> list[int]:
    """The atom that each link ends at."""
    atoms = [_add_item(mol, item) for item in expansion.items]
    for a, b, order in expansion.bonds:
        mol.AddBond(atoms[a][1], atoms[b][0], _ORDERS[order])
    return [atoms[n][at_tail] for n, at_tail in expansion.ends]


def best_expansion(
    readings: Sequence[tuple[str, float]], ends: Sequence[tuple[int, float]]
) -> tuple[Expansion, float] | None:
    """The likeliest reading that fits bonds of these orders and aims, with the doubt about it."""
    best, bound = None, math.inf
    for text, doubt in readings:
        if doubt < bound:
            links = tuple(Link(order, min(len(text) - 1, int(aim * len(text)))) for order, aim in ends)
            if (expansion := expand(text, links)) and doubt + expansion.cost < bound:
                best, bound = expansion, doubt + expansion.cost
    return (best, bound) if best else None


def _balance(mol: Chem.RWMol) -> None:
    """Nitro groups and N-oxides are often drawn without their charges."""
    for atom in mol.GetAtoms():
        if atom.GetSymbol() == "N" and atom.GetFormalCharge() == 1:
            around = [other for other in atom.GetNeighbors() if other.GetSymbol() == "O" and other.GetDegree() == 1]
            if not any(other.GetFormalCharge() for other in atom.GetNeighbors()):
                for other in around:
                    if other.GetBonds()[0].GetBondType() == Chem.BondType.SINGLE:
                        other.SetFormalCharge(-1)
                        break


def _with_stereo(mol: Chem.RWMol, places: list[tuple[float, float]]) -> Chem.Mol:
    conformer = Chem.Conformer(mol.GetNumAtoms())
    conformer.Set3D(False)
    for n, (x, y) in enumerate(places):
        conformer.SetAtomPosition(n, (x, -y, 0))
    mol.AddConformer(conformer)
    Chem.AssignChiralTypesFromBondDirs(mol)
    for bond in mol.GetBonds():
        ends = bond.GetBeginAtom(), bond.GetEndAtom()
        # The atoms of one label share a place, which says nothing of cis and trans.
        if bond.GetBondType() == Chem.BondType.DOUBLE and any(
            places[end.GetIdx()] == places[other.GetIdx()]
            for end in ends
            for other in end.GetNeighbors()
            if other.GetAtomicNum() != 1
        ):
            bond.SetBondDir(Chem.BondDir.EITHERDOUBLE)
            bond.SetStereo(Chem.BondStereo.STEREOANY)
    Chem.DetectBondStereochemistry(mol)
    Chem.AssignStereochemistry(mol, cleanIt=True)
    mol.RemoveAllConformers()
    return Chem.RemoveHs(mol)


def assemble(diagram: Diagram) -> tuple[Chem.Mol, list[float]] | None:
    """The molecule and the doubt about each label, or None if a label or a valence makes no sense."""
    mol = Chem.RWMol()
    atom_of: dict[tuple[int, int], int] = {}
    places: list[tuple[float, float]] = []
    doubts = []
    for n, (node, ends) in enumerate(zip(diagram.nodes, diagram.ends, strict=True)):
        start = mol.GetNumAtoms()
        found = best_expansion(node.readings, diagram.links(n))
        if found and not (node.name and found[1] >= UNSTATED_HYDROGEN):
            atoms = _add(mol, found[0])
            doubts.append(found[1])
        elif node.name:
            atoms = [_add_item(mol, Item("variable", _UNWRITABLE.sub("_", node.name), (), 0))[0]] * len(ends)
        elif node.readings:
            return None
        else:
            atoms = [mol.AddAtom(Chem.Atom(node.element))] * len(ends)
        if node.charge:
            mol.GetAtomWithIdx(start).SetFormalCharge(node.charge)
        if node.isotope:
            mol.GetAtomWithIdx(start).SetIsotope(node.isotope)
        atom_of.update(zip(ends, atoms, strict=True))
        places += [(node.x, node.y)] * (mol.GetNumAtoms() - start)
    for k, bond in enumerate(diagram.bonds):
        a, b = atom_of[k, 0], atom_of[k, 1]
        if a == b or mol.GetBondBetweenAtoms(a, b):
            return None
        made = mol.GetBondWithIdx(mol.AddBond(a, b, _ORDERS[bond.order]) - 1)
        if bond.style in _STYLES and bond.order == 1:
            made.SetBondDir(_STYLES[bond.style])
    _balance(mol)
    with rdBase.BlockLogs():
        if Chem.SanitizeMol(mol, catchErrors=True):
            return None
        return _with_stereo(mol, places), doubts


def described(mol: Chem.Mol, confidence: float = 1.0, box: Box | None = None) -> Molecule:
    variables = [atom for atom in mol.GetAtoms() if not atom.GetAtomicNum()]
    if variables:
        smiles = Chem.MolToCXSmiles(mol, Chem.SmilesWriteParams(), Chem.CXSmilesFields.CX_ATOM_LABELS)
        names = sorted({atom.GetProp("atomLabel") for atom in variables if atom.HasProp("atomLabel")})
        return Molecule(smiles, confidence=confidence, r_groups=tuple(names), box=box)
    with rdBase.BlockLogs():
        inchi = Chem.MolToInchi(mol, logLevel=None)
        return Molecule(
            Chem.MolToSmiles(mol), inchi, Chem.InchiToInchiKey(inchi) or "" if inchi else "", confidence, box=box
        )
