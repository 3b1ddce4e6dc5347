"""Answers queries, in a worker process, from the newest published generation."""

import contextlib
import io
import json
import os
import re
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyoxigraph as ox

from kg_pir.descriptors.versions import KEYPOINTS, OUTLINE, SILHOUETTE, STROKES
from kg_pir.errors import KgPirError, LimitError, NotAcceptableError, QueryError
from kg_pir.graph.folder import Folder, graph_of
from kg_pir.graph.terms import iri
from kg_pir.graph.vocabulary import PREFIXES
from kg_pir.indexes.postings import Example
from kg_pir.indexes.text import TextIndex
from kg_pir.indexes.view import View
from kg_pir.query.checks import check_contacts, check_depth, syntax_error
from kg_pir.query.context import Context
from kg_pir.query.functions import Functions
from kg_pir.query.parser import SEARCHES, Parser, UnparsedError
from kg_pir.query.planner import Planner
from kg_pir.query.request import RESULT_FORMATS, Answer, Request
from kg_pir.settings import MEGABYTE

# A statement with none of these words uses no extension, whatever its prefixes are.
MAY_USE_EXTENSIONS = re.compile(
    r"Distance|Similarity|similarTo|priorArt|hasSubstructure|tanimoto|query|\\[uU]|kg-pir/ontology#\w|text#\w"
)
_open: tuple[View, IO[bytes]] | None = None


def _read_only_text(folder: Path) -> TextIndex:
    """Tantivy makes a lock file even to read. It maps its files as it opens them, so links to them will do."""
    with tempfile.TemporaryDirectory(prefix="kg-pir-") as links:
        for file in folder.iterdir():
            if file.suffix != ".lock":
                Path(links, file.name).symlink_to(file)
        return TextIndex(Path(links))


def newest(path: Path) -> View:
    global _open
    folder = Folder(path)
    if not _open or _open[0].folder != folder.current():
        generation, lease = folder.lease()
        view = View(generation, graph_of(generation))
        if not os.access(generation / "text", os.W_OK) and (generation / "text").exists():
            view.text = _read_only_text(generation / "text")
        if _open:
            _open[1].close()
        _open = view, lease
    return _open[0]


def open_newest(path: Path) -> None:
    """Lets go of any older generation."""
    newest(path)


def warm_up(path: Path) -> bool:
    """Opens the store, loads the compiled searches and maps the matrices. True if figures have silhouettes."""
    view = newest(path)
    view.text  # noqa: B018
    for index in view.vectors.values():
        index.nearest([bytes(index.version.length)], lambda distance: distance).best(1)
        for segment in index.segments:
            segment.map_pages()
    view.keypoints.search([Example.of(bytes(2 * KEYPOINTS.length))], 1)
    if outlines := view.vectors[OUTLINE.name].segments:
        from kg_pir.indexes import aligning  # Numba takes half a second to load

        aligning.distances(outlines[0].matrix[:1], outlines[0].matrix[:1], np.zeros((1, 2), int))
        view.strokes.likeness([bytes(STROKES.length)], [outlines[0].subject(0)])
    return bool(view.vectors[SILHOUETTE.name].size)


@contextlib.contextmanager
def explained_errors(text: str) -> Iterator[None]:
    """Turns what Oxigraph raises over a statement into a message."""
    try:
        yield
    except SyntaxError as error:
        raise syntax_error(text, error) from None
    except (RuntimeError, ValueError) as error:
        raise QueryError(str(error)) from None
    except OSError as error:
        raise KgPirError(f"the statement failed: {error}") from None


def refuse_unread_searches(parser: Parser) -> None:
    """Left to Oxigraph, a search pattern would silently match nothing."""
    for position, token in enumerate(parser.tokens):
        parser.at = position
        with contextlib.suppress(UnparsedError):
            if token.kind in ("iri", "name") and parser.iri() in SEARCHES:
                raise QueryError(
                    f"{token.text} cannot be used together with quoted triples, CONSTRUCT WHERE or DESCRIBE *"
                )


