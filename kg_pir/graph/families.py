"""Families: the documents that applications and priorities join."""

from pyoxigraph import NamedNode, Quad, Store

from kg_pir.graph.access import values_of
from kg_pir.graph.terms import minted
from kg_pir.graph.vocabulary import DEFAULT, OWL, PIR, RDF

LINKS = (PIR.application, PIR.priority)


def join_family(graph: Store, base: str, document: NamedNode) -> None:
    """Puts a document in its family. Where it bridges several, they become one, named for its first application."""
    applications = [node for link in LINKS for node in values_of(graph, document, link) if isinstance(node, NamedNode)]
    if not applications:
        return
    relatives = {
        quad.subject
        for node in applications
        for link in LINKS
        for quad in graph.quads_for_pattern(None, link, node, DEFAULT)
    }
    families = {family for relative in relatives for family in values_of(graph, relative, PIR.family)}
    own = [minted(base, "family", node.value.rpartition("/")[2]) for node in applications]
    family = min([*families, *own], key=str)
    added = [Quad(document, PIR.family, family), Quad(family, RDF.type, PIR.Family)]
    for merged in families - {family}:
        graph.remove(Quad(merged, RDF.type, PIR.Family))
        added.append(Quad(merged, OWL.sameAs, family))
        for quad in list(graph.quads_for_pattern(None, PIR.family, merged, DEFAULT)):
            graph.remove(quad)
            added.append(Quad(quad.subject, PIR.family, family))
    graph.extend(added)
