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
from kg_pir.numbers import natural_order
from kg_pir.readers.inputs import IMAGE_SUFFIXES, PACKAGE_XML, SUFFIXES, Input, Walk, size_of
from kg_pir.scratch import Scratch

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
        raise InputError(f"it cannot be fetched: {error or type(error).__name__}") from None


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


class _Mirror:
    """A local folder that stands for a remote one. Its name and its XML files tie images to their publications."""

    def __init__(self, system: Any, folder: str) -> None:
        self._system, self._scratch = system, Scratch()
        self.path = self._scratch.path / _name({"name": folder})
        self.path.mkdir()

    def fetch(self, entry: Entry) -> Path:
        if not (path := self.path / _name(entry)).exists():
            with _reaching():
                self._system.get_file(entry["name"], str(partial := self._scratch.path / ".partial"))
                partial.replace(path)
        return path

    def fetch_ties(self, entries: list[Entry]) -> None:
        for entry in entries:
            if _name(entry).lower().endswith(".xml") and (entry.get("size") or 0) < PACKAGE_XML:
                with contextlib.suppress(InputError):  # which is reported when its turn comes
                    self.fetch(entry)


@dataclass(eq=False)
class _Loan:
    """Keeps a fetched file, and its folder, for as long as an input refers to it."""

    mirror: _Mirror


def _is_image(entry: Entry) -> bool:
    return Path(_name(entry)).suffix.lower() in IMAGE_SUFFIXES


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
                yield from self._remote(location, folder, entries, asked_for=True)

    def _remote(self, remote: Remote, folder: str, entries: list[Entry], asked_for: bool) -> Iterator[Input]:
        mirror = _Mirror(remote.system, folder)
        if has_ties := any(map(_is_image, entries)):
            with contextlib.suppress(InputError):  # not every server lists its folders
                mirror.fetch_ties(_listing(remote.system, folder) if asked_for else entries)
        for entry in entries:
            shown = remote.url if entry["name"] == remote.path else remote.system.unstrip_protocol(entry["name"])
            source = Input(shown, mirror.path / _name(entry), entry.get("size") or 0, holder=(loan := _Loan(mirror)))
            suffix = source.path.suffix.lower()
            try:
                if entry["type"] == "directory":
                    yield from self._remote(remote, entry["name"], _listing(remote.system, entry["name"]), False)
                elif asked_for or suffix in SUFFIXES | {".txt", ""}:
                    mirror.fetch(entry)
                    if not (has_ties and suffix == ".xml"):
                        weakref.finalize(loan, source.path.unlink, missing_ok=True)
                    yield from self._visit(source, asked_for, depth=0)
                else:
                    yield source
            except InputError as error:
                yield replace(source, problem=str(error))
