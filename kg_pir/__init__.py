"""Search patents by their drawings: `Store` and `RemoteStore` are the ways in."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kg_pir.errors import (
    InputError,
    KgPirError,
    LimitError,
    ModelError,
    NotFoundError,
    QueryError,
    RefusedError,
    StoreError,
    UsageError,
)
from kg_pir.runtime import invitations

if TYPE_CHECKING:
    from kg_pir.asking.search import SEARCH_TERMS
    from kg_pir.evaluation.charts import evaluate_flowcharts
    from kg_pir.evaluation.running import evaluate
    from kg_pir.graph.vocabulary import EXTENSIONS, PREFIXES
    from kg_pir.query.functions import MEASURES
    from kg_pir.query.likeness import METHODS
    from kg_pir.query.parser import SEARCHES
    from kg_pir.query.request import RDF_FORMATS, RESULT_FORMATS
    from kg_pir.report import Outcome
    from kg_pir.stores.local import KINDS, Store
    from kg_pir.stores.operations import Generation, holdings, newest_generation, replica_token
    from kg_pir.stores.remote import RemoteStore
    from kg_pir.tasks import read_task

# Loaded on first use, so that `kg-pir --help` and the workers start at once.
_HOMES = {
    "Store": "stores.local",
    "RemoteStore": "stores.remote",
    "Outcome": "report",
    "evaluate": "evaluation.running",
    "evaluate_flowcharts": "evaluation.charts",
    "KINDS": "stores.local",
    **dict.fromkeys(("Generation", "holdings", "newest_generation", "replica_token"), "stores.operations"),
    "read_task": "tasks",
    "SEARCH_TERMS": "asking.search",
    "METHODS": "query.likeness",
    "EXTENSIONS": "graph.vocabulary",
    "PREFIXES": "graph.vocabulary",
    "MEASURES": "query.functions",
    "SEARCHES": "query.parser",
    "RDF_FORMATS": "query.request",
    "RESULT_FORMATS": "query.request",
}
__all__ = [
    "EXTENSIONS",
    "KINDS",
    "MEASURES",
    "METHODS",
    "PREFIXES",
    "RDF_FORMATS",
    "RESULT_FORMATS",
    "SEARCHES",
    "SEARCH_TERMS",
    "Generation",
    "InputError",
    "KgPirError",
    "LimitError",
    "ModelError",
    "NotFoundError",
    "Outcome",
    "QueryError",
    "RefusedError",
    "RemoteStore",
    "Store",
    "StoreError",
    "UsageError",
    "evaluate",
    "evaluate_flowcharts",
    "holdings",
    "invitations",
    "newest_generation",
    "read_task",
    "replica_token",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kg_pir' has no attribute {name!r}")
    return getattr(import_module(f"kg_pir.{_HOMES[name]}"), name)
