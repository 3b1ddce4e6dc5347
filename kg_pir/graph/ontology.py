"""The ontology: loading it into a store, and reading the Figure hierarchy and its cues back."""

import hashlib
from functools import cache
from importlib.resources import files

import pyoxigraph as ox

from kg_pir.descriptors.versions import VERSIONS
from kg_pir.graph.vocabulary import DEFAULT, OWL, PIR, PREFIXES, RDF, RDFS
from kg_pir.model import Cue

ONTOLOGY = ox.NamedNode(PIR.iri.rstrip("#"))


@cache
def shipped() -> list[ox.Quad]:
    """The Turtle files, a description of each descriptor's version, and last a digest of them all."""
    turtle = sorted((file for file in files("kg_pir.ontology").iterdir() if file.name.endswith(".ttl")), key=str)
    quads = [quad for file in turtle for quad in ox.parse(file.read_bytes(), ox.RdfFormat.TURTLE)]
    for version in VERSIONS.values():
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


def missing(graph: ox.Store) -> list[ox.Quad]:
    """What to add so that the graph holds this release's ontology. A curator's changes to it stay."""
    return [] if shipped()[-1] in graph else shipped()


class Hierarchy:
    """The classes under pir:Figure, as the graph has them now."""

    def __init__(self, graph: ox.Store) -> None:
        self._graph = graph
        self._lineages: dict[str, list[ox.NamedNode]] = {}
        rows = graph.query(
            """SELECT * { VALUES ?strength { pir:cue pir:weakCue } ?class ?strength ?phrase FILTER(isLiteral(?phrase))
            OPTIONAL { ?class pir:precedence ?precedence FILTER(DATATYPE(?precedence) = xsd:integer) } }
            ORDER BY ?class ?phrase""",
            prefixes=PREFIXES,
        )
        assert isinstance(rows, ox.QuerySolutions)
        self.cues = tuple(
            Cue(
                row["phrase"].value,
                row["phrase"].language,
                row["class"].value,
                row["strength"] == PIR.weakCue,
                int(row["precedence"].value) if row["precedence"] else 0,
            )
            for row in rows
            if isinstance(row["class"], ox.NamedNode) and row["phrase"].value.strip()
        )

    def lineage(self, category: str) -> list[ox.NamedNode]:
        """The class and all above it."""
        if category not in self._lineages:
            found = [ox.NamedNode(category)]
            for class_ in found:
                parents = (
                    quad.object for quad in self._graph.quads_for_pattern(class_, RDFS.subClassOf, None, DEFAULT)
                )
                found += [parent for parent in parents if isinstance(parent, ox.NamedNode) and parent not in found]
            self._lineages[category] = list(dict.fromkeys([*found, PIR.Figure]))
        return self._lineages[category]
