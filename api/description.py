"""The endpoint's description of itself, and of its data (VoID)."""

import pyoxigraph as ox
from flask import Response, request

from kg_pir import MEASURES, PREFIXES, SEARCHES, Store

from .negotiation import TRIPLES, labelled, require

_PREFIXES = PREFIXES | {
    "sd": "http://www.w3.org/ns/sparql-service-description#",
    "void": "http://rdfs.org/ns/void#",
    "formats": "http://www.w3.org/ns/formats/",
}
_FORMATS = (
    "SPARQL_Results_JSON SPARQL_Results_XML SPARQL_Results_CSV SPARQL_Results_TSV Turtle N-Triples RDF_XML "
    "JSON-LD N-Quads TriG"
)


def _response(turtle: str) -> Response:
    media_type = require(TRIPLES)
    declared = "".join(f"PREFIX {name}: <{iri}>\n" for name, iri in _PREFIXES.items())
    quads = ox.parse(declared + turtle, ox.RdfFormat.TURTLE, base_iri=request.url_root)
    return labelled(
        ox.serialize(quads, format=ox.RdfFormat.from_media_type(TRIPLES[media_type]), prefixes=_PREFIXES) or b"",
        media_type,
    )


def describe_service(store: Store) -> Response:
    return _response(f"""
        <sparql> a sd:Service ; sd:endpoint <sparql> ;
            sd:supportedLanguage sd:SPARQL11Query {", sd:SPARQL11Update" * (not store.settings.replica_of)} ;
            sd:resultFormat {", ".join(f"formats:{name}" for name in _FORMATS.split())} ;
            sd:feature sd:EmptyGraphs {", sd:BasicFederatedQuery" * bool(store.settings.allowed_services)} ;
            sd:extensionFunction {", ".join(map(str, MEASURES))} ;
            sd:propertyFeature {", ".join(sorted(SEARCHES))} ;
            sd:defaultDataset [ a sd:Dataset ; sd:defaultGraph <.well-known/void#dataset> ] .
        <.well-known/void#dataset> a sd:Graph, void:Dataset ; rdfs:isDefinedBy <.well-known/void> .
    """)


def describe_data(store: Store) -> Response:
    triples = store.query("SELECT (COUNT(*) AS ?n) { ?s ?p ?o }")[0]["n"]
    classes = store.query("SELECT ?class (COUNT(*) AS ?n) { ?s a ?class } GROUP BY ?class HAVING isIRI(?class)")
    partitions = "".join(
        f"void:classPartition [ void:class <{row['class']}> ; void:entities {row['n']} ] ;\n" for row in classes
    )
    return _response(f"""
        <.well-known/void> a void:DatasetDescription ; <http://xmlns.com/foaf/0.1/primaryTopic>
        <.well-known/void#dataset> .
        <.well-known/void#dataset> a void:Dataset ; dcterms:title "Patents and their drawings"@en ;
            void:sparqlEndpoint <sparql> ; void:dataDump <store> ; void:uriSpace "{store.base}" ;
            void:vocabulary pir:, dcterms:, skos: ; {partitions} void:triples {triples} .
    """)
