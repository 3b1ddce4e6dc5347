"""Query images and topics. One may be an unfiled invention, so only its descriptors are kept, privately and not
for long."""

import contextlib
import re
import secrets
import time
from dataclasses import dataclass
from pathlib import Path

import msgspec

from kg_pir.errors import QueryError
from kg_pir.model import QueryImage, Topic

PREFIXES = {QueryImage: "urn:kg-pir:query-image:", Topic: "urn:kg-pir:topic:"}


@dataclass(frozen=True)
class QueryImages:
    folder: Path  # one that only its owner can read
    seconds: float

    def add(self, image: QueryImage | Topic) -> str:
        self.sweep()
        name = secrets.token_hex(16)
        (self.folder / f"{name}.{type(image).__name__}").write_bytes(msgspec.msgpack.encode(image))
        return PREFIXES[type(image)] + name

    def _is_live(self, file: Path) -> bool:
        return time.time() - file.stat().st_mtime < self.seconds

    def sweep(self) -> None:
        for file in self.folder.iterdir():
            with contextlib.suppress(FileNotFoundError):
                if not self._is_live(file):
                    file.unlink()

    def _find[T: (QueryImage, Topic)](self, iri: str, kind: type[T], called: str) -> T | None:
        if not iri.startswith(PREFIXES[kind]):
            return None
        name = iri.removeprefix(PREFIXES[kind])
        with contextlib.suppress(FileNotFoundError):
            if re.fullmatch(r"[\da-f]{32}", name) and self._is_live(file := self.folder / f"{name}.{kind.__name__}"):
                return msgspec.msgpack.decode(file.read_bytes(), type=kind)
        raise QueryError(f"the {called} is unknown, or has expired (see the setting image_seconds): send it again")

    def find(self, iri: str) -> QueryImage | None:
        """None if the IRI is not that of a query image."""
        return self._find(iri, QueryImage, "query image")

    def find_topic(self, iri: str) -> Topic | None:
        return self._find(iri, Topic, "topic")
