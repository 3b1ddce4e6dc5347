"""The search pattern pir:similarTo: its arguments, and the ranking and rows that they give."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from kg_pir.errors import QueryError
from kg_pir.graph.terms import region_literal
from kg_pir.graph.vocabulary import PIR
from kg_pir.indexes.keys import Ranking, keys_of
from kg_pir.indexes.postings import Match
from kg_pir.query.context import Context
from kg_pir.query.examples import examples_of
from kg_pir.query.likeness import DEFAULT_METHOD, METHODS, Likeness
from kg_pir.query.searches import check_outputs, double, whole_number
from kg_pir.query.tree import Search, is_variable

# Figures, of all the examples of one search together. Each costs a scan.
MOST_FIGURES = 1000


class SimilarSearch:
    USAGE = (
        '(?figure ?score ?region ?turn) pir:similarTo (example ... k "method" pir:unlike example ...), of '
        "which ?figure, "
        "an example and the constant k are needed"
    )

    def __init__(self, search: Search, context: Context) -> None:
        check_outputs(search.outputs, 4, self.USAGE)
        self.outputs, self.variable, self._context = search.outputs, search.outputs[0], context
        arguments, self._unliked = list(search.arguments), list[str]()
        if (unlike := str(PIR.unlike)) in arguments:
            arguments, self._unliked = arguments[: arguments.index(unlike)], arguments[arguments.index(unlike) + 1 :]
        named = arguments.pop() if len(arguments) > 2 and re.fullmatch(r"""["'].*["']""", arguments[-1]) else None
        if len(arguments) < 2 or is_variable(arguments[-1]):
            raise QueryError(f"pir:similarTo takes an example, a constant number and a method: {self.USAGE}")
        self._liked, self.limit = arguments[:-1], whole_number(context.constant(arguments[-1]), "pir:similarTo")
        self.parameters = tuple(dict.fromkeys(filter(is_variable, self._liked + self._unliked)))
        self._method = context.constant(named).value.lower() if named else DEFAULT_METHOD
        if self._method not in METHODS:
            raise QueryError(f'pir:similarTo has no method "{self._method}"; there are {", ".join(METHODS)}')
        self._matches: Mapping[str, Match] = {}

    def ranking(self, values: Mapping[str, Any]) -> Ranking | None:
        """For these values of the parameters. None if no example has a drawing."""
        context = self._context
        liked, unliked = (
            [example for term in terms for example in examples_of(values.get(term) or context.constant(term), context)]
            for terms in (self._liked, self._unliked)
        )
        if len(liked) + len(unliked) > MOST_FIGURES:
            raise QueryError(f"the examples of pir:similarTo hold more than {MOST_FIGURES} figures")
        if not liked:
            return None
        search = Likeness(context, liked, unliked)
        ranking, self._matches = METHODS[self._method](search), search.matches
        unwanted = [example.figure for example in unliked if example.figure]
        return ranking.without(keys_of(unwanted)) if unwanted else ranking

    def cells(self, subject: str, cost: float) -> Sequence[str]:
        """Of a hit of the last ranking."""
        match = self._matches.get(subject)
        place = (str(region_literal(match.region)), str(match.turn)) if match else ("UNDEF", "UNDEF")
        return (subject, double(min(1, -cost)), *place)[: len(self.outputs)]
