"""Takes a document out of the graph, with all that was read of it and said of it."""

from pyoxigraph import NamedNode, Store

from kg_pir.errors import NotFoundError
from kg_pir.graph import corrections
from kg_pir.graph.access import belongings, remove_all, resolved, subjects_of, values_of
from kg_pir.graph.filing import Filing
from kg_pir.graph.terms import digest_of
from kg_pir.graph.vocabulary import CORRECTIONS, DEFAULT, PIR, PROVENANCE, RDF
from kg_pir.merging import publications

_SHARED = (PIR.applicant, PIR.inventor, PIR.application, PIR.priority, PIR.family, PIR.cites)


def remove_document(graph: Store, filing: Filing, name: NamedNode) -> set[str]:
    """Gives the hashes of the pictures that nothing uses any more."""
    document = resolved(graph, name)
    if not document or PIR.Document not in values_of(graph, document, RDF.type):
        raise NotFoundError(f"the store has no document {name.value}")
    own = belongings(graph, document)
    shared = {node for link in _SHARED for node in values_of(graph, document, link) if isinstance(node, NamedNode)}
    images = {
        digest_of(image.value)
        for node in own
        for link in (PIR.image, PIR.sheetImage)
        for image in values_of(graph, node, link)
    }
    for record in values_of(graph, document, PIR.record, PROVENANCE):
        earlier, key = filing.readings(record), document.value.rpartition("/")[2]
        gone = [reading for one in publications(earlier) if one.key == key for reading in one.readings]
        kept = [reading for reading in earlier if reading not in gone]
        for node, correction, _ in corrections.of_record(graph, record):
            if not kept or not set(own).isdisjoint(values_of(graph, node, PIR.corrects, CORRECTIONS)):
                images |= {figure.image for figure in correction.figures}
                corrections.forget(graph, [node])
        filing.keep(record, earlier, kept)
        filing.restate(record, kept)
        images = (images | {image for reading in gone for image in reading.images}) - {
            image for reading in kept for image in reading.images
        }
    for node in [*own, *shared]:
        if node not in shared or not (
            any(graph.quads_for_pattern(None, None, node, DEFAULT)) or PIR.Document in values_of(graph, node, RDF.type)
        ):
            remove_all(graph, graph.quads_for_pattern(node, None, None, DEFAULT))
            filing.touched.add(node)
    unused = set()
    for digest in images:
        image = filing.image(digest)
        if not (subjects_of(graph, PIR.image, image) or subjects_of(graph, PIR.sheetImage, image)):
            remove_all(graph, graph.quads_for_pattern(image, None, None, PROVENANCE))
            unused.add(digest)
    return unused
