"""Times each feature through the command line, HTTP, Python and the page, in a copy of a store of real patents.

uv run python -m benchmarks.interfaces STORE [--copies N] [--keep DIR]

With --copies, every document stands that many times, under other IRIs.
Times are medians, in milliseconds, after a first try.
"""

import argparse
import io
import itertools
import shutil
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlencode

from PIL import Image
from playwright.sync_api import sync_playwright

import kg_pir
from benchmarks.serving import post, serving
from training.drawn.marks import design, sketched

TRIES, COMMAND_TRIES = 5, 1
_SHOWING = """async ([address, awaited]) => {
    location.hash = "#collection";
    const frame = () => new Promise(requestAnimationFrame);
    while (document.querySelector(awaited)) await frame();
    const started = performance.now();
    location.hash = address;
    while (!document.querySelector(awaited) || document.querySelector(".results[aria-busy=true]")) await frame();
    const pictures = [...document.querySelectorAll("main img[src]:not([loading])")];
    await Promise.allSettled(pictures.map((image) => image.decode()));
    await frame();
    return performance.now() - started;
}"""


@dataclass
class Feature:
    command: list[Any] | None
    http: Callable[[], object]
    python: Callable[[], object]
    page: tuple[str, str] | None = None  # its address, and what shows that it is there


def _enlarge(store: kg_pir.Store, copies: int) -> None:
    store.export(exported := io.BytesIO(), "ntriples", "")
    own = f"<{store.base}document/".encode()
    lines = [line for line in exported.getvalue().splitlines(True) if line.startswith(own) and b"#number>" not in line]
    with tempfile.NamedTemporaryFile(suffix=".nt") as file:
        for n in range(1, copies):
            file.write(b"".join(lines).replace(own, own + b"%d-" % n))
        file.flush()
        store.import_rdf(file.name)


def _features(store: kg_pir.Store, port: int, folder: Path) -> dict[str, Feature]:
    def first(pattern: str) -> Any:
        rows = store.query(f"SELECT ?it {{ {pattern} }} ORDER BY DESC(STR(?it)) LIMIT 1")
        return rows[0]["it"]

    def get(path: str, **terms: Any) -> bytes:
        with urllib.request.urlopen(f"http://127.0.0.1:{port}/api/{path}?{urlencode(terms, True)}") as reply:
            return reply.read()

    def searching(**terms: Any) -> Feature:
        options = [
            f"--{name.replace('category', 'class')}={one}"
            for name, value in terms.items()
            for one in (value if isinstance(value, list) else [value])
        ]
        address = f"#search?{urlencode(terms, True)}"
        return Feature(
            ["search", *options], lambda: get("search", **terms), lambda: store.search(**terms), (address, ".card")
        )

    def uploading(file: Path, method: str) -> Feature:
        path = "/api/images" + "?as=sketch" * (method == "sketch")
        return Feature(
            ["search", "--image", file, "--method", method],
            lambda: get("search", figure=post(port, path, file.read_bytes(), "image/png")[1]["iri"], method=method),
            lambda: store.search(image=file, method=method),
        )

    numbered = "; pir:document/pir:number []"
    figure, chart = first(f"?it a pir:PerspectiveView ; pir:image [] {numbered}"), first(f"?it pir:edge [] {numbered}")
    document, smiles = first("?it pir:number [] ; dcterms:abstract []"), first("[] pir:inchi [] ; pir:smiles ?it")
    (picture := folder / "figure.png").write_bytes(store.image(store.figure(figure)["image"]))
    Image.fromarray(sketched(design(1), 1)).save(sketch := folder / "sketch.png")
    statement = "SELECT ?class (COUNT(*) AS ?n) { ?figure pir:category ?class } GROUP BY ?class"
    (folder / "query.rq").write_text(statement)
    captions, token = (f"is view {n} of a lens" for n in itertools.count()), (store.path / "token").read_text()

    def correct() -> object:
        body = f'{{"figure": "{figure}", "kind": "caption", "values": ["{next(captions)}"]}}'
        return post(port, "/api/corrections", body.encode(), "application/json", token)

    return {
        "Words, class and date": searching(text="view", category="TechnicalDrawing", before=2030),
        "A stored figure": searching(figure=figure),
        "A detail of it": searching(figure=figure, region="20,20,50,50"),
        "An image": uploading(picture, "fused"),
        "A sketch": uploading(sketch, "sketch"),
        "Strokes": searching(figure=figure, method="strokes"),
        "A flowchart": searching(figure=chart, method="flowchart"),
        "Steps in order": searching(step=["receive", "determine"]),
        "A substructure": searching(substructure="c1ccncc1"),
        "A similar molecule": searching(molecule=smiles),
        "Prior art": Feature(
            ["prior-art", document],
            lambda: get("prior-art", topic=document),
            lambda: store.prior_art(document),
            (f"#prior-art?{urlencode({'topic': document})}", ".candidate"),
        ),
        "SPARQL: count by class": Feature(
            ["query", folder / "query.rq"],
            lambda: post(port, "/sparql", statement.encode(), "application/sparql-query"),
            lambda: store.query(statement),
        ),
        "A figure with its chart": Feature(
            ["flowchart", chart],
            lambda: get("figure", name=chart),
            lambda: store.figure(chart),
            (f"#figure?{urlencode({'name': chart})}", ".chart"),
        ),
        "A document": Feature(
            None,
            lambda: get("document", name=document),
            lambda: store.document(document),
            (f"#document?{urlencode({'name': document})}", "main dl"),
        ),
        "Its export": Feature(
            ["export", "--document", document],
            lambda: get("export", document=document),
            lambda: store.export(io.BytesIO(), document=document),
        ),
        "The class tree": Feature(["ontology", "tree"], lambda: get("classes"), store.classes, ("#curate", ".branch")),
        "A correction": Feature(
            ["correct", figure, "caption", "is a view of a lens"],
            correct,
            lambda: store.correct(figure, "caption", next(captions)),
        ),
    }


def _timed(work: Callable[[], object], tries: int = TRIES) -> str:
    times = []
    for _ in range(tries + 1):
        started = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - started))
    return f"{median(times[1:]):,.0f}"


def _row(feature: Feature, store: Path, page: Any) -> list[str]:
    def command() -> None:
        subprocess.run(["kg-pir", *(feature.command or ()), "--store", store], check=True, capture_output=True)

    shown = [page.evaluate(_SHOWING, feature.page) for _ in range(TRIES + 1)][1:] if feature.page else []
    page.wait_for_load_state("networkidle")
    return [
        _timed(command, COMMAND_TRIES) if feature.command else "",
        _timed(feature.http),
        _timed(feature.python),
        f"{median(shown):,.0f}" if shown else "",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path)
    parser.add_argument("--copies", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="keep the copy in this folder, or reuse the one there")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        is_new = not (path := options.keep or Path(scratch, "store")).exists()
        if is_new:
            shutil.copytree(options.store, path, ignore=shutil.ignore_patterns("work"))
        with kg_pir.Store(path) as store:
            if is_new and options.copies > 1:
                _enlarge(store, options.copies)
            print(f"{store.query('SELECT (COUNT(*) AS ?n) { [] pir:image [] }')[0]['n']:,} figures")
            print("| Feature | Command line | HTTP | Python | Page |\n|---|---|---|---|---|")
            with serving(path) as (port, _):
                page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
                page.goto(f"http://127.0.0.1:{port}/", wait_until="networkidle")
                for name, feature in _features(store, port, Path(scratch)).items():
                    print(f"| {name} | {' | '.join(_row(feature, path, page))} |", flush=True)


if __name__ == "__main__":
    main()
