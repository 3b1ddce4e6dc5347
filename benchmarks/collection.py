"""Times curation, the workbench and prior-art search on made-up stores of 100,000 figures or documents.

    uv run python -m benchmarks.collection curation workbench priorart [--size N] [--keep DIR]

Words follow Zipf's law within 300 themes, and descriptors lie in clusters. The pictures are 300 drawn ones.
"""

import argparse
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import urlencode

import numpy as np

from benchmarks.serving import PROLOGUE, ask, described, fill, post, serving
from kg_pir.descriptors.choice import Choice
from kg_pir.descriptors.layouts import packed
from kg_pir.graph.folder import Folder
from kg_pir.ingestion import pictures
from training.drawn import drawn

THEMES, VOCABULARY, PICTURES, TRIES = 300, 30_000, 300, 15
VIEWS = {
    "SectionalView": "sectional view",
    "SideView": "side view",
    "PerspectiveView": "perspective view",
    "TopView": "top view",
}
FORM = "application/x-www-form-urlencoded"
dice = np.random.default_rng(1)


def word(n: int) -> str:
    return "k" + "".join("bacodimulepartinogut"[2 * int(digit) : 2 * int(digit) + 2] for digit in str(n))


def words(theme: int, count: int) -> str:
    """Half of them common to all, and half of the theme."""
    ranks = (VOCABULARY ** dice.random(count)).astype(int)
    return " ".join(map(word, np.where(dice.random(count) < 0.5, ranks, (ranks + 97 * theme) % VOCABULARY).tolist()))


