"""The checksum of every file of a generation, noted when it is published, so that later damage shows."""

import contextlib
import zlib
from pathlib import Path

import msgspec

from kg_pir.graph.folder import files_of
from kg_pir.runtime.flushing import write_whole

FILE = "checksums.json"
# Bytes read at once.
BLOCK = 1 << 20


def _checksum(file: Path) -> int:
    checksum = 0
    with file.open("rb") as content:
        while block := content.read(BLOCK):
            checksum = zlib.crc32(block, checksum)
    return checksum


def noted(generation: Path) -> dict[str, int]:
    """By each file's path within the generation. Empty if the list itself is lost."""
    try:
        return msgspec.json.decode((generation / FILE).read_bytes(), type=dict[str, int])
    except FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError:
        return {}


def note(generation: Path, previous: Path | None) -> None:
    """A file that is a link to one of the previous generation is not read again, so the cost follows the write."""
    known, checksums = noted(previous) if previous else {}, {}
    for name in files_of(generation):
        with contextlib.suppress(FileNotFoundError):
            if previous and name in known and (generation / name).samefile(previous / name):
                checksums[name] = known[name]
        if name not in checksums:
            checksums[name] = _checksum(generation / name)
    write_whole(generation / FILE, msgspec.json.encode(checksums))


def matches(file: Path, checksum: int) -> bool:
    try:
        return _checksum(file) == checksum
    except PermissionError:
        raise
    except OSError:
        return False


def damaged(generation: Path) -> list[str]:
    """The files that are missing, or not as they were published."""
    checksums = noted(generation)
    return [name for name in checksums if not matches(generation / name, checksums[name])] if checksums else [FILE]


def of_graph(names: list[str]) -> list[str]:
    """Those that, unlike an index's, cannot be made again."""
    return [name for name in names if name.startswith("graph/")]
