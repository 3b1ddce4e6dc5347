"""Finds the files to read in the paths that a user names: files, folders, and archives within archives."""

import contextlib
import gzip
import hashlib
import os
import re
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO

from kg_pir.errors import InputError
from kg_pir.model import Document, Number
from kg_pir.numbers import natural_order, number_in_name
from kg_pir.readers import fulltext, markup
from kg_pir.readers.encoding import decoded

SUFFIXES = frozenset(
    [".pdf", ".tif", ".tiff", ".png", ".jpg", ".jpeg", ".gif", ".bmp", ".webp", ".xml", ".zip", ".tar", ".tgz", ".gz"]
)
# Offices nest two deep: a week's TAR holds a ZIP for each patent.
DEEPEST_ARCHIVE = 4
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

    def digest(self) -> str:
        with self.path.open("rb") as file:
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
    if re.match(r"<|HHHH|PATN\s", text):
        return "text"
    raise InputError("it is not a PDF, an image, patent XML, APS text or an archive")


def _members(path: Path) -> Iterator[tuple[str, IO[bytes] | gzip.GzipFile]]:
    if tarfile.is_tarfile(path):
        with tarfile.open(path) as tar:
            yield from ((member.name, file) for member in tar if member.isfile() and (file := tar.extractfile(member)))
    elif path.open("rb").read(2) == b"PK":
        with zipfile.ZipFile(path) as archive:
            yield from ((member.filename, archive.open(member)) for member in archive.infolist() if not member.is_dir())
    else:
        yield path.stem, gzip.open(path)  # noqa: SIM115


def _unpack(path: Path, folder: Path, room: int) -> int:
    """Unpacks into the folder and nowhere else, and returns the bytes written."""
    written = 0
    try:
        for name, file in _members(path):
            steps = [step for step in PurePosixPath(name.replace("\\", "/")).parts if step.strip("/.")]
            target = folder.joinpath(*steps or ["unnamed"])
            target.parent.mkdir(parents=True, exist_ok=True)
            with file, target.open("wb") as out:
                while data := file.read(markup.BLOCK):
                    written += out.write(data)
                    if written > room:
                        raise InputError("it unpacks to more than the setting archive_expansion allows")
    except RuntimeError:
        raise InputError("it is encrypted, or packed in an unknown way: unpack it first") from None
    except (zipfile.BadZipFile, tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"it is a damaged archive ({error})") from None
    return written


def _visible(folder: Path) -> list[Path]:
    paths = [path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX"))]
    return sorted(paths, key=lambda path: natural_order(path.name))


def _named_by_xml(folder: Path) -> dict[str, Number]:
    """The publication of each image that an XML file in the folder lists as a drawing."""
    named: dict[str, Number] = {}
    for path in _visible(folder):
        with contextlib.suppress(OSError):
            if path.suffix.lower() == ".xml" and path.stat().st_size < PACKAGE_XML:
                for document in fulltext.read_block(path.read_bytes()):
                    if isinstance(document, Document) and document.number:
                        named |= dict.fromkeys((name.lower() for name in document.sheet_files), document.number)
    return named


def size_of(path: Path) -> int:
    with contextlib.suppress(OSError):
        if not path.is_dir():
            return path.stat().st_size
        return sum(size_of(child) for child in _visible(path) if not (child.is_symlink() and child.is_dir()))
    return 0


class Walk:
    """Gives inputs one by one, unpacking an archive only when its turn comes."""

    def __init__(self, expansion: int, skipped: Path) -> None:
        self.expansion, self.skipped = expansion, skipped.resolve()
        self._room = 0
        self._ties: tuple[Path, dict[str, Number]] | None = None

    def __call__(self, path: Path) -> Iterator[Input]:
        return self._visit(Input(str(path), path, size_of(path)), asked_for=True, depth=0)

    def _publication(self, path: Path, kind: str) -> Number | None:
        number = number_in_name(path.stem)
        if number or kind != "image":
            return number
        folder = path.resolve().parent
        if not self._ties or self._ties[0] != folder:
            self._ties = (folder, _named_by_xml(folder))
        return self._ties[1].get(path.name.lower()) or number_in_name(folder.name)

    def _visit(self, entry: Input, asked_for: bool, depth: int) -> Iterator[Input]:
        path = entry.path
        try:
            if path.is_dir():
                yield from self._folder(entry, depth)
            elif not path.is_file():
                raise InputError("it is not a regular file" if path.exists() else "there is no such file or folder")
            elif not (asked_for or path.suffix.lower() in SUFFIXES | {".txt", ""}):
                yield entry
            elif (kind := _kind(path)) == "archive":
                yield from self._archive(entry, depth)
            else:
                yield replace(entry, kind=kind, number=self._publication(path, kind))
        except (InputError, OSError) as error:
            wanted = asked_for or path.suffix.lower() in SUFFIXES or isinstance(error, OSError)
            cause = error.strerror if isinstance(error, OSError) else str(error)
            yield replace(entry, problem=cause if wanted else None)

    def _folder(self, entry: Input, depth: int) -> Iterator[Input]:
        children = [path for path in _visible(entry.path) if not (path.is_symlink() and path.is_dir())]
        sizes = {path: size_of(path) for path in children if path.resolve() != self.skipped}
        scale = entry.weight / max(1, sum(sizes.values()))
        for path, size in sizes.items():
            child = Input(f"{entry.shown.rstrip('/')}/{path.name}", path, size * scale, holder=entry.holder)
            yield from self._visit(child, asked_for=False, depth=depth)

    def _archive(self, entry: Input, depth: int) -> Iterator[Input]:
        if depth == DEEPEST_ARCHIVE:
            raise InputError(f"archives are nested more than {DEEPEST_ARCHIVE} deep")
        if depth == 0:
            self._room = self.expansion * max(entry.path.stat().st_size, markup.BLOCK)
        holder = _Scratch()
        folder = Path(holder.name, entry.path.stem)  # named as the archive, which may bear a publication's number
        folder.mkdir()
        self._room -= _unpack(entry.path, folder, self._room)
        yield from self._folder(replace(entry, path=folder, holder=holder), depth + 1)


class _Scratch(tempfile.TemporaryDirectory[str]):
    def __del__(self) -> None:
        self.cleanup()
