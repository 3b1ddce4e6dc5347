"""Inputs named by a URL that fsspec knows. Each file is fetched when its turn comes, and dropped once it is read."""

import contextlib
import posixpath
import re
import weakref
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from kg_pir.errors import InputError
from kg_pir.notation.numbers import natural_order
from kg_pir.readers import tables
from kg_pir.readers.inputs import IMAGE_SUFFIXES, PACKAGE_XML, SUFFIXES, Input, Walk, size_of
from kg_pir.readers.limits import DEEPEST_FOLDER
from kg_pir.runtime.scratch import Scratch

Entry = dict[str, Any]  # what fsspec says of a file or a folder


def is_url(location: object) -> bool:
    return isinstance(location, str) and bool(re.match(r"[a-zA-Z][\w+.:-]*://", location))


@contextlib.contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError("there is no such file or folder") from None
    except Exception as error:  # each of fsspec's backends has errors of its own
        raise InputError(f"it cannot be fetched: {str(error) or type(error).__name__}") from None


def _name(entry: Entry) -> str:
    """A server chooses these, and none may lead out of the scratch folder."""
    name = posixpath.basename(entry["name"].partition("?")[0] if is_url(entry["name"]) else entry["name"].rstrip("/"))
    return name.replace("\0", "") if name.strip(".") else "unnamed"


def _listing(system: Any, folder: str) -> list[Entry]:
    with _reaching():
        entries = system.ls(folder, detail=True)
    # An object store may list a folder within itself.
    inside = [entry for entry in entries if entry["name"].strip("/") != folder.strip("/")]
    visible = [entry for entry in inside if not _name(entry).startswith((".", "__MACOSX"))]
    return sorted(visible, key=lambda entry: natural_order(_name(entry)))


def _suffix(entry: Entry) -> str:
    return "/" if entry["type"] == "directory" else Path(_name(entry)).suffix.lower()


class _Mirror:
    """A local folder that stands for a remote one. It has its name, which may be a publication's number."""

    def __init__(self, system: Any, folder: str) -> None:
        self._system, self._scratch = system, Scratch()
        self.path = self._scratch.path / _name({"name": folder})
        self.path.mkdir()

    def fetch(self, entry: Entry, within: str = "") -> bool:
        """False if it is here already."""
        if (path := self.path / within / _name(entry)).exists():
            return False
        with _reaching():
            self._system.get_file(entry["name"], str(partial := self._scratch.path / ".partial"))
            path.parent.mkdir(exist_ok=True)
            partial.replace(path)
        return True

    def fetch_companions(self, listing: list[Entry], of_images: bool, of_tables: bool) -> None:
        """Images are read with the XML and MOL files beside them, and a table with the images beside and below it."""
        for entry in listing:
            suffix = _suffix(entry)
            with contextlib.suppress(InputError):  # which is reported when its turn comes
                is_small = (entry.get("size") or 0) < PACKAGE_XML
                if (of_images and suffix in (".xml", ".mol") and is_small) or (of_tables and suffix in IMAGE_SUFFIXES):
                    self.fetch(entry)
                for below in _listing(self._system, entry["name"]) if of_tables and suffix == "/" else ():
                    if _suffix(below) in IMAGE_SUFFIXES:
                        self.fetch(below, _name(entry))


@dataclass(eq=False)
class _Loan:
    """Keeps a fetched file, and its folder, for as long as an input refers to it."""

    mirror: _Mirror


class Remote:
    """A URL, with what stands there."""

    def __init__(self, url: str) -> None:
        import fsspec  # only here, since it is slow to load

        self.url, self.problem = url, ""
        self.entries: list[Entry] = []
        try:
            with _reaching():
                self.system, self.path = fsspec.url_to_fs(url)
                found = self.system.glob(self.path, detail=True).values() if "*" in self.path else None
                self.entries = [self.system.info(self.path)] if found is None else list(found)
                if not self.entries:
                    raise FileNotFoundError
        except InputError as error:
            self.problem = str(error)

    def size(self, entry: Entry) -> int:
        with contextlib.suppress(InputError), _reaching():
            return self.system.du(entry["name"]) if entry["type"] == "directory" else entry.get("size") or 0
        return 0


def located(location: Path | str) -> Path | Remote:
    return Remote(str(location)) if is_url(location) else Path(location)


def weight_of(location: Path | Remote) -> int:
    return size_of(location) if isinstance(location, Path) else sum(map(location.size, location.entries))


class FetchingWalk(Walk):
    def __init__(self, expansion: int, skipped: Path, with_tables: bool = False) -> None:
        super().__init__(expansion, skipped)
        self._tables = tables.SUFFIXES if with_tables else frozenset()

    def inputs(self, location: Path | Remote) -> Iterator[Input]:
        if isinstance(location, Path):
            yield from self(location)
        elif location.problem:
            yield Input(location.url, Path(location.url), 0, problem=location.problem)
        else:
            folders: dict[str, list[Entry]] = {}
            for entry in sorted(location.entries, key=lambda entry: natural_order(entry["name"])):
                folders.setdefault(posixpath.dirname(entry["name"].rstrip("/")), []).append(entry)
            for folder, entries in folders.items():
                yield from self._remote(location, folder, entries, 0)

    def _remote(self, remote: Remote, folder: str, entries: list[Entry], depth: int) -> Iterator[Input]:
        """At depth 0, the entries were asked for by name."""
        if depth > DEEPEST_FOLDER:
            raise InputError(f"folders are nested more than the limit of {DEEPEST_FOLDER} deep")
        mirror, suffixes = _Mirror(remote.system, folder), set(map(_suffix, entries))
        of_images, of_tables = bool(suffixes & IMAGE_SUFFIXES), bool(suffixes & self._tables)
        if of_images or of_tables:
            with contextlib.suppress(InputError):  # not every server lists its folders
                mirror.fetch_companions(entries if depth else _listing(remote.system, folder), of_images, of_tables)
        for entry in entries:
            shown = remote.url if entry["name"] == remote.path else remote.system.unstrip_protocol(entry["name"])
            source = Input(shown, mirror.path / _name(entry), entry.get("size") or 0, holder=(loan := _Loan(mirror)))
            try:
                if entry["type"] == "directory":
                    yield from self._remote(remote, entry["name"], _listing(remote.system, entry["name"]), depth + 1)
                elif not depth or _suffix(entry) in SUFFIXES | self._tables | {".txt", ""}:
                    if mirror.fetch(entry):
                        weakref.finalize(loan, source.path.unlink, missing_ok=True)
                    yield from self._visit(source, asked_for=not depth, depth=0)
                else:
                    yield source
            except InputError as error:
                yield replace(source, problem=str(error))
