"""Finds the files to read in the paths that a user names: files, folders, and archives within archives."""

import contextlib
import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from kg_pir.errors import InputError
from kg_pir.model import Document, Number
from kg_pir.notation.numbers import natural_order, number_in_name
from kg_pir.readers import fulltext, tables
from kg_pir.readers.archives import Room, unpack
from kg_pir.readers.encoding import decoded, is_svg
from kg_pir.readers.limits import DEEPEST_ARCHIVE, DEEPEST_FOLDER, check_size
from kg_pir.runtime.scratch import Scratch

IMAGE_SUFFIXES = frozenset([".tif", ".tiff", ".png", ".jpg", ".jpeg", ".gif", ".bmp", ".webp", ".svg"])
SUFFIXES = IMAGE_SUFFIXES | {".pdf", ".xml", ".mol", ".zip", ".tar", ".tgz", ".gz"}
# Bytes. Only a small XML file can be a package's own, and name the images beside it.
PACKAGE_XML = 20 << 20
_SIGNATURES = {
    "pdf": rb".{0,1024}?%PDF-",
    "image": rb"II[*+]\0|MM\0[*+]|\x89PNG|\xff\xd8\xff|GIF8|BM.{4}\0\0\0\0|RIFF.{4}WEBP",
    "archive": rb"PK[\x03\x05]|\x1f\x8b|.{257}ustar",
}


@dataclass(frozen=True)
class Input:
    """A file to read or, if it has no kind, to report. `weight` is its share of the job, in bytes as given."""

    shown: str
    path: Path
    weight: float
    kind: str | None = None
    problem: str | None = None
    number: Number | None = None  # what its name, its folder's name or an XML file beside it says
    holder: object = None  # keeps an unpacked archive on disk for as long as any of its files is wanted

    @property
    def name(self) -> str:
        return os.fsencode(self.path.name).decode(errors="replace")

    @property
    def has_molfile(self) -> bool:
        return any(self.path.with_suffix(suffix).is_file() for suffix in (".MOL", ".mol"))

    def digest(self) -> str:
        return hash_of(self.path)


def hash_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _kind(path: Path) -> str:
    """By content, since files are often misnamed."""
    with path.open("rb") as file:
        head = file.read(2048)
    if not head:
        raise InputError("it is empty")
    for kind in ("archive", "image", "pdf"):
        if re.match(_SIGNATURES[kind], head, re.DOTALL):
            return kind
    text = decoded(head).lstrip("\ufeff \r\n\t")
    if re.match(r"(?is)(<\?xml[^>]*>\s*)?<(!doctype )?html", text):
        raise InputError("it is a web page, as left by a failed download")
    if is_svg(text) or (path.suffix.lower() == ".svg" and text.startswith("<")):
        return "image"
    if path.suffix.lower() == ".mol":
        return "molfile"
    if re.match(r"<|HHHH|PATN\s", text):
        return "text"
    raise InputError("it is not a PDF, an image, patent XML, APS text, a MOL file or an archive")


