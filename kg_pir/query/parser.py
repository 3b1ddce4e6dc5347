"""Parses SPARQL far enough to plan it. Oxigraph remains the judge of what is valid."""

import re
from itertools import count, pairwise
from urllib.parse import urljoin

from kg_pir.graph.vocabulary import PIR, PREFIXES, RDF, TEXT
from kg_pir.query.tokens import Token, tokenise
from kg_pir.query.tree import (
    HIDDEN,
    Bind,
    Element,
    Expression,
    Filter,
    Group,
    Nested,
    Search,
    Select,
    Service,
    Table,
    Triple,
    bound_by,
)

SEARCHES = frozenset(map(str, (PIR.similarTo, PIR.priorArt, TEXT.query)))
_CLOSERS = {"(": ")", "{": "}", "[": "]"}
_MODIFIERS = frozenset({"ORDER", "LIMIT", "OFFSET", "VALUES", "}", ""})
_PATTERN_WORDS = frozenset({"FILTER", "BIND", "VALUES", "OPTIONAL", "MINUS", "LATERAL", "GRAPH", "SERVICE", "{", "}"})


class UnparsedError(Exception):
    """The text is not SPARQL, or uses syntax that the planner does not follow, such as quoted triples."""


def _with_lists_folded(group: list[Element]) -> Group:
    """Another engine may send the lists of a search pattern as rdf:first and rdf:rest triples."""
    links = {(one.subject, one.predicate): one for one in group if isinstance(one, Triple) and one.subject[0] == "?"}
    used: list[Element] = []

    def members(terms: tuple[str, ...]) -> tuple[str, ...]:
        cell, found = terms[0] if len(terms) == 1 else "", []
        while (first := links.pop((cell, str(RDF.first)), None)) and (rest := links.pop((cell, str(RDF.rest)), None)):
            used.extend((first, rest))
            found.append(first.object)
            cell = rest.object
        return tuple(found) or terms

    folded = [
        Search(one.predicate, members(one.outputs), members(one.arguments)) if isinstance(one, Search) else one
        for one in group
    ]
    return tuple(element for element in folded if element not in used)


