"""The functions pir:hasSubstructure and pir:tanimoto, and the rankings by which the planner serves them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from pyoxigraph import Literal, NamedNode, Store

from kg_pir.descriptors.versions import Version
from kg_pir.errors import QueryError
from kg_pir.graph.access import resolved, subjects_of, values_of
from kg_pir.graph.vocabulary import PIR, short
from kg_pir.indexes.keys import Listed
from kg_pir.indexes.molecules import FINGERPRINTS, MoleculeIndex
from kg_pir.notation import chemistry


def _smiles(graph: Store, term: Any) -> list[str]:
    """A literal itself, or those of a molecule."""
    if isinstance(term, Literal):
        return [term.value]
    values = values_of(graph, term, PIR.smiles) or values_of(graph, resolved(graph, term) or term, PIR.smiles)
    return [value.value for value in values if isinstance(value, Literal)]


def _molecules(graph: Store, term: Any) -> list[Any]:
    """A mistyped molecule fails the query. One that the store holds must not fail every search, and matches nothing."""
    found = [molecule for text in _smiles(graph, term) if (molecule := chemistry.recent(text)) is not None]
    if not found and isinstance(term, Literal) and not subjects_of(graph, PIR.smiles, term):
        chemistry.molecule(term.value)
    if not found and isinstance(term, NamedNode) and values_of(graph, term, PIR.molecule):
        raise QueryError(f"{term} is a figure: give the functions of molecules its pir:molecule")
    return found


@lru_cache(chemistry.RECENT)
def _fingerprint(molecule: Any) -> tuple[np.ndarray, int]:
    words = chemistry.fingerprint(molecule)
    return words, int(np.bitwise_count(words).sum())


def _holds(graph: Store, whole: Any, part: Any) -> bool:
    patterns = list(map(chemistry.pattern, _smiles(graph, part)))
    return any(molecule.HasSubstructMatch(pattern) for molecule in _molecules(graph, whole) for pattern in patterns)


def _tanimoto(graph: Store, *terms: Any) -> float:
    ones, others = (list(map(_fingerprint, _molecules(graph, term))) for term in terms)
    shares = (chemistry.tanimoto(int(np.bitwise_count(a & b).sum()), m, n) for a, m in ones for b, n in others)
    return float(max(shares, default=0))


@dataclass(frozen=True)
class MoleculeMeasure:
    """To the planner, a match of a substructure is a similarity of 1."""

    name: NamedNode
    of: Callable[[Store, Any, Any], bool | float]
    is_test: bool  # its value is true or false, and the order of its arguments matters
    version: Version = FINGERPRINTS
    is_similarity: bool = True

    def call(self, graph: Store, arguments: tuple[Any, ...]) -> bool | float:
        if len(arguments) != 2:
            raise QueryError(f"{short(self.name)} takes two arguments, not {len(arguments)}")
        return self.of(graph, *arguments)

    def ranking(self, graph: Store, index: MoleculeIndex, example: Any) -> Listed | None:
        """None if the example is not just one structure."""
        if self.is_test:
            structures = list(map(chemistry.pattern, _smiles(graph, example)))
        else:
            structures = _molecules(graph, example)
        return (index.may_hold if self.is_test else index.nearest)(structures[0]) if len(structures) == 1 else None


MOLECULE_MEASURES = {
    measure.name: measure
    for measure in (MoleculeMeasure(PIR.hasSubstructure, _holds, True), MoleculeMeasure(PIR.tanimoto, _tanimoto, False))
}
