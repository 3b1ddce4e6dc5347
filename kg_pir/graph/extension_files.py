"""Reads an extension as a curator writes it, or as Protégé saves it."""

import re
from collections.abc import Callable

import pyoxigraph as ox

from kg_pir.errors import InputError, KgPirError
from kg_pir.graph.terms import minted
from kg_pir.graph.vocabulary import PIR, PREFIXES
from kg_pir.readers.encoding import decoded
from kg_pir.readers.limits import check_entities

# Protégé gives any of these the suffix .owl, so they are told by how they start. Anything else is Turtle.
_SYNTAXES = {
    "owx": r"(?s)(<\?.*?\?>\s*|<!--.*?-->\s*|<!DOCTYPE[^\[>]*(\[.*?\])?>\s*)*+<Ontology[\s>]",
    "rdf": r"<(\?xml|!--|!DOCTYPE|[\w:]+\s)",
    "ofn": r"(#.*\n\s*)*(Prefix|Ontology)\s*\(",
    "omn": r"(#.*\n\s*)*(Prefix|Ontology):",
    "jsonld": r"\{|\[\s*\{",
}


def _quads(text: str, base: str) -> list[ox.Quad]:
    check_entities(text.encode())
    syntax = next((name for name, start in _SYNTAXES.items() if re.match(start, text.lstrip())), "ttl")
    if syntax in ("owx", "ofn", "omn"):
        import pyhornedowl

        try:
            text, syntax = pyhornedowl.open_ontology_from_string(text, syntax).save_to_string("rdf"), "rdf"  # type: ignore[arg-type]
        except ValueError as error:
            line = re.search(r"line_col: \w+\(\((\d+)", str(error))
            raise InputError(f"its OWL syntax is wrong{f' at line {line[1]}' if line else f': {error}'}") from None
    if syntax == "ttl":  # the usual prefixes need no declaring; they take a line of their own, which is not counted
        text = "".join(f"PREFIX {name}: <{iri}> " for name, iri in (PREFIXES | {"": base}).items()) + "\n" + text
    try:
        unlabelled = re.sub(r"^\s*<\?xml[^>]*\?>", "", text)  # it is no longer in the encoding that it declares
        return list(ox.parse(unlabelled, ox.RdfFormat.from_extension(syntax), base_iri=base, without_named_graphs=True))
    except SyntaxError as error:
        cause = re.sub(r"^Parser error (at|between) line .*?: ", "", error.msg)
        raise InputError(f"line {error.lineno - (syntax == 'ttl')}: {cause}" if error.lineno else cause) from None


def triples_of(content: bytes, name: str, base: str, find: Callable[[str], str]) -> str:
    """As N-Triples. An example may be named as on the command line, "EP1000000A1:3"."""
    triples = []
    for quad in _quads(decoded(content), minted(base, "extension", name).value + "#"):
        value = quad.object
        if quad.predicate in (PIR.example, PIR.counterExample) and isinstance(value, ox.Literal):
            try:
                value = ox.NamedNode(find(value.value))
            except KgPirError as error:
                raise InputError(f"the example {value}: {error}") from None
        triples.append(f"{ox.Triple(quad.subject, quad.predicate, value)} .\n")
    return "".join(triples)
