"""Walks down a ranking until enough of it has survived a group's other patterns."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeGuard

import numpy as np

from kg_pir.indexes.keys import Ranking, keys_of
from kg_pir.indexes.vectors import TAGGING, Nearest, tags_of
from kg_pir.query import joins
from kg_pir.query.context import Context
from kg_pir.query.functions import MEASURES
from kg_pir.query.searches import TextSearch
from kg_pir.query.tree import Element, Filter, Group, Search, Table, Triple, bound_by, is_repeatable, leaves, mentioned

# Candidates. When this many have not been enough, evaluating the patterns alone is the cheaper way to go on.
PATIENCE = 20_000
# Listing a match of a text search costs about a sixteenth of testing a candidate against it. This is the square root.
TEXT_ADVANTAGE = 4
_MEASURES, _TAGGING = frozenset(map(str, MEASURES)), frozenset(map(str, TAGGING))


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

    def restricted(self, subjects: Sequence[str] | None, held: bool = False) -> Group:
        """The group in plain SPARQL, with the variable held to these subjects if any are given, unless it is
        `held` already."""
        out: list[Element] = []
        pending = subjects is not None and not held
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

    def _values(self, variable: str, group: Sequence[Element]) -> Iterator[str]:
        return (str(row[0]) for row in self.context.select(variable, group))

    def _is_tag(self, element: Element) -> TypeGuard[Triple]:
        """Whether the vector index knows the triple's property of the ranked variable."""
        known = isinstance(element, Triple) and element.subject == self.variable and element.predicate in _TAGGING
        return known and self.context.on_default_graph

    def is_applied(self, element: Element) -> TypeGuard[Triple]:
        """Whether the vector index gives only subjects that match this triple."""
        return self._is_tag(element) and element.object[0] == "<"

    def _narrowed_by(self, anchor: Element, ranking: Ranking, few: int) -> Ranking:
        if not (chain := joins.route(anchor, self.elements, self.variable)):
            return ranking
        last = chain[-1]
        # The last step, from documents to their figures, would be the dearest, and the vector index can take it.
        by_tag = (
            isinstance(ranking, Nearest)
            and len(chain) > 1
            and self._is_tag(last)
            and joins.binds(chain[-2], last.object)
        )
        group = [chain[0], *joins.looked_up(chain[1 : len(chain) - by_tag])]
        if self.context.count(group, few) == few:
            self.context.note(f"{_brief(anchor)} admits too many to start from")
            return ranking
        if by_tag and isinstance(ranking, Nearest) and isinstance(last, Triple):
            ranking = ranking.with_any(tags_of(last.predicate, self._values(last.object, group)))
        else:
            ranking = ranking.within(keys_of(self._values(self.variable, group)))
        self.context.note(f"filter first: {_brief(anchor)} leaves {ranking.size:,} candidates")
        return ranking

    def _narrowed(self, ranking: Ranking, wanted: int) -> Ranking:
        """Filtering first: the ranking of only those that each selective pattern admits."""
        rest = []
        for element in self.elements:
            if isinstance(ranking, Nearest) and self.is_applied(element):
                ranking = ranking.with_any(tags_of(element.predicate, [element.object]))
            else:
                rest.append(element)
        for element in rest:
            # Filtering first costs in proportion to the matches; scanning first, to wanted * size / matches.
            few = max(64, int(math.sqrt(wanted * ranking.size)))
            search = self.texts[element] if isinstance(element, Search) else None
            if ranking.size <= 2 * wanted or (
                search and (search.variable == self.variable or search.ranking.size > few)
            ):
                continue
            if search or joins.is_anchor(element):
                ranking = self._narrowed_by(search.whole_table if search else element, ranking, few)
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
        return keys_of(self._values(self.variable, [*triples, *filters]))

    def batches(
        self, ranking: Ranking, wanted: int, found: Callable[[], int], ceiling: float = math.inf
    ) -> Iterator[Batch]:
        """Ever larger batches of subjects, from the best down to those that cost `ceiling`.

        `found` tells how many rows the batches so far have given, which sets the size of the next.
        """
        texts = []
        for search in [search for search in self._own_texts() if search.ranking is not ranking]:
            matches = search.ranking
            if matches.size > TEXT_ADVANTAGE * math.sqrt(wanted * matches.searcher.num_docs):
                texts.append(search)
            else:
                ranking = ranking.within(np.array(matches.keys(matches.size), np.int64))
                self.context.note(f"filter first: the text search leaves {ranking.size:,} candidates")
        ranking = self._narrowed(ranking, wanted)
        # The share of the ranking that the text searches will pass, if words and looks have nothing in common.
        share = math.prod(min(1, text.ranking.size / max(1, text.ranking.searcher.num_docs)) for text in texts)
        depth = min(PATIENCE, int(wanted / max(share, 1e-3) * (1.25 if share < 1 else 1)) + 1)
        seen, patient = set[int](), True
        while True:
            hits = ranking.best(depth)
            exhausted = len(hits.keys) < depth or hits.costs[-1] > ceiling
            firsts = {key: i for i, key in reversed(list(enumerate(hits.keys.tolist()))) if key not in seen}
            seen.update(firsts)
            places = np.array(sorted(firsts.values()), int)
            places = places[hits.costs[places] <= ceiling]
            for text in texts:
                places = places[text.match(hits.keys[places])]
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
