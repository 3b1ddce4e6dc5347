"""What an operator's tools ask of a store: the generation that it serves, and how much that holds."""

import os
import secrets
from dataclasses import dataclass

from kg_pir.graph.folder import Folder
from kg_pir.stores.local import Store


@dataclass(frozen=True)
class Generation:
    number: int
    published: float  # seconds since 1970


def newest_generation(store: Store) -> Generation:
    """Raises OSError if the folder has none, or cannot be reached."""
    generation = Folder(store.path).current()
    return Generation(int(generation.name), (generation / "lease").stat().st_mtime)


def holdings(store: Store) -> dict[str, int]:
    (row,) = store.query(
        """SELECT * { { SELECT (COUNT(*) AS ?documents) { ?d a pir:Document } }
        { SELECT (COUNT(*) AS ?figures) { ?f a pir:Figure } } }"""
    )
    return row


def replica_token(store: Store) -> str:
    """The secret that a replica asks of its readers. One of its own spares them the one that lets them write."""
    folder = Folder(store.path)
    folder.base()
    try:
        return os.environ.get("KG_PIR_TOKEN") or folder.token()
    except OSError:  # the folder may be read-only; the server's link to the workbench still lets a browser in
        return secrets.token_urlsafe(32)
