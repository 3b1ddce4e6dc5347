"""Writes that outlast a crash."""

import contextlib
import os
from pathlib import Path

from kg_pir.runtime.scratch import Scratch


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_whole(path: Path, data: bytes, mode: int = 0o644, replace: bool = True) -> None:
    """Puts the file there at once, so that a reader, or a crash, finds the old content or the new."""
    with Scratch(path.parent) as scratch:
        (new := scratch / "new").write_bytes(data)
        new.chmod(mode)
        sync(new)
        if replace:
            new.replace(path)
        else:
            with contextlib.suppress(FileExistsError):
                path.hardlink_to(new)
