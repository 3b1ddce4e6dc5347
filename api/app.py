"""The Flask application: its routes and its errors."""

from functools import partial

from flask import Flask, Response, jsonify, render_template, request, send_file
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from kg_pir import KgPirError, Store

from .access import Access
from .description import describe_data
from .graph_store import graph_store
from .protocol import sparql

# Seconds. An image is named by its content, and so never changes.
IMAGE_LIFETIME = 365 * 24 * 3600
_SIZE_SETTINGS = {"/sparql": "statement_megabytes", "/api/images": "image_megabytes"}


def _error(error: KgPirError | HTTPException) -> Response:
    if isinstance(error, KgPirError):
        status, message, headers = error.http_status, str(error), []
    else:
        status, message, headers = error.code or 500, error.description or error.name, error.get_headers()
    if isinstance(error, RequestEntityTooLarge):
        message = (
            f"the request is larger than the setting {_SIZE_SETTINGS.get(request.path, 'upload_megabytes')} allows"
        )
    if request.accept_mimetypes.best == "application/json" or request.path.startswith("/api/"):
        response = jsonify(error=message, kind=type(error).__name__)
    else:
        response = Response(message + "\n", mimetype="text/plain")
    response.status_code = status
    response.headers.extend((name, value) for name, value in headers if name != "Content-Type")
    return response


def create_app(store: Store, token: str, address: str = "127.0.0.1", name: str = "localhost") -> Flask:
    """The application for a store. `address` is the one that it will be served on, which decides who may read."""
    app = Flask(__name__, static_folder=None, template_folder=".")
    access = Access(store, token, address, name)
    app.before_request(access.check_request)
    app.after_request(access.add_headers)
    app.register_error_handler(KgPirError, _error)
    app.register_error_handler(HTTPException, _error)
    app.add_url_rule("/sparql", "sparql", partial(sparql, store, access), methods=["GET", "POST"])
    graphs = partial(graph_store, store, access)
    for rule in ("/store", "/store/<path:name>"):
        app.add_url_rule(rule, "store", graphs, methods=["GET", "PUT", "POST", "DELETE"])
    app.add_url_rule("/.well-known/void", "void", partial(describe_data, store))

    @app.post("/api/images")
    def add_image() -> tuple[Response, int]:
        request.max_content_length = store.settings.image_megabytes << 20
        iri = store.add_query_image(request.get_data())
        return jsonify(iri=iri, expires_in_seconds=store.settings.image_seconds), 201

    @app.post("/api/readings")
    def file_readings() -> Response:
        access.check_write()
        store.file_readings(request.get_data())
        return Response(status=204)

    @app.get("/image/<name>")
    def image(name: str) -> Response:
        response = send_file(store.image_path(name), "image/png")
        response.headers["Cache-Control"] = f"private, max-age={IMAGE_LIFETIME}, immutable"
        return response

    @app.get("/")
    def front_page() -> str:
        terms = {name: request.args.get(name, "").strip() or None for name in ("text", "category", "figure")}
        statement = store.search_statement(limit=48, **terms)
        return render_template("index.html", terms=terms, statement=statement, figures=store.query(statement))

    return app
