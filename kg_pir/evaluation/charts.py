"""Measures recognised flowcharts against true ones, by the three measures of CLEF-IP 2012."""

from dataclasses import asdict
from pathlib import Path

from kg_pir.asking import records
from kg_pir.asking.records import Record
from kg_pir.errors import InputError
from kg_pir.evaluation.items import FIGURE, Items
from kg_pir.flowcharts.formats import read_clef_ip
from kg_pir.flowcharts.measures import compared
from kg_pir.model import Flowchart
from kg_pir.notation.numbers import natural_order
from kg_pir.readers.encoding import decoded
from kg_pir.stores.collection import Collection, Location, Progress, content_of, unseen


def _chart_files(path: Path) -> dict[str, Path]:
    """By their names, less the suffix."""
    files = [path] if not path.is_dir() else [file for file in path.iterdir() if file.suffix.lower() == ".txt"]
    if not files:
        raise InputError(f"{path} holds no .txt file of a chart")
    return {file.stem: file for file in sorted(files, key=lambda file: natural_order(file.name))}


def _read(file: Path) -> Flowchart:
    try:
        return read_clef_ip(decoded(content_of(file)))
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def _stored(store: Collection, items: Items, name: str) -> Flowchart:
    """The largest chart of the image or the figure that a file is named for: scan-1.txt, EP1000000A1_3.txt."""
    item = items.find(name) or items.find(":".join(name.rsplit("_", 1)))
    if not item:
        raise InputError(f"the store has no image or figure named {name}: ingest it first")
    figures = list(item.examples)
    if item.level != FIGURE:
        owners = f"VALUES ?owner {{ {records.listed(item.examples)} }}"
        rows = store.query(
            f"SELECT DISTINCT ?figure {{ {owners} ?figure pir:sheet|pir:document ?owner ; pir:node [] }}"
        )
        figures = sorted(row["figure"] for row in rows)
    charts = (records.flowchart(store.query, figure)[0] for figure in figures)
    return max(charts, key=lambda chart: len(chart.nodes), default=Flowchart(()))


def evaluate_flowcharts(
    store: Collection, truth: Location, run: Location | None = None, progress: Progress = unseen
) -> list[Record]:
    """A record for each true chart. With `run`, the charts in that folder are measured, and not the store's."""
    files, items = _chart_files(Path(truth)), Items(store, Path(truth))
    given = _chart_files(Path(run)) if run else {}
    measured = []
    for n, (name, file) in enumerate(files.items()):
        progress(n / len(files), name)
        true = _read(file)
        found = (_read(given[name]) if name in given else Flowchart(())) if run else _stored(store, items, name)
        measured.append({"chart": name, "nodes": len(true.nodes)} | asdict(compared(found, true)))
    return measured
