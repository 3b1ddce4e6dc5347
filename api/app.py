"""The Flask application: its parts, and its errors."""

from functools import partial

from flask import Flask, Response, g, request
from werkzeug.exceptions import BadRequest, HTTPException, RequestEntityTooLarge

from kg_pir import KgPirError, Store

from . import json_api
from .access import Access
from .description import describe_data
from .graph_store import graph_store
from .jobs import jobs
from .monitoring import Monitor
from .protocol import sparql
from .replies import json_reply
from .resources import resources
from .sizes import bound_request, too_large


class _Application(Flask):
    def log_exception(self, exc_info: object) -> None:
        """Flask would log the path and the message, which may hold a secret. The request's line has the rest."""


def _error(error: KgPirError | HTTPException) -> Response:
    g.error = getattr(error, "original_exception", None) or error
    if isinstance(error, KgPirError):
        status, message, headers = error.http_status, str(error), []
    else:
        status, message, headers = error.code or 500, error.description or error.name, error.get_headers()
    if isinstance(error, RequestEntityTooLarge):
        message = too_large(request.path)
    message = message.encode(errors="replace").decode()
    as_json = request.accept_mimetypes.best == "application/json" or "KG-PIR-Errors" in request.headers
    if as_json or request.path.startswith(("/api", "/health", "/metrics")):
        response = json_reply({"error": message, "kind": type(error).__name__}, status)
    else:
        response = Response(message + "\n", status, mimetype="text/plain")
    response.headers.extend((name, value) for name, value in headers if name != "Content-Type")
    return response


def create_app(store: Store, token: str, address: str = "127.0.0.1", name: str = "localhost") -> Flask:
    """The application for a store. `address` is the one that it will be served on, which decides who may read."""
    app, access = _Application(__name__), Access(store, token, address, name)
    app.extensions["monitor"] = monitor = Monitor(store)
    app.register_blueprint(monitor.routes())  # first, so that it sees the requests that are refused
    app.before_request(partial(bound_request, store))
    app.before_request(access.check_request)
    app.after_request(access.add_headers)
    app.register_error_handler(KgPirError, _error)
    app.register_error_handler(HTTPException, _error)
    app.register_error_handler(RecursionError, lambda _: _error(BadRequest("the request is nested too deeply")))
    app.add_url_rule("/", "workbench", partial(app.send_static_file, "index.html"))
    app.add_url_rule("/api/session", "session", access.open_session, methods=["POST"])
    app.add_url_rule("/sparql", "sparql", partial(sparql, store, access), methods=["GET", "POST"])
    graphs = partial(graph_store, store, access)
    for rule in ("/store", "/store/<path:name>"):
        app.add_url_rule(rule, "store", graphs, methods=["GET", "PUT", "POST", "DELETE"])
    app.add_url_rule("/.well-known/void", "void", partial(describe_data, store))
    for routes in (
        json_api.reading(store, access),
        json_api.prior_art(store),
        json_api.writing(store, access),
        jobs(store, access),
        resources(store),
    ):
        app.register_blueprint(routes)
    return app
