"""Lucene's query syntax, as Apache Jena takes it, turned into a tantivy query."""

import re
from collections.abc import Sequence

import tantivy
from tantivy import Occur, Query

from kg_pir.errors import QueryError
from kg_pir.indexes.text import schema
from kg_pir.notation.words import WHOLE, analyser, prepared

_TOKEN = re.compile(
    r"""\s*(?:(?P<bracket>[()])|(?P<operator>(?:AND|OR|NOT)(?![^\s("])|&&|\|\||[-+!](?=\S))"""
    r"""|"(?P<phrase>(?:[^"\\]|\\.)*)"|(?P<word>(?:[^\s()"~^\\]|\\.)+))(?P<near>~\d{0,4})?(?:\^(?P<boost>\d{1,4}(?:\.\d+)?))?"""
)
DEEPEST_BRACKETS, MOST_TERMS = 32, 2000
_SYNONYMS = {"&&": "AND", "||": "OR", "!": "NOT", "-": "NOT"}


def _any(queries: Sequence[Query]) -> Query:
    return queries[0] if len(queries) == 1 else Query.boolean_query([(Occur.Should, query) for query in queries])


def _pattern(word: str) -> str:
    """A word with * and ? as a regular expression over indexed words."""
    pieces = re.split(r"([*?])", word)
    return "".join({"*": ".*", "?": "."}.get(piece) or "".join(analyser(WHOLE).analyze(piece)) for piece in pieces)


class _Parser:
    def __init__(
        self, text: str, names: Sequence[str], forms: Sequence[str], every: bool, searcher: tantivy.Searcher
    ) -> None:
        self._names, self._forms, self._every, self._searcher = names, forms, every, searcher
        self._tokens: list[re.Match[str]] = []
        text, position = re.sub("[“”„]", '"', text).rstrip(), 0
        while position < len(text):
            if not (token := _TOKEN.match(text, position)):
                raise QueryError(
                    f"the text search cannot be read from character {position + 1} on: is a quote left open?"
                )
            self._tokens.append(token)
            position = token.end()
        if not 0 < len(self._tokens) <= MOST_TERMS:
            raise QueryError(f"a text search needs from 1 to {MOST_TERMS} words")
        self._tokens.reverse()

    def _words(self, text: str, near: str | None, quoted: bool) -> Query | None:
        """None if the text holds no word."""
        truncated = bool(re.search(r"(?<!\\)[*?]", text))
        text = re.sub(r"\\(.)", lambda match: " " if match[1] in "*?" else match[1], text)
        distance = int(near[1:] or 2) if near else 0
        fuzzy = bool(near) and not quoted
        forms = [WHOLE] if truncated or fuzzy else self._forms
        if not analyser(WHOLE).analyze(text):
            return self._everything() if text == "*" else None
        queries = []
        for field, form in ((f"{name}_{form}", form) for name in self._names for form in forms):
            words = (
                list(map(_pattern, re.findall(r"[\w*?]+", text)))
                if truncated
                else analyser(form).analyze(prepared(text, form))
            )
            if truncated and len(words) == 1:
                queries.append(Query.regex_query(schema(), field, words[0]))
            elif truncated:
                queries.append(Query.regex_phrase_query(schema(), field, [*words], distance))
            elif fuzzy and len(words) == 1:
                queries.append(Query.fuzzy_term_query(schema(), field, words[0], min(2, distance)))
            elif words and self._searcher.doc_freq(field, words[0]):
                one = len(words) == 1
                queries.append(
                    Query.term_query(schema(), field, words[0], "freq")
                    if one
                    else Query.phrase_query(schema(), field, [*words], distance)
                )
        return _any(queries) if queries else Query.empty_query()

    def _operand(self, token: re.Match[str], depth: int) -> Query | None:
        if token["bracket"] == "(":
            if depth == DEEPEST_BRACKETS:
                raise QueryError(f"the brackets of a text search are nested more than {DEEPEST_BRACKETS} deep")
            query = self.alternatives(depth + 1)
            if not self._tokens:
                raise QueryError("a bracket of the text search is left open")
            token = self._tokens.pop()
        else:
            query = self._words(token["word"] or token["phrase"], token["near"], token["word"] is None)
        return Query.boost_query(query, float(token["boost"])) if query is not None and token["boost"] else query

    def alternatives(self, depth: int) -> Query | None:
        """AND binds more tightly than OR, and NOT, - and + apply to the list that they stand in."""
        groups: list[list[tuple[Occur, Query]]] = []
        joined, occur, pending = False, None, None
        while self._tokens and self._tokens[-1]["bracket"] != ")":
            token = self._tokens.pop()
            if token["operator"]:
                pending = _SYNONYMS.get(token["operator"], token["operator"])
                occur = {"NOT": Occur.MustNot, "+": Occur.Must}.get(pending)
                joined = pending == "AND" or (joined and pending != "OR")
                continue
            if (query := self._operand(token, depth)) is not None:
                if not (joined and groups):
                    groups.append([])
                groups[-1].append((Occur.Should if occur is None else occur, query))
            joined, occur, pending = self._every, None, None
        if pending:
            raise QueryError(f"{pending} in the text search has nothing after it")
        if self._tokens and not depth:
            raise QueryError("the text search closes a bracket that it has not opened")
        clauses = [
            group[0]
            if len(group) == 1
            else (
                Occur.Should,
                self._boolean([(Occur.Must if occur == Occur.Should else occur, query) for occur, query in group]),
            )
            for group in groups
        ]
        return self._boolean(clauses) if clauses else None

    def _everything(self) -> Query:
        return _any([Query.regex_query(schema(), f"{name}_{WHOLE}", ".*") for name in self._names])

    def _boolean(self, clauses: list[tuple[Occur, Query]]) -> Query:
        if all(occur == Occur.MustNot for occur, _ in clauses):
            clauses = [*clauses, (Occur.Must, self._everything())]
        return clauses[0][1] if len(clauses) == 1 else Query.boolean_query(clauses)


def parse_text_search(
    text: str, names: Sequence[str], forms: Sequence[str], every: bool, searcher: tantivy.Searcher
) -> Query:
    """A search of these properties, in these languages. With `every`, words side by side must all occur."""
    query = _Parser(text, names, forms, every, searcher).alternatives(0)
    return Query.empty_query() if query is None else query
