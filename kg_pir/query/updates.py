"""Runs a SPARQL update, and learns which subjects it touched, which Oxigraph does not report.

Each operation is made to write, beside its own triples, a mark for each subject of its templates. The marks come from
the same solutions, so they are right even for fresh blank nodes and random IRIs.
"""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import pyoxigraph as ox

from kg_pir.errors import QueryError
from kg_pir.graph.terms import iri
from kg_pir.graph.vocabulary import PREFIXES
from kg_pir.indexes.view import View
from kg_pir.query.checks import check_contacts, check_depth
from kg_pir.query.context import Context
from kg_pir.query.execution import MAY_USE_EXTENSIONS, explained_errors, refuse_unread_searches
from kg_pir.query.functions import Functions
from kg_pir.query.parser import Parser, UnparsedError
from kg_pir.query.planner import Planner
from kg_pir.query.request import Request
from kg_pir.query.tree import HIDDEN, Group, Nested, Triple, braced, is_variable

MARKS = ox.NamedNode("urn:kg-pir:touched")


@dataclass
class _Operation:
    prologue: str
    text: str  # as written
    kind: str
    deleted: Group = ()
    inserted: Group = ()
    scope: str = ""  # WITH
    using: str = ""
    where: Group | None = None
    words: list[str] = field(default_factory=list)  # of an operation on whole graphs


@dataclass
class Effects:
    """What an update may have changed in the default graph. None stands for anything."""

    subjects: set[Any] | None = field(default_factory=set)
    predicates: set[str] | None = field(default_factory=set)  # as its templates have them

    def may_change(self, predicate: ox.NamedNode) -> bool:
        return self.predicates is None or str(predicate) in self.predicates or any(map(is_variable, self.predicates))


def _operations(parser: Parser) -> Iterator[_Operation]:
    prologue = ""
    while True:
        prologue += "\n" + parser.prologue()
        if parser.next.kind == "end":
            return
        start = parser.next
        scope = f"WITH {parser.iri()}" if parser.accept("WITH") else ""
        operation = _Operation(prologue, "", parser.take().keyword, scope=scope)
        if operation.kind in ("INSERT", "DELETE"):
            form = parser.accept("DATA", "WHERE")
            template = parser.group()
            if operation.kind == "INSERT":
                operation.inserted = template
            else:
                operation.deleted = template
                operation.inserted = parser.group() if not form and parser.accept("INSERT") else ()
            while parser.accept("USING"):
                operation.using += f" USING {parser.accept('NAMED')} {parser.iri()}"
            if form != "DATA":
                operation.where = parser.group() if not form and parser.expect("WHERE") else template
        else:
            while parser.next.keyword not in (";", ""):
                operation.words.append(parser.iri() if parser.next.kind in ("iri", "name") else parser.take().keyword)
        yield replace(operation, text=parser.since(start))
        if not parser.accept(";") and parser.next.kind != "end":
            raise UnparsedError


def _template(group: Group) -> str:
    """A template, with its blank nodes restored."""

    def term(name: str) -> str:
        return "_:" + name[1:] if name.startswith(HIDDEN) else name

    return " ".join(
        f"{element.keyword} {{ {_template(element.groups[0])} }}"
        if isinstance(element, Nested)
        else str(Triple(term(element.subject), element.predicate, term(element.object)))
        for element in group
        if isinstance(element, Triple | Nested)
    )


def _is_template(group: Group) -> bool:
    return all(
        isinstance(element, Triple)
        or (isinstance(element, Nested) and element.keyword[:5] == "GRAPH" and _is_template(element.groups[0]))
        for element in group
    )


