"""A store's default graph as an rdflib graph."""

import io
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from rdflib import BNode, Graph
from rdflib.query import Result
from rdflib.store import Store
from rdflib.term import Node

from kg_pir.errors import UsageError
from kg_pir.graph.vocabulary import PREFIXES
from kg_pir.query.request import RDF_FORMATS, RESULT_FORMATS
from kg_pir.query.tree import BLANK_NODE

if TYPE_CHECKING:
    from kg_pir.stores.collection import Collection

_VARIABLES = ("?s", "?p", "?o")


def _pattern(triple: tuple[Any, Any, Any]) -> str:
    """Binds ?s, ?p and ?o. A blank node of the store has no name in SPARQL, but a function gives it."""
    binds = (
        f"BIND({f'<{BLANK_NODE}>({str(term)!r})' if isinstance(term, BNode) else term.n3()} AS {name})"
        for name, term in zip(_VARIABLES, triple, strict=True)
        if term is not None
    )
    return " ".join(binds)


def _prologue(namespaces: Mapping[str, Any]) -> str:
    return "".join(f"PREFIX {name}: <{iri}> " for name, iri in namespaces.items())


class _Adapter(Store):
    def __init__(self, collection: Collection) -> None:
        super().__init__()
        self._collection, self._prefixes = collection, dict[str, Any]()

    def bind(self, prefix: str, namespace: Any, override: bool = True) -> None:
        self._prefixes[prefix] = namespace

    def namespaces(self) -> Iterator[tuple[str, Any]]:
        return iter(list(self._prefixes.items()))

    def namespace(self, prefix: str) -> Any:
        return self._prefixes.get(prefix)

    def prefix(self, namespace: Any) -> str | None:
        return next((prefix for prefix, iri in self._prefixes.items() if iri == namespace), None)

    def query(
        self, query: Any, initNs: Mapping[str, Any], initBindings: Mapping[str, Node], queryGraph: Any, **_: Any
    ) -> Result:
        if initBindings or not isinstance(query, str):
            raise UsageError("the store takes a query as text, with any bindings written into it as VALUES")
        answer = self._collection.answer(_prologue(initNs) + query, graph_type=RDF_FORMATS["ntriples"])
        if answer.media_type == RESULT_FORMATS["json"]:
            return Result.parse(io.BytesIO(answer.body), "json")
        result = Result("CONSTRUCT")
        result.graph = Graph().parse(data=answer.body, format="nt")
        return result

    def update(
        self, update: Any, initNs: Mapping[str, Any], initBindings: Mapping[str, Node], queryGraph: Any, **_: Any
    ) -> None:
        if initBindings or not isinstance(update, str):
            raise UsageError("the store takes an update as text, with any bindings written into it as VALUES")
        self._collection.update(_prologue(initNs) + update)

    def triples(self, triple_pattern: Any, context: Any = None) -> Iterator[Any]:
        rows = self.query(f"SELECT ?s ?p ?o {{ {_pattern(triple_pattern)} LATERAL {{ ?s ?p ?o }} }}", {}, {}, None)
        return ((tuple(row), iter(())) for row in rows)  # type: ignore[arg-type]

    def __len__(self, context: Any = None) -> int:
        return self._collection.query("SELECT (COUNT(*) AS ?n) { ?s ?p ?o }")[0]["n"]

    def add(self, triple: Any, context: Any, quoted: bool = False) -> None:
        self.addN([(*triple, context)])

    def addN(self, quads: Any) -> None:
        self._collection.update(";\n".join(f"INSERT {{ ?s ?p ?o }} WHERE {{ {_pattern(quad[:3])} }}" for quad in quads))

    def remove(self, triple: Any, context: Any = None) -> None:
        self._collection.update(f"DELETE {{ ?s ?p ?o }} WHERE {{ {_pattern(triple)} LATERAL {{ ?s ?p ?o }} }}")


def graph_of(collection: Collection) -> Graph:
    graph = Graph(_Adapter(collection), bind_namespaces="none")
    for name, iri in PREFIXES.items():
        graph.bind(name, iri)
    return graph
