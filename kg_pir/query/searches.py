"""The search patterns, text:query and pir:similarTo: their arguments, and the rankings and rows that they give."""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from pyoxigraph import Literal, NamedNode

from kg_pir.descriptors.versions import VERSIONS, Version
from kg_pir.errors import QueryError
from kg_pir.graph.vocabulary import DEFAULT, PIR, PREFIXES, RDF, XSD
from kg_pir.indexes.keys import keys_of
from kg_pir.indexes.text import OTHER, PROPERTIES, STEMMERS, Matches, form_of
from kg_pir.indexes.text_syntax import parse_text_search
from kg_pir.indexes.vectors import Nearest, vector_of
from kg_pir.query.context import Context
from kg_pir.query.functions import Measure, decoded
from kg_pir.query.tree import Search, Table, Triple, is_variable

DEFAULT_METHOD = "ahdh"


def double(value: float) -> str:
    return f"{value:.17e}"


def _short(iri: NamedNode) -> str:
    return next(f"{name}:{iri.value[len(start) :]}" for name, start in PREFIXES.items() if iri.value.startswith(start))


def _count(term: Any, pattern: str) -> int:
    if not (isinstance(term, Literal) and term.datatype == XSD.integer and term.value.isdecimal()):
        raise QueryError(f"the number of hits in {pattern} must be a whole number, not {term}")
    return int(term.value)


def _check_outputs(outputs: Sequence[str], most: int, usage: str) -> None:
    if not (0 < len(set(outputs)) == len(outputs) <= most and all(map(is_variable, outputs))):
        raise QueryError(f"the subject of a search pattern must be distinct variables: {usage}")


class TextSearch:
    USAGE = (
        '(?s ?score ?literal) text:query (property "words" limit "lang:en" "operator:and"), of which ?s and '
        '"words" are needed'
    )

    def __init__(self, search: Search, context: Context) -> None:
        _check_outputs(search.outputs, 3, self.USAGE)
        self.outputs, self.variable, self._context = search.outputs, search.outputs[0], context
        if any(map(is_variable, search.arguments)):
            raise QueryError(f"the arguments of text:query must be constants: {self.USAGE}")
        arguments = list(map(context.constant, search.arguments))
        self._properties = [term for term in arguments if isinstance(term, NamedNode)] or list(PROPERTIES)
        for unknown in set(self._properties) - PROPERTIES.keys():
            raise QueryError(f"{unknown} has no text index; these have: {', '.join(map(_short, PROPERTIES))}")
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
                self.limit = _count(option, "text:query")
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


class SimilarSearch:
    USAGE = '(?figure ?score) pir:similarTo (example k "method"), where ?score and "method" may be left out'

    def __init__(self, search: Search, context: Context) -> None:
        _check_outputs(search.outputs, 2, self.USAGE)
        if not 2 <= len(search.arguments) <= 3 or any(map(is_variable, search.arguments[1:])):
            raise QueryError(f"pir:similarTo takes an example, a constant number and a method: {self.USAGE}")
        self.outputs, self.variable, self._context = search.outputs, search.outputs[0], context
        self.example, count, *named = search.arguments
        self.limit = _count(context.constant(count), "pir:similarTo")
        method = context.constant(named[0]).value.lower() if named else DEFAULT_METHOD
        if method not in VERSIONS:
            raise QueryError(f'pir:similarTo has no method "{method}"; there are {", ".join(VERSIONS)}')
        self.version = VERSIONS[method]

    def ranking(self, example: Any) -> Nearest | None:
        """None if the example has no drawing."""
        functions, graph = self._context.functions, self._context.view.graph
        values = functions.descriptors(example, self.version)
        if not values:  # a sheet or a document
            whole = functions.resolved(example)
            figures = [
                quad.subject
                for link in (PIR.sheet, PIR.document)
                for quad in graph.quads_for_pattern(None, link, whole, DEFAULT)
            ]
            values = [value for figure in figures for value in functions.descriptors(figure, self.version)]
        vectors = [regular(value, self.version) for value in values]
        return (
            self._context.view.vectors[self.version.name].nearest(vectors, Measure(self.version, True).cost)
            if vectors
            else None
        )


def regular(value: Any, version: Version) -> bytes:
    """The bytes of a descriptor that the index can be searched with."""
    decoded(value, version)
    if (vector := vector_of(value, version)) is None:
        raise QueryError(
            f"descriptors of different versions cannot be compared: {value.datatype} and {PIR[version.datatype]}"
        )
    return vector