def clustered(size: int, length: int) -> np.ndarray:
    centres = dice.standard_normal((THEMES, length), np.float32)
    return packed(centres[np.arange(size) // 10 % THEMES] + dice.standard_normal((size, length), np.float32))


def figures(folder: Path, size: int) -> Iterator[str]:
    images = dict(pictures.figure_picture(drawn("TechnicalDrawing", seed), Choice(())) for seed in range(PICTURES))
    for digest, picture in images.items():
        Folder(folder).keep_image(digest, picture)
    digests, vectors = (
        list(images),
        {name: clustered(size, length) for name, length in (("ahdh", 128), ("embedding", 256), ("pen", 64))},
    )
    for n in range(size):
        kind, view = list(VIEWS.items())[n % len(VIEWS)]
        caption = (
            f"FIG. {n % 10 + 1} is a {view} of a {'lens' if n % 9 == 0 else 'device'} "
            f"with {words(n // 10 % THEMES, 8)}."
        )
        yield (
            f":f{n} a pir:Figure, pir:TechnicalDrawing, pir:{kind} ; pir:category pir:{kind} ; "
            f"pir:proposedCategory pir:{kind} ; "
            f"pir:categoryConfidence 0.95 ; pir:looksLike pir:TechnicalDrawing ; pir:document :p{n // 10} ; "
            f'pir:label "{n % 10 + 1}" ; '
            f'pir:caption "{caption}"@en ; pir:image :{digests[dice.integers(PICTURES)]}.png ; '
            f"{described({name: own[n].tobytes() for name, own in vectors.items()})} .\n"
        )
        if n % 10 == 0:
            yield (
                f':p{n // 10} a pir:Document ; pir:number "US{7_000_000 + n}B2" ; dcterms:issued '
                f'"{1990 + n % 31}-06-01"^^xsd:date .\n'
            )


def documents(_: Path, size: int) -> Iterator[str]:
    for n, meaning in enumerate(clustered(size, 384)):
        theme, year = n // 10 % THEMES, 1990 + n % 31
        yield (
            f':p{n} a pir:Document ; pir:number "US{7_000_000 + n}B2" ; dcterms:title "{words(theme, 6)}"@en ; '
            f'dcterms:abstract "{words(theme, 75)}"@en ; pir:filingDate "{year}-06-01"^^xsd:date ; '
            f'dcterms:issued "{year + 2}-06-01"^^xsd:date ; pir:classifiedUnder :A{theme % 20:02}, '
            f":A{theme % 20:02}B{theme}-00 ; "
            f"{described({'meaning': meaning.tobytes()})} .\n"
        )


def built(folder: Path, statements: Callable[[Path, int], Iterator[str]], size: int) -> Path:
    if not (folder := folder / f"{statements.__name__}-{size}").exists():
        fill(folder, statements(folder, size))
    return folder


def report(name: str, times: list[float]) -> None:
    print(
        f"{name}: median {statistics.median(times[1:]):.0f} ms, slowest {max(times[1:]):.0f} ms; the "
        f"first {times[0]:.0f} ms"
    )


def curation(keep: Path, size: int) -> None:
    extensions = {
        "a cue that a ninth of the captions have": ':New rdfs:subClassOf pir:SectionalView ; pir:cue "lens"@en .',
        "cues that move every figure": ":New rdfs:subClassOf pir:Figure ; pir:cue "
        + ", ".join(f'"a {view}"' for view in VIEWS.values())
        + " .",
        "three examples": ":New rdfs:subClassOf pir:TechnicalDrawing ; pir:example :f0, :f3001, :f6002 .",
    }
    for name, turtle in extensions.items():
        with tempfile.TemporaryDirectory(dir=keep) as scratch:
            store = shutil.copytree(
                built(keep, figures, size), Path(scratch, "store"), ignore=shutil.ignore_patterns("work")
            )
            (file := Path(scratch, "new.ttl")).write_text(PROLOGUE + turtle)
            started = time.perf_counter()
            said = subprocess.run(
                ["kg-pir", "ontology", "add", file, "--store", store], capture_output=True, text=True, check=True
            ).stdout
            print(
                f"{name}: {time.perf_counter() - started:.1f} s ({said.split('; ')[1].split(' (')[0].strip()})",
                flush=True,
            )


def workbench(keep: Path, size: int) -> None:
    """From the change of the address until 50 thumbnails are decoded and painted, with no cache."""
    from playwright.sync_api import sync_playwright

    searching = """async (address) => {
        const old = document.querySelector(".card"), started = performance.now();
        location.hash = address;
        const frame = () => new Promise(requestAnimationFrame);
        while (old?.isConnected || document.querySelectorAll(".card img").length < 50) await frame();
        await Promise.all([...document.querySelectorAll(".card img")].slice(0, 50).map((image) => image.decode()));
        await frame();
        return performance.now() - started;
    }"""
    searches = {
        "by words": lambda n: {"text": word(2 + n)},
        "by example": lambda n: {"figure": f"http://example.org/f{n * 997 % size}"},
        "by example, class, word and date": lambda n: {
            "figure": f"http://example.org/f{n * 991 % size}",
            "category": "SideView",
            "text": "lens",
            "before": 2015,
        },
    }
    with serving(built(keep, figures, size)) as (port, _), sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            viewport={"width": 1920, "height": 1080}
        )
        cache = page.context.new_cdp_session(page)
        cache.send("Network.enable")
        cache.send("Network.setCacheDisabled", {"cacheDisabled": True})
        page.goto(f"http://127.0.0.1:{port}/", wait_until="networkidle")
        for name, terms in searches.items():
            times = []
            for n in range(TRIES):
                page.wait_for_selector('.facets[aria-busy="false"]')
                times.append(page.evaluate(searching, "#search?" + urlencode(terms(n) | {"size": "small"})))
            report(f"50 thumbnails, {name}", times)


def priorart(keep: Path, size: int) -> None:
    topics = [f"http://example.org/p{n}" for n in dice.integers(size, size=4 * TRIES) if n % 31 > 5][:TRIES]
    with serving(built(keep, documents, size)) as (port, _):
        report(
            "a ranking of 100",
            [ask(port, f"SELECT * {{ (?d ?score) pir:priorArt (<{topic}> 100) }}")[0] for topic in topics],
        )
        for name, path in (
            ("25 with their evidence", "prior-art"),
            ("a map of 1,000, with its ranking", "prior-art/map"),
        ):
            report(
                name, [post(port, f"/api/{path}", urlencode({"topic": topic}).encode(), FORM)[0] for topic in topics]
            )


def main() -> None:
    benchmarks = {benchmark.__name__: benchmark for benchmark in (curation, workbench, priorart)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="+", choices=benchmarks)
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the stores here, and reuse them")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (keep := options.keep or Path(scratch)).mkdir(parents=True, exist_ok=True)
        for name in options.names:
            benchmarks[name](keep, options.size)


if __name__ == "__main__":
    main()
