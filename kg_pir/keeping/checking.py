"""Verifies a store, and repairs what is only a cache. The reading is done in a worker, which damage may crash."""

from collections.abc import Callable, Iterable
from contextlib import closing
from hashlib import blake2b
from pathlib import Path
from typing import Any

from PIL import Image

from kg_pir import tasks
from kg_pir.descriptors.versions import MEANING
from kg_pir.errors import KgPirError, StoreError
from kg_pir.graph import checksums, named_pictures, picture_files
from kg_pir.graph.folder import Folder, graph_of
from kg_pir.graph.picture_files import recover
from kg_pir.indexes.dossiers import DossierIndex
from kg_pir.indexes.view import View
from kg_pir.report import Checkup, counted
from kg_pir.runtime.processes import Worker
from kg_pir.runtime.scratch import Scratch, sweep_scratch

# Of the files with one fault, so many are named.
EXAMPLES = 5


def _read_graph(generation: Path) -> set[str]:
    """Reads every statement, and gives the pictures that they name."""
    return named_pictures.in_statements(graph_of(generation))


def _fingerprint(entries: Iterable[object]) -> int:
    """The same in any order."""
    return sum(int.from_bytes(blake2b(repr(entry).encode(), digest_size=16).digest()) for entry in entries)


def _contents(view: View) -> dict[str, int]:
    contents = {"text": _fingerprint(view.text.entries())}
    for index in (*view.indexes.values(), view.charts, view.molecules, DossierIndex(view.folder / MEANING.datatype)):
        rows = (row for segment in index.segments for row in segment.rows())
        contents[index.version.name] = _fingerprint((name, value, sorted(set(tags))) for name, value, tags in rows)
    return contents


def stale_indexes(generation: Path, scratch: Path) -> list[str]:
    """Those that differ from what the graph gives now."""
    graph = graph_of(generation)
    (fresh := View(scratch, graph)).refresh(None)
    if not (published := View(generation, graph)).is_current:
        return ["descriptors of another release"]
    try:
        held = _contents(published)
    except StoreError:
        return ["one could not be opened"]
    return [name for name, wanted in _contents(fresh).items() if held[name] != wanted]


def _some(names: Iterable[object]) -> str:
    listed = sorted(map(str, names))
    return ", ".join(listed[:EXAMPLES]) + f" and {len(listed) - EXAMPLES:,} more" * (len(listed) > EXAMPLES)


def _is_sound(thumbnail: Path) -> bool:
    try:
        with Image.open(thumbnail, formats=["PNG"]) as picture:
            picture.verify()
    except OSError, SyntaxError, ValueError, Image.DecompressionBombError:
        return False
    return True


class _Check:
    def __init__(self, folder: Folder, worker: Worker) -> None:
        self._folder, self._worker = folder, worker
        self.report = Checkup()

    def graph(self, generation: Path, damaged: list[str]) -> set[str] | None:
        """The pictures that it names, or None if it is damaged."""
        try:
            if not (cause := _some(checksums.of_graph(damaged))):
                return self._worker.call(None, _read_graph, generation)
        except KgPirError as error:
            cause = str(error)
        self.report.problems.append(f"the graph is damaged ({cause}): restore a backup. Nothing was changed")
        return None

    def pictures(self, generation: Path, named: set[str]) -> None:
        folder = self._folder
        lost = {digest for digest in named if not picture_files.intact_image(folder, digest)}
        if lost and generation != folder.current():  # their documents may have been removed meanwhile
            newest, lease = folder.lease()
            with lease:
                lost &= self._worker.call(None, _read_graph, newest)
        for fault, exists in (("damaged", True), ("missing", False)):
            if files := [file for file in map(folder.image, lost) if file.exists() == exists]:
                names = _some(file.relative_to(folder.path) for file in files)
                self.report.problems.append(
                    f"{counted(len(files), 'picture')} {fault} ({names}): copy them from a backup, or remove their "
                    "documents and ingest those again"
                )

    def stale_indexes(self, generation: Path) -> list[str]:
        with Scratch(self._folder.path) as scratch:
            return self._worker.call(None, stale_indexes, generation, scratch)

    def thumbnails(self) -> None:
        folder = self._folder
        bad = [
            folder.thumbnail(digest)
            for digest in picture_files.held(folder, "thumbnails")
            if not (folder.image(digest).exists() and _is_sound(folder.thumbnail(digest)))
        ]
        for file in bad:
            file.unlink(missing_ok=True)
        if bad:
            self.report.repaired.append(f"deleted {counted(len(bad), 'damaged or stray thumbnail')}")

    def leftovers(self) -> None:
        """A running writer sweeps the top of the store itself, since it may yet need a stage whose process has gone."""
        if lock := self._folder.try_lock():
            with lock:
                self._folder.server_file.unlink(missing_ok=True)
                recover(self._folder)
                sweep_scratch(self._folder.path)
        folders = (path for kind in ("images", "thumbnails") for path in (self._folder.path / kind).glob("??"))
        if swept := sum(map(sweep_scratch, folders)):
            self.report.repaired.append(f"deleted {counted(swept, 'temporary file')}")


def check(folder: Folder, write: Callable[[tasks.Task], Any]) -> Checkup:
    """A backup is only verified."""
    may_write = folder.facts().state == "store"
    with closing(Worker()) as worker:
        checks = _Check(folder, worker)
        report = checks.report
        if may_write and folder.find_current():
            report.repaired.append("found the newest generation again")
        held = set(picture_files.held(folder))  # first, so that those which an ingest adds meanwhile are not among them
        generation, lease = folder.lease()
        with lease:
            damaged = checksums.damaged(generation)
            if (named := checks.graph(generation, damaged)) is None:
                return report
            checks.pictures(generation, named)
            if not may_write:
                report.problems += [f"an index is damaged ({_some(damaged)}): back up again"] * bool(damaged)
                return report
            stale = damaged or checks.stale_indexes(generation)
    if (stale or held - named) and (deleted := write(tasks.Repair(indexes=bool(stale)))):
        report.repaired.append(f"deleted {counted(deleted, 'picture')} that nothing names")
    if stale:
        report.repaired.append(f"made the indexes anew ({_some(stale)})")
    checks.thumbnails()
    checks.leftovers()
    return report
