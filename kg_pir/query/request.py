"""What is sent to a query worker or the writer, and what comes back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from kg_pir.errors import QueryError
from kg_pir.query.images import QueryImages
from kg_pir.settings import MEGABYTE, Settings

# Short names, and their media types. The first that fits a result is the default.
RESULT_FORMATS = {
    "json": "application/sparql-results+json",
    "xml": "application/sparql-results+xml",
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
}
RDF_FORMATS = {
    "turtle": "text/turtle",
    "ntriples": "application/n-triples",
    "rdfxml": "application/rdf+xml",
    "jsonld": "application/ld+json",
    "nquads": "application/n-quads",
    "trig": "application/trig",
}


def check_length(length: int, megabytes: int) -> None:
    if length > megabytes * MEGABYTE:
        raise QueryError(f"the statement is longer than {megabytes} MB: the setting statement_megabytes allows no more")


@dataclass(frozen=True)
class Request:
    text: str
    images: QueryImages
    allowed_services: tuple[str, ...] = ()
    base: str | None = None
    default_graphs: tuple[str, ...] = ()
    named_graphs: tuple[str, ...] = ()
    # The media type wanted for rows and for triples, or None where the asker takes none.
    result_type: str | None = RESULT_FORMATS["json"]
    graph_type: str | None = RDF_FORMATS["turtle"]
    explain: bool = False
    planned: bool = True
    statement_megabytes: int = Settings.statement_megabytes
    result_megabytes: int = Settings.result_megabytes
    # By their IRIs, the ranked patterns that are built on this package, each made of a Search and a Context.
    patterns: Mapping[str, Callable[..., Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_length(len(self.text), self.statement_megabytes)


@dataclass(frozen=True)
class Answer:
    media_type: str
    body: bytes
    notices: tuple[str, ...] = ()

    @classmethod
    def of(cls, reply: Any) -> Answer:
        """From an endpoint's HTTP response."""
        return cls(reply.headers.get_content_type(), reply.read(), tuple(reply.headers.get_all("KG-PIR-Notice", ())))