class Parser:
    def __init__(self, text: str, base: str | None = None) -> None:
        self.text, self.tokens, self.at = text, tokenise(text), 0
        self.base, self.prefixes = base, dict(PREFIXES)
        self._fresh = count()
        self._labels: dict[str, str] = {}

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    def take(self) -> Token:
        if self.next.kind == "end":
            raise UnparsedError
        self.at += 1
        return self.tokens[self.at - 1]

    def accept(self, *keywords: str) -> str:
        return self.take().keyword if self.next.keyword in keywords else ""

    def expect(self, *keywords: str) -> str:
        if not (keyword := self.accept(*keywords)):
            raise UnparsedError
        return keyword

    def since(self, start: Token) -> str:
        return self.text[start.start : max(start.start, self.tokens[self.at - 1].end)]

    def skip_brackets(self) -> None:
        """Passes over one token or, if it opens a bracket, all up to its closing one."""
        closers = []
        while True:
            keyword = self.take().keyword
            if keyword in _CLOSERS:
                closers.append(_CLOSERS[keyword])
            elif keyword in _CLOSERS.values() and (not closers or closers.pop() != keyword):
                raise UnparsedError
            if not closers:
                return

    def prologue(self) -> str:
        start = self.next
        while keyword := self.accept("BASE", "PREFIX", "VERSION"):
            if keyword == "PREFIX":
                name = self.take().text.removesuffix(":")
                self.prefixes[name] = self.iri()[1:-1]
            elif keyword == "BASE":
                self.base = self.iri()[1:-1]
            else:
                self.take()
        return self.since(start) if self.next is not start else ""

    def iri(self) -> str:
        kind, text, _ = self.take()
        prefix, _, local = text.partition(":")
        if kind == "name" and prefix in self.prefixes:
            return f"<{self.prefixes[prefix]}{local.replace(chr(92), '')}>"
        if kind != "iri":
            raise UnparsedError
        text = re.sub(
            r"\\u([\dA-Fa-f]{4})|\\U(000[\dA-Fa-f]{5})", lambda match: chr(int(match[1] or match[2], 16)), text
        )
        if re.match(r"<[A-Za-z][\w+.-]*:", text):
            return text
        if not (self.base and self.base.startswith(("http", "file"))):
            raise UnparsedError
        # urljoin drops an empty fragment, which is how many namespaces end.
        return f"<{urljoin(self.base, text[1:-1]).removesuffix('#')}{'#' * text.endswith('#>')}>"

    def fresh(self) -> str:
        return f"{HIDDEN}{next(self._fresh)}"

    def term(self) -> str:
        if self.next.kind in ("iri", "name"):
            return self.iri()
        kind, text, _ = self.take()
        if kind == "variable" and not f"?{text[1:]}".startswith(HIDDEN):
            return "?" + text[1:]
        if kind == "string" and self.next.kind == "language":
            return text + self.take().text
        if kind == "string":
            return f"{text}^^{self.iri()}" if self.accept("^^") else text
        if kind == "number" or text in ("true", "false"):
            return text
        raise UnparsedError

    def _node(self, out: list[Element]) -> str | list[str]:
        """A term, or the members of a collection."""
        if self.accept("["):
            node = self.fresh()
            if self.next.keyword != "]":
                self._properties(node, out)
            self.expect("]")
            return node
        if self.accept("("):
            members = []
            while not self.accept(")"):
                members.append(self._spelled_out(self._node(out), out))
            return members
        if self.next.kind == "blank":
            return self._labels.get(label := self.take().text) or self._labels.setdefault(label, self.fresh())
        return self.term()

    def _spelled_out(self, node: str | list[str], out: list[Element]) -> str:
        if isinstance(node, str):
            return node
        cells = [*(self.fresh() for _ in node), str(RDF.nil)]
        for member, (cell, rest) in zip(node, pairwise(cells), strict=True):
            out += [Triple(cell, str(RDF.first), member), Triple(cell, str(RDF.rest), rest)]
        return cells[0]

    def _path_step(self) -> str:
        step = self.accept("^") + self.accept("!")
        if self.accept("("):
            step += f"({'/'.join(self._path())})" if self.next.keyword != ")" else "()"
            self.expect(")")
        else:
            step += self.accept("^") + (str(RDF.type) if self.next.text == "a" and self.take() else self.iri())
        return step + self.accept("?", "*", "+")

    def _path(self) -> list[str]:
        """The steps of a sequence, or one step if there are alternatives."""
        pieces = [self._path_step()]
        while sign := self.accept("/", "|"):
            pieces += [sign, self._path_step()]
        return ["".join(pieces)] if "|" in pieces else pieces[::2]

    def _properties(self, subject: str | list[str], out: list[Element]) -> None:
        while True:
            steps = [self.term()] if self.next.kind == "variable" else self._path()
            while True:
                value = self._node(out)
                if steps[0] in SEARCHES and len(steps) == 1:
                    outputs, arguments = (
                        (node,) if isinstance(node, str) else tuple(node) for node in (subject, value)
                    )
                    out.append(Search(steps[0], outputs, arguments))
                else:
                    subject = self._spelled_out(subject, out)
                    nodes = [subject, *(self.fresh() for _ in steps[1:]), self._spelled_out(value, out)]
                    for step, (start, end) in zip(steps, pairwise(nodes), strict=True):
                        out.append(Triple(start, step if re.fullmatch(r"\?\w+|<[^>]*>", step) else f"({step})", end))
                if not self.accept(","):
                    break
            if not self.accept(";"):
                return
            while self.accept(";"):
                pass
            if self.next.keyword in _PATTERN_WORDS or self.next.keyword in (".", "]"):
                return

    def _piece(self) -> Expression:
        """One token of an expression, or a whole bracket."""
        if self.next.keyword == "{":
            return (self.group(),)
        if self.accept("("):
            pieces: list[str | Group] = ["("]
            while not self.accept(")"):
                last = pieces[-1]
                # In ?a<?b&&?c>?d, what looks like an IRI is none.
                if (
                    self.next.kind == "iri"
                    and isinstance(last, str)
                    and re.match(r"[?)\d\"'<]|[+-.]\d", last)
                    and last not in ("<", "<=")
                ):
                    raise UnparsedError
                pieces += self._piece()
            return (*pieces, ")")
        if self.next.keyword in (")", "}", "["):
            raise UnparsedError
        return (self.take().text if self.next.kind in ("sign", "word") else self.term(),)

    def _constraint(self) -> Expression:
        """A bracket, a call, or an EXISTS."""
        pieces: Expression = ()
        while self.next.keyword not in ("(", "{"):
            pieces += self._piece()
        return pieces + self._piece()

    def _bind(self) -> Bind:
        pieces = self._piece()
        if len(pieces) < 5 or str(pieces[-3]).upper() != "AS" or not isinstance(pieces[-2], str):
            raise UnparsedError
        return Bind(pieces[1:-3], pieces[-2])

    def _table(self) -> Table:
        def row() -> tuple[str, ...]:
            cells: list[str] = []
            several = self.accept("(")
            while not (self.accept(")") if several else cells):
                cells.append(self.accept("UNDEF") or self.term())
            return tuple(cells)

        variables, rows = row(), []
        self.expect("{")
        while not self.accept("}"):
            rows.append(row())
        return Table(variables, tuple(rows))

    def group(self) -> Group:
        self.expect("{")
        out: list[Element] = [self._select()] if self.next.keyword == "SELECT" else []
        while not self.accept("}"):
            start = self.next
            if start.keyword == "{":
                groups = [self.group()]
                while self.accept("UNION"):
                    groups.append(self.group())
                out.append(Nested("", tuple(groups)))
            elif keyword := self.accept("OPTIONAL", "MINUS", "LATERAL", "GRAPH"):
                out.append(Nested(f"GRAPH {self.term()}" if keyword == "GRAPH" else keyword, (self.group(),)))
            elif self.accept("SERVICE"):
                self.accept("SILENT")
                self.take()
                inner = self.group()
                out.append(
                    Service(self.since(start), frozenset(name for element in inner for name in bound_by(element)))
                )
            elif self.accept("FILTER"):
                out.append(Filter(self._constraint()))
            elif self.accept("BIND"):
                out.append(self._bind())
            elif self.accept("VALUES"):
                out.append(self._table())
            else:
                subject = self._node(out)
                if start.keyword in "[(" and (self.next.keyword in _PATTERN_WORDS or self.next.keyword == "."):
                    self._spelled_out(subject, out)
                else:
                    self._properties(subject, out)
                if self.next.keyword not in _PATTERN_WORDS and self.next.keyword != ".":
                    raise UnparsedError
            self.accept(".")
        return _with_lists_folded(out) if any(isinstance(element, Search) for element in out) else tuple(out)

    def _select(self) -> Select:
        start, form = self.next, self.expect("SELECT", "CONSTRUCT", "DESCRIBE", "ASK")
        projection: list[str | Bind] | None = None
        if form == "SELECT":
            head, projection = f"SELECT {self.accept('DISTINCT', 'REDUCED')}".strip(), []
            while not self.accept("*") and (not projection or self.next.keyword not in ("FROM", "WHERE", "{")):
                projection.append(self._bind() if self.next.keyword == "(" else self.term())
        else:
            if form == "CONSTRUCT" and self.next.keyword == "{":
                self.skip_brackets()
            elif form == "CONSTRUCT":
                raise UnparsedError
            while form == "DESCRIBE" and self.next.keyword not in ("FROM", "WHERE", "{"):
                self.term()
            head = self.since(start)
        dataset = []
        while self.accept("FROM"):
            dataset += ["FROM", self.accept("NAMED"), self.iri()]
        self.accept("WHERE")
        where = self.group()
        grouping: Expression = ()
        while self.next.keyword not in _MODIFIERS:
            grouping += self._piece()
        order: list[tuple[bool, Expression]] = []
        if self.accept("ORDER") and self.expect("BY"):
            while not order or self.next.keyword not in _MODIFIERS:
                descending = self.accept("ASC", "DESC") == "DESC"
                order.append((descending, (self.term(),) if self.next.kind == "variable" else self._constraint()))
        slices = {}
        while keyword := self.accept("LIMIT", "OFFSET"):
            if keyword in slices or not re.fullmatch(r"[0-9]{1,18}", digits := self.take().text):
                raise UnparsedError
            slices[keyword] = int(digits)
        values = self._table() if self.accept("VALUES") else None
        names = {name for element in (*where, *filter(None, [values])) for name in bound_by(element)}
        return Select(
            head=head,
            projection=None if projection is None else tuple(projection),
            where=where,
            dataset=" ".join(dataset),
            grouping=grouping,
            order=tuple(order),
            limit=slices.get("LIMIT"),
            offset=slices.get("OFFSET", 0),
            values=values,
            star=frozenset(name for name in names if not name.startswith(HIDDEN)),
        )

    def query(self) -> tuple[str, Select]:
        """The prologue as written, and the rest."""
        prologue, select = self.prologue(), self._select()
        if self.next.kind != "end":
            raise UnparsedError
        return prologue, select
