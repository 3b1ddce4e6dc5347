"""Links figures to the SKOS concepts that their captions and parts name."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from pyoxigraph import Literal, Quad, Store

from kg_pir.graph.access import add_all, remove_all, select, set_values, subjects_of, values_of
from kg_pir.graph.vocabulary import DEFAULT, PIR
from kg_pir.notation.words import form_of, stems

LABELS = """SELECT * { ?concept a skos:Concept ; skos:prefLabel|skos:altLabel|skos:hiddenLabel ?label
    FILTER(isLiteral(?label)) }"""


class Thesaurus:
    def __init__(self, graph: Store) -> None:
        self._graph = graph
        self._labels = [(row["concept"], row["label"]) for row in select(graph, LABELS)]
        self._tables: dict[str, tuple[dict[tuple[str, ...], set[Any]], int]] = {}

    def _table(self, language: str) -> tuple[dict[tuple[str, ...], set[Any]], int]:
        """The concepts of each phrase that a text in this language may hold, and the length of the longest."""
        if language not in self._tables:
            table = defaultdict(set)
            for concept, label in self._labels:
                if not (language and label.language) or label.language[:2] == language:
                    table[tuple(stems(label.value, form_of(language)))].add(concept)
            self._tables[language] = dict(table), max(map(len, table), default=0)
        return self._tables[language]

    def named_in(self, text: Any) -> set[Any]:
        """A longer name hides those within it: a "lens hood" is no lens."""
        if not (self._labels and isinstance(text, Literal)):
            return set()
        table, longest = self._table((text.language or "")[:2])
        words, found, start = stems(text.value, form_of(text.language)), set(), 0
        while start < len(words):
            length = next((n for n in range(longest, 0, -1) if tuple(words[start : start + n]) in table), 0)
            found |= table[tuple(words[start : start + length])] if length else set()
            start += max(1, length)
        return found

    def _of_figure(self, figure: Any) -> set[Any]:
        graph = self._graph
        texts = [text for predicate in (PIR.caption, PIR.subject) for text in values_of(graph, figure, predicate)]
        texts += [name for part in values_of(graph, figure, PIR.part) for name in values_of(graph, part, PIR.name)]
        return set().union(*map(self.named_in, texts))

    def link(self, figures: Iterable[Any]) -> None:
        for figure in figures if self._labels else ():
            set_values(self._graph, figure, PIR.namesConcept, self._of_figure(figure))

    def link_all(self) -> int:
        """Gives the number of figures that name a concept."""
        graph, wanted = self._graph, set[Quad]()
        for predicate in (PIR.caption, PIR.subject, PIR.name) if self._labels else ():
            for quad in graph.quads_for_pattern(None, predicate, None, DEFAULT):
                if concepts := self.named_in(quad.object):
                    figures = subjects_of(graph, PIR.part, quad.subject) if predicate == PIR.name else [quad.subject]
                    wanted.update(Quad(figure, PIR.namesConcept, concept) for figure in figures for concept in concepts)
        present = set(graph.quads_for_pattern(None, PIR.namesConcept, None, DEFAULT))
        remove_all(graph, present - wanted)
        add_all(graph, wanted - present)
        return len({quad.subject for quad in wanted})
