"""How IRIs and literals are formed."""

import base64
from urllib.parse import quote

from pyoxigraph import Literal, NamedNode, Quad

from kg_pir.descriptors.versions import VERSIONS
from kg_pir.graph.vocabulary import OWL, PIR, PROVENANCE, RDFS


def minted(base: str, *steps: str) -> NamedNode:
    return NamedNode(base + "/".join(quote(step, safe="") for step in steps))


def classification_node(base: str, scheme: str, code: str) -> NamedNode:
    return minted(base, scheme, code.replace(" ", "").replace("/", "-"))


def descriptor_literal(name: str, value: bytes) -> Literal:
    return Literal(base64.b64encode(value).decode(), datatype=PIR[VERSIONS[name].datatype])


def source_mark(base: str, file_hash: str, reading: str) -> Quad:
    """The statement that a file has been read to its end. `reading` says under which name, and in which way."""
    return Quad(minted(base, "source", file_hash), RDFS.label, Literal(reading), PROVENANCE)


def alias(old: str, new: str) -> Quad:
    return Quad(NamedNode(old), OWL.sameAs, NamedNode(new))
