"""Decides which traced fragments are molecules, and how much there is to doubt about each.

Doubt is about the natural logarithm of the odds against a reading, so doubts add up.
"""

import math
import re
from dataclasses import dataclass, replace

import numpy as np
from rdkit import Chem

from kg_pir.model import Box
from kg_pir.recognisers.molecules.abbreviations import companion
from kg_pir.recognisers.molecules.diagram import Diagram, assemble, best_expansion
from kg_pir.recognisers.molecules.tracing import Fragment, Tracing

# Bond lengths. Ink this near to a structure is probably a part of it that was not understood.
NEAR, FURTHEST_ION = 0.6, 6
# The doubt that even a well printed label has, and that of a bond whose order was changed to suit its labels.
USUAL_DOUBT, REPAIR = 0.3, 1.6
# The doubt about a drawing that has nothing chemical about it, and about a label that cannot be read.
NO_FORMULA, UNREADABLE = 12, 9
# Fragments with more bonds than this are the hatching of a drawing.
MOST_BONDS = 400
# And those with more labels than this that are no formulae are the boxes of a diagram.
MOST_UNREADABLE = 4
# What is rarer in patents than as a misreading: a benzene ring short of a double bond, a carbonyl group short of its
# O, an allene, and sulfur or phosphorus short of a bond.
_UNLIKELY = [
    Chem.MolFromSmarts(smarts)
    for smarts in (
        "[CX4;!H0]1[CX4;!H0][#6X3]=,:[#6X3][#6X3]=,:[#6X3]1",
        "[CX4;!H0]1[#6X3]=,:[#6X3][CX4;!H0][#6X3]=,:[#6X3]1",
        "[CH2]=c",
        "[#6]=C=[#6]",
        "[S,P;!H0;D3,D4,D5]",
    )
]
_CONFIGURATION = re.compile(r"\(?[RS]{1,2}\)?", re.IGNORECASE)


@dataclass
class Candidate:
    """What may be a structure. It has no molecule if it could not be read."""

    mol: Chem.Mol | None
    box: Box
    doubt: float
    bond: float  # the usual length of its bonds
    labelled: bool  # whether it has several labels of elements
    words: int = 0  # how many labels it has, readable or not


def _distance(a: list[complex], b: list[complex]) -> float:
    return float(np.abs(np.subtract.outer(a, b)).min())


def _steps(diagram: Diagram) -> list[complex]:
    places = [complex(node.x, node.y) for node in diagram.nodes]
    return [places[bond.ends[1]] - places[bond.ends[0]] for bond in diagram.bonds]


def _angles(diagram: Diagram) -> list[np.ndarray]:
    """In degrees, between the bonds at each bare corner. Multiple bonds in line have none."""
    spokes: list[list[tuple[complex, int]]] = [[] for _ in diagram.nodes]
    for bond, step in zip(diagram.bonds, _steps(diagram), strict=True):
        spokes[bond.ends[0]].append((step, bond.order))
        spokes[bond.ends[1]].append((-step, bond.order))
    found = []
    for node, around in zip(diagram.nodes, spokes, strict=True):
        if not node.readings and len(around) > 1 and sorted(order for _, order in around) != [1, 3]:
            directions = np.sort(np.angle([step for step, _ in around], deg=True))
            found.append(np.diff(directions, append=directions[0] + 360))
    return found


def _labels(fragment: Fragment) -> int:
    """How many labels have the letter of a common element."""
    return sum(any(g.odds[0] < 0.1 and g.sign in "CNOSPFH" for g in word.capitals) for word in fragment.words.values())


def _oddity(fragment: Fragment, bond: float) -> float:
    """How far the drawing strays from the even lengths and open angles of a formula."""
    diagram, doubt = fragment.diagram, 0.0
    for line, step in zip(diagram.bonds, _steps(diagram), strict=True):
        if not any(diagram.nodes[end].readings for end in line.ends):
            doubt += 2 * (abs(step) < 0.42 * bond) + (abs(step) < 0.6 * bond) + 0.5 * (abs(step) > 1.8 * bond)
            doubt += (line.style == "bold") * (0.5 if line.order == 1 else 0.15)
    corners = _angles(diagram)
    least = np.array([angles.min() for angles in corners])
    doubt += 1.5 * (least < 35).sum() + (least > 155).sum()
    if _labels(fragment) < 2:
        # Without letters, only its regularity tells a hydrocarbon from any other drawing.
        lengths = np.abs(_steps(diagram))
        even = np.mean(np.abs(lengths / np.median(lengths) - 1) < 0.25)
        open_angles = sum(((angles > 98) & (angles < 140)).any() for angles in corners)
        needed = (1, 0.3, 0.55) if _labels(fragment) else (4, 0.5, 0.7)
        doubt += NO_FORMULA * (open_angles < max(needed[0], needed[1] * len(least)) or even < needed[2])
    return float(doubt)


def _full_bonds(fragment: Fragment, tracing: Tracing) -> int:
    return int((np.abs(_steps(fragment.diagram)) > min(0.65 * tracing.bond, 2 * tracing.height)).sum())


