"""Times whole HTTP requests over stores of several sizes, beside FAISS's bare flat L1 scan of the same vectors.

    uv run --with faiss-cpu python -m benchmarks.endpoint [--sizes 10000 100000 1000000] [--keep FOLDER]

The figures are synthetic: descriptors in 500 clusters, ten figures a patent, and captions of random words.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import faiss
import numpy as np
import psutil

from benchmarks.serving import described, fill, post, serving

CLASSES = ("SectionalView", "PerspectiveView", "SideView", "Flowchart", "BlockDiagram", "Circuit", "Graph", "Photo")
WORDS, APPLICANTS, CLIENTS, REQUESTS = 200, 1500, 8, 200
NARROWINGS = {
    "top 25": "",
    "of a class": "?f a pir:{kind} .",
    "of a class and a word": '?f a pir:{kind} ; text:query (pir:caption "w{word}") .',
    "of one applicant": "?f pir:document/pir:applicant :a{applicant} .",
    "before a date": "?f pir:document/dcterms:issued ?date FILTER(?date < '2005-01-01'^^xsd:date)",
}


def descriptors(count: int) -> np.ndarray:
    dice = np.random.default_rng(1)
    centres = dice.integers(10, 120, (500, 128), np.uint8)
    return centres[dice.integers(500, size=count)] + dice.integers(0, 24, (count, 128), np.uint8)


def figures(vectors: np.ndarray) -> Iterator[str]:
    dice = np.random.default_rng(2)
    kinds, words = dice.integers(len(CLASSES), size=len(vectors)), (WORDS ** dice.random((len(vectors), 3))).astype(int)
    for n, vector in enumerate(vectors):
        yield (
            f":f{n} a pir:Figure, pir:{CLASSES[kinds[n]]} ; pir:document :p{n // 10} ; "
            f'pir:caption "FIG. {n % 10} is a view of w{words[n, 0]} with w{words[n, 1]} and w{words[n, 2]}"@en ; '
            f"{described({'ahdh': vector.tobytes()})} .\n"
        )
        if n % 10 == 0:
            applicant, year = dice.integers(APPLICANTS), dice.integers(1990, 2025)
            yield f':p{n // 10} pir:applicant :a{applicant} ; dcterms:issued "{year}-06-01"^^xsd:date .\n'


def statement(narrowing: str, size: int, dice: np.random.Generator) -> str:
    pattern = narrowing.format(
        kind=dice.choice(CLASSES), word=int(WORDS ** dice.random()), applicant=dice.integers(APPLICANTS)
    )
    return f"""PREFIX : <http://example.org/> SELECT ?f ?caption ?d {{ {pattern} ?f pir:ahdh ?v ; pir:caption ?caption .
    :f{dice.integers(size)} pir:ahdh ?q BIND(pir:ahdhDistance(?q, ?v) AS ?d) }} ORDER BY ?d LIMIT 25"""


def timed(port: int, text: str, kind: str = "query", token: str = "") -> float:
    return post(port, "/sparql", text.encode(), f"application/sparql-{kind}", token)[0]


def measure(folder: Path, vectors: np.ndarray) -> None:
    dice, size = np.random.default_rng(3), len(vectors)
    peer = faiss.IndexFlat(128, faiss.METRIC_L1)
    peer.add(vectors.astype(np.float32))
    started = time.perf_counter()
    with serving(folder) as (port, pid):
        server = psutil.Process(pid)
        timed(port, statement("", size, dice))
        print(f"  from start to the first answer: {time.perf_counter() - started:.1f} s")
        scans = []
        for n in dice.integers(size, size=50):
            started = time.perf_counter()
            peer.search(vectors[[n]].astype(np.float32), 25)
            scans.append(1000 * (time.perf_counter() - started))
        print(f"  FAISS, bare scan: median {np.median(scans):.1f} ms")
        for name, narrowing in NARROWINGS.items():
            median, p99 = np.percentile(
                [timed(port, statement(narrowing, size, dice)) for _ in range(REQUESTS)], [50, 99]
            )
            print(
                f"  {name}: median {median:.1f} ms, p99 {p99:.1f} ms; FAISS "
                f"takes {np.median(scans) / median:.2f} times as long"
            )
        with ThreadPoolExecutor(CLIENTS) as clients:
            for _ in ("to start every worker", "to measure"):
                texts = [statement(narrowing, size, dice) for _ in range(REQUESTS) for narrowing in NARROWINGS.values()]
                started = time.perf_counter()
                list(clients.map(lambda text: timed(port, text), texts))
        print(
            f"  {CLIENTS} clients, all five kinds: {len(texts) / (time.perf_counter() - started):.0f} requests a second"
        )
        token = (folder / "token").read_text()
        edits = (f'{verb} DATA {{ <http://example.org/f1> pir:caption "edited" }}' for verb in ("INSERT", "DELETE") * 5)
        print(
            f"  an update of one caption: "
            f"median {np.median([timed(port, edit, 'update', token) for edit in edits]):.0f} ms"
        )
        # The proportional set size divides each shared page among the processes that map it.
        memory = sum(process.memory_full_info().pss for process in [server, *server.children(recursive=True)])
        print(f"  memory of all processes after that: {memory >> 20} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--keep", type=Path, help="keep the stores in this folder, and reuse those in it")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for size in options.sizes:
            print(f"{size:,} figures", flush=True)
            folder, vectors = (options.keep or Path(scratch)) / str(size), descriptors(size)
            if not folder.exists():
                fill(folder, figures(vectors))
            measure(folder, vectors)


if __name__ == "__main__":
    main()
