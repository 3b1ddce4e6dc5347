"""Temporary folders that do not outlast a killed process for long: each is locked while in use, and swept when not."""

import contextlib
import fcntl
import os
import shutil
import tempfile
import weakref
from pathlib import Path

PREFIX = ".kg-pir-scratch-"


def _discard(path: Path, descriptor: int) -> None:
    shutil.rmtree(path, ignore_errors=True)
    os.close(descriptor)


class Scratch:
    """A folder that only its owner can read, in the one given or else among the system's temporary files."""

    def __init__(self, parent: Path | None = None) -> None:
        while True:  # a sweep may take it before it is locked
            self.path = Path(tempfile.mkdtemp(prefix=PREFIX, dir=parent))
            with contextlib.suppress(FileNotFoundError):
                self._descriptor = os.open(self.path, os.O_RDONLY)
                fcntl.flock(self._descriptor, fcntl.LOCK_SH)
                if self.path.exists():
                    break
                os.close(self._descriptor)
        self.close = weakref.finalize(self, _discard, self.path, self._descriptor)

    def abandon(self) -> None:
        """Leaves the folder to the next sweep."""
        if self.close.detach():
            os.close(self._descriptor)

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *_: object) -> None:
        self.close()


def sweep_scratch(parent: Path | None = None) -> int:
    """Deletes the scratch folders in the parent whose process has gone, and counts them."""
    swept = 0
    for path in Path(parent or tempfile.gettempdir()).glob(f"{PREFIX}*"):
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            stack.callback(os.close, descriptor := os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW))
            if parent or os.fstat(descriptor).st_uid == os.getuid():
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(path)
                swept += 1
    return swept
