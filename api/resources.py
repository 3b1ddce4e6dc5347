"""The store's IRIs and pictures: each resolves to RDF or to its page, by content negotiation."""

from urllib.parse import quote, urlencode, urlsplit

import pyoxigraph as ox
from flask import Blueprint, Response, redirect, request, send_file
from werkzeug.exceptions import BadRequest, NotFound
from werkzeug.wrappers import Response as BareResponse

from kg_pir import EXTENSIONS, Store

from .negotiation import TRIPLES, labelled, require
from .replies import required

# Seconds. A picture is named by its content, and so never changes.
IMAGE_LIFETIME = 365 * 24 * 3600
_OFFERS = TRIPLES | {"text/html": "text/html"}


def _cacheable(response: Response) -> Response:
    response.headers["Cache-Control"] = f"private, max-age={IMAGE_LIFETIME}, immutable"
    return response


def _page(route: str, **parameters: str) -> BareResponse:
    return redirect(f"{request.script_root}/#{route}?{urlencode(parameters)}", 303)


def _described(store: Store, name: str) -> BareResponse:
    """A browser is sent on before the store is asked, so that another site learns nothing by leading it here."""
    if (media_type := require(_OFFERS)) == "text/html":
        return _page("resource", name=name)
    try:
        node = ox.NamedNode(name)
    except ValueError:
        raise BadRequest(f"{name!r} is not an IRI") from None
    if not store.query(f"ASK {{ {{ {node} ?p ?o }} UNION {{ GRAPH ?g {{ {node} ?p ?o }} }} }}"):
        raise NotFound(f"the store says nothing of {name}")
    now = f"<{store.find(name)}>"
    statement = f"""CONSTRUCT {{ {node} ?p ?o . {now} ?q ?v . ?part ?link {now} }} {{
        {{ {node} ?p ?o }} UNION {{ {now} ?q ?v }}
        UNION {{ GRAPH ?g {{ {node} a pir:Correction ; ?p ?o }} }}
        UNION {{ VALUES ?link {{ pir:document pir:sheet rdfs:subClassOf }} LATERAL {{ ?part ?link {now} }} }} }}"""
    return labelled(store.answer(statement, graph_type=TRIPLES[media_type]).body, media_type)


def resources(store: Store) -> Blueprint:
    routes = Blueprint("resources", __name__)

    @routes.get("/image/<name>")
    def image(name: str) -> Response:
        return _cacheable(send_file(store.image_path(name), "image/png"))

    @routes.get("/thumbnail/<name>")
    def thumbnail(name: str) -> Response:
        try:
            path = store.thumbnail_path(name)
        except OSError:  # a read-only folder cannot keep a new one
            path = store.image_path(name)
        return _cacheable(send_file(path, "image/png"))

    @routes.get("/resource")
    def resource() -> BareResponse:
        return _described(store, required("iri"))

    def vocabulary(pattern: str) -> BareResponse:
        if (media_type := require(_OFFERS)) == "text/html":
            return redirect(f"{request.script_root}/?ontology", 303)  # a browser keeps the #Class that it came with
        if not store.query(f"ASK {{ {pattern} }}"):
            raise NotFound("the store has no such extension")
        return labelled(
            store.answer(f"CONSTRUCT {{ ?s ?p ?o }} {{ {pattern} }}", graph_type=TRIPLES[media_type]).body, media_type
        )

    @routes.get("/ontology")
    def ontology() -> BareResponse:
        kinds = (
            "owl:Ontology owl:Class owl:ObjectProperty owl:DatatypeProperty owl:AnnotationProperty "
            "rdfs:Datatype pir:Step"
        )
        return vocabulary(f"VALUES ?type {{ {kinds} }} LATERAL {{ ?s a ?type ; ?p ?o }}")

    def own(path: str) -> BareResponse:
        kind, _, name = path.partition("/")
        if kind == "extension":
            return vocabulary(f"GRAPH <{EXTENSIONS}{quote(name, safe='')}> {{ ?s ?p ?o }}")
        return image(path) if kind == "image" else _described(store, store.base + quote(path))

    for start in {"/id/", urlsplit(store.base).path if store.base.startswith("http") else "/id/"}:
        routes.add_url_rule(f"{start}<path:path>", "own", own)
    return routes
