"""The subjects that the first rows of an ordered query can have."""

import math
from dataclasses import replace

from kg_pir.graph.vocabulary import PIR
from kg_pir.indexes.keys import Ranking
from kg_pir.query import goals
from kg_pir.query.deepening import Patterns
from kg_pir.query.searches import double
from kg_pir.query.tree import (
    HIDDEN,
    Bind,
    Element,
    Group,
    Nested,
    Search,
    Select,
    Table,
    Triple,
    is_variable,
    leaves,
    projected,
)


def _is_optional(element: Element) -> bool:
    return isinstance(element, Nested) and element.keyword == "OPTIONAL"


def untried(
    select: Select, patterns: Patterns, ranking: Ranking, wanted: int, comparison: goals.Comparison
) -> Group | None:
    """The group held to the first candidates, with their values taken from the index."""
    if not all(
        isinstance(element, Triple | Bind | Search | Table) or _is_optional(element) for element in patterns.elements
    ):
        return None
    hits: list[tuple[str, float]] = []
    settled = hits
    for batch in patterns.batches(ranking, wanted, hits.__len__):
        hits += zip(batch.subjects, batch.costs, strict=True)
        settled = [(subject, cost) for subject, cost in hits if cost < batch.frontier or len(select.order) == 1]
        if len(settled) >= wanted:
            break
    if len(settled) < wanted or settled[0][1] == -math.inf:
        return None
    settled = [hit for hit in settled if hit[1] <= settled[wanted - 1][1]]
    value, elements = f"{HIDDEN}value", list(patterns.elements)
    for i, element in enumerate(elements):
        if isinstance(element, Bind) and comparison in goals.comparisons(element.expression, patterns.elements[:i]):
            elements[i] = Bind((value,), element.variable)
    table = Table((comparison.variable, value), tuple((subject, double(abs(cost))) for subject, cost in settled))
    first = next(
        i
        for i, element in enumerate(elements)
        if isinstance(element, Triple) and element.subject == comparison.variable
    )
    elements.insert(first, table)
    terms = [*leaves(replace(select, where=tuple(elements))), *(() if select.projection else select.star)]

    def is_known(element: Element) -> bool:
        """Whether a triple is known to match once, and binds nothing that is used."""
        if not isinstance(element, Triple) or not (is_variable(element.object) and terms.count(element.object) == 1):
            return False
        if element.subject == comparison.variable:
            return element.predicate == str(PIR[comparison.measure.version.name])
        return element.object == comparison.example and element.subject[0] == element.predicate[0] == "<"

    elements = [element for element in elements if not (is_known(element) or patterns.is_applied(element))]
    return replace(patterns, elements=tuple(elements)).restricted([subject for subject, _ in settled], held=True)


def first_subjects(
    select: Select, patterns: Patterns, ranking: Ranking, wanted: int, ceiling: float
) -> tuple[list[str], bool]:
    """The subjects of the first rows, and whether there are as many of those as wanted."""
    descending, key = select.order[0] if select.order else (False, ("0",))
    distinct = select.head == "SELECT DISTINCT"
    shown = [item if isinstance(item, str) else item.variable for item in select.projection or select.star]
    probed = [Bind((patterns.variable,), f"{HIDDEN}subject"), Bind(key, f"{HIDDEN}key")]
    items = [*(select.projection or select.star if distinct else goals.selected_binds(select)), *probed]
    rows: list[tuple[float, str, object]] = []
    for batch in patterns.batches(ranking, wanted, lambda: len({row[2] for row in rows}), ceiling):
        group = patterns.restricted(batch.subjects)
        for row in patterns.context.select(" ".join(map(projected, items)), group) if batch.subjects else ():
            cost = float(row[probed[1].variable[1:]].value) * (-1 if descending else 1)
            identity: object = tuple(row[name[1:]] for name in shown) if distinct else len(rows)
            rows.append((cost, str(row[probed[0].variable[1:]]), identity))
        patterns.context.note(f"evaluated {len(batch.subjects):,} candidates: {len(rows):,} rows so far")
        rows.sort(key=lambda row: row[0])
        identities, last = set(), math.inf
        for cost, _, identity in rows:
            identities.add(identity)
            if len(identities) == wanted:
                last = cost if select.order else -math.inf
                break
        # With a second key, a row that ties with the last one may yet come before it.
        if len(identities) == wanted and (last < batch.frontier or (last == batch.frontier and len(select.order) == 1)):
            return list(dict.fromkeys(subject for cost, subject, _ in rows if cost <= last or not select.order)), True
    return list(dict.fromkeys(subject for _, subject, _ in rows)), False
