"""Query images. One may be an unfiled invention, so only its descriptors are kept, privately and not for long."""

import contextlib
import re
import secrets
import time
from dataclasses import dataclass
from pathlib import Path

import msgspec

from kg_pir.errors import QueryError
from kg_pir.model import QueryImage

PREFIX = "urn:kg-pir:query-image:"


@dataclass(frozen=True)
class QueryImages:
    folder: Path  # one that only its owner can read
    seconds: float

    def add(self, image: QueryImage) -> str:
        self.sweep()
        name = secrets.token_hex(16)
        (self.folder / name).write_bytes(msgspec.msgpack.encode(image))
        return PREFIX + name

    def _is_live(self, file: Path) -> bool:
        return time.time() - file.stat().st_mtime < self.seconds

    def sweep(self) -> None:
        for file in self.folder.iterdir():
            with contextlib.suppress(FileNotFoundError):
                if not self._is_live(file):
                    file.unlink()

    def find(self, iri: str) -> QueryImage | None:
        """None if the IRI is not that of a query image."""
        if not iri.startswith(PREFIX):
            return None
        name = iri.removeprefix(PREFIX)
        with contextlib.suppress(FileNotFoundError):
            if re.fullmatch(r"[\da-f]{32}", name) and self._is_live(self.folder / name):
                return msgspec.msgpack.decode((self.folder / name).read_bytes(), type=QueryImage)
        raise QueryError("the query image is unknown, or has expired (see the setting image_seconds): send it again")