def _is_sizeable(fragment: Fragment, tracing: Tracing) -> bool:
    """Brackets, arrows and the strokes of Chinese characters are not."""
    full, bonds = _full_bonds(fragment, tracing), len(fragment.diagram.bonds)
    return full >= 0.6 * bonds and full + _labels(fragment) >= 4 and bonds <= MOST_BONDS


def _label_doubt(diagram: Diagram, n: int) -> float:
    if not diagram.nodes[n].readings:
        return UNREADABLE * (sum(order for order, _ in diagram.links(n)) > 4)
    found = best_expansion(diagram.nodes[n].readings, diagram.links(n))
    return found[1] if found else UNREADABLE


def _repair(diagram: Diagram) -> float:
    """Changes the order of a bond where its labels ask for it: two lines may have run together, or one faded."""
    doubt = 0.0
    doubts = [_label_doubt(diagram, n) for n in range(len(diagram.nodes))]
    for bond in diagram.bonds:
        before, drawn = sum(doubts[n] for n in bond.ends), bond.order
        if before < 0.6 or drawn > 3 or bond.style == "hash":
            continue
        price = 0.3 if bond.style == "bold" else REPAIR
        trials = []
        for order in (max(1, drawn - 1), min(3, drawn + 1)):
            bond.order = order
            trials.append((sum(_label_doubt(diagram, n) for n in bond.ends) + price, bond.order))
        bond.order = min([(before, drawn), *trials])[1]
        if bond.order != drawn:
            doubt += price
            for n in bond.ends:
                doubts[n] = _label_doubt(diagram, n)
    return doubt


def _candidate(fragment: Fragment, tracing: Tracing) -> Candidate:
    diagram, doubt = fragment.diagram, _oddity(fragment, tracing.bond)
    doubts = {n: _label_doubt(diagram, n) for n in fragment.words}
    unreadable = sum(doubt >= UNREADABLE for doubt in doubts.values())
    labelled = _labels(fragment) > max(1, unreadable)
    if doubt >= 2 * NO_FORMULA or unreadable > MOST_UNREADABLE:
        return Candidate(None, fragment.box, 2 * NO_FORMULA, tracing.bond, labelled, len(fragment.words))
    if doubt < NO_FORMULA:
        for n, word in fragment.words.items():
            if doubts[n] > 2 and 1 < word.box.width / word.height < 12 and not word.marks:
                diagram.nodes[n].readings = [*diagram.nodes[n].readings, word.read_as_line()]
        doubt += _repair(diagram)
    doubt += sum(_distance([speck], fragment.ink) < NEAR * tracing.bond for speck in tracing.specks)
    mol = None
    if found := assemble(diagram):
        mol = found[0]
        doubt += sum(max(0, doubt - USUAL_DOUBT) for doubt in found[1])
        doubt += sum(len(mol.GetSubstructMatches(pattern)) for pattern in _UNLIKELY)
    return Candidate(mol, fragment.box, doubt, tracing.bond, labelled, len(fragment.words))


def _companion(fragment: Fragment) -> Chem.Mol | None:
    if not fragment.diagram.bonds and fragment.words:
        word = fragment.words[0]  # it may be in a type of its own
        for text, doubt in replace(word, height=max(glyph.box.height for glyph in word.glyphs)).readings():
            if doubt < 3 and (smiles := companion(text)):
                return Chem.MolFromSmiles(smiles)
    return None


def judge(tracing: Tracing) -> list[Candidate]:
    structures = [fragment for fragment in tracing.fragments if _is_sizeable(fragment, tracing)]
    found = [_candidate(fragment, tracing) for fragment in structures]
    sound = sum(
        _full_bonds(f, tracing) for f, candidate in zip(structures, found, strict=True) if candidate.doubt < NO_FORMULA
    )
    if sound < 0.5 * sum(_full_bonds(fragment, tracing) for fragment in tracing.fragments):
        # Among lines that are no formulae, a zigzag is a spring and a hexagon a nut.
        for fragment, candidate in zip(structures, found, strict=True):
            candidate.doubt += NO_FORMULA * (_labels(fragment) < 2)
    for fragment in tracing.fragments if structures else ():
        distances = [math.inf if other is fragment else _distance(fragment.ink, other.ink) for other in structures]
        distance, nearest = min(distances), found[int(np.argmin(distances))]
        if (beside := _companion(fragment)) and distance < FURTHEST_ION * tracing.bond:
            if nearest.mol:
                nearest.mol, nearest.box = Chem.CombineMols(nearest.mol, beside), nearest.box.union(fragment.box)
        elif distance < NEAR * tracing.bond + tracing.height / 2 * bool(fragment.words):
            readings = () if fragment.diagram.bonds else fragment.diagram.nodes[0].readings
            is_note = readings and (not _labels(fragment) or _CONFIGURATION.fullmatch(readings[0][0]))
            nearest.doubt += 0.3 if is_note else 2 + min(3, len(fragment.words))
    return found