class _Update:
    def __init__(self, view: View, request: Request) -> None:
        self._view, self._request = view, request
        self._functions = Functions(view.graph, request.images)
        self.effects = Effects()
        self._unindexed: set[Any] | None = set()  # the subjects touched since the indexes were last wanted

    def run(self, text: str, graph: ox.Store | None = None) -> None:
        graph = self._view.graph if graph is None else graph
        graph.update(text, base_iri=self._request.base, prefixes=PREFIXES, custom_functions=self._functions.table)
        self._functions.raise_any_error()

    def check_syntax(self, parser: Parser) -> None:
        """Oxigraph parses the whole text before it runs the first operation, which here is one that fails at once."""
        text = self._request.text
        with contextlib.suppress(UnparsedError):
            parser.prologue()
        start, parser.at = parser.next.start, 0
        with contextlib.suppress(RuntimeError):
            try:
                self.run(f"{text[:start]}\nCLEAR GRAPH {MARKS} ; {text[start:]}", ox.Store())
            except SyntaxError:
                self.run(text, ox.Store())  # for the error's place in the user's own text

    def _touch(self, graph: Any) -> None:
        subjects = {quad.subject for quad in self._view.graph.quads_for_pattern(None, None, None, graph)}
        for known in (self.effects.subjects, self._unindexed):
            if known is not None:
                known.update(subjects)

    def _marked(self, operation: _Operation) -> str:
        request, where = self._request, operation.where
        triples = [element for element in operation.deleted + operation.inserted if isinstance(element, Triple)]
        subjects = {triple.subject for triple in triples}
        if self.effects.predicates is not None:
            self.effects.predicates.update(triple.predicate for triple in triples)
        marks = tuple(
            Triple(subject, str(MARKS), "1") for subject in subjects if is_variable(subject) or subject[0] == "<"
        )
        inserted = _template((*operation.inserted, Nested(f"GRAPH {MARKS}", (marks,))))
        if where is None:
            return f"{operation.text if operation.deleted else 'INSERT DATA {}'} ; INSERT DATA {{ {inserted} }}"
        using = operation.using
        if request.default_graphs or request.named_graphs:
            if using or operation.scope:
                raise QueryError(
                    "an update with USING or WITH cannot be sent with using-graph-uri or using-named-graph-uri"
                )
            using = "".join(f" USING {iri(name)}" for name in request.default_graphs)
            using += "".join(f" USING NAMED {iri(name)}" for name in request.named_graphs)
        if MAY_USE_EXTENSIONS.search(operation.text):
            self._view.refresh(self._unindexed)
            self._unindexed = set()
            dataset = (using or operation.scope).replace("USING ", "FROM ").replace("WITH <", "FROM <")
            options = {"base_iri": request.base}
            context = Context(self._view, self._functions, options, operation.prologue, dataset, request.patterns)
            where = Planner(context).group(where, (), True)
        return (
            f"{operation.scope} DELETE {{ {_template(operation.deleted)} }} INSERT {{ {inserted} }} {using} "
            f"WHERE {braced(where)}"
        )

    def apply(self, operation: _Operation) -> None:
        graph, words = self._view.graph, [word for word in operation.words if word not in ("SILENT", "GRAPH")]
        if operation.words:
            self.effects.predicates = None
        if operation.kind in ("INSERT", "DELETE"):
            self.run(f"{operation.prologue}\n{self._marked(operation)}")
        elif operation.kind == "LOAD" and "INTO" not in words:
            self.run(f"{operation.prologue}\n{operation.text} INTO GRAPH {MARKS} ; ADD SILENT {MARKS} TO DEFAULT")
        else:
            self.run(f"{operation.prologue}\n{operation.text}")
            if operation.kind == "ADD" and words[-1] == "DEFAULT":
                self._touch(ox.NamedNode(words[0][1:-1]) if words[0] != "DEFAULT" else MARKS)
            elif "ALL" in words or words[-1] == "DEFAULT" or (operation.kind, words[0]) == ("MOVE", "DEFAULT"):
                self.effects.subjects = self._unindexed = None
        self._touch(MARKS)
        graph.remove_graph(MARKS)


def apply_update(view: View, request: Request) -> Effects:
    """Runs an update on the writer's graph."""
    check_depth(request.text)
    check_contacts(request.text, True, request.allowed_services, request.base)
    update, parser = _Update(view, request), Parser(request.text, request.base)
    with explained_errors(request.text):
        update.check_syntax(parser)
        try:
            operations = list(_operations(parser))
            if not all(_is_template(operation.deleted + operation.inserted) for operation in operations):
                raise UnparsedError
        except UnparsedError:
            refuse_unread_searches(parser)
            update.run(request.text)
            return Effects(None, None)
        for operation in operations:
            update.apply(operation)
    return update.effects
