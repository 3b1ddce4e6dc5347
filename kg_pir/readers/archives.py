"""Unpacks ZIP, TAR and gzip files into a folder and nowhere else. Every member is unpacked or reported."""

import contextlib
import gzip
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from compression.zstd import ZstdError
from pathlib import Path, PurePosixPath
from typing import IO, Any

from kg_pir.errors import InputError
from kg_pir.readers.limits import DEEPEST_FOLDER, MOST_MEMBERS
from kg_pir.readers.markup import BLOCK

_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    EOFError,
    zlib.error,
    lzma.LZMAError,
    ZstdError,
    UnicodeDecodeError,
    OSError,
)
# Bytes that a member counts for at least, so that empty ones are not free.
SMALLEST_MEMBER = 512


class Room:
    """The bytes that an archive, with all those inside it, may still unpack to."""

    def __init__(self, archive: Path, expansion: int) -> None:
        self.left = expansion * max(archive.stat().st_size, BLOCK)

    def check(self, size: int) -> None:
        if size > self.left:
            raise InputError("it unpacks to more than the setting archive_expansion allows")

    def take(self, size: int) -> None:
        self.check(size)
        self.left -= size


def _check_members(count: int) -> None:
    if count > MOST_MEMBERS:
        raise InputError(f"it has more than the limit of {MOST_MEMBERS:,} members: unpack it first")


class _Header(tarfile.TarInfo):
    @classmethod
    def fromtarfile(cls, tar: tarfile.TarFile) -> Any:
        """`tarfile` takes a broken or missing header for the archive's end, and so would lose the rest unsaid."""
        try:
            return super().fromtarfile(tar)
        except tarfile.EOFHeaderError:  # type: ignore[attr-defined]
            raise
        except tarfile.HeaderError:
            raise tarfile.ReadError("it is cut off, or a header is broken") from None

    def _proc_member(self, tar: tarfile.TarFile) -> Any:
        """The hook that `tarfile` gives subclasses. It reads a header's extension into memory whole."""
        if self.type in b"xXgLK" and self.size > BLOCK:
            raise tarfile.ReadError("a header is too long")
        return super()._proc_member(tar)  # type: ignore[misc]


def _steps(name: str) -> list[str]:
    return [step for step in PurePosixPath(name.replace("\\", "/").replace("\0", "")).parts if step.strip("/.")]


class _Unpacking:
    def __init__(self, folder: Path, room: Room) -> None:
        self._folder, self._room = folder, room
        self._seen = Counter[Path]()
        self.problems: list[tuple[str, str]] = []

    def _place(self, name: str) -> Path:
        """A member whose name is taken becomes "name (2).pdf"."""
        if len(steps := _steps(name) or ["unnamed"]) > DEEPEST_FOLDER:
            raise OSError(f"folders are nested more than the limit of {DEEPEST_FOLDER} deep")
        target = wanted = self._folder.joinpath(*steps)
        wanted.parent.mkdir(parents=True, exist_ok=True)
        while target.exists():
            self._seen[wanted] += 1
            target = wanted.with_name(f"{wanted.stem} ({self._seen[wanted] + 1}){wanted.suffix}")
        return target

    @contextlib.contextmanager
    def _member(self, name: str) -> Iterator[None]:
        """A member's fault costs that member alone."""
        self._room.take(SMALLEST_MEMBER)
        try:
            yield
        except RuntimeError:
            self.problems.append((name, "it is encrypted, or packed in an unknown way: unpack it first"))
        except _DAMAGE as error:
            self.problems.append((name, f"it cannot be unpacked ({getattr(error, 'strerror', None) or error})"))

    def _write(self, name: str, file: IO[bytes] | gzip.GzipFile) -> None:
        target = self._place(name)
        try:
            with file, target.open("wb") as out:
                while data := file.read(BLOCK):
                    self._room.take(len(data))
                    out.write(data)
        except _DAMAGE:
            target.unlink(missing_ok=True)
            raise

    def _link(self, link: tarfile.TarInfo) -> None:
        """It becomes a second name of another member. What it names outside the archive is never opened."""
        named = os.path.normpath(PurePosixPath(link.name).parent / link.linkname if link.issym() else link.linkname)
        with self._member(link.name):
            source = self._folder.joinpath(*_steps(named))
            if (link.issym() and named.startswith(("/", "../"))) or not source.exists():
                raise OSError("it is a link to something that is not in the archive")
            if source.is_file():
                self._room.take(source.stat().st_size)
                self._place(link.name).hardlink_to(source)

    def tar(self, path: Path) -> None:
        links = []
        with tarfile.open(path, tarinfo=_Header) as tar:
            for count, member in enumerate(tar, 1):
                _check_members(count)
                self._room.check(member.size)
                if member.issym() or member.islnk():
                    links.append(member)
                elif file := tar.extractfile(member):
                    with self._member(member.name):
                        self._write(member.name, file)
            assert tar.fileobj
            tar.fileobj.read(BLOCK)  # gzip checks its sum at the end
        for link in links:
            self._link(link)

    def zip(self, path: Path) -> None:
        # Before `zipfile` reads the whole list into memory. Beyond 65,535 members, the count is in this record.
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - 98))
            if record := re.match(rb"PK\x06\x06.{28}(.{8})", file.read(), re.DOTALL):
                _check_members(int.from_bytes(record[1], "little"))
        with zipfile.ZipFile(path) as archive:
            _check_members(len(members := archive.infolist()))
            self._room.check(sum(member.file_size for member in members))
            for member in members:
                if not member.filename.endswith(("/", "\\")):
                    with self._member(member.filename):
                        self._write(member.filename, archive.open(member))

    def archive(self, path: Path) -> None:
        with path.open("rb") as file:
            head = file.read(tarfile.BLOCKSIZE)
        if is_gzip := head.startswith(b"\x1f\x8b"):
            with gzip.open(path) as packed:
                head = packed.read(tarfile.BLOCKSIZE)
        if head[257:].startswith(b"ustar"):
            self.tar(path)
        elif is_gzip:
            self._write(path.stem, gzip.open(path))  # noqa: SIM115
        else:
            self.zip(path)


def unpack(path: Path, folder: Path, room: Room) -> list[tuple[str, str]]:
    """Returns the members that could not be unpacked, each with the reason."""
    unpacking = _Unpacking(folder, room)
    try:
        unpacking.archive(path)
    except (*_DAMAGE, NotImplementedError, ValueError) as error:
        raise InputError(f"it is a damaged archive ({getattr(error, 'strerror', None) or error})") from None
    if not unpacking.problems and not any(folder.iterdir()):
        raise InputError("it is an empty archive")
    return unpacking.problems
