"""The methods of pir:similarTo: one descriptor's distance, the searches for a part and a shape, and their fusion."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from kg_pir.descriptors.layouts import directions, rounded
from kg_pir.descriptors.versions import (
    AHDH,
    EMBEDDING,
    EOAC,
    KEYPOINTS,
    OUTLINE,
    PEN,
    SILHOUETTE,
    STROKES,
    VECTORS,
    Version,
)
from kg_pir.errors import QueryError
from kg_pir.graph.vocabulary import PIR, RDF
from kg_pir.indexes.keys import keys_of
from kg_pir.indexes.postings import Example as Keypoints
from kg_pir.indexes.postings import Match
from kg_pir.indexes.vectors import Nearest, Promoted, tags_of
from kg_pir.query import fusion, shapes
from kg_pir.query.charts import by_chart
from kg_pir.query.context import Context
from kg_pir.query.examples import Example
from kg_pir.query.functions import Measure

DEFAULT_METHOD = "fused"
# How far examples are moved from what they should be unlike, as a share of the way between the two.
AVERSION = 0.3
# Strengths of a keypoint match: the least that is listed for a part, and the least that shows the same drawing.
FAINT, VERIFIED = 1.0, 5.0
# Figures that the fusion weighs: those nearest by look, by pen, and the best matched.
BY_LOOK, BY_PEN, BY_KEYPOINTS = 300, 60, 100
# Figures whose shapes are weighed: those nearest by silhouette and, for a mark, by look.
BY_SHAPE, MARKS_BY_LOOK = 400, 100
# The nearest figures that decide whether an image is of a mark.
JURY = 9


def _values(version: Version, examples: Sequence[Example]) -> list[bytes]:
    return [value for example in examples for value in example.values(version)]


@dataclass
class Likeness:
    """One search."""

    context: Context
    liked: Sequence[Example]
    unliked: Sequence[Example]
    matches: dict[str, Match] = field(default_factory=dict)

    def _gap(self, version: Version) -> str | None:
        """Why a search by this descriptor would leave figures out, if it would."""
        if count := self.context.view.lacking[version.name]:
            return (
                f"{count:,} figure(s) have no pir:{version.name}, or one that is malformed or of another version "
                f"than pir:{version.datatype}; `kg-pir reindex` computes it from their images"
            )
        if not all(example.has(version) for example in (*self.liked, *self.unliked)):
            return f"the example has no pir:{version.name}"
        return None

    def _require(self, version: Version) -> None:
        for example in (*self.liked, *self.unliked):
            example.check(version)
        if gap := self._gap(version):
            raise QueryError(gap)

    def _usable(self, version: Version) -> bool:
        gap = self._gap(version)
        if gap and (self.context.view.indexes[version.name].size or not self.context.view.is_current):
            self.context.notice(f"searched without the {version.name}, since {gap}")
        return not gap

    def _look(self) -> Version:
        """The best descriptor of a whole figure that all figures have."""
        version = next(filter(self._usable, (EMBEDDING, AHDH, EOAC)), AHDH)
        self._require(version)
        return version

    def _vectors(self, version: Version, examples: Sequence[Example]) -> np.ndarray:
        return np.frombuffer(b"".join(_values(version, examples)), np.uint8).reshape(-1, version.length)

    def _nearest(self, version: Version) -> Nearest:
        vectors = self._vectors(version, self.liked)
        if self.unliked:
            vectors = rounded(vectors + AVERSION * (vectors - self._vectors(version, self.unliked).mean(axis=0)))
        return self.context.view.vectors[version.name].nearest(vectors, Measure(version, True).cost)

    def _matches(self, least: float) -> list[Match]:
        sought = [Keypoints.of(value, example.region) for example in self.liked for value in example.values(KEYPOINTS)]
        matches = self.context.view.keypoints.search(sought, least)
        self.matches |= {match.subject: match for match in matches}
        self.context.note(f"found the keypoints in {len(matches):,} figures")
        return matches

    def by_vector(self, version: Version) -> Nearest:
        self._require(version)
        return self._nearest(version)

    def part(self) -> Nearest:
        self.liked = [example.as_detail() for example in self.liked]
        self._require(KEYPOINTS)
        scores = {match.subject: match.certainty for match in self._matches(FAINT)}
        return Promoted.over(self._nearest(self._look()), scores)

    def strokes(self) -> Nearest:
        self._require(STROKES)
        view = self.context.view
        hits = view.strokes.search(_values(STROKES, self.liked), _values(STROKES, self.unliked), AVERSION)
        # Every figure is scored. The vector index is there for its filters.
        figures = view.vectors[AHDH.name].nearest([bytes(AHDH.length)], Measure(AHDH, True).cost)
        return Promoted(figures.parts, figures.cost, hits)

    def _by_shape(self, others: Mapping[str, float] | None = None) -> Nearest:
        """Of a sketch or, with the figures found in other ways and the certainty of their keypoints, of a mark."""
        wanted = (SILHOUETTE, OUTLINE) if others is None else (SILHOUETTE, OUTLINE, EMBEDDING)
        versions, view = list(filter(self._usable, wanted)), self.context.view
        self._require(first := versions[0] if versions else SILHOUETTE)
        nearest, has_strokes = self._nearest(first), self._usable(STROKES)
        if not (subjects := list(dict.fromkeys([*nearest.best(BY_SHAPE).subjects(), *(others or ())]))):
            return nearest
        found = shapes.Shapes({version.name: view.vectors[version.name].vectors_of(subjects) for version in versions})

        def likeness(examples: Sequence[Example]) -> tuple[np.ndarray, np.ndarray]:
            given = shapes.Shapes({version.name: self._vectors(version, examples) for version in versions})
            strokes = view.strokes.likeness(_values(STROKES, examples) if has_strokes else [], subjects)
            return shapes.likeness(given, found, strokes)

        unliked = likeness(self.unliked)[0] if self.unliked else np.zeros(len(subjects))
        shared = np.array([(others or {}).get(subject, 0.0) for subject in subjects])
        scores = shapes.scores(found, likeness(self.liked), unliked, shared, is_sketch=others is None)
        self.context.note(f"compared the shapes of {len(subjects):,} figures")
        return Promoted.over(nearest, dict(zip(subjects, scores.tolist(), strict=True)))

    def sketch(self) -> Nearest:
        return self._by_shape()

    def _is_of_marks(self, by_look: Nearest) -> bool:
        """Whether the examples are marks. An image is taken for one if most of the figures nearest to it are."""
        marks = by_look.with_any(tags_of(str(RDF.type), [str(PIR.Trademark)]))
        if not marks.size:
            return False
        stored = [example.figure for example in self.liked if example.figure]
        keys = np.unique(keys_of(stored) if stored else by_look.best(JURY).keys)
        return 2 * marks.within(keys).size > len(keys)

    def fused(self) -> Nearest:
        if all(example.region for example in self.liked):
            return self.part()
        if all(example.has(OUTLINE) and not example.literals[AHDH.name] for example in self.liked):
            return self.sketch()
        look = self._look()
        by_look = self._nearest(look)
        matches = self._matches(VERIFIED)[:BY_KEYPOINTS] if self._usable(KEYPOINTS) else []
        certainty = {match.subject: match.certainty for match in matches}
        if self._is_of_marks(by_look) and any(map(self._usable, (SILHOUETTE, OUTLINE))):
            return self._by_shape(dict.fromkeys(by_look.best(MARKS_BY_LOOK).subjects(), 0.0) | certainty)
        if look is not EMBEDDING and not matches:
            return by_look
        index, versions = self.context.view.vectors, [look, *[PEN] * (look is EMBEDDING and self._usable(PEN))]
        near = by_look.best(BY_LOOK).subjects()
        by_pen = self._nearest(PEN).best(BY_PEN).subjects() if PEN in versions else []
        subjects = list(dict.fromkeys([*near, *by_pen, *certainty]))
        shared = np.array([certainty.get(subject, 0.0) for subject in subjects])
        if look is EMBEDDING:
            found, liked, unliked = (
                [directions(vectors(version)) for version in versions]
                for vectors in (
                    lambda version: index[version.name].vectors_of(subjects),
                    lambda version: self._vectors(version, self.liked),
                    lambda version: self._vectors(version, self.unliked),
                )
            )
            scores = fusion.fused(found, liked, unliked, shared)
        else:
            scores = fusion.by_ranks(-np.arange(len(subjects)), shared)
        self.context.note(f"fused the ranks of {len(subjects):,} figures")
        return Promoted.over(by_look, dict(zip(subjects, scores.tolist(), strict=True)))


def _by(version: Version) -> Callable[[Likeness], Nearest]:
    return lambda search: search.by_vector(version)


METHODS: dict[str, Callable[[Likeness], Nearest]] = {
    "fused": Likeness.fused,
    "part": Likeness.part,
    "sketch": Likeness.sketch,
    "strokes": Likeness.strokes,
    "flowchart": lambda search: by_chart(search.context, search.liked, search.unliked, AVERSION),
    **{name: _by(version) for name, version in VECTORS.items()},
}
