"""Statements that later steps add to what the readings say: descriptors, classes, concepts and families.

No ledger lists them. When a publication is restated they follow their subject, and descriptors follow their picture.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from pyoxigraph import NamedNode, Quad, Store

from kg_pir.descriptors.versions import VERSIONS
from kg_pir.graph.access import remove_all, set_values, subjects_of, values_of
from kg_pir.graph.classifying import STATED
from kg_pir.graph.ontology import Hierarchy
from kg_pir.graph.terms import descriptor_literal, image_node
from kg_pir.graph.vocabulary import DEFAULT, OWL, PIR, PROVENANCE, RDF

Descriptors = Mapping[str, Mapping[str, bytes]]  # by a picture's hash, and then by name
DESCRIBING = frozenset(PIR[name] for name in VERSIONS)
_DERIVED = DESCRIBING | {*STATED, PIR.namesConcept, PIR.family, PIR.meaning}


class Derived:
    def __init__(self, graph: Store, base: str, delivered: Descriptors) -> None:
        self._graph, self._base, self._delivered = graph, base, delivered
        self._classes = Hierarchy(graph).decided

    def holds(self, quad: Quad) -> bool:
        return quad.predicate in _DERIVED or (quad.predicate == RDF.type and quad.object in self._classes)

    def _descriptors(self, present: set[Quad], wanted: set[Quad], digests: Iterable[str]) -> set[Quad]:
        """A picture that no figure shows, such as a second copy, has them kept in the provenance graph until one
        does."""
        graph, image_of = self._graph, {quad.subject: quad.object for quad in present if quad.predicate == PIR.image}
        known: dict[Any, dict[NamedNode, set[Any]]] = defaultdict(lambda: defaultdict(set))
        for quad in present:
            if quad.predicate in DESCRIBING and quad.subject in image_of:
                known[image_of[quad.subject]][quad.predicate].add(quad.object)
        shown = [(quad.subject, quad.object) for quad in wanted if quad.predicate == PIR.image]
        visible = {image for _, image in shown}
        for digest in digests:
            image = image_node(self._base, digest)
            for quad in list(graph.quads_for_pattern(image, None, None, PROVENANCE)):
                graph.remove(quad)
                known[image].setdefault(quad.predicate, {quad.object})
            for name, value in self._delivered.get(digest, {}).items():
                known[image][PIR[name]] = {descriptor_literal(name, value)}
        hidden = [image for image in known if image not in visible]
        graph.extend(
            Quad(image, key, value, PROVENANCE)
            for image in hidden
            for key, values in known[image].items()
            for value in values
        )
        return {
            Quad(figure, key, value)
            for figure, image in shown
            for key, values in known[image].items()
            for value in values
        }

    def carried_over(self, present: set[Quad], wanted: set[Quad], moved: dict[str, str], images: set[str]) -> set[Quad]:
        """What of `present` goes with `wanted`. `images` are all the pictures that the publication's figures may
        have."""
        before, after = (
            {quad.subject for quad in quads if quad.predicate != OWL.sameAs} for quads in (present, wanted)
        )
        pictured = {quad.subject for quad in present if quad.predicate == PIR.image}
        heirs = {NamedNode(now): NamedNode(was) for was, now in moved.items() if NamedNode(now) not in before}
        homes: dict[Any, Any] = {subject: subject for subject in after} | {was: now for now, was in heirs.items()}
        kept = {
            Quad(homes[quad.subject], quad.predicate, quad.object)
            for quad in filter(self.holds, present)
            if quad.subject in homes and not (quad.predicate in DESCRIBING and quad.subject in pictured)
        }
        return kept | self._descriptors(present, wanted, images)


def set_descriptors(graph: Store, descriptors: Mapping[str, Mapping[str, bytes]]) -> set[Any]:
    """Gives descriptors, listed by the IRI of their picture, to the figures that have it. Returns those."""
    figures = set()
    for image, values in descriptors.items():
        for figure in subjects_of(graph, PIR.image, NamedNode(image)):
            figures.add(figure)
            for name, value in values.items():
                set_values(graph, figure, PIR[name], [descriptor_literal(name, value)])
    return figures


def drop_descriptors(graph: Store, names: Iterable[str]) -> None:
    """Only where there is a picture to compute them from again."""
    for name in names:
        held = graph.quads_for_pattern(None, PIR[name], None, DEFAULT)
        remove_all(graph, (quad for quad in held if values_of(graph, quad.subject, PIR.image)))
        remove_all(graph, graph.quads_for_pattern(None, PIR[name], None, PROVENANCE))
