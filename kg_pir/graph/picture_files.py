"""How pictures enter and leave a store. Only the writer moves them, and in step with the graph.

Whoever reads files puts their pictures on a stage. The writer links them into the store just before it publishes the
statements that name them, and deletes others just after. A journal lets the next writer finish or undo either.
"""

import contextlib
import hashlib
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import msgspec

from kg_pir.graph.folder import Folder
from kg_pir.model import Picture
from kg_pir.runtime.flushing import sync, write_whole
from kg_pir.runtime.scratch import PREFIX, Scratch

JOURNAL = "pending.json"


def _staged(stage: Path, digest: str) -> tuple[Path, Path]:
    return stage / f"{digest}.png", stage / f"{digest}.thumbnail"


class Stage:
    """Pictures that wait for their documents to be filed. No removal reaches them here."""

    def __init__(self, folder: Folder) -> None:
        self._scratch = Scratch(folder.path)
        self.path = self._scratch.path
        self._wanted = Counter[str]()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        # After an interruption a server may still be at the write, and sweeps the stage itself.
        (self._scratch.close if error is None or isinstance(error, Exception) else self._scratch.abandon)()

    def keep(self, digest: str, picture: Picture) -> None:
        self._wanted[digest] += 1
        for path, content in zip(_staged(self.path, digest), (picture.png, picture.thumbnail), strict=True):
            if content and not path.exists():
                path.write_bytes(content)

    def release(self, digests: Iterable[str]) -> None:
        """Once they are filed."""
        for digest in digests:
            self._wanted[digest] -= 1
            if self._wanted[digest] <= 0:
                del self._wanted[digest]
                for path in _staged(self.path, digest):
                    path.unlink(missing_ok=True)


@dataclass(frozen=True)
class _Journal:
    generation: int
    added: list[str]  # to delete unless that generation is published
    unused: list[str]  # to delete if it is


def stages(folder: Folder) -> list[Path]:
    return list(folder.path.glob(f"{PREFIX}*"))


def admit(folder: Folder, named: Collection[str], unused: Collection[str]) -> list[str]:
    """Prepares the next generation's pictures. Returns those that are neither in the store nor on a stage."""
    lacking = [digest for digest in named if not folder.image(digest).exists()]
    if not (lacking or unused):
        return []
    write_whole(folder.path / JOURNAL, msgspec.json.encode(_Journal(folder.next_number(), lacking, list(unused))))
    sync(folder.path)
    waiting, changed, missing = stages(folder), set(), []
    for digest in lacking:
        if not (stage := next((stage for stage in waiting if _staged(stage, digest)[0].exists()), None)):
            missing.append(digest)
            continue
        for source, target in zip(
            _staged(stage, digest), (folder.image(digest), folder.thumbnail(digest)), strict=True
        ):
            if source.exists() and not target.exists():
                sync(source)
                target.parent.mkdir(parents=True, exist_ok=True)
                with contextlib.suppress(FileExistsError):  # a server may make a thumbnail at any time
                    target.hardlink_to(source)
        changed |= set(folder.image(digest).parents[:2])
    for path in changed:
        sync(path)
    return missing


def settle(folder: Folder) -> None:
    """Ends what `admit` began, whether or not the generation came to be published."""
    if not (file := folder.path / JOURNAL).exists():
        return
    with contextlib.suppress(msgspec.DecodeError):  # what that leaves, `kg-pir check` sweeps
        journal = msgspec.json.decode(file.read_bytes(), type=_Journal)
        for digest in {0: journal.added, 1: journal.unused}.get(folder.next_number() - journal.generation, ()):
            folder.delete_image(digest)
    file.unlink()


def recover(folder: Folder) -> None:
    """Whatever a writer left unpublished was never acknowledged, and is dropped."""
    folder.tidy()
    settle(folder)


def held(folder: Folder, kind: str = "images") -> Iterator[str]:
    """The hashes of the files among the "images" or the "thumbnails"."""
    return (file.stem for file in (folder.path / kind).glob("??/*.png") if re.fullmatch(r"[\da-f]{64}", file.stem))


def intact_image(folder: Folder, digest: str) -> bytes | None:
    """None if the file is missing, or does not have its hash."""
    try:
        content = folder.image(digest).read_bytes()
    except PermissionError:
        raise
    except OSError:
        return None
    return content if hashlib.sha256(content).hexdigest() == digest else None
