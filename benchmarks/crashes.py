"""Kills commands, and fills the disk under them, at random moments of their writing. Then sees what the store holds.

    python -m benchmarks.crashes [--kills 100] [--fills 30] [--seed 0] [--disk DIR]

--disk names a small file system of its own, such as a tmpfs of 64 MB, which is filled. Without it, the size of the
command's files is limited instead, which needs no privilege. A moment is the n-th change that is seen in the store's
folder, so that moments fall where the writes are, however fast the machine is.
"""

import argparse
import contextlib
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil
import pyoxigraph as ox
from PIL import Image, ImageDraw

import kg_pir
from kg_pir.graph import checksums, named_pictures, picture_files
from kg_pir.graph.folder import Folder
from kg_pir.keeping.checking import stale_indexes

# The command line, with batches so small that a tiny ingest publishes several.
INGEST = "import kg_pir.pipeline as p; p.BATCH_DOCUMENTS, p.BATCH_SECONDS = 2, 1e9; "
MAIN = "import sys, kg_pir.cli; sys.exit(kg_pir.cli.main())"
VICTIMS = ("command", "writer", "tree")
# Seconds: between looks at the store's folder, and for the processes of a command to end after it.
LOOK_INTERVAL, GRACE = 0.002, 10
# Bytes. A larger file system is taken for a mistake.
LARGEST_DISK = 1 << 30
LASTING = {"store.json", "current", "generations", "images", "thumbnails", "lock"}
Graph = set[str]


@dataclass(frozen=True)
class Command:
    arguments: tuple[str, ...]
    # What a statement's subject belongs to, of which all must be written or none. Other statements are shared.
    unit: str = "^"


COMMANDS = {
    "ingest": Command(("ingest", "new", "--jobs", "1"), r"/(?:document|record)/(US\d+)"),
    "import": Command(("import", "1.ttl", "export.zip", "2.ttl"), r"urn:(\d\.ttl):|/(?:document|record)/(US\d+)"),
    "update": Command(("update", "update.ru")),
    "extension": Command(("ontology", "add", "extension.ttl")),
    "reindex": Command(("reindex", "--jobs", "1", "--set", "descriptors=ahdh,eoac"), r"/document/(US\d+)"),
    "remove": Command(("remove", "US99000001B2")),
}


