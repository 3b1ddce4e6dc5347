"""A store on disk: its published generations, its images, and the lock that makes one process the writer."""

import contextlib
import fcntl
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Literal

import msgspec
from pyoxigraph import Store

from kg_pir.errors import StoreError
from kg_pir.model import Picture
from kg_pir.runtime.flushing import sync, write_whole

FORMAT = 1
# Locks and logs, which are no part of what a generation holds.
_PASSING = shutil.ignore_patterns("*.lock", "lease", "LOCK", "LOG*")
_GENERATION = re.compile(r"\d{12}")


class Facts(msgspec.Struct, frozen=True):
    """What store.json holds."""

    format: int
    base: str
    identity: str = ""  # which tells a backup of this store from one of another
    state: Literal["store", "backup", "restoring"] = "store"


def graph_of(generation: Path) -> Store:
    return Store.read_only(str(generation / "graph"))


def files_of(generation: Path) -> Iterator[str]:
    """As paths within it."""
    for folder, _, names in os.walk(generation):
        start = folder[len(str(generation)) + 1 :]
        yield from (f"{start}/{name}".lstrip("/") for name in set(names) - _PASSING(folder, names))


def linked_copy(source: Path, target: Path) -> None:
    """Copies a tree by hard links. Only RocksDB's small bookkeeping files change in place, and are copied."""

    def copy(old: str, new: str) -> None:
        changes = Path(old).parent.name == "graph" and not old.endswith(".sst")
        (shutil.copyfile if changes else os.link)(old, new)

    try:
        shutil.copytree(source, target, copy_function=copy, ignore=_PASSING)
    except shutil.Error as error:  # which lists every file
        raise OSError(error.args[0][0][2]) from None


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.generations = path / "generations"
        self.work = path / "work"
        self.links = path / "handed-over"
        self.server_file = path / "server.json"

    def _numbered(self) -> list[Path]:
        """The generations, the oldest first."""
        return sorted(path for path in self.generations.glob("*") if _GENERATION.fullmatch(path.name))

    def exists(self) -> bool:
        """Whether anything was ever published. A store that has lost `current` must not pass for a new one."""
        return (self.path / "current").is_file() or (
            any(int(path.name) > 1 for path in self._numbered()) and self.facts().state == "store"
        )

    def is_prepared(self) -> bool:
        return (self.path / "store.json").is_file()

    def prepare_as(self, facts: Facts) -> None:
        """Does nothing unless the folder is new or empty."""
        if self.path.is_file():
            return
        self.path.mkdir(parents=True, exist_ok=True)
        spared = ("settings.toml", "lock", "token", "lost+found")
        if all(entry.name in spared or entry.name[0] == "." for entry in self.path.iterdir()):
            write_whole(self.path / "store.json", msgspec.json.encode(facts), replace=False)
            sync(self.path)
            with contextlib.suppress(PermissionError):
                sync(self.path.parent)

    def prepare(self, base: str) -> None:
        """Makes the folder a store, unless it is one. Raises if it may not be written."""
        if not self.is_prepared():
            self.prepare_as(Facts(FORMAT, base, secrets.token_hex(8)))
        if not self.is_prepared():
            raise StoreError(f"{self.path} holds other files and is no store: name an empty or new folder")
        if self.base() and self.facts().state == "backup":
            raise StoreError(
                f"{self.path} is a backup, which can only be read: make a store of it with `kg-pir restore`"
            )

    def facts(self) -> Facts:
        """Raises if this release cannot read the store."""
        try:
            facts = msgspec.json.decode((self.path / "store.json").read_bytes().removeprefix(b"\xef\xbb\xbf"))
            if (format_ := facts["format"]) > FORMAT:
                raise StoreError(f"{self.path} has format {format_}, and this release reads {FORMAT}: upgrade kg-pir")
            return msgspec.convert(facts, Facts)
        except FileNotFoundError, NotADirectoryError:
            raise StoreError(
                f"there is no store at {self.path}: make one with `kg-pir ingest`, or give --store"
            ) from None
        except msgspec.DecodeError, UnicodeDecodeError, KeyError, TypeError:
            raise StoreError(
                f"{self.path / 'store.json'} is damaged: restore a backup, or write in it "
                f'{{"format": {FORMAT}, "base": "the start of the store\'s IRIs"}}'
            ) from None

    def set_facts(self, facts: Facts) -> None:
        write_whole(self.path / "store.json", msgspec.json.encode(facts))
        sync(self.path)

    def base(self) -> str:
        """The start of the store's IRIs. Raises if the store cannot be read."""
        if (facts := self.facts()).state == "restoring":
            raise StoreError(f"{self.path} is not yet restored: if `kg-pir restore` has stopped, run it again")
        return facts.base

    def token(self) -> str:
        """The secret that lets its holder write."""
        file = self.path / "token"
        if not file.exists():
            write_whole(file, secrets.token_urlsafe(32).encode(), 0o600, replace=False)
        if not (token := file.read_text().strip()):
            raise StoreError(f"{file} is empty: delete it, and a new one is made")
        return token

    def try_lock(self) -> IO[bytes] | None:
        """The open lock file, whose holder is the writer, or None if another process has it."""
        file = (self.path / "lock").open("ab")
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            return None
        return file

    def current(self) -> Path:
        with contextlib.suppress(FileNotFoundError):
            if _GENERATION.fullmatch(name := (self.path / "current").read_text(errors="replace").strip()):
                return self.generations / name
        raise StoreError(f"{self.path / 'current'} is missing or damaged: run `kg-pir check`")

    def find_current(self) -> bool:
        """Names the newest whole generation, if `current` names none. True if that was needed."""
        try:
            current = self.current()
        except StoreError:
            if not (whole := [path for path in self._numbered() if (path / "lease").exists()]):
                raise StoreError(f"{self.path} has no generation left: restore the store from a backup") from None
            write_whole(self.path / "current", whole[-1].name.encode())
            return True
        # Some ways of copying a folder leave empty files out.
        if is_bare := not (current / "lease").exists() and (current / "graph").exists() and current == self.current():
            (current / "lease").touch()
        return is_bare

    def next_number(self) -> int:
        return 1 + (int(self.current().name) if self.exists() else 0)

    def lease(self) -> tuple[Path, IO[bytes]]:
        """The newest generation, which is kept on disk until the returned file is closed."""
        while True:
            generation = self.current()
            with contextlib.suppress(FileNotFoundError):
                file = (generation / "lease").open("rb")
                fcntl.flock(file, fcntl.LOCK_SH)
                if (generation / "lease").exists():
                    return generation, file
                file.close()
            if generation == self.current():
                raise StoreError(f"{generation} is missing: restore the store from a backup")

    @contextlib.contextmanager
    def publishing(self, at_least: int = 0) -> Iterator[Path]:
        """An empty generation to fill. It becomes the current one by a single rename."""
        self.generations.mkdir(exist_ok=True)
        generation = self.generations / f"{max(at_least, self.next_number()):012}"
        shutil.rmtree(generation, ignore_errors=True)
        generation.mkdir()
        yield generation
        (generation / "lease").touch()
        for folder in (*filter(Path.is_dir, generation.iterdir()), generation, self.generations):
            sync(folder)
        write_whole(self.path / "current", generation.name.encode())
        sync(self.path)
        self.sweep()

    def sweep(self) -> None:
        """Deletes the old generations that nobody reads. Any process may."""
        with contextlib.suppress(StoreError):
            if not ((current := self.current()) / "lease").exists():  # an old one may then be all that is left
                return
            for old in (path for path in self._numbered() if path < current):
                with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
                    with contextlib.suppress(FileNotFoundError):
                        fcntl.flock(stack.enter_context((old / "lease").open("r+b")), fcntl.LOCK_EX | fcntl.LOCK_NB)
                        (old / "lease").unlink()
                    shutil.rmtree(old, ignore_errors=True)

    def tidy(self) -> None:
        """Deletes what was never published. Only for the holder of the lock, between writes."""
        unpublished = self.next_number()
        if unpublished > 1 and not (self.current() / "lease").exists():
            raise StoreError(f"{self.current()} is missing: restore the store from a backup")
        for path in (self.work, *(path for path in self._numbered() if int(path.name) >= unpublished)):
            shutil.rmtree(path, ignore_errors=True)
        self.sweep()

    def handed_over(self, name: str) -> Path:
        """Where a command links a file for the server to import."""
        return self.links / "".join(filter(str.isalnum, name))

    def image(self, digest: str) -> Path:
        return self.path / "images" / digest[:2] / f"{digest}.png"

    def thumbnail(self, digest: str) -> Path:
        return self.path / "thumbnails" / digest[:2] / f"{digest}.png"

    def keep_image(self, digest: str, picture: Picture) -> None:
        for path, content in ((self.image(digest), picture.png), (self.thumbnail(digest), picture.thumbnail)):
            if content and not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                write_whole(path, content)
                for folder in path.parents[:2]:
                    sync(folder)

    def delete_image(self, digest: str) -> None:
        self.image(digest).unlink(missing_ok=True)
        self.thumbnail(digest).unlink(missing_ok=True)
