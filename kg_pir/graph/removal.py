"""Takes a document out of the graph, with all that was read of it and said of it."""

from collections.abc import Callable

from pyoxigraph import NamedNode, Quad, Store

from kg_pir.graph import corrections, named_pictures
from kg_pir.graph.access import belongings, held, remove_all, subjects_of, values_of
from kg_pir.graph.filing import Filing
from kg_pir.graph.vocabulary import CORRECTIONS, DEFAULT, OWL, PIR, PROVENANCE, RDF, RDFS
from kg_pir.publications.merging import publications

_SHARED = (PIR.applicant, PIR.inventor, PIR.application, PIR.priority, PIR.family, PIR.cites)


def unused_pictures(graph: Store, image: Callable[[str], NamedNode], digests: set[str]) -> set[str]:
    """Those of these pictures that nothing shows or holds any more. Their descriptors are dropped."""
    links = (*named_pictures.SHOWING, PIR.holds)
    unused = {
        digest
        for digest in digests
        if not any(any(graph.quads_for_pattern(None, link, image(digest), None)) for link in links)
    }
    for digest in unused:
        remove_all(graph, graph.quads_for_pattern(image(digest), None, None, PROVENANCE))
    return unused


def _stays(graph: Store, quad: Quad, is_own: bool) -> bool:
    """Of a node that the document was, or pointed to."""
    node = quad.subject
    if is_own:  # others may still cite it
        return quad.predicate == RDFS.label and bool(subjects_of(graph, PIR.cites, node))
    if quad.predicate == OWL.sameAs and PIR.Document in values_of(graph, quad.object, RDF.type):
        return True
    return any(graph.quads_for_pattern(None, None, node, DEFAULT)) or PIR.Document in values_of(graph, node, RDF.type)


def remove_document(graph: Store, filing: Filing, name: NamedNode) -> set[str]:
    """Gives the hashes of the pictures that nothing uses any more."""
    document = held(graph, name, PIR.Document)
    own = belongings(graph, document)
    shared = {node for link in _SHARED for node in values_of(graph, document, link) if isinstance(node, NamedNode)}
    shared -= set(own)
    said = [quad for node in own for quad in graph.quads_for_pattern(node, None, None, DEFAULT)]
    images, records = named_pictures.in_statements(said), set(values_of(graph, document, PIR.record, PROVENANCE))
    for record in records:
        images |= named_pictures.in_record(graph, record)
        earlier, key = filing.readings(record), document.value.rpartition("/")[2]
        gone = [reading for one in publications(earlier) if one.key == key for reading in one.readings]
        kept = [reading for reading in earlier if reading not in gone]
        for node, _, _ in corrections.of_record(graph, record):
            if not kept or not set(own).isdisjoint(values_of(graph, node, PIR.corrects, CORRECTIONS)):
                corrections.forget(graph, [node])
        filing.keep(record, gone, [])  # their files are unmarked, even one that also gave a reading that is kept
        filing.keep(record, [], kept)
        filing.restate(record, kept)
    for node in [*own, *shared]:
        quads = graph.quads_for_pattern(node, None, None, DEFAULT)
        remove_all(graph, (quad for quad in quads if not _stays(graph, quad, node not in shared)))
        filing.touched.add(node)
    return unused_pictures(graph, filing.image, images)
