"""Walks down a ranking until enough of it has survived a group's other patterns."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from kg_pir.graph.vocabulary import RDF
from kg_pir.indexes.keys import Ranking, keys_of
from kg_pir.query import joins
from kg_pir.query.context import Context
from kg_pir.query.functions import MEASURES
from kg_pir.query.searches import TextSearch
from kg_pir.query.tree import Element, Filter, Group, Search, Table, Triple, bound_by, is_repeatable, leaves, mentioned

# Candidates. When this many have not been enough, evaluating the patterns alone is the cheaper way to go on.
PATIENCE = 20_000
_MEASURES = frozenset(map(str, MEASURES))


@dataclass(frozen=True)
class Batch:
    subjects: list[str]
    costs: list[float]
    frontier: float  # no subject yet to come costs less


@dataclass
class Patterns:
    """A group whose unlimited text searches are still open, and the variable that a ranking is of."""

    elements: Group
    texts: Mapping[Search, TextSearch]
    variable: str
    context: Context

    def _own_texts(self) -> list[TextSearch]:
        searches = (self.texts[element] for element in self.elements if isinstance(element, Search))
        return [search for search in searches if search.variable == self.variable]

    def restricted(self, subjects: Sequence[str] | None) -> Group:
        """The group in plain SPARQL, with the variable held to these subjects if any are given."""
        out: list[Element] = []
        pending = subjects is not None
        for element in self.elements:
            if isinstance(element, Search):
                search = self.texts[element]
                own = subjects is not None and search.variable == self.variable
                element = search.table(subjects or []) if own else search.whole_table
                pending &= not own
            # A variable that a triple binds keeps that value, so restricting it here commutes with all that follows.
            elif pending and isinstance(element, Triple) and self.variable in (element.subject, element.object):
                out.append(Table((self.variable,), tuple((subject,) for subject in subjects or [])))
                pending = False
            out.append(element)
        return joins.arranged(out, self.context)

    def _keys(self, group: Sequence[Element]) -> np.ndarray:
        return keys_of(str(row[0]) for row in self.context.select(self.variable, group))

    def _narrowed(self, ranking: Ranking, few: int, ranks_text: bool) -> Ranking:
        """Filtering first: the ranking of only those that each selective pattern admits."""
        for element in self.elements:
            if ranking.size <= few // 16:
                break
            if isinstance(element, Search):
                search = self.texts[element]
                if search.ranking is ranking or search.ranking.size > few:
                    continue
                if search.variable == self.variable:
                    ranking = ranking.within(search.ranking.best(few).keys)
                    self.context.note(f"filter first: the text search leaves {ranking.size:,} candidates")
                    continue
                element = search.whole_table
            is_class = isinstance(element, Triple) and (element.subject, element.predicate) == (
                self.variable,
                str(RDF.type),
            )
            if not joins.is_anchor(element) or (is_class and not ranks_text):  # the vector index applies classes itself
                continue
            if chain := joins.route(element, self.elements, self.variable):
                group = [chain[0], *joins.looked_up(chain[1:])]
                if self.context.count(group, few) < few:
                    ranking = ranking.within(self._keys(group))
                    self.context.note(f"filter first: {_brief(element)} leaves {ranking.size:,} candidates")
                else:
                    self.context.note(f"{_brief(element)} admits too many to start from")
        return ranking

    def _admitted(self) -> np.ndarray | None:
        """The keys that the triples and plain filters admit, with no distance computed."""
        triples = joins.connected(
            [element for element in self.elements if isinstance(element, Triple)], {self.variable}
        )
        if not triples:
            return None
        bound = set().union(*map(bound_by, triples))
        filters = [
            element
            for element in self.elements
            if isinstance(element, Filter)
            and mentioned(element) <= bound
            and is_repeatable(element)
            and _MEASURES.isdisjoint(leaves(element))
        ]
        return self._keys([*triples, *filters])

    def batches(
        self, ranking: Ranking, wanted: int, ranks_text: bool, found: Callable[[], int], ceiling: float = math.inf
    ) -> Iterator[Batch]:
        """Ever larger batches of subjects, from the best down to those that cost `ceiling`.

        `found` tells how many rows the batches so far have given, which sets the size of the next.
        """
        whole = ranking
        # Filtering first costs in proportion to the matches; scanning first, to wanted * size / matches.
        ranking = self._narrowed(ranking, max(64, int(math.sqrt(wanted * ranking.size))), ranks_text)
        texts = [search.ranking for search in self._own_texts() if search.ranking is not whole]
        share = (
            math.prod(min(1, text.size / max(1, text.searcher.num_docs)) for text in texts) if ranking is whole else 1
        )
        depth, seen, patient = (
            min(PATIENCE, int(wanted / max(share, 1e-3) * (1.5 if share < 1 else 1)) + 1),
            set[int](),
            True,
        )
        while True:
            hits = ranking.best(depth)
            exhausted = len(hits.keys) < depth or hits.costs[-1] > ceiling
            firsts = {key: i for i, key in reversed(list(enumerate(hits.keys.tolist()))) if key not in seen}
            seen.update(firsts)
            places = np.array(sorted(firsts.values()), int)
            places = places[hits.costs[places] <= ceiling]
            for text in texts:
                keys = hits.keys[places]
                matching = text.within(keys)
                places = places[np.isin(keys, matching.best(matching.size).keys)]
            self.context.note(f"ranked the best {len(hits.keys):,} of {ranking.size:,}")
            yield Batch(
                list(map(hits.subject, places.tolist())),
                hits.costs[places].tolist(),
                math.inf if exhausted else hits.costs[-1],
            )
            if exhausted:
                return
            depth = int(depth * min(16, max(2, 1.5 * wanted / max(found(), 0.5))))
            if patient and depth > max(PATIENCE, 8 * wanted):
                patient = False
                if (keys := self._admitted()) is not None:
                    ranking, depth = ranking.within(keys), 2 * wanted + 1
                    self.context.note(f"filter first: all the patterns together leave {ranking.size:,} candidates")


def _brief(element: Element) -> str:
    return f"a table of {len(element.rows):,} rows" if isinstance(element, Table) else str(element).removesuffix(" .")
