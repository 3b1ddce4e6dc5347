"""How IRIs and literals are formed."""

import base64
import re
from urllib.parse import quote

import msgspec
from pyoxigraph import Literal, NamedNode, Quad

from kg_pir.descriptors.versions import ALL_VERSIONS, Version
from kg_pir.errors import NotFoundError, UsageError
from kg_pir.graph.vocabulary import OWL, PIR, PROVENANCE, RDF, RDFS, XSD
from kg_pir.model import Box


def iri(value: str) -> NamedNode:
    try:
        return NamedNode(value)
    except ValueError:
        raise UsageError(f"{value!r} is not an IRI") from None


def minted(base: str, *steps: str) -> NamedNode:
    return NamedNode(base + "/".join(quote(step, safe="") for step in steps))


def classification_node(base: str, scheme: str, code: str) -> NamedNode:
    return minted(base, scheme, code.replace(" ", "").replace("/", "-"))


def descriptor_literal(name: str, value: bytes) -> Literal:
    return Literal(base64.b64encode(value).decode(), datatype=PIR[ALL_VERSIONS[name].datatype])


def bytes_of(value: object, version: Version) -> bytes | None:
    """The bytes of a well-formed literal of this version, or None."""
    if isinstance(value, Literal) and value.datatype == PIR[version.datatype]:
        try:
            content = base64.b64decode(value.value, validate=True)
        except ValueError:
            return None
        return content if version.fits(content) else None
    return None


def json_literal(value: object) -> Literal:
    return Literal(msgspec.json.encode(value).decode(), datatype=RDF.JSON)


def region_literal(box: Box) -> Literal:
    return Literal("pct:" + ",".join(f"{round(value, 2):g}" for value in (box.left, box.top, box.width, box.height)))


def parse_region(text: str) -> Box:
    match = re.fullmatch(
        r"(?i)\s*(?:pct:|percent:)?" + r"[\s,;]+".join([r"\s*(\d+(?:\.\d*)?|\.\d+)%?"] * 4) + r"\s*", text
    )
    x, y, width, height = map(float, match.groups()) if match else (0, 0, 0, 0)
    if not (width and height and max(x + width, y + height) <= 100.1):
        raise UsageError(f"{text!r} is no region: give x,y,width,height as percentages, such as pct:10,20,50,30")
    return Box(x, y, round(min(100, x + width), 4), round(min(100, y + height), 4))


def digest_of(image: str) -> str:
    """The hash in the IRI or the file name of a picture."""
    if not (match := re.search(r"([\da-f]{64})\.png$", image)):
        raise NotFoundError("the store has no such image")
    return match[1]


def decimal_literal(value: float) -> Literal:
    return Literal(f"{round(value, 2):g}", datatype=XSD.decimal)


def image_node(base: str, digest: str) -> NamedNode:
    return minted(base, "image", f"{digest}.png")


def source_mark(base: str, file_hash: str, reading: str) -> Quad:
    """The statement that a file has been read to its end. `reading` says under which name, and in which way."""
    return Quad(minted(base, "source", file_hash), RDFS.label, Literal(reading), PROVENANCE)


def alias(old: str, new: str) -> Quad:
    return Quad(NamedNode(old), OWL.sameAs, NamedNode(new))
