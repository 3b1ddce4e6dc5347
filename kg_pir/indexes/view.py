"""A graph together with the indexes that agree with it."""

import shutil
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import chain, groupby, islice
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
from pyoxigraph import Literal, NamedNode, Quad, Store

from kg_pir.descriptors.versions import ALL_VERSIONS, KEYPOINTS, MEANING, STROKES, VECTORS, VERSIONS
from kg_pir.graph.terms import bytes_of
from kg_pir.graph.vocabulary import DEFAULT, PIR, RDF
from kg_pir.indexes import charts, dossiers
from kg_pir.indexes.keys import keys_of
from kg_pir.indexes.molecules import FINGERPRINTS, MoleculeIndex, molecule_rows
from kg_pir.indexes.postings import KeypointIndex
from kg_pir.indexes.segments import Index, Row
from kg_pir.indexes.strokes import StrokeIndex
from kg_pir.indexes.text import PROPERTIES, TextIndex
from kg_pir.indexes.vectors import TAGGING, VectorIndex, tags_of

# A change to any other property leaves the indexes as they are.
INDEXED = frozenset(
    [*TAGGING, *PROPERTIES, *dossiers.PROPERTIES, *charts.PROPERTIES, PIR.smiles, *(PIR[name] for name in VERSIONS)]
)


class View:
    def __init__(self, folder: Path, graph: Store) -> None:
        self.folder, self.graph = folder, graph

    @cached_property
    def text(self) -> TextIndex:
        return TextIndex(self.folder / "text")

    @cached_property
    def vectors(self) -> dict[str, VectorIndex]:
        return {name: VectorIndex(self.folder / version.datatype, version) for name, version in VECTORS.items()}

    @cached_property
    def keypoints(self) -> KeypointIndex:
        return KeypointIndex(self.folder / KEYPOINTS.datatype)

    @cached_property
    def strokes(self) -> StrokeIndex:
        return StrokeIndex(self.folder / STROKES.datatype)

    @cached_property
    def charts(self) -> charts.ChartIndex:
        return charts.ChartIndex(self.folder / charts.CHARTS.datatype)

    @cached_property
    def molecules(self) -> MoleculeIndex:
        return MoleculeIndex(self.folder / FINGERPRINTS.datatype)

    @cached_property
    def _documents(self) -> dossiers.DossierIndex:
        return dossiers.DossierIndex(self.folder / MEANING.datatype)

    @cached_property
    def catalogue(self) -> dossiers.Catalogue:
        return dossiers.Catalogue(self._documents)

    @property
    def _folders(self) -> set[Path]:
        return {self.folder / version.datatype for version in (*ALL_VERSIONS.values(), charts.CHARTS, FINGERPRINTS)}

    @property
    def indexes(self) -> dict[str, Index[Any]]:
        """Those of figures."""
        return {**self.vectors, KEYPOINTS.name: self.keypoints, STROKES.name: self.strokes}

    @cached_property
    def lacking(self) -> dict[str, int]:
        """For each descriptor, how many of the figures that have any descriptor have none of this version."""
        held = {name: index.keys(regular=True) for name, index in self.indexes.items()}
        every = [keys for index in self.indexes.values() if len(keys := index.keys())]
        # Equal sums of keys mean equal sets, which spares sorting them in the usual case.
        if len({(len(keys), keys.sum()) for keys in (*every, *held.values()) if len(keys)}) > 1:
            every, held = [np.unique(np.concatenate(every))], {name: np.unique(keys) for name, keys in held.items()}
        count = len(every[0]) if every else 0
        return {name: count - len(keys) for name, keys in held.items()}

    @property
    def is_current(self) -> bool:
        """Whether the indexes are of this release's descriptors."""
        return all(folder.exists() for folder in self._folders)

    def refresh(self, subjects: Collection[Any] | None) -> None:
        """Brings the indexes up to date for these subjects or, given None, for the whole graph."""
        subjects = subjects if self.is_current else None
        if subjects is not None and not subjects:
            return
        for cached in ("lacking", "catalogue"):
            vars(self).pop(cached, None)
        indexed = self.text.searcher.num_docs + sum(index.size for index in self.vectors.values())
        # Reading a whole property is several times as fast, for each statement, as looking subjects up.
        whole = subjects is None or len(subjects) > max(20_000, indexed)
        subjects = None if whole or subjects is None else charts.with_owners(self.graph, subjects)
        keys = None if subjects is None else keys_of(map(str, subjects))
        known = defaultdict(list)
        for subject in subjects or ():
            for quad in self.graph.quads_for_pattern(subject, None, None, DEFAULT):
                known[quad.predicate].append(quad)

        def quads(predicate: NamedNode) -> Iterable[Quad]:
            return self.graph.quads_for_pattern(None, predicate, None, DEFAULT) if whole else known[predicate]

        texts = _texts(chain.from_iterable(map(quads, PROPERTIES)))
        first = list(islice(texts, 1))
        if first or keys is None or self.text.holds_any(keys):
            self.text.replace(keys, chain(first, texts))
        tags: dict[str, list[int]] = {}
        rows = {
            name: [
                Row(subject := str(q.subject), bytes_of(q.object, version), tags.setdefault(subject, []))
                for q in quads(PIR[name])
            ]
            for name, version in VECTORS.items()
        }
        for predicate in TAGGING if tags else ():
            # Statements come sorted by object, so one tag serves many.
            for value, group in groupby(quads(predicate), attrgetter("object")):
                (tag,) = tags_of(str(predicate), [str(value)]).tolist()
                for quad in group:
                    tags.get(str(quad.subject), []).append(tag)
        for name, index in self.vectors.items():
            index.replace(keys, rows.pop(name))
        for name, other in self.indexes.items():
            if name not in VECTORS:
                other.replace(keys, (Row(str(q.subject), bytes_of(q.object, other.version)) for q in quads(PIR[name])))
        self.charts.replace(keys, charts.chart_rows(self.graph, {quad.subject for quad in quads(PIR.node)}))
        self.molecules.replace(
            keys, molecule_rows((subject, text.value) for subject, _, text in _texts(quads(PIR.smiles)))
        )
        typed = self.graph.quads_for_pattern(None, RDF.type, PIR.Document, DEFAULT) if whole else known[RDF.type]
        self._documents.replace(
            keys, dossiers.dossier_rows(quads, (q.subject for q in typed if q.object == PIR.Document))
        )
        for stale in set(self.folder.glob("*-v*")) - self._folders:
            shutil.rmtree(stale)


def _texts(quads: Iterable[Quad]) -> Iterator[tuple[str, NamedNode, Literal]]:
    return ((str(quad.subject), quad.predicate, value) for quad in quads if isinstance(value := quad.object, Literal))
