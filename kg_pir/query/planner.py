"""Rewrites a query so that Oxigraph evaluates only rows that can be in the answer.

Search patterns become tables. A ranking or a bound by distance becomes a table of the figures that can matter. The
statement's own functions, filters and order still decide the rows, so the answer is that of plain evaluation.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, product
from typing import Any

from pyoxigraph import NamedNode

from kg_pir.errors import QueryError
from kg_pir.graph.terms import bytes_of
from kg_pir.graph.vocabulary import PIR, short
from kg_pir.indexes.keys import Ranking
from kg_pir.query import goals, joins, top
from kg_pir.query.context import Context
from kg_pir.query.deepening import Patterns
from kg_pir.query.functions import decoded
from kg_pir.query.molecules import MoleculeMeasure
from kg_pir.query.searches import ByExample, TextSearch
from kg_pir.query.similar import SimilarSearch
from kg_pir.query.tree import (
    Bind,
    Element,
    Expression,
    Filter,
    Group,
    Nested,
    Search,
    Select,
    Table,
    Triple,
    bound_by,
    is_repeatable,
    is_variable,
    mentioned,
)

# Each example costs a scan of the index.
MOST_EXAMPLES = 1000


def _without(group: Sequence[Element], dropped: Sequence[Element]) -> list[Element]:
    """The group less some elements, and less whatever depends on variables that only those bind."""
    kept = [element for element in group if not any(element is other for other in dropped)]
    joined = {
        name
        for element in kept
        if joins.is_pattern(element) or isinstance(element, Table | Search)
        for name in bound_by(element)
    }
    lost = set().union(*map(bound_by, dropped)) - joined
    out = []
    for element in kept:
        if lost & mentioned(element) and not isinstance(element, Search):
            lost |= bound_by(element) - joined
        else:
            out.append(element)
    return out


class Planner:
    def __init__(self, context: Context, hoping_for: Select | None = None) -> None:
        """Given the outermost query, it may take the best candidates untried, which spares evaluating them twice.

        It then sets `hoped`, and the plan is right only if the answer has as many rows as the query's limit.
        """
        self._hoping_for, self.hoped = hoping_for, False
        self._context = context
        self._texts: dict[Search, TextSearch] = {}
        self.changed = False

    def select(self, select: Select, indexed: bool = True) -> Select:
        """`indexed` is false within GRAPH, of which the indexes know nothing."""
        outermost = select is self._hoping_for
        projection = select.projection and tuple(
            item if isinstance(item, str) else self._inner(item, (), indexed) for item in select.projection
        )
        order = tuple((descending, self._expression(key, (), indexed)) for descending, key in select.order)
        select = replace(
            select, projection=projection, order=order, grouping=self._expression(select.grouping, (), indexed)
        )
        self._hoping_for = select if outermost else self._hoping_for
        return replace(
            select, where=self.group(select.where, (select.values,) if select.values else (), indexed, select)
        )

    def _expression(self, expression: Expression, outer: Group, indexed: bool) -> Expression:
        return tuple(piece if isinstance(piece, str) else self.group(piece, outer, indexed) for piece in expression)

    def _inner(self, element: Any, outer: Group, indexed: bool) -> Any:
        match element:
            case Select():
                return self.select(element, indexed)
            case Filter() | Bind():
                return replace(element, expression=self._expression(element.expression, outer, indexed))
            case Nested():
                indexed &= not element.keyword.startswith("GRAPH")
                return replace(element, groups=tuple(self.group(group, outer, indexed) for group in element.groups))
        return element

    def group(self, group: Group, outer: Group, indexed: bool, select: Select | None = None) -> Group:
        """`outer` holds the enclosing groups' patterns, which may bind an example."""
        scope = (*outer, *(element for element in group if isinstance(element, Triple | Table)))
        group = tuple(self._inner(element, scope, indexed) for element in group)
        searches = [element for element in group if isinstance(element, Search)]
        if searches and not indexed:
            raise QueryError("search patterns search the default graph: move this one out of GRAPH")
        similar: dict[Search, ByExample] = {}
        for search in searches:
            if search.predicate == str(PIR.similarTo):
                similar[search] = SimilarSearch(search, self._context)
            elif pattern := self._context.patterns.get(search.predicate):
                similar[search] = pattern(search, self._context)
            else:
                self._texts[search] = TextSearch(search, self._context)
        ranked = [search for search in searches if search in similar or self._texts[search].limit is not None]
        tables = {}
        for search in ranked:
            admitting = _without(group, [other for other in ranked if other is not search])
            tables[search] = (
                self._similar(similar[search], search, admitting, outer)
                if search in similar
                else self._best_texts(search, admitting)
            )
        group = tuple(tables.get(element, element) if isinstance(element, Search) else element for element in group)
        planned = self._by_goal(group, select) if indexed and self._context.on_default_graph else None
        if planned is None and searches:
            # The text searches of a ranked variable need rows for its few hits only.
            variable, hits = next(((table.variables[0], table.rows) for table in tables.values()), ("", None))
            subjects = None if hits is None else list(dict.fromkeys(row[0] for row in hits))
            planned = Patterns(group, self._texts, variable, self._context).restricted(subjects, held=True)
        self.changed |= planned is not None
        return group if planned is None else planned

    # Search patterns with a limit

    def _cut(
        self, search: Search, group: Sequence[Element], ranking: Ranking, limit: int, rows_of: Any
    ) -> list[tuple[str, float]]:
        """The best subjects that the rest of the group admits, with their costs."""
        variable, kept = search.outputs[0], list[tuple[str, float]]()
        others = Patterns(
            tuple(element for element in group if element is not search), self._texts, variable, self._context
        )
        for batch in others.batches(ranking, limit, kept.__len__) if limit else ():
            candidates = list(zip(batch.subjects, batch.costs, strict=True))
            if others.elements and candidates:
                table = rows_of(candidates)
                trial = replace(others, elements=tuple(table if element is search else element for element in group))
                admitted = {
                    str(row[0])
                    for row in self._context.select(f"DISTINCT {variable}", trial.restricted(batch.subjects))
                }
                self._context.note(f"{len(admitted):,} of {len(candidates):,} candidates pass the other patterns")
                candidates = [candidate for candidate in candidates if candidate[0] in admitted]
            kept += candidates
            if len(kept) >= limit:
                break
        return kept[:limit]

    def _best_texts(self, search: Search, group: Sequence[Element]) -> Table:
        text = self._texts[search]

        def rows_of(hits: Sequence[tuple[str, float]]) -> Table:
            return text.table([subject for subject, _ in hits])

        return rows_of(self._cut(search, group, text.ranking, text.limit or 0, rows_of))

    def _similar(self, similar: ByExample, search: Search, group: Sequence[Element], outer: Group) -> Table:
        choices = []
        for name in similar.parameters:
            choices.append(self._examples(name, similar.variable, (*outer, *group)))
            if choices[-1] is None or math.prod(len(values or ()) for values in choices) > MOST_EXAMPLES:
                raise QueryError(
                    f"the example {name} of {short(NamedNode(search.predicate[1:-1]))} must be bound, to at "
                    f"most {MOST_EXAMPLES} values, "
                    f"by triples, VALUES or BIND that do not involve {similar.variable}"
                )
        columns, rows = search.outputs + similar.parameters, list[tuple[str, ...]]()
        for values in product(*(values or () for values in choices)):

            def rows_of(hits: Sequence[tuple[str, float]], values: Any = values) -> Table:
                return Table(columns, tuple((*similar.cells(*hit), *map(str, values)) for hit in hits))

            if ranking := similar.ranking(dict(zip(similar.parameters, values, strict=True))):
                hits = self._cut(search, group, ranking, similar.limit, rows_of)
                for subject in (subject for subject, cost in hits if cost == -math.inf):
                    raise QueryError(f"{subject} has a descriptor that is malformed or of another version")
                rows += rows_of(hits).rows
        return Table(columns, tuple(rows))

    def _examples(self, example: str, ranked: str, scope: Sequence[Element]) -> list[Any] | None:
        """Every value that an example can take, or None if it has too many, or none apart from the ranked variable."""
        if not is_variable(example):
            return [self._context.constant(example)]
        apart = [element for element in scope if ranked not in mentioned(element) and is_repeatable(element)]
        binders: list[Element] = [
            element
            for element in apart
            if isinstance(element, Triple | Table | Search | Select)
            or (isinstance(element, Nested) and not element.keyword)
            or (isinstance(element, Bind) and not mentioned(element.expression))
        ]
        binders = [element for element in binders if not isinstance(element, Search) or self._is_open_text(element)]
        binders = sorted(joins.connected(binders, {example}), key=lambda element: not isinstance(element, Bind))
        certain = set().union(*(bound_by(element) for element in binders if isinstance(element, Triple)))
        filters = [element for element in apart if isinstance(element, Filter) and mentioned(element) <= certain]
        if not binders:
            return None
        group = Patterns((*binders, *filters), self._texts, "", self._context).restricted(None)
        values = self._context.values(example, group, MOST_EXAMPLES + 1)
        self._context.note(f"found {len(values):,} value(s) of the example {example}")
        return values if len(values) <= MOST_EXAMPLES and None not in values else None

    def _is_open_text(self, search: Search) -> bool:
        return search in self._texts and self._texts[search].limit is None

    # Rankings and bounds in the statement's own words

    def _ranking(self, comparison: goals.Comparison, group: Group) -> tuple[Ranking, bool] | None:
        """The ranking, and whether each row's value is just its subject's cost in it."""
        version = comparison.measure.version
        examples = self._examples(comparison.example, comparison.variable, group)
        # With the roles the wrong way round, the "example" is all figures and the "candidate" is one.
        if examples is None or len(examples) > MOST_EXAMPLES // 10:
            return None
        if isinstance(comparison.measure, MoleculeMeasure):
            return self._by_fingerprint(comparison.measure, examples)
        try:
            described = [self._context.functions.descriptors(example, version) for example in examples]
            for value in chain.from_iterable(described):
                decoded(value, version)
        except QueryError:
            if len(examples) == 1:  # every row would meet this, so say so now
                raise
            return None
        vectors = [bytes_of(value, version) for values in described for value in values]
        if None in vectors or not all(described):
            return None
        index = self._context.view.vectors[version.name]
        return index.nearest(list(filter(None, vectors)), comparison.measure.cost), len(
            examples
        ) == 1 and index.has_one_each

    def _by_fingerprint(self, measure: MoleculeMeasure, examples: list[Any]) -> tuple[Ranking, bool] | None:
        view = self._context.view
        ranking = measure.ranking(view.graph, view.molecules, examples[0]) if len(examples) == 1 else None
        if ranking and not view.molecules.is_complete:
            self._context.notice("tried every molecule, since some have no fingerprints: `kg-pir reindex` makes them")
            return None
        return (ranking, False) if ranking else None

    def _screened(self, ranking: Ranking, variable: str, group: Group) -> Ranking:
        """Less the molecules that cannot hold the substructures which the group asks for."""
        for bounded, _ in goals.ceilings(group):
            if (
                goals.is_test(bounded.measure)
                and bounded.variable == variable
                and (found := self._ranking(bounded, group))
            ):
                ranking = ranking.within(found[0].best(found[0].size).keys)
        return ranking

    def _by_goal(self, group: Group, select: Select | None) -> Group | None:
        """The group held to the subjects that can be in the answer, or None if that cannot be proved of any."""
        bounds = list(goals.ceilings(group))
        wanted = goals.rows_wanted(select) if select else None
        if select and wanted:
            descending, key = select.order[0] if select.order else (True, ())
            for comparison in goals.comparisons(key, group, goals.selected_binds(select)):
                is_ranked = descending == comparison.measure.is_similarity and not goals.is_test(comparison.measure)
                if is_ranked and (found := self._ranking(comparison, group)):
                    ceiling = min((ceiling for bounded, ceiling in bounds if bounded == comparison), default=math.inf)
                    patterns = Patterns(group, self._texts, comparison.variable, self._context)
                    ranking, exact = self._screened(found[0], comparison.variable, group), found[1]
                    if (
                        exact
                        and select is self._hoping_for
                        and (held := top.untried(select, patterns, ranking, wanted, comparison))
                    ):
                        self.hoped = True
                        return held
                    subjects, filled = top.first_subjects(select, patterns, ranking, wanted, ceiling)
                    return (
                        patterns.restricted(subjects)
                        if filled or comparison.all_indexed or ceiling < math.inf
                        else None
                    )
            for text in (self._texts[element] for element in group if isinstance(element, Search)):
                if not select.order or (descending and goals.bare(key) == text.outputs[1:2]):
                    patterns = Patterns(group, self._texts, text.variable, self._context)
                    return patterns.restricted(top.first_subjects(select, patterns, text.ranking, wanted, math.inf)[0])
        for comparison, ceiling in bounds:
            if found := self._ranking(comparison, group):
                patterns = Patterns(group, self._texts, comparison.variable, self._context)
                if select and wanted and not select.order and goals.is_test(comparison.measure):
                    return patterns.restricted(top.first_subjects(select, patterns, found[0], wanted, ceiling)[0])
                batches = patterns.batches(found[0], 1000, lambda: 0, ceiling)
                return patterns.restricted([subject for batch in batches for subject in batch.subjects])
        return None