def write_patent(folder: Path, serial: int) -> None:
    """An XML file and a small sheet."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"US{serial}B2.xml").write_text(
        "<us-patent-grant><us-bibliographic-data-grant><publication-reference><document-id><country>US</country>"
        f"<doc-number>{serial}</doc-number><kind>B2</kind></document-id></publication-reference>"
        f"<invention-title>Valve {serial}</invention-title></us-bibliographic-data-grant><description>"
        "<description-of-drawings><p>FIG. 1 is a cutaway rendering of a valve.</p></description-of-drawings>"
        "</description></us-patent-grant>"
    )
    pen, dice = ImageDraw.Draw(sheet := Image.new("L", (400, 500), 255)), random.Random(serial)
    pen.rectangle((80, 100, 320, 400), outline=0, width=2)
    pen.line([(dice.randrange(80, 320), dice.randrange(100, 400)) for _ in range(9)], fill=0, width=2)
    sheet.save(folder / f"US{serial}B2-1.png")


def statements(store: Path) -> Graph:
    return set(map(str, ox.Store.read_only(str(Folder(store).current() / "graph"))))


def _units(graph: Graph, pattern: str) -> dict[str, Graph]:
    units = defaultdict(set)
    for statement in graph:
        if match := re.search(pattern, statement.partition(" ")[0]):
            units["".join(filter(None, match.groups()))].add(statement)
    return units


def _listing(store: Path) -> set[str]:
    """Generations and pictures change only while there is a working copy."""
    if not (store / "work").exists():
        return {
            name for stage in picture_files.stages(Folder(store)) for _, _, names in os.walk(stage) for name in names
        }
    return {f"{folder}/{name}" for folder, _, names in os.walk(store) for name in names}


def _is_alive(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def have_ended(processes: list[psutil.Process]) -> bool:
    deadline = time.monotonic() + GRACE
    while any(map(_is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.02)
    return not any(map(_is_alive, processes))


def _holds_lock(process: psutil.Process) -> bool:
    return any(Path(file.path).name == "lock" for file in process.open_files())


@dataclass(frozen=True)
class Run:
    status: int
    output: str
    changes: int
    struck: list[psutil.Process]  # the command's processes at the moment, if that came


class Bench:
    def __init__(self, folder: Path, disk: Path | None = None) -> None:
        self._folder, self._disk = folder, disk
        self._store, self.start = (disk or folder) / "crashed", folder / "start"
        self._undisturbed: dict[str, tuple[Graph, int]] = {}
        (folder / "tmp").mkdir()
        for name, serials in (("old", (1, 2)), ("new", (3, 4, 5))):
            for serial in serials:
                write_patent(folder / name, 99000000 + serial)
        for name in ("1.ttl", "2.ttl"):
            label = kg_pir.PREFIXES["rdfs"] + "label"
            (folder / name).write_text("".join(f'<urn:{name}:{n}> <{label}> "Thing {n}" .\n' for n in range(2000)))
        (folder / "update.ru").write_text(
            'DELETE { ?f pir:caption ?c } INSERT { ?f pir:caption "A tap" } WHERE { ?f pir:caption ?c } ; '
            "DELETE WHERE { ?f pir:ahdh ?descriptor }"
        )
        (folder / "extension.ttl").write_text(
            "".join(f"@prefix {name}: <{iri}> .\n" for name, iri in kg_pir.PREFIXES.items())
            + '<urn:Rendering> rdfs:subClassOf pir:TechnicalDrawing ; pir:cue "cutaway rendering"@en .'
        )
        with kg_pir.Store(self.start, descriptors="ahdh") as store:
            store.ingest(folder / "old", jobs=1)
        self._before = statements(self.start)

    def _run(
        self, command: Command, moment: int = -1, strike: Callable[[list[psutil.Process]], bool] | None = None
    ) -> Run:
        name, *rest = command.arguments
        with subprocess.Popen(
            [sys.executable, "-u", "-c", INGEST * (name == "ingest") + MAIN, name, *rest, "--store", self._store],
            cwd=self._folder,
            env=os.environ | {"KG_PIR_DESCRIPTORS": "ahdh", "TMPDIR": str(self._folder / "tmp")},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process:
            changes, seen, struck = 0, _listing(self._store), list[psutil.Process]()
            while strike and not struck and process.poll() is None:
                time.sleep(LOOK_INTERVAL)
                changes, seen = changes + (seen != (now := _listing(self._store))), now
                if changes >= moment >= 0:
                    with contextlib.suppress(psutil.NoSuchProcess):
                        tree = [top := psutil.Process(process.pid), *top.children(recursive=True)]
                        struck = tree if strike(tree) else []
            output = process.communicate()[0]
        return Run(process.returncode, output, changes, struck)

    def _reset(self) -> None:
        shutil.rmtree(self._store, ignore_errors=True)
        shutil.copytree(self.start, self._store)

    def undisturbed(self, name: str) -> tuple[Graph, int]:
        """The graph that the command gives, and the number of moments in it."""
        if name not in self._undisturbed:
            if name == "import":
                self._reset()
                self._run(COMMANDS["ingest"])
                with kg_pir.Store(self._store) as store, (self._folder / "export.zip").open("wb") as file:
                    store.export(file, document="US99000003B2", images=True)
            self._reset()
            run = self._run(COMMANDS[name], strike=bool)
            if run.status or statements(self._store) == self._before:
                raise SystemExit(f"{name} did nothing, undisturbed: {run.output}")
            self._undisturbed[name] = statements(self._store), run.changes
        return self._undisturbed[name]

    def _unsound(self) -> Iterator[str]:
        folder = Folder(self._store)
        with kg_pir.Store(self._store) as store:
            if not store.query('ASK { ?document text:query (dcterms:title "valve") }'):
                yield "a search finds nothing"
        yield from (f"{name} is damaged" for name in checksums.damaged(folder.current()))
        with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
            yield from (f"the index {name} is stale" for name in stale_indexes(folder.current(), Path(scratch)))
        if not all(picture_files.intact_image(folder, digest) for digest in self._named_pictures()):
            yield "a picture is lost"

    def _named_pictures(self) -> set[str]:
        return named_pictures.in_graph(ox.Store.read_only(str(Folder(self._store).current() / "graph")))

    def _aftermath(self, command: Command, run: Run, wanted: Graph) -> Iterator[str]:
        if not have_ended(run.struck):
            yield "a process was left"
        if "Traceback" in run.output or "panicked" in run.output:
            yield f"a traceback: {run.output}"
        yield from self._unsound()
        graph = statements(self._store)
        before, now, after = (_units(one, command.unit) for one in (self._before, graph, wanted))
        acknowledged = re.findall(r"(?m)^(\d\.ttl): imported", run.output)
        for unit in {*before, *now, *after}:
            if now[unit] != after[unit] and (now[unit] != before[unit] or unit in acknowledged or not run.status):
                yield f"{unit or 'the write'} is half there, or lost"
        if (self._before & wanted) - graph:
            yield "earlier writes are lost"

    def _rerun(self, name: str, wanted: Graph) -> Iterator[str]:
        # A document that is gone cannot be removed again, so any other write is left to clear up.
        is_done = name == "remove" and statements(self._store) == wanted
        if (run := self._run(Command(("check",)) if is_done else COMMANDS[name])).status:
            yield f"running it again failed: {run.output}"
        if statements(self._store) != wanted:
            yield "running it again gave another graph"
        yield from self._unsound()
        folder = Folder(self._store)
        if {*picture_files.held(folder), *picture_files.held(folder, "thumbnails")} != self._named_pictures():
            yield "pictures are left that nothing names"
        left = {path.name for path in (*self._store.iterdir(), *(self._folder / "tmp").iterdir())} - LASTING
        if left := left | {path.name for path in folder.generations.iterdir() if path != folder.current()}:
            yield f"{', '.join(left)} left over"

    def _fill(self, tree: list[psutil.Process], dice: random.Random) -> None:
        if self._disk:
            with (self._disk / "ballast").open("wb", buffering=0) as ballast, contextlib.suppress(OSError):
                while True:
                    ballast.write(bytes(1 << 20))
        else:
            size = dice.choice((0, 100, 4000, 30_000))
            for process in tree:
                process.rlimit(psutil.RLIMIT_FSIZE, (size, size))

    def trial(self, name: str, mishap: str, dice: random.Random) -> tuple[str, list[str]]:
        """The mishap is one of VICTIMS, or "disk". Gives how far the command had come, and the faults found."""

        def strike(tree: list[psutil.Process]) -> bool:
            if mishap == "disk":
                self._fill(tree, dice)
                return True
            victims = tree[:1] if mishap == "command" else tree if mishap == "tree" else filter(_holds_lock, tree[1:])
            return bool([victim.kill() for victim in victims])

        (wanted, moments), run = self.undisturbed(name), None
        while not (run and run.struck):
            self._reset()
            run = self._run(COMMANDS[name], dice.randint(1, moments), strike)
            moments = min(moments, max(1, run.changes))
        graph = statements(self._store)
        reached = "all" if graph == wanted else "none" if graph == self._before else "part"
        faults = list(self._aftermath(COMMANDS[name], run, wanted))
        if mishap == "disk" and run.status and not re.search("No space left|File too large", run.output):
            faults.append(f"the message does not name the cause: {run.output}")
        (self._store.parent / "ballast").unlink(missing_ok=True)
        return reached, [*faults, *self._rerun(name, wanted)]

    def close(self) -> None:
        shutil.rmtree(self._store, ignore_errors=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--fills", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--disk", type=lambda name: Path(name).resolve())
    options = parser.parse_args()
    if (disk := options.disk) and not (disk.is_mount() and shutil.disk_usage(disk).total <= LARGEST_DISK):
        parser.error("--disk must be the mount point of a file system of 1 GB or less")
    names, tally, failed = list(COMMANDS), Counter[tuple[str, str, str]](), 0
    trials = [(names[n % len(names)], VICTIMS[n // len(names) % len(VICTIMS)]) for n in range(options.kills)]
    trials += [(names[n % len(names)], "disk") for n in range(options.fills)]
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Bench(Path(folder), disk)) as bench:
        for n, (name, mishap) in enumerate(trials):
            reached, faults = bench.trial(name, mishap, random.Random(f"{options.seed} {n}"))
            tally[name, "disk" if mishap == "disk" else "kill", reached] += 1
            failed += bool(faults)
            print(f"{n + 1} {name}, {mishap}: {reached} written; {'; '.join(faults) or 'sound'}", file=sys.stderr)
    print("| Command | Mishap | Nothing written | Part | All |\n|---|---|---|---|---|")
    for name, mishap in dict.fromkeys(key[:2] for key in tally):
        counts = " | ".join(str(tally[name, mishap, reached]) for reached in ("none", "part", "all"))
        print(f"| {name} | {mishap} | {counts} |")
    print(f"{failed} of {len(trials)} trials found a fault")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
