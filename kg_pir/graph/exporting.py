"""The statements of an export: all, one graph's or one document's, in our terms or in PATExpert's."""

from collections.abc import Iterable, Iterator
from typing import Any

from pyoxigraph import Literal, NamedNode, Quad, Store

from kg_pir.graph.access import belongings, held, subjects_of, values_of
from kg_pir.graph.vocabulary import CORRECTIONS, DCTERMS, DEFAULT, OWL, PIR, PROV, PROVENANCE, RDF, SKOS, Namespace

PATEXPERT = "http://www.patexpert.org/ontologies/"
PULO = Namespace(PATEXPERT + "pulo.owl#")
# What a document shares with others, and what its record leads to.
_SHARED = (
    *(
        PIR[name]
        for name in ("applicant", "inventor", "application", "priority", "family", "classifiedUnder", "namesConcept")
    ),
    *(
        PIR.record,
        PROV.wasGeneratedBy,
        PROV.wasAttributedTo,
        PROV.wasInvalidatedBy,
        PROV.wasAssociatedWith,
        SKOS.broader,
    ),
)
# In PATExpert these are no figures.
_NO_FIGURES = {PIR.Table, PIR.MathFormula, PIR.ChemicalStructure}
_KEPT = {DCTERMS.title, DCTERMS.abstract, DCTERMS.issued, OWL.sameAs}


def of_document(graph: Store, name: NamedNode) -> Iterator[Quad]:
    """With its readings and corrections, so that the store which imports it can go on from there."""
    document = held(graph, name, PIR.Document)
    subjects = belongings(graph, document)
    subjects += [
        node
        for record in values_of(graph, document, PIR.record, PROVENANCE)
        for node in subjects_of(graph, PIR.record, record, CORRECTIONS)
    ]
    subjects += [cited for cited in values_of(graph, document, PIR.cites) if not values_of(graph, cited, RDF.type)]
    seen = set(subjects)
    for subject in subjects:
        for within in (DEFAULT, PROVENANCE, CORRECTIONS):
            for quad in graph.quads_for_pattern(subject, None, None, within):
                yield quad
                if quad.predicate in _SHARED and quad.object not in seen and not isinstance(quad.object, Literal):
                    seen.add(quad.object)
                    subjects.append(quad.object)


def in_patexpert(graph: Store, quads: Iterable[Quad]) -> Iterator[Quad]:
    """What its terms can say of the default graph. ontology/alignments.ttl pairs the classes."""
    classes: dict[Any, Any] = {
        quad.subject: quad.object
        for quad in graph.quads_for_pattern(None, OWL.equivalentClass, None, DEFAULT)
        if str(quad.object).startswith(f"<{PATEXPERT}")
    }
    properties = {
        PIR.caption: PULO.hasCaption,
        PIR.label: PULO.hasFigureLabel,
        PIR.number: DCTERMS.identifier,
        PIR.numeral: RDF.value,
        PIR.part: DCTERMS.hasPart,
        PIR.name: DCTERMS.title,
    }
    for subject, predicate, value, within in quads:
        if within != DEFAULT:
            continue
        if predicate == RDF.type and value in classes:
            yield Quad(subject, predicate, classes[value])
        elif predicate == RDF.type and value == PIR.Figure:
            is_figure = _NO_FIGURES.isdisjoint(values_of(graph, subject, RDF.type))
            yield from [Quad(subject, predicate, PULO.Figure)] * is_figure
            for document in values_of(graph, subject, PIR.document):
                yield Quad(document, PULO.containsFigure if is_figure else DCTERMS.hasPart, subject)
        elif predicate in properties or predicate in _KEPT:
            yield Quad(subject, properties.get(predicate, predicate), value)
