"""Chooses the format of an answer from the Accept header."""

from functools import lru_cache

from flask import Response, request
from werkzeug.datastructures import MIMEAccept
from werkzeug.exceptions import NotAcceptable
from werkzeug.http import parse_accept_header

from kg_pir import RDF_FORMATS, RESULT_FORMATS

# Each media type that is offered, in order of preference, and the format that serves it.
ROWS = {
    **{media_type: media_type for media_type in RESULT_FORMATS.values()},
    "application/json": RESULT_FORMATS["json"],
    "application/xml": RESULT_FORMATS["xml"],
    "text/xml": RESULT_FORMATS["xml"],
}
TRIPLES = {
    **{media_type: media_type for media_type in RDF_FORMATS.values()},
    "application/json": RDF_FORMATS["jsonld"],
    "application/xml": RDF_FORMATS["rdfxml"],
    "application/x-turtle": RDF_FORMATS["turtle"],
    "application/turtle": RDF_FORMATS["turtle"],
    "text/n3": RDF_FORMATS["turtle"],
    "text/plain": RDF_FORMATS["ntriples"],
}


@lru_cache(maxsize=256)
def _best(header: str, offers: tuple[str, ...]) -> str | None:
    ranges = [(value.partition(";")[0], quality) for value, quality in parse_accept_header(header, MIMEAccept)]
    return MIMEAccept(ranges).best_match(offers) if ranges else offers[0]


def choose(offers: dict[str, str]) -> str | None:
    """The offer that the client likes best. Parameters such as charset do not stand in the way of a match."""
    return _best(request.headers.get("Accept", ""), tuple(offers))


def require(offers: dict[str, str]) -> str:
    if not (chosen := choose(offers)):
        raise NotAcceptable(f"this is available as {', '.join(offers)}")
    return chosen


def labelled(body: bytes, media_type: str) -> Response:
    return Response(body, content_type=media_type + "; charset=utf-8" * media_type.startswith("text/"))
