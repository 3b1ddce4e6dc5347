"""The command that measures searches."""

from argparse import Namespace
from dataclasses import asdict
from statistics import fmean

from kg_pir.commands import printing
from kg_pir.commands.printing import check_plot
from kg_pir.errors import UsageError
from kg_pir.evaluation import output, running
from kg_pir.evaluation.charts import evaluate_flowcharts
from kg_pir.evaluation.measures import by_tenths
from kg_pir.stores.local import Store


def _flowcharts(store: Store, options: Namespace) -> None:
    if not options.file or options.citations or options.method or options.plot or options.run:
        raise UsageError("--flowcharts takes a file or a folder of true charts, and besides only --score and --format")
    with printing.progress_bar() as progress:
        charts = evaluate_flowcharts(store, options.file, options.score, progress)
    means = {name: round(fmean(chart[name] for chart in charts), 4) for name in list(charts[0])[1:]}
    printing.print_records([*charts, {"chart": "mean"} | means], options.format)


def _searches(store: Store, options: Namespace) -> None:
    check_plot(options.plot)
    if bool(options.file) == options.citations:
        raise UsageError("give a relevance file, or --citations")
    if options.run and len(options.method or ["priorart"] * options.citations) != 1:
        raise UsageError("a run is of one method: give --method once")
    with printing.progress_bar() as progress:
        if options.score:
            evaluations = [running.evaluate_run(store, options.file, options.score)]
        else:
            evaluations = running.evaluate(store, options.file, options.method, options.depth, progress)
    summary = [{"method": one.method, "topics": len(one.rankings)} | one.measures for one in evaluations]
    thresholds = [[asdict(point) for point in by_tenths(one.curve)] for one in evaluations]
    if options.format == "json":
        printing.print_records(
            [row | {"thresholds": own} for row, own in zip(summary, thresholds, strict=True)], "json"
        )
    else:
        printing.print_records(summary, options.format)
        print()
        printing.print_records(
            [{"method": one.method} | point for one, own in zip(evaluations, thresholds, strict=True) for point in own],
            options.format,
        )
    if options.plot:
        output.write_plot(evaluations, options.plot)
    if options.run:
        output.write_run(evaluations[0], options.run)


def evaluate(store: Store, options: Namespace) -> None:
    (_flowcharts if options.flowcharts else _searches)(store, options)
