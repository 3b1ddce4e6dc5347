"""The methods of pir:similarTo: one descriptor's distance, the search for a part, and the fusion of them all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from kg_pir.descriptors.layouts import directions, rounded
from kg_pir.descriptors.versions import AHDH, EMBEDDING, EOAC, KEYPOINTS, PEN, STROKES, VECTORS, Version
from kg_pir.errors import QueryError
from kg_pir.indexes.postings import Example as Keypoints
from kg_pir.indexes.postings import Match
from kg_pir.indexes.vectors import Nearest, Promoted
from kg_pir.query import fusion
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
        content = b"".join(value for example in examples for value in example.values(version))
        return np.frombuffer(content, np.uint8).reshape(-1, version.length)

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
        liked, unliked = (
            [value for example in examples for value in example.values(STROKES)]
            for examples in (self.liked, self.unliked)
        )
        # Every figure is scored. The vector index is there for its filters.
        figures = view.vectors[AHDH.name].nearest([bytes(AHDH.length)], Measure(AHDH, True).cost)
        return Promoted(figures.parts, figures.cost, view.strokes.search(liked, unliked, AVERSION))

    def fused(self) -> Nearest:
        if all(example.region for example in self.liked):
            return self.part()
        look = self._look()
        by_look = self._nearest(look)
        matches = self._matches(VERIFIED)[:BY_KEYPOINTS] if self._usable(KEYPOINTS) else []
        if look is not EMBEDDING and not matches:
            return by_look
        index, versions = self.context.view.vectors, [look, *[PEN] * (look is EMBEDDING and self._usable(PEN))]
        matched = [match.subject for match in matches]
        near = by_look.best(BY_LOOK).subjects()
        by_pen = self._nearest(PEN).best(BY_PEN).subjects() if PEN in versions else []
        subjects = list(dict.fromkeys([*near, *by_pen, *matched]))
        certainty = {match.subject: match.certainty for match in matches}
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
    "strokes": Likeness.strokes,
    "flowchart": lambda search: by_chart(search.context, search.liked, search.unliked, AVERSION),
    **{name: _by(version) for name, version in VECTORS.items()},
}
