"""The search pattern text:query, and the checks of arguments that all search patterns share."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import compress
from typing import Any, Protocol

import numpy as np
from pyoxigraph import Literal, NamedNode

from kg_pir.errors import QueryError
from kg_pir.graph.vocabulary import RDF, XSD, short
from kg_pir.indexes.keys import Ranking, keys_of
from kg_pir.indexes.text import PROPERTIES, Matches
from kg_pir.indexes.text_syntax import parse_text_search
from kg_pir.notation.words import OTHER, STEMMERS, form_of
from kg_pir.query.context import Context
from kg_pir.query.tree import Search, Table, Triple, is_variable


def double(value: float) -> str:
    return f"{value:.17e}"


def whole_number(term: Any, pattern: str) -> int:
    if not (isinstance(term, Literal) and term.datatype == XSD.integer and term.value.isdecimal()):
        raise QueryError(f"the number of hits in {pattern} must be a whole number, not {term}")
    return int(term.value)


def check_outputs(outputs: Sequence[str], most: int, usage: str) -> None:
    if not (0 < len(set(outputs)) == len(outputs) <= most and all(map(is_variable, outputs))):
        raise QueryError(f"the subject of a search pattern must be distinct variables: {usage}")


class ByExample(Protocol):
    """A pattern that ranks by likeness to something, which variables may name."""

    @property
    def parameters(self) -> tuple[str, ...]: ...

    variable: str
    limit: int

    def ranking(self, values: Mapping[str, Any]) -> Ranking | None: ...

    def cells(self, subject: str, cost: float) -> Sequence[str]: ...


class TextSearch:
    USAGE = (
        '(?s ?score ?literal) text:query (property "words" limit "lang:en" "operator:and"), of which ?s and '
        '"words" are needed'
    )

    def __init__(self, search: Search, context: Context) -> None:
        check_outputs(search.outputs, 3, self.USAGE)
        self.outputs, self.variable, self._context = search.outputs, search.outputs[0], context
        if any(map(is_variable, search.arguments)):
            raise QueryError(f"the arguments of text:query must be constants: {self.USAGE}")
        arguments = list(map(context.constant, search.arguments))
        self._properties = [term for term in arguments if isinstance(term, NamedNode)] or list(PROPERTIES)
        for unknown in set(self._properties) - PROPERTIES.keys():
            raise QueryError(f"{unknown} has no text index; these have: {', '.join(map(short, PROPERTIES))}")
        literals = [term for term in arguments if isinstance(term, Literal)]
        if not literals or literals[0].datatype not in (XSD.string, RDF.langString):
            raise QueryError(f"text:query has no words to search for: {self.USAGE}")
        self.words, language, every = literals[0].value, literals[0].language, False
        self.limit: int | None = None
        for option in literals[1:]:
            name, _, value = option.value.lower().partition(":")
            if name == "lang":
                language = value
            elif name == "operator" and value in ("and", "or"):
                every = value == "and"
            elif option.datatype == XSD.string:
                raise QueryError(f"text:query has no option {option}: {self.USAGE}")
            else:
                self.limit = whole_number(option, "text:query")
        forms = [form_of(language)] if language else [*STEMMERS, OTHER]
        searcher, names = context.view.text.searcher, [PROPERTIES[term] for term in self._properties]
        self._matching: dict[int, bool] = {}
        self.ranking = Matches(searcher, parse_text_search(self.words, names, forms, every, searcher))

    def _literal(self, subject: str, key: int) -> str:
        values = self._context.select("?o", [Table(("?s",), ((subject,),)), Triple("?s", "?p", "?o")])
        return next(text for row in values if keys_of([text := str(row[0])])[0] == key)

    def match(self, keys: np.ndarray) -> np.ndarray:
        """Which of these subjects match."""
        if new := [key for key in keys.tolist() if key not in self._matching]:
            self._matching |= dict.fromkeys(new, False) | dict.fromkeys(
                self.ranking.within(np.array(new)).keys(len(new)), True
            )
        return np.array([self._matching[key] for key in keys.tolist()], bool)

    def table(self, subjects: Sequence[str]) -> Table:
        """The rows of these subjects: one each with its best score or, if ?literal is asked for, one for each match."""
        keys = keys_of(subjects)
        named = dict(compress(zip(keys.tolist(), subjects, strict=True), self.match(keys)))
        if len(self.outputs) == 1 or not named:
            return Table(self.outputs, tuple((subject,) for subject in named.values()))
        rows: dict[object, tuple[str, ...]] = {}
        for key, literal, score in self.ranking.within(np.array(list(named))).literals():
            if len(self.outputs) == 3:
                rows.setdefault((key, literal), (named[key], double(score), self._literal(named[key], literal)))
            else:
                rows.setdefault(key, (named[key], double(score)))
        return Table(self.outputs, tuple(rows.values()))

    @cached_property
    def whole_table(self) -> Table:
        hits = self.ranking.best(self.ranking.size)
        firsts = np.sort(np.unique(hits.keys, return_index=True)[1]).tolist()
        subjects = list(map(hits.subject, firsts))
        self._context.note(f"read all {len(subjects):,} matches of the text search")
        if len(self.outputs) == 3:
            return self.table(subjects)
        rows = (
            (subject, double(-hits.costs[i]))[: len(self.outputs)] for subject, i in zip(subjects, firsts, strict=True)
        )
        return Table(self.outputs, tuple(rows))
