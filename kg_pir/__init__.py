"""Search patents by their drawings: `Store` is the way in."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kg_pir.errors import (
    InputError,
    KgPirError,
    LimitError,
    NotFoundError,
    QueryError,
    RefusedError,
    StoreError,
    UsageError,
)

if TYPE_CHECKING:
    from kg_pir.graph.vocabulary import PREFIXES
    from kg_pir.query.functions import MEASURES
    from kg_pir.query.parser import SEARCHES
    from kg_pir.query.request import RDF_FORMATS, RESULT_FORMATS
    from kg_pir.report import Outcome
    from kg_pir.store import Store

# Loaded on first use, so that `kg-pir --help` and the workers start at once.
_HOMES = {
    "Store": "store",
    "Outcome": "report",
    "PREFIXES": "graph.vocabulary",
    "MEASURES": "query.functions",
    "SEARCHES": "query.parser",
    "RDF_FORMATS": "query.request",
    "RESULT_FORMATS": "query.request",
}
__all__ = [
    "MEASURES",
    "PREFIXES",
    "RDF_FORMATS",
    "RESULT_FORMATS",
    "SEARCHES",
    "InputError",
    "KgPirError",
    "LimitError",
    "NotFoundError",
    "Outcome",
    "QueryError",
    "RefusedError",
    "Store",
    "StoreError",
    "UsageError",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kg_pir' has no attribute {name!r}")
    return getattr(import_module(f"kg_pir.{_HOMES[name]}"), name)