def _plans(request: Request, context: Context) -> Iterator[tuple[str, int]]:
    """Statements to try in turn, each with the rows that its answer must have to be right."""
    if request.planned and MAY_USE_EXTENSIONS.search(request.text):
        parser = Parser(request.text, request.base)
        try:
            context.prologue, select = parser.query()
        except UnparsedError:
            _check_syntax(request, context)
            refuse_unread_searches(parser)
        else:
            context.dataset = select.dataset
            context.note("parsed")
            # CSV cannot be parsed again, to count its rows.
            countable = select.projection is not None and request.result_type != RESULT_FORMATS["csv"]
            for planner in (Planner(context, select if countable else None), Planner(context)):
                planned = planner.select(select)
                if not planner.changed:
                    break
                yield f"{context.prologue}\n{planned}", (select.limit or 0) if planner.hoped else 0
                context.note("the first candidates gave too few rows")
    yield request.text, 0


def _check_syntax(request: Request, context: Context) -> None:
    ox.Store().query(request.text, base_iri=request.base, prefixes=PREFIXES, custom_functions=context.functions.table)


def _rows(answer: Answer) -> int:
    rows: Any = ox.parse_query_results(answer.body, ox.QueryResultsFormat.from_media_type(answer.media_type))
    return len(list(rows))


class _Body(io.BytesIO):
    """Stops a query as soon as its answer is too large."""

    def __init__(self, megabytes: int) -> None:
        self._megabytes = megabytes

    def write(self, data: Any) -> int:
        if self.tell() + len(data) > self._megabytes * MEGABYTE:
            raise LimitError(
                f"the answer is larger than {self._megabytes} MB, and the setting result_megabytes allows no more: "
                "add a LIMIT, or use `kg-pir export`"
            )
        return super().write(data)


def _serialised(result: Any, request: Request) -> Answer:
    is_graph = isinstance(result, ox.QueryTriples)
    media_type = request.graph_type if is_graph else request.result_type
    if not media_type:
        raise NotAcceptableError(
            f"this query gives {'triples' if is_graph else 'rows'}, which the format asked for cannot hold"
        )
    body = _Body(request.result_megabytes)
    if is_graph:
        ox.serialize(result, body, ox.RdfFormat.from_media_type(media_type), prefixes=PREFIXES)
    else:
        result.serialize(body, ox.QueryResultsFormat.from_media_type(media_type))
    return Answer(media_type, body.getvalue())


def answer(view: View, request: Request) -> Answer:
    check_depth(request.text)
    check_contacts(request.text, False, request.allowed_services, request.base)
    context = Context(
        view, Functions(view.graph, request.images), {"base_iri": request.base}, patterns=request.patterns
    )
    if request.default_graphs or request.named_graphs:
        context.options["default_graph"] = list(map(iri, request.default_graphs))
        context.options["named_graphs"] = list(map(iri, request.named_graphs))
    with explained_errors(request.text):
        try:
            for statement, needed in _plans(request, context):
                result = _serialised(context.run(statement), request)
                if not needed or _rows(result) == needed:
                    break
        except SyntaxError:
            _check_syntax(request, context)  # the place of the error must be one in the user's own text
            raise
    context.functions.raise_any_error()
    if not request.explain:
        return replace(result, notices=tuple(context.notices))
    context.note("evaluated the statement" + " plainly" * (statement is request.text))
    plan = {
        "planned": statement is not request.text,
        "steps": [{"step": step, "milliseconds": milliseconds} for step, milliseconds in context.steps],
        "milliseconds": round(sum(milliseconds for _, milliseconds in context.steps), 3),
        "statement": statement,
    }
    return Answer("application/json", json.dumps(plan, indent=1).encode())


def answer_newest(path: Path, request: Request) -> Answer:
    return answer(newest(path), request)
