"""Decides which traced fragments are molecules, and how much there is to doubt about each."""

from dataclasses import dataclass

import numpy as np
from rdkit import Chem

from kg_pir.model import Box
from kg_pir.recognisers.molecules.abbreviations import companion
from kg_pir.recognisers.molecules.diagram import assemble
from kg_pir.recognisers.molecules.tracing import Fragment, Tracing

# Bond lengths. Ink this near to a structure is probably a part of it that was not understood.
NEAR = 0.6


@dataclass
class Candidate:
    """What may be a structure. It has no molecule if it could not be read."""

    mol: Chem.Mol | None
    box: Box
    doubt: float
    bond: float  # the usual length of its bonds
    labelled: bool  # whether it has the label of an element


def _distance(a: Fragment, b: Fragment) -> float:
    return float(np.abs(np.subtract.outer(a.ink, b.ink)).min())


def _oddity(fragment: Fragment, bond: float) -> float:
    """How far the drawing strays from the even lengths and open angles of a formula."""
    nodes, doubt = fragment.diagram.nodes, 0.0
    spokes: list[list[complex]] = [[] for _ in nodes]
    for line in fragment.diagram.bonds:
        a, b = line.ends
        step = complex(nodes[b].x - nodes[a].x, nodes[b].y - nodes[a].y)
        spokes[a].append(step)
        spokes[b].append(-step)
        if not nodes[a].readings and not nodes[b].readings:
            doubt += 2 * (abs(step) < 0.42 * bond) + (abs(step) < 0.6 * bond) + 0.5 * (abs(step) > 1.8 * bond)
    for node, steps in zip(nodes, spokes, strict=True):
        if not node.readings and len(steps) > 1:
            angles = np.sort(np.angle(steps))
            doubt += 1.5 * (np.diff(angles, append=angles[0] + 2 * np.pi).min() < 0.6)
    return float(doubt)


def _labels(fragment: Fragment) -> int:
    """How many labels have the letter of a common element."""
    return sum(any(g.odds[0] < 0.1 and g.sign in "CNOSPFH" for g in word.capitals) for word in fragment.words.values())


def _is_sizeable(fragment: Fragment, tracing: Tracing) -> bool:
    """Brackets, arrows and the strokes of Chinese characters are not."""
    diagram = fragment.diagram
    places = [complex(node.x, node.y) for node in diagram.nodes]
    full = sum(abs(places[b.ends[0]] - places[b.ends[1]]) > 0.65 * tracing.bond for b in diagram.bonds)
    return full >= 0.6 * len(diagram.bonds) and full + _labels(fragment) >= 4


def _companion(fragment: Fragment) -> Chem.Mol | None:
    if not fragment.diagram.bonds and fragment.words:
        for text, doubt in fragment.diagram.nodes[0].readings:
            if doubt < 3 and (smiles := companion(text)):
                return Chem.MolFromSmiles(smiles)
    return None


def judge(tracing: Tracing) -> list[Candidate]:
    structures = [fragment for fragment in tracing.fragments if _is_sizeable(fragment, tracing)]
    found = []
    for fragment in structures:
        mol, doubts = assemble(fragment.diagram) or (None, [])
        found.append(
            Candidate(
                mol,
                fragment.box,
                sum(max(0, doubt - 0.3) for doubt in doubts) + _oddity(fragment, tracing.bond),
                tracing.bond,
                _labels(fragment) > 0,
            )
        )
    for fragment in tracing.fragments if structures else ():
        distance, n = min(
            ((_distance(fragment, other), n) for n, other in enumerate(structures) if other is not fragment),
            default=(np.inf, 0),
        )
        nearest = found[n]
        if (beside := _companion(fragment)) and distance < 6 * tracing.bond:
            if nearest.mol:
                nearest.mol, nearest.box = Chem.CombineMols(nearest.mol, beside), nearest.box.union(fragment.box)
        elif distance < NEAR * tracing.bond + tracing.height / 2 * bool(fragment.words):
            is_number = (
                not fragment.diagram.bonds and fragment.words and fragment.diagram.nodes[0].readings[0][0].isdigit()
            )
            small = max(fragment.box.width, fragment.box.height) < 0.25 * tracing.bond
            nearest.doubt += 0.3 if is_number or small else 2
    return found
