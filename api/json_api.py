"""/api: search, documents, figures and curation, as JSON. openapi.yaml describes it."""

import tempfile
from collections.abc import Sequence
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any

import msgspec
from flask import Blueprint, Response, request, send_file
from werkzeug.exceptions import BadRequest

from kg_pir import METHODS, PREFIXES, RDF_FORMATS, SEARCH_TERMS, Store, read_task

from .access import Access
from .jobs import saved
from .replies import flag, json_reply, number, required

_REPEATED = ("figure", "like", "unlike", "step", "narrow")


class _Correction(msgspec.Struct, forbid_unknown_fields=True):
    figure: str
    kind: str
    values: list[str | int]
    author: str | None = None


def _terms(known: Sequence[str] = SEARCH_TERMS) -> dict[str, Any]:
    """From the query string, or from a form, which keeps them out of a proxy's log."""
    for unknown in set(request.values) - set(known):
        raise BadRequest(f"a search has no term {unknown!r}; there are {', '.join(known)}")
    given = {name: [value.strip() for value in values if value.strip()] for name, values in request.values.lists()}
    return {name: values if name in _REPEATED else values[-1] for name, values in given.items() if values}


def reading(store: Store, access: Access) -> Blueprint:
    api = Blueprint("reading", __name__, url_prefix="/api")

    @api.get("/", strict_slashes=False)
    def about() -> Response:
        facts = {"version": version("kg-pir"), "base": store.base, "can_write": access.can_write()}
        return json_reply(facts | {"methods": list(METHODS), "prefixes": PREFIXES})

    @api.get("/openapi.yaml")
    def description() -> Response:
        return Response((files(__package__) / "openapi.yaml").read_bytes(), mimetype="application/yaml")

    @api.get("/cookbook")
    def cookbook() -> Response:
        queries = sorted((file for file in files("kg_pir.sparql").iterdir() if file.name.endswith(".rq")), key=str)
        return json_reply(
            [{"name": file.name.removesuffix(".rq"), "statement": file.read_text("utf-8")} for file in queries]
        )

    @api.post("/images")
    def add_image() -> Response:
        iri = store.add_query_image(request.get_data(), sketch=request.args.get("as") == "sketch")
        return json_reply({"iri": iri, "expires_in_seconds": store.settings.image_seconds}, 201)

    @api.route("/search", methods=["GET", "POST"])
    def search() -> Response:
        return json_reply(store.search_in_detail(**_terms()))

    @api.route("/facets", methods=["GET", "POST"])
    def facets() -> Response:
        return json_reply(store.facets(**_terms()))

    @api.get("/documents")
    def documents() -> Response:
        return json_reply(store.documents(number("limit", 100), number("offset", 0)))

    @api.get("/document")
    def document() -> Response:
        return json_reply(store.document(required("name")))

    @api.get("/figure")
    def figure() -> Response:
        return json_reply(store.figure(required("name")))

    @api.get("/flowchart")
    def flowchart() -> Response:
        text = store.flowchart(required("figure"), request.args.get("format", "mermaid"))
        return Response(text, mimetype="text/plain")

    @api.get("/depiction")
    def depiction() -> Response:
        return Response(store.depiction(required("smiles")), mimetype="image/svg+xml")

    @api.get("/mentions")
    def mentions() -> Response:
        return json_reply(store.mentions(required("figure"), required("numeral")))

    @api.get("/export")
    def export() -> Response:
        asked, file = request.args, tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
        format_, images = asked.get("format", "nquads"), flag("images")
        store.export(
            file,
            format_,
            asked.get("graph"),
            document=asked.get("document"),
            images=images,
            terms=asked.get("terms", "pir"),
        )
        file.seek(0)
        return send_file(file, "application/zip" if images else RDF_FORMATS[format_])

    @api.get("/classes")
    def classes() -> Response:
        return json_reply(store.classes(request.args.get("language", "en")))

    @api.get("/explanation")
    def explanation() -> Response:
        return json_reply(store.explain_class(required("figure")))

    @api.get("/suggestions")
    def suggestions() -> Response:
        return json_reply(store.suggest_cues(number("limit", 25)))

    @api.get("/review")
    def review() -> Response:
        return json_reply(store.review_queue(number("limit", 50)))

    @api.get("/extensions")
    def extensions() -> Response:
        return json_reply(store.extensions())

    @api.get("/corrections")
    def corrections() -> Response:
        return json_reply(store.corrections(request.args.get("figure"), number("limit", 1000)))

    @api.post("/tasks")
    def run_task() -> Response:
        if not (task := read_task(request.get_data())).is_light:
            access.check_write()
        return json_reply(store.run(task))

    return api


def prior_art(store: Store) -> Blueprint:
    api = Blueprint("prior_art", __name__, url_prefix="/api")

    def asked(*more: str) -> dict[str, Any]:
        if "topic" not in (terms := _terms(("topic", "date", "published", "limit", *more))):
            raise BadRequest("the parameter topic is needed")
        return terms

    @api.post("/topics")
    def add_topic() -> Response:
        # The readers need a file. It lies in a private folder, and only while it is read.
        with tempfile.TemporaryDirectory(prefix="kg-pir-") as folder:
            iri = store.add_topic(saved(Path(folder), request.args.get("name") or "topic.txt", request.stream))
        return json_reply({"iri": iri, "expires_in_seconds": store.settings.image_seconds}, 201)

    @api.route("/prior-art", methods=["GET", "POST"])
    def candidates() -> Response:
        return json_reply(store.prior_art(**asked()))

    @api.route("/prior-art/map", methods=["GET", "POST"])
    def candidate_map() -> Response:
        return json_reply(store.prior_art_map(**asked("fields", "narrow", "clusters")))

    return api


def writing(store: Store, access: Access) -> Blueprint:
    api = Blueprint("writing", __name__, url_prefix="/api")
    api.before_request(access.check_write)

    @api.delete("/document")
    def remove_document() -> Response:
        store.remove(required("name"))
        return Response(status=204)

    @api.put("/extension")
    def add_extension() -> Response:
        return json_reply(store.add_extension(request.get_data(), required("name"), flag("dry_run")))

    @api.delete("/extension")
    def remove_extension() -> Response:
        return json_reply(store.remove_extension(required("name"), flag("dry_run")))

    @api.post("/corrections")
    def correct() -> Response:
        try:
            asked = msgspec.json.decode(request.get_data(), type=_Correction)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise BadRequest(f"the correction is malformed: {error}") from None
        return json_reply(store.correct(asked.figure, asked.kind, *asked.values, author=asked.author), 201)

    @api.post("/undo")
    def undo() -> Response:
        store.undo(required("correction"), request.args.get("author"))
        return Response(status=204)

    @api.post("/validation")
    def validate() -> Response:
        return json_reply(store.validate())

    @api.post("/readings")
    def file_readings() -> Response:
        store.file_readings(request.get_data())
        return Response(status=204)

    return api
