"""Times substructure and Tanimoto searches over HTTP, in a store of made-up molecules the size of drugs.

uv run --extra chemistry python -m benchmarks.molecules [--count 100000] [--keep DIR]
"""

import argparse
import random
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from rdkit import Chem

from benchmarks.serving import ask, fill, serving

# Each piece has a free bond at its first atom and, unless it ends a chain, at its last.
RINGS = [
    *("c1ccc(cc1)", "c1cccc(c1)", "c1ccc(nc1)", "c1cnc(nc1)", "c1ccc(s1)", "c1ccc(o1)", "c1cnn(c1)", "c1nnc(o1)"),
    *("N1CCN(CC1)", "C1CCN(CC1)", "C1CCC(CC1)", "C1CC1", "c1ccc2[nH]c(cc2c1)", "c1ccc2nc(ccc2c1)", "c1csc(n1)"),
    *("c1cc(F)c(cc1)", "c1cc(Cl)c(cc1)", "c1cc(OC)c(cc1)", "c1ccc2c(c1)nc(s2)", "C1CCN(C1=O)"),
]
LINKS = ["", "C", "CC", "CO", "CN", "C(=O)N", "C(=O)", "S(=O)(=O)N", "C(C)", "C=C", "C(=O)O", "CNC(=O)N", "C#C", "CS"]
ENDS = ["C", "CC", "F", "Cl", "Br", "O", "N", "OC", "C(F)(F)F", "C#N", "C(=O)O", "C(C)C", "S(C)(=O)=O", "CCO"]
PATTERNS = {
    "benzene": "c1ccccc1",
    "a sulfonamide": "S(=O)(=O)N",
    "an aryl halide, as SMARTS": "c[F,Cl,Br]",
    "an acylpiperazine on a pyrimidine": "O=CN1CCN(CC1)c1cncnc1",
    "an amide of thiophene and indole": "O=C(Nc1cccs1)c1cc2ccccc2[nH]1",
    "a steroid, which none holds": "C1CCC2C(C1)CCC1C2CCC2CCCC12",
}
# A search with no limit is timed where it has no more hits than a person would list.
MOST_LISTED = 1000


def library(count: int, dice: random.Random) -> list[str]:
    found: dict[str, None] = {}
    while len(found) < count:
        chain = "".join(dice.choice(RINGS) + dice.choice(LINKS) for _ in range(dice.randint(2, 4)))
        found[dice.choice(ENDS[:7]) + chain + dice.choice(ENDS)] = None
    return list(found)


def _statements(molecules: list[str]) -> Iterator[str]:
    for n, smiles in enumerate(molecules):
        yield f":f{n} a pir:Figure ; pir:document :d{n // 50} ; pir:molecule :m{n} .\n"
        yield f':m{n} a pir:Molecule ; pir:smiles "{smiles}" .\n'


def _plain_scan(parsed: list[Chem.Mol], text: str) -> tuple[float, int]:
    """RDKit on molecules that are parsed already, in this process, with no screen."""
    pattern, started = Chem.MolFromSmarts(text), time.perf_counter()
    count = sum(molecule.HasSubstructMatch(pattern) for molecule in parsed)
    return 1000 * (time.perf_counter() - started), count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, help="keep the store in this folder, or reuse the one there")
    options = parser.parse_args()
    molecules = library(options.count, random.Random(1))
    parsed = list(map(Chem.MolFromSmiles, molecules))
    with tempfile.TemporaryDirectory() as scratch:
        if not (store := options.keep or Path(scratch, "store")).exists():
            fill(store, _statements(molecules))
        with serving(store) as (port, _):
            head = "SELECT ?figure ?smiles { ?figure pir:molecule/pir:smiles ?smiles"
            ask(port, f'{head} FILTER(pir:hasSubstructure(?smiles, "CC#N")) }} LIMIT 1')
            print(f"{'milliseconds of the first request':40}{'hits':>8}{'100 hits':>10}{'all':>8}{'RDKit, all':>12}")
            for name, text in PATTERNS.items():
                statement = f'{head} FILTER(pir:hasSubstructure(?smiles, "{text}")) }}'
                scan, count = _plain_scan(parsed, text)
                every, rows = ask(port, statement) if count <= MOST_LISTED else (None, None)
                first, some = ask(port, statement + " LIMIT 100")
                if len(some) != min(100, count) or (rows is not None and len(rows) != count):
                    raise SystemExit(f"{name}: the answer is not RDKit's")
                print(f"{name:40}{count:8,}{first:10.0f}{f'{every:.0f}' if every else '':>8}{scan:12.0f}")
            times = [
                ask(port, f'{head} }} ORDER BY DESC(pir:tanimoto(?smiles, "{example}")) LIMIT 25')[0]
                for example in library(20, random.Random(2))
            ]
            print(f"the 25 most similar: median {median(times):.0f} ms, slowest {max(times):.0f} ms")


if __name__ == "__main__":
    main()
