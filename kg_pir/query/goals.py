"""Recognises, in a parsed query, the uses of a distance or a score that an index can serve."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from kg_pir.graph.vocabulary import OWL, PIR
from kg_pir.query.functions import MEASURES, Measure
from kg_pir.query.molecules import MoleculeMeasure
from kg_pir.query.tree import (
    Bind,
    Element,
    Expression,
    Filter,
    Select,
    Table,
    Triple,
    bound_by,
    is_repeatable,
    is_variable,
    leaves,
)

_MEASURES = {str(name): measure for name, measure in MEASURES.items()}
_AGGREGATES = re.compile(r"(?i)COUNT|SUM|MIN|MAX|AVG|SAMPLE|GROUP_CONCAT")
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


@dataclass(frozen=True)
class Comparison:
    """A call that compares each figure of a variable with an example. Both are bound in every row."""

    measure: Measure | MoleculeMeasure
    variable: str
    example: str
    all_indexed: bool  # whether every value of the variable has a descriptor


def is_test(measure: Measure | MoleculeMeasure) -> bool:
    """Whether it is true or false of a candidate, which is its first argument."""
    return isinstance(measure, MoleculeMeasure) and measure.is_test


def bare(expression: Expression) -> Expression:
    """Without the brackets around it."""
    while expression[:1] == ("(",) and len(_split(expression, None)) == 1:
        expression = expression[1:-1]
    return expression


def _split(expression: Expression, sign: str | None) -> list[Expression]:
    """The parts between the signs outside all brackets or, with no sign, each ending with an outermost bracket."""
    parts, depth, start = [], 0, 0
    for i, piece in enumerate(expression):
        depth += (piece == "(") - (piece == ")")
        if depth == 0 and (piece == sign or (sign is None and i + 1 < len(expression))):
            parts.append(expression[start : i + (sign is None)])
            start = i + 1
    return [*parts, expression[start:]]


def _certain(elements: Sequence[Element]) -> set[str]:
    """The variables that these elements bind in every row."""
    names = set()
    for element in elements:
        constant = isinstance(element, Bind) and len(element.expression) == 1 and str(element.expression[0])[0] in '<"'
        if constant or isinstance(element, Triple) or (isinstance(element, Table) and element.is_complete):
            names |= bound_by(element)
    return names


def comparisons(
    expression: Expression, group: Sequence[Element], selected: Sequence[Bind] = ()
) -> Iterator[Comparison]:
    """The ways to read an expression at the end of a group as a comparison, directly or through its variable."""
    expression = bare(expression)
    for bind in selected:
        if expression == (bind.variable,):
            yield from comparisons(bind.expression, group)
    for i, element in enumerate(group):
        if isinstance(element, Bind) and expression == (element.variable,):
            yield from comparisons(element.expression, group[:i])
    match expression:
        case (str(name), "(", str(one), ",", str(other), ")") if name in _MEASURES and one != other:
            measure, certain = _MEASURES[name], _certain(group)
            described = str(PIR[measure.version.name])
            triples = [element for element in group if isinstance(element, Triple) and is_variable(element.subject)]
            for candidate, example in ((other, one), (one, other))[is_test(measure) :]:
                if is_variable(example) and example not in certain:
                    continue
                for triple in triples:
                    if (triple.predicate, triple.object) == (described, candidate) and is_variable(candidate):
                        yield Comparison(measure, triple.subject, example, True)
                own = {
                    triple.predicate for triple in triples if triple.subject == candidate and triple.predicate[0] == "<"
                }
                is_molecule = isinstance(measure, MoleculeMeasure) and any(
                    (triple.predicate, triple.object) == (str(PIR.molecule), candidate) for triple in triples
                )
                if own - {str(OWL.sameAs)} or (is_molecule and is_variable(candidate)):
                    yield Comparison(measure, candidate, example, described in own)


def ceilings(group: Sequence[Element]) -> Iterator[tuple[Comparison, float]]:
    """The comparisons that a filter bounds, each with the highest cost that can pass."""
    conditions = [bare(element.expression) for element in group if isinstance(element, Filter)]
    for condition in conditions:
        if len(_split(condition, "||")) > 1:
            continue
        if len(conjuncts := _split(condition, "&&")) > 1:
            conditions += map(bare, conjuncts)
            continue
        yield from ((comparison, 0) for comparison in comparisons(condition, group) if is_test(comparison.measure))
        for sign, mirrored in _MIRRORED.items():
            if len(sides := _split(condition, sign)) != 2:
                continue
            for side, limit, relation in ((sides[0], sides[1], sign), (sides[1], sides[0], mirrored)):
                if len(limit) == 1 and re.fullmatch(r"[+-]?[\d.]+([eE][+-]?\d+)?", str(limit[0])):
                    value = float(str(limit[0]))
                    for comparison in comparisons(side, group):
                        # A figure with no descriptor has similarity 0, so only a bound above that leaves it out.
                        if comparison.measure.is_similarity and relation[0] == ">" and value > 0:
                            yield comparison, -value + 1e-9
                        elif not comparison.measure.is_similarity and relation[0] == "<" and math.isfinite(value):
                            yield comparison, value + 1e-9


def selected_binds(select: Select) -> list[Bind]:
    return [item for item in select.projection or () if isinstance(item, Bind)]


def rows_wanted(select: Select) -> int | None:
    """How many of the first rows decide the answer, or None if any row may."""
    expressions = (*(bind.expression for bind in selected_binds(select)), *(key for _, key in select.order))
    aggregated = select.grouping or any(map(_AGGREGATES.fullmatch, leaves(expressions)))
    if (
        select.limit is None
        or aggregated
        or select.values
        or "REDUCED" in select.head[:14]
        or not is_repeatable(select)
    ):
        return None
    return max(1, select.offset + select.limit)
