"""/store: the SPARQL 1.1 Graph Store HTTP Protocol."""

import secrets
import shutil
import tempfile
from typing import IO

import pyoxigraph as ox
from flask import Response, request, send_file
from werkzeug.exceptions import BadRequest, UnsupportedMediaType

from kg_pir import RDF_FORMATS, Store

from .access import Access
from .negotiation import TRIPLES, require

_NAMES = {media_type: name for name, media_type in RDF_FORMATS.items()}
_DATASETS = {RDF_FORMATS[name]: RDF_FORMATS[name] for name in ("nquads", "trig", "jsonld")}
_SENT = TRIPLES | {"application/zip": "application/zip"}  # an export with images


def _graph(name: str | None) -> str | None:
    """The graph that the request names: an IRI, "" for the default graph, or None for the whole store."""
    named = [*request.args.getlist("graph"), *[""] * ("default" in request.args), *[request.base_url] * bool(name)]
    if len(named) > 1 or request.args.get("graph") == "":
        raise BadRequest("name one graph, by ?graph=IRI or by ?default")
    return named[0] if named else None


def _base(graph: str | None) -> str | None:
    base = request.args.get("base", graph or None)
    try:
        return ox.NamedNode(base).value if base else None
    except ValueError:
        raise BadRequest(f"{base!r} is not an IRI") from None


def _bodies() -> list[tuple[IO[bytes], str]]:
    parts = (
        [(part.stream, part.mimetype) for _, part in request.files.items(multi=True)]
        if request.mimetype == "multipart/form-data"
        else []
    )
    parts = parts or [(request.stream, request.mimetype)]
    if not all(media_type in _SENT for _, media_type in parts):
        raise UnsupportedMediaType(f"RDF can be sent as {', '.join(RDF_FORMATS.values())}")
    return [(body, _SENT[media_type]) for body, media_type in parts]


def graph_store(store: Store, access: Access, name: str | None = None) -> Response:
    graph = _graph(name)
    if request.method in ("GET", "HEAD"):
        offers = _DATASETS if graph is None else TRIPLES
        media_type, file = require(offers), tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
        store.export(file, _NAMES[offers[media_type]], graph)
        file.seek(0)
        return send_file(file, media_type)
    access.check_write()
    if graph is None and request.method != "POST":
        raise BadRequest("name the graph, by ?graph=IRI or by ?default")
    if request.method == "DELETE":
        store.drop_graph(graph or "")
        return Response(status=204)
    created, headers = False, {}
    for n, (body, media_type) in enumerate(_bodies()):
        # Triples that are posted to the store itself make a new graph; quads go to the graphs that they name.
        if graph is None and "dataset" not in request.args and media_type not in (*_DATASETS, "application/zip"):
            graph = headers["Location"] = f"{request.base_url}/{secrets.token_hex(8)}"
        with tempfile.NamedTemporaryFile() as spool:
            shutil.copyfileobj(body, spool)
            spool.flush()
            handed = request.args.get("handed-over")
            created |= store.import_rdf(
                store.handed_over(handed) if handed else spool.name,
                media_type,
                graph,
                request.method == "PUT" and n == 0,
                _base(graph),
            )
    return Response(status=201 if created else 204, headers=headers)
