"""Finds, in a store, the files, figures or documents that a relevance file names."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any

from kg_pir.errors import InputError, NotFoundError, UsageError
from kg_pir.stores.collection import Collection

# What is ranked, from the finest: the variable that names it in a hit's row.
FIGURE, FILE, DOCUMENT = "figure", "file", "document"


@dataclass(frozen=True)
class Item:
    level: str
    key: str
    examples: tuple[str, ...]


def key_of(row: dict[str, Any], level: str) -> str | None:
    """A file is known by the start of its hash, with which its sheets' IRIs begin."""
    return (row["sheet"] and row["sheet"].rpartition("/")[2].partition("-")[0]) if level == FILE else row[level]


class Items:
    def __init__(self, store: Collection, folder: Path) -> None:
        """Names of files are relative to the folder."""
        self._store, self._folder = store, folder

    @cached_property
    def _files(self) -> tuple[dict[str, list[str]], dict[str, set[str]]]:
        sheets, hashes = defaultdict(list), defaultdict(set)
        for row in self._store.query("SELECT * { ?sheet a pir:Sheet ; pir:sourceName ?name }"):
            sheets[key := str(key_of(row, FILE))].append(row["sheet"])
            for name in (row["name"], Path(row["name"]).stem):
                hashes[name.casefold()].add(key)
        return sheets, hashes

    def find(self, name: str) -> Item | None:
        """By a file's content if it lies there, then as a figure or a document, and then by a file's name."""
        (sheets, hashes), path = self._files, self._folder / name.replace("\\", "/")
        keys = {hashlib.sha256(path.read_bytes()).hexdigest()[:12]} & sheets.keys() if path.is_file() else set()
        named = hashes.get(PureWindowsPath(name).name.casefold(), set())
        if not keys and not (named and Path(name).suffix):
            try:
                found = self._store.find(name)
                return Item(
                    FIGURE if self._store.query(f"ASK {{ <{found}> a pir:Figure }}") else DOCUMENT, found, (found,)
                )
            except NotFoundError, UsageError:
                pass
        if len(keys := keys or named) > 1:
            raise InputError(
                f"the store has {len(keys)} files named {name}: put the relevance file where its paths lead to them"
            )
        return next((Item(FILE, key, tuple(dict.fromkeys(sheets[key]))) for key in keys), None)

    def topic(self, name: str) -> Item | None:
        """An image that is not in the store is searched with all the same."""
        if (item := self.find(name)) or not (path := self._folder / name).is_file():
            return item
        return Item("", name, (self._store.add_query_image(path),))
