"""A store on disk: its published generations, its images, and the lock that makes one process the writer."""

import contextlib
import fcntl
import json
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from kg_pir.errors import StoreError
from kg_pir.model import Picture

FORMAT = 1


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_whole(path: Path, data: bytes, mode: int = 0o644) -> None:
    """Replaces the file at once, so that a reader, or a crash, finds the old content or the new."""
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".", delete=False) as file:
        file.write(data)
        file.flush()
        os.fchmod(file.fileno(), mode)
        os.fsync(file.fileno())
    Path(file.name).replace(path)


def linked_copy(source: Path, target: Path) -> None:
    """Copies a tree by hard links. Only RocksDB's small bookkeeping files change in place, and are copied."""

    def copy(old: str, new: str) -> None:
        changes = Path(old).parent.name == "graph" and not old.endswith(".sst")
        (shutil.copyfile if changes else os.link)(old, new)

    shutil.copytree(
        source, target, copy_function=copy, ignore=shutil.ignore_patterns("*.lock", "lease", "LOCK", "LOG*")
    )


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.generations = path / "generations"
        self.work = path / "work"
        self.server_file = path / "server.json"

    def exists(self) -> bool:
        return (self.path / "current").is_file()

    def prepare(self, base: str) -> None:
        """Makes the folder a store, unless it is one."""
        if (self.path / "store.json").is_file():
            return
        self.path.mkdir(parents=True, exist_ok=True)
        if any(
            entry.name not in ("settings.toml", "lock", "token", "store.json") and entry.name[0] != "."
            for entry in self.path.iterdir()
        ):
            raise StoreError(f"{self.path} holds other files and is no store: name an empty or new folder")
        write_whole(self.path / "store.json", json.dumps({"format": FORMAT, "base": base}).encode())

    def base(self) -> str:
        """The start of the store's IRIs. Raises if this release cannot read the store."""
        try:
            facts = json.loads((self.path / "store.json").read_bytes())
        except FileNotFoundError:
            raise StoreError(
                f"there is no store at {self.path}: make one with `kg-pir ingest`, or give --store"
            ) from None
        if facts["format"] > FORMAT:
            raise StoreError(
                f"{self.path} has format {facts['format']}, and this release reads {FORMAT}: upgrade kg-pir"
            )
        return facts["base"]

    def token(self) -> str:
        """The secret that lets its holder write."""
        file = self.path / "token"
        if not file.exists():
            with (
                tempfile.NamedTemporaryFile("w", dir=self.path, prefix=".") as new,
                contextlib.suppress(FileExistsError),
            ):
                new.write(secrets.token_urlsafe(32))
                new.flush()
                os.link(new.name, file)
        return file.read_text().strip()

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
        return self.generations / (self.path / "current").read_text()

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
    def publishing(self) -> Iterator[Path]:
        """An empty generation to fill. It becomes the current one by a single rename."""
        self.generations.mkdir(exist_ok=True)
        generation = self.generations / f"{1 + (int(self.current().name) if self.exists() else 0):012}"
        shutil.rmtree(generation, ignore_errors=True)
        generation.mkdir()
        yield generation
        (generation / "lease").touch()
        for folder in (*filter(Path.is_dir, generation.iterdir()), generation, self.generations):
            sync(folder)
        write_whole(self.path / "current", generation.name.encode())
        sync(self.path)
        self._sweep(generation)

    def _sweep(self, kept: Path) -> None:
        for old in set(self.generations.iterdir()) - {kept}:
            with contextlib.suppress(BlockingIOError, FileNotFoundError), (old / "lease").open("ab") as lease:
                fcntl.flock(lease, fcntl.LOCK_EX | fcntl.LOCK_NB)
                (old / "lease").unlink()
                shutil.rmtree(old, ignore_errors=True)

    def handed_over(self, name: str) -> Path:
        """Where a command links a file for the server to import."""
        return self.path / "handed-over" / "".join(filter(str.isalnum, name))

    def image(self, digest: str) -> Path:
        return self.path / "images" / digest[:2] / f"{digest}.png"

    def thumbnail(self, digest: str) -> Path:
        return self.path / "thumbnails" / digest[:2] / f"{digest}.png"

    def keep_image(self, digest: str, picture: Picture) -> None:
        for path, content in ((self.image(digest), picture.png), (self.thumbnail(digest), picture.thumbnail)):
            if content and not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                write_whole(path, content)

    def delete_image(self, digest: str) -> None:
        self.image(digest).unlink(missing_ok=True)
        self.thumbnail(digest).unlink(missing_ok=True)
