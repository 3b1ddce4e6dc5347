"""The figures that a term stands for when it is given as an example."""

from dataclasses import dataclass, replace
from typing import Any

from pyoxigraph import BlankNode, NamedNode

from kg_pir.descriptors.versions import KEYPOINTS, VERSIONS, Version
from kg_pir.errors import QueryError
from kg_pir.graph.access import subjects_of, values_of
from kg_pir.graph.terms import bytes_of, descriptor_literal, parse_region
from kg_pir.graph.vocabulary import PIR
from kg_pir.model import Box, Flowchart
from kg_pir.query.context import Context
from kg_pir.query.functions import decoded


@dataclass(frozen=True)
class Example:
    """One figure, by its descriptors."""

    literals: dict[str, list[Any]]
    figure: str | None = None  # the stored one, in N-Triples form
    region: Box | None = None  # the part of its picture that is meant, in percentages
    uncut: list[Any] | None = None  # of a query image's figures, the first has the whole image's keypoints
    chart: Flowchart | None = None  # of a query image

    def values(self, version: Version) -> list[bytes]:
        return [value for literal in self.literals[version.name] if (value := bytes_of(literal, version))]

    def has(self, version: Version) -> bool:
        return bool(self.values(version)) or (version is KEYPOINTS and self.uncut is not None)

    def check(self, version: Version) -> None:
        """Raises if the index cannot be searched with one of these descriptors."""
        for literal in self.literals[version.name]:
            if version.is_vector and not bytes_of(literal, version) and len(decoded(literal, version)):
                raise QueryError(
                    f"descriptors of different versions cannot be compared: {literal.datatype} "
                    f"and {PIR[version.datatype]}"
                )

    def as_detail(self) -> Example:
        return self if self.uncut is None else replace(self, literals=self.literals | {KEYPOINTS.name: self.uncut})


def _split(term: Any) -> tuple[Any, Box | None]:
    """An IRI less its media fragment, and the region that this names."""
    if not (isinstance(term, NamedNode) and "#xywh=" in term.value):
        return term, None
    whole, _, fragment = term.value.partition("#xywh=")
    if not fragment.startswith("percent:"):
        raise QueryError(f"the region of {term} must be given as #xywh=percent:X,Y,WIDTH,HEIGHT")
    return NamedNode(whole), parse_region(fragment)


def examples_of(term: Any, context: Context) -> list[Example]:
    """Those of a figure, a sheet, a document, a query image or a descriptor. A figure with no drawing gives none."""
    functions, (term, region) = context.functions, _split(term)
    if not isinstance(term, NamedNode | BlankNode):
        datatype = term.datatype.value.removeprefix(PIR.iri)
        named = datatype.partition("-")[0] if datatype.partition("-")[0] in VERSIONS else None
        return [Example({name: [term] * (named in (name, None)) for name in VERSIONS})]
    if isinstance(term, NamedNode) and (image := functions.images.find(term.value)):
        uncut = [descriptor_literal(KEYPOINTS.name, image.keypoints)] if image.keypoints else None
        return [
            Example(
                {name: [descriptor_literal(name, figure[name])] if name in figure else [] for name in VERSIONS},
                region=region,
                uncut=uncut and uncut * (n == 0),
                chart=image.charts.get(n),
            )
            for n, figure in enumerate(image.figures)
        ]

    def described(figure: Any) -> list[Example]:
        literals = {name: values_of(context.view.graph, figure, PIR[name]) for name in VERSIONS}
        return [Example(literals, str(figure), region)] * any(literals.values())

    whole = functions.resolved(term)
    if own := described(whole):
        return own
    if region:
        raise QueryError(f"{term} has no picture: a region can be of a figure or a query image only")
    figures = {
        figure
        for link in (PIR.sheet, PIR.textPage, PIR.document)
        for figure in subjects_of(context.view.graph, link, whole)
    }
    return [example for figure in sorted(figures, key=str) for example in described(figure)]
