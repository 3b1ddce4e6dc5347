"""The method "flowchart" of pir:similarTo: a shortlist by signature, ranked by structure and step text."""

from collections.abc import Sequence

from kg_pir.errors import QueryError
from kg_pir.flowcharts.likeness import signature, similarity
from kg_pir.indexes.charts import CHARTS
from kg_pir.indexes.vectors import Nearest, Promoted
from kg_pir.model import Flowchart
from kg_pir.query.context import Context
from kg_pir.query.examples import Example
from kg_pir.query.functions import Measure

# Charts that are compared node by node with the example, and the most comparisons for several examples together.
SHORTLIST, MOST_COMPARISONS = 500, 2500


def _charts(context: Context, examples: Sequence[Example]) -> list[Flowchart]:
    stored = context.view.charts.charts_of([example.figure for example in examples if example.figure])
    charts = (stored.get(example.figure) if example.figure else example.chart for example in examples)
    return [chart for chart in charts if chart and chart.nodes]


def by_chart(context: Context, liked: Sequence[Example], unliked: Sequence[Example], aversion: float) -> Nearest:
    wanted, unwanted = _charts(context, liked), _charts(context, unliked)
    if not wanted:
        raise QueryError('no flowchart was read in the example, so the method "flowchart" has nothing to compare')
    nearest = context.view.charts.nearest(map(signature, wanted), Measure(CHARTS, True).cost)
    shortlist, scores = nearest.best(min(SHORTLIST, MOST_COMPARISONS // len(wanted + unwanted))).subjects(), {}
    for subject, chart in context.view.charts.charts_of(shortlist).items():
        good, bad = (max((similarity(one, chart) for one in own), default=0.0) for own in (wanted, unwanted))
        scores[subject] = max(0.0, good - aversion * bad)
    context.note(f"compared the steps of {len(scores):,} charts")
    return Promoted.over(nearest, scores)
