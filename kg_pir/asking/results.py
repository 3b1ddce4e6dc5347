"""Answers as Python values."""

import datetime
import logging
from collections.abc import Callable
from typing import Any

import pyoxigraph as ox

from kg_pir.graph.vocabulary import XSD
from kg_pir.query.request import RESULT_FORMATS, Answer

_CONVERSIONS: dict[ox.NamedNode, Callable[[str], Any]] = {
    XSD.integer: int,
    XSD.decimal: float,
    XSD.double: float,
    XSD.float: float,
    XSD.boolean: lambda text: text in ("true", "1"),
    XSD.date: datetime.date.fromisoformat,
}


class Rows(list[dict[str, Any]]):
    """The rows of a SELECT. Each has every variable, with None where it is unbound."""

    variables: list[str]


def _value(term: Any) -> Any:
    if isinstance(term, ox.Literal):
        try:
            return _CONVERSIONS.get(term.datatype, str)(term.value)
        except ValueError:
            return term.value
    return term.value if isinstance(term, ox.NamedNode) else term and str(term)


def values_of(answer: Answer) -> Rows | bool | list[ox.Triple]:
    for notice in answer.notices:
        logging.getLogger("kg_pir").warning(notice)
    if answer.media_type not in RESULT_FORMATS.values():
        return [quad.triple for quad in ox.parse(answer.body, ox.RdfFormat.from_media_type(answer.media_type))]
    result = ox.parse_query_results(answer.body, ox.QueryResultsFormat.from_media_type(answer.media_type))
    if isinstance(result, ox.QueryBoolean):
        return bool(result)
    names = [variable.value for variable in result.variables]
    rows = Rows(dict(zip(names, map(_value, row), strict=True)) for row in result)
    rows.variables = names
    return rows
