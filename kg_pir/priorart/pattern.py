"""The search pattern pir:priorArt."""

from collections.abc import Mapping, Sequence
from typing import Any

from pyoxigraph import Literal

from kg_pir.errors import QueryError
from kg_pir.graph.vocabulary import XSD
from kg_pir.indexes.dossiers import day_of
from kg_pir.indexes.keys import Ranking, keys_of
from kg_pir.priorart.ranking import Cut, rank, status
from kg_pir.priorart.topics import topic_of
from kg_pir.query.context import Context
from kg_pir.query.searches import check_outputs, double, whole_number
from kg_pir.query.tree import Search, is_variable


class PriorArtSearch:
    USAGE = (
        '(?document ?score ?status) pir:priorArt (topic k "2005-01-31"^^xsd:date "published"), of '
        "which ?document, the topic and k are needed"
    )

    def __init__(self, search: Search, context: Context) -> None:
        check_outputs(search.outputs, 3, self.USAGE)
        if len(search.arguments) < 2 or any(map(is_variable, search.arguments[1:])):
            raise QueryError(f"pir:priorArt takes a topic, and then constants: {self.USAGE}")
        self.outputs, self.variable, self._context = search.outputs, search.outputs[0], context
        self._topic, (count, *options) = search.arguments[0], map(context.constant, search.arguments[1:])
        self.parameters, self.limit = (self._topic,) * is_variable(self._topic), whole_number(count, "pir:priorArt")
        dates = [option for option in options if option != Literal("published")]
        if len(dates) > 1 or not all(
            isinstance(date, Literal) and date.datatype in (XSD.date, XSD.string) and day_of([date]) for date in dates
        ):
            raise QueryError(f"pir:priorArt has no option {dates[-1]}: {self.USAGE}")
        self._cut, self._date = Cut(day_of(dates), len(dates) < len(options)), 0

    def ranking(self, values: Mapping[str, Any]) -> Ranking:
        context = self._context
        topic = topic_of(
            context.view.graph, context.functions.images, values.get(self._topic) or context.constant(self._topic)
        )
        self._date = self._cut.date or topic.priority
        if self._cut.published_only and not self._date:
            raise QueryError(
                "the topic has no priority or filing date: give the date before which to keep what was published"
            )
        if not (topic.terms or topic.figures or topic.places):
            raise QueryError("the topic has no text, no drawings and no classification to search with")
        if topic.terms and not topic.meaning and context.view.catalogue.facts["has_meaning"].any():
            context.notice(
                "searched without the sentence embedding, since the topic has none; `kg-pir reindex` adds it"
            )
        ranking = rank(context.view, topic, self._cut)
        context.note(f"ranked {ranking.size:,} candidates")
        return ranking

    def cells(self, subject: str, cost: float) -> Sequence[str]:
        """Of a hit of the last ranking."""
        if len(self.outputs) < 3:
            return (subject, double(-cost))[: len(self.outputs)]
        catalogue = self._context.view.catalogue
        first, issued, _ = catalogue.facts[catalogue.positions(keys_of([subject]))[0]].tolist()
        return subject, double(-cost), f'"{status(first, issued, self._date)}"'
