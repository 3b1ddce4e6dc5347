"""The ontology: loading it into a store, and reading the Figure hierarchy and its cues back."""

import hashlib
from functools import cache
from importlib.resources import files
from typing import Any

import pyoxigraph as ox

from kg_pir.descriptors.versions import ALL_VERSIONS
from kg_pir.graph.access import select
from kg_pir.graph.vocabulary import OWL, PIR, RDF, RDFS
from kg_pir.model import Cue

ONTOLOGY = ox.NamedNode(PIR.iri.rstrip("#"))
SHAPES = "shapes.ttl"
# Above that of every shipped class: a curator's cue is meant to win.
UNSTATED_PRECEDENCE = 100


@cache
def shipped() -> list[ox.Quad]:
    """The Turtle files, a description of each descriptor's version, and last a digest of them all."""
    turtle = sorted(
        (file for file in files("kg_pir.ontology").iterdir() if file.name.endswith(".ttl") and file.name != SHAPES),
        key=str,
    )
    quads = [quad for file in turtle for quad in ox.parse(file.read_bytes(), ox.RdfFormat.TURTLE)]
    for version in ALL_VERSIONS.values():
        datatype = PIR[version.datatype]
        quads += [
            ox.Quad(datatype, RDF.type, RDFS.Datatype),
            ox.Quad(datatype, RDFS.label, ox.Literal(version.title, language="en")),
            ox.Quad(datatype, PIR.length, ox.Literal(version.length)),
        ]
        for name, value in version.parameters.items():
            parameter = PIR[f"{version.datatype}-{name}"]
            quads += [
                ox.Quad(datatype, PIR.parameter, parameter),
                ox.Quad(parameter, RDFS.label, ox.Literal(name)),
                ox.Quad(parameter, RDF.value, ox.Literal(value)),
            ]
    digest = hashlib.sha256("".join(map(str, quads)).encode()).hexdigest()[:16]
    return [*quads, ox.Quad(ONTOLOGY, OWL.versionInfo, ox.Literal(digest))]


def install(graph: ox.Store) -> set[Any]:
    """Gives the graph this release's ontology, unless it has it, and returns the subjects. A curator's changes stay."""
    added = [] if shipped()[-1] in graph else shipped()
    graph.extend(added)
    return {quad.subject for quad in added}


class Hierarchy:
    """The classes under pir:Figure, as the graph has them now."""

    def __init__(self, graph: ox.Store) -> None:
        self.parents: dict[str, list[str]] = {PIR.Figure.value: []}
        links = (
            "SELECT * { ?class rdfs:subClassOf* pir:Figure ; rdfs:subClassOf ?parent . ?parent rdfs:subClassOf* "
            "pir:Figure }"
        )
        for row in select(graph, links + " ORDER BY ?class ?parent"):
            if isinstance(row["class"], ox.NamedNode) and isinstance(row["parent"], ox.NamedNode):
                self.parents.setdefault(row["class"].value, []).append(row["parent"].value)
        # The types that a figure's category decides. A mark stays one, whatever it shows.
        self.decided = frozenset(map(ox.NamedNode, self.parents)) - {PIR.Figure, PIR.Trademark}
        self._lineages: dict[str, list[ox.NamedNode]] = {}
        rows = select(
            graph,
            """SELECT * { VALUES ?strength { pir:cue pir:weakCue } ?class ?strength ?phrase FILTER(isLiteral(?phrase))
            OPTIONAL { ?class pir:precedence ?precedence FILTER(REGEX(STR(?precedence), "^[+-]?[0-9]+$")) } }
            ORDER BY ?class ?phrase""",
        )
        self.cues = tuple(
            Cue(
                row["phrase"].value,
                row["phrase"].language,
                row["class"].value,
                row["strength"] == PIR.weakCue,
                int(row["precedence"].value) if row["precedence"] else UNSTATED_PRECEDENCE,
                frozenset(above.value for above in self.lineage(row["class"].value)[1:]),
            )
            for row in rows
            if isinstance(row["class"], ox.NamedNode) and row["phrase"].value.strip()
        )

    def lineage(self, category: str) -> list[ox.NamedNode]:
        """The class and all above it."""
        if category not in self._lineages:
            found = [category]
            for class_ in found:
                found += [parent for parent in self.parents.get(class_, ()) if parent not in found]
            self._lineages[category] = list(map(ox.NamedNode, dict.fromkeys([*found, PIR.Figure.value])))
        return self._lineages[category]

    def is_under(self, category: str, other: str) -> bool:
        """Whether it is the other class, or below it."""
        return ox.NamedNode(other) in self.lineage(category)
