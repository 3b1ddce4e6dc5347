"""The namespaces, and the terms that the code names."""

from typing import Any

from pyoxigraph import DefaultGraph, NamedNode


class Namespace:
    def __init__(self, iri: str) -> None:
        self.iri = iri

    def __getattr__(self, name: str) -> NamedNode:
        term = self.__dict__[name] = NamedNode(self.iri + name)
        return term

    def __getitem__(self, name: str) -> NamedNode:
        return getattr(self, name)


PREFIXES = {
    "pir": "https://w3id.org/kg-pir/ontology#",
    "text": "http://jena.apache.org/text#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "owl": "http://www.w3.org/2002/07/owl#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "dcterms": "http://purl.org/dc/terms/",
    "prov": "http://www.w3.org/ns/prov#",
}
PIR, TEXT, RDF, RDFS, OWL, XSD, SKOS, DCTERMS, PROV = map(Namespace, PREFIXES.values())
DEFAULT = DefaultGraph()
PROVENANCE = NamedNode("https://w3id.org/kg-pir/graph/provenance")
CORRECTIONS = NamedNode("https://w3id.org/kg-pir/graph/corrections")
# Each extension of the ontology is kept in a graph whose name starts so.
EXTENSIONS = "https://w3id.org/kg-pir/graph/extension/"


def short(term: Any) -> str:
    """A term for a message: an IRI with its prefix, if it has one."""
    for name, start in PREFIXES.items() if isinstance(term, NamedNode) else ():
        if term.value.startswith(start):
            return f"{name}:{term.value.removeprefix(start)}"
    return str(term)