def _visible(folder: Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        return [entry for entry in entries if not entry.name.startswith((".", "__MACOSX"))]


def _named_by_xml(folder: Path) -> dict[str, Number]:
    """The publication of each image that an XML file in the folder lists as a drawing."""
    named: dict[str, Number] = {}
    texts = [Path(entry) for entry in _visible(folder) if entry.name.lower().endswith(".xml")]
    for path in sorted(texts, key=lambda path: natural_order(path.name)):
        with contextlib.suppress(OSError):
            if path.is_file() and path.stat().st_size < PACKAGE_XML:
                for document in fulltext.read_block(path.read_bytes()):
                    if isinstance(document, Document) and document.number:
                        named |= dict.fromkeys((name.lower() for name in document.sheet_files), document.number)
    return named


def _size(entry: os.DirEntry[str], known: dict[str, int], levels: int) -> int:
    """Notes the size of each folder on the way, so that none is measured again."""
    with contextlib.suppress(OSError):
        if not entry.is_dir():
            return entry.stat().st_size
        if entry.path not in known and levels and not entry.is_symlink():
            known[entry.path] = sum(_size(child, known, levels - 1) for child in _visible(Path(entry)))
    return known.get(entry.path, 0)


def size_of(path: Path) -> int:
    with contextlib.suppress(OSError):
        if not path.is_dir():
            return path.stat().st_size
        return sum(_size(child, {}, DEEPEST_FOLDER) for child in _visible(path))
    return 0


@dataclass(frozen=True)
class _Place:
    """Where a walk has got to."""

    root: Path
    sizes: dict[str, int]
    folders: int = 0
    archives: int = 0
    room: Room | None = None


class Walk:
    """Gives inputs one by one, unpacking an archive only when its turn comes."""

    def __init__(self, expansion: int, skipped: Path) -> None:
        self.expansion, self.skipped = expansion, skipped.resolve()
        # A folder's images may stand before and after its subfolders.
        self._ties = lru_cache(DEEPEST_FOLDER)(_named_by_xml)

    def __call__(self, path: Path) -> Iterator[Input]:
        return self._visit(Input(str(path), path, size_of(path)), asked_for=True, depth=0)

    def _visit(self, entry: Input, asked_for: bool, depth: int) -> Iterator[Input]:
        """What was not asked for by name is only counted if it is of no kind that holds patents."""
        return self._enter(entry, asked_for, _Place(entry.path, {}, archives=depth))

    def _publication(self, path: Path, kind: str) -> Number | None:
        number = number_in_name(path.stem)
        if number or kind != "image":
            return number
        folder = path.resolve().parent
        return self._ties(folder).get(path.name.lower()) or number_in_name(folder.name)

    def _enter(self, entry: Input, asked_for: bool, place: _Place) -> Iterator[Input]:
        path = entry.path
        try:
            if path.is_dir():
                yield from self._folder(entry, place)
            elif not path.is_file():
                raise InputError("it is not a regular file" if path.exists() else "there is no such file or folder")
            elif path.suffix.lower() in tables.SUFFIXES and not path.name.startswith("~$"):  # which is Excel's lock
                yield replace(entry, kind="table")
            elif not (asked_for or path.suffix.lower() in SUFFIXES | {".txt", ""}):
                yield entry
            else:
                kind, asked_for = _kind(path), True
                check_size(path.stat().st_size, kind)
                if kind == "archive":
                    yield from self._archive(entry, place)
                else:
                    yield replace(entry, kind=kind, number=self._publication(path, kind))
        except OSError as error:
            yield replace(entry, problem=error.strerror or str(error))
        except InputError as error:
            wanted = asked_for or path.suffix.lower() in SUFFIXES or path.is_dir()
            yield replace(entry, problem=str(error) if wanted else None)

    def _folder(self, entry: Input, place: _Place) -> Iterator[Input]:
        if place.folders > DEEPEST_FOLDER:
            raise InputError(f"folders are nested more than the limit of {DEEPEST_FOLDER} deep")
        if place.folders and entry.path.resolve() == self.skipped:
            return
        if place.folders and entry.path.is_symlink():
            if entry.path.resolve().is_relative_to(place.root.resolve()):
                return  # it is read where it lies
            raise InputError("it is a link to a folder, which is followed only when it is named itself")
        sizes = {child.name: _size(child, place.sizes, DEEPEST_FOLDER) for child in _visible(entry.path)}
        scale, inside = entry.weight / max(1, sum(sizes.values())), replace(place, folders=place.folders + 1)
        for name in sorted(sizes, key=lambda name: (natural_order(name), name)):
            shown = f"{entry.shown.rstrip('/')}/{name}"
            child = Input(shown, entry.path / name, sizes[name] * scale, holder=entry.holder)
            yield from self._enter(child, False, inside)

    def _archive(self, entry: Input, place: _Place) -> Iterator[Input]:
        if place.archives == DEEPEST_ARCHIVE:
            raise InputError(f"archives are nested more than the limit of {DEEPEST_ARCHIVE} deep")
        holder, room = Scratch(), place.room or Room(entry.path, self.expansion)
        # Named as the archive, which may bear a publication's number.
        (folder := holder.path / (entry.path.stem.strip(".") or "unnamed")).mkdir()
        for name, problem in unpack(entry.path, folder, room):
            yield Input(f"{entry.shown}/{name}", Path(name), 0, problem=problem)
        inside = _Place(folder, {}, archives=place.archives + 1, room=room)
        yield from self._folder(replace(entry, path=folder, holder=holder), inside)
