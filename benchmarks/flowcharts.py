"""Times the reading of flowcharts against RapidOCR, and measures reading, likeness and comparing on drawn charts.

    uv run python -m benchmarks.flowcharts [--labels FLOWCHARTS.jsonl] [--drawn N] [--collection N] [--seed N]

The labels name the pages of real charts, in a folder `pdf` beside them. Both engines get one thread.
"""

import argparse
import json
import random
import re
import time
from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path

import cv2
import numpy as np
from rapidocr import RapidOCR

from benchmarks.reading import compare
from kg_pir.flowcharts.likeness import signature, similarity
from kg_pir.flowcharts.measures import compared
from kg_pir.flowcharts.pairing import best_pairs
from kg_pir.ingestion.pictures import stored
from kg_pir.model import Flowchart
from kg_pir.readers import pdf
from kg_pir.recognisers.charts.reading import read_chart
from kg_pir.sheets.drawing import read_drawing
from kg_pir.sheets.ink import Ink, on_white, turn
from training.drawn.charts import drawn_chart
from training.drawn.procedures import procedure, variant

# A node is read if its text is this much like the true one.
SAME_TEXT = 0.8
RELATIVES, SHORTLISTS, TOP, QUERIES = 5, (200, 500), 10, 30


def time_reading(labels: Path) -> None:
    pages, figures = [], {}
    for line in labels.read_text(encoding="utf-8").splitlines():
        label = json.loads(line)
        grey = on_white(pdf.read_page(labels.parent / "pdf" / f"{label['pdf']}.pdf", label["page"]).grey)
        drawing = read_drawing(Ink(grey))
        pages.append(turn(grey, drawing.rotation))
        figures[id(pages[-1])] = [stored(cut.picture) for cut in drawing.cuttings]
    engine = RapidOCR(params={"EngineConfig.onnxruntime.intra_op_num_threads": 1, "Global.log_level": "critical"})
    compare("flowcharts", pages, lambda page: list(map(read_chart, figures[id(page)])), "RapidOCR", engine)


def tally(found: Flowchart, truth: Flowchart) -> Counter[str]:
    ours, theirs = ([re.sub(r"[\W_]", "", node.text).lower() for node in chart.nodes] for chart in (found, truth))
    alike = np.array([[SequenceMatcher(None, a, b).ratio() for b in theirs] for a in ours]).reshape(-1, len(theirs))
    place = {i: j for i, j in zip(*best_pairs(alike), strict=True) if alike[i, j] >= SAME_TEXT}
    labels = {(edge.source, edge.target): edge.text for edge in truth.edges}
    edges = {(place.get(edge.source), place.get(edge.target)): edge.text for edge in found.edges if edge.directed}
    return Counter(
        nodes=len(place),
        all_nodes=len(ours) + len(theirs),
        shapes=sum(found.nodes[i].shape == truth.nodes[j].shape for i, j in place.items()),
        numerals=sum(found.nodes[i].numeral == truth.nodes[j].numeral for i, j in place.items()),
        edges=len(edges.keys() & labels.keys()),
        all_edges=len(found.edges) + len(truth.edges),
        labels=sum(edges.get(ends) == text for ends, text in labels.items() if text),
        all_labels=sum(ends in edges for ends, text in labels.items() if text),
    )


def measure_reading(seeds: range) -> None:
    n = sum((tally(read_chart(page) or Flowchart(()), truth) for page, truth in map(drawn_chart, seeds)), Counter())
    print(
        f"drawn charts ({len(seeds)}): nodes F1 {2 * n['nodes'] / n['all_nodes']:.3f}, "
        f"edges F1 {2 * n['edges'] / n['all_edges']:.3f}; right: shapes {n['shapes'] / n['nodes']:.3f}, "
        f"numerals {n['numerals'] / n['nodes']:.3f}, labels {n['labels'] / max(1, n['all_labels']):.3f}"
    )


def measure_likeness(count: int, dice: random.Random) -> None:
    """Each chart of the collection is one of a few variants of an original, of which the query is another."""
    originals = [procedure(dice, dice.randint(4, 16))[0] for _ in range(count // RELATIVES)]
    charts = [variant(chart, dice, dice.uniform(0.05, 0.3)) for chart in originals for _ in range(RELATIVES)]
    signatures = np.array([list(signature(chart)) for chart in charts], np.int16)
    rows, started = [], time.perf_counter()
    for n, original in enumerate(originals[:QUERIES]):
        query = variant(original, dice, 0.15)
        ranking = np.argsort([-similarity(query, chart) for chart in charts])
        nearest = np.abs(signatures - list(signature(query))).sum(axis=1).argsort()
        for listed in (np.isin(ranking, nearest[:length]) for length in (*SHORTLISTS, len(charts))):
            ranks = np.flatnonzero(ranking[listed] // RELATIVES == n) + 1
            precision = sum(np.arange(1, len(ranks) + 1) / ranks) / RELATIVES
            rows.append([precision, listed[:RELATIVES].mean(), listed[:TOP].mean()])
    each = (time.perf_counter() - started) / len(originals[:QUERIES]) / len(charts)
    print(f"likeness among {len(charts)}, {RELATIVES} relatives to a query: {each * 1000:.2f} ms a pair")
    means = np.reshape(rows, (-1, len(SHORTLISTS) + 1, 3)).mean(axis=0)
    for length, (precision, relatives, top) in zip((*SHORTLISTS, "all"), means, strict=True):
        print(f"  reranking {length}: mAP {precision:.3f}, recall {relatives:.3f} at {RELATIVES}, {top:.3f} at {TOP}")


def time_comparing(dice: random.Random) -> None:
    for share in (0.05, 0.3):
        truth, started = procedure(dice, 50)[0], time.perf_counter()
        result = compared(variant(truth, dice, share), truth)
        print(f"{len(truth.nodes)} nodes, {share:.0%} changed: {time.perf_counter() - started:.1f} s, {result}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--labels", type=Path)
    parser.add_argument("--drawn", type=int, default=100)
    parser.add_argument("--collection", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=1000)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    if options.labels:
        time_reading(options.labels)
    measure_reading(range(options.seed, options.seed + options.drawn))
    measure_likeness(options.collection, random.Random(options.seed))
    time_comparing(random.Random(options.seed))


if __name__ == "__main__":
    main()
