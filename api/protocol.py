"""/sparql: the SPARQL 1.1 Protocol."""

from flask import Response, g, request
from werkzeug.datastructures import MultiDict
from werkzeug.exceptions import BadRequest, UnsupportedMediaType

from kg_pir import Store

from .access import Access
from .description import describe_service
from .negotiation import ROWS, TRIPLES, choose, labelled

DIRECT = {"application/sparql-query": "query", "application/sparql-update": "update"}
FORM = "application/x-www-form-urlencoded"


def _operation(parameters: MultiDict[str, str]) -> tuple[str, str] | None:
    """Whether the request holds a query or an update, and its text."""
    found = [(kind, text) for kind in DIRECT.values() for text in parameters.getlist(kind)]
    if request.method == "POST":
        if request.mimetype not in (*DIRECT, FORM):
            raise UnsupportedMediaType(f"POST takes {', '.join(DIRECT)} or {FORM}")
        if request.mimetype_params.get("charset", "utf-8").lower() not in ("utf-8", "utf8"):
            raise UnsupportedMediaType("a statement must be sent as UTF-8")
        if request.mimetype in DIRECT:
            try:
                found.append((DIRECT[request.mimetype], request.get_data().decode()))
            except UnicodeDecodeError:
                raise BadRequest("the statement is not UTF-8") from None
    elif "update" in request.args:
        raise BadRequest("an update must be sent by POST")
    if len(found) > 1 or (not found and request.method == "POST"):
        raise BadRequest("a request must hold exactly one query or one update")
    return found[0] if found else None


def sparql(store: Store, access: Access) -> Response:
    parameters = request.values if request.mimetype == FORM else request.args
    if not (operation := _operation(parameters)):
        return describe_service(store)
    kind, text = operation

    def dataset(default: str, named: str) -> dict[str, object]:
        graphs = [tuple(filter(None, parameters.getlist(name))) for name in (default, named)]
        return {"default_graphs": graphs[0], "named_graphs": graphs[1], "base": request.base_url}

    if kind == "update":
        g.route = "/sparql (update)"
        access.check_write()
        store.update(text, **dataset("using-graph-uri", "using-named-graph-uri"))
        return Response(status=204)
    explain = parameters.get("explain", "false").lower() not in ("false", "0")
    rows, triples = (next(iter(offers)) if explain else choose(offers) for offers in (ROWS, TRIPLES))
    answer = store.answer(
        text,
        result_type=ROWS.get(rows or ""),
        graph_type=TRIPLES.get(triples or ""),
        explain=explain,
        **dataset("default-graph-uri", "named-graph-uri"),
    )
    asked = answer.media_type if explain else rows if answer.media_type in ROWS else triples
    response = labelled(answer.body, asked or answer.media_type)
    response.headers.extend(("KG-PIR-Notice", notice) for notice in answer.notices)
    return response
