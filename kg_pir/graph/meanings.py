"""Gives documents their sentence embeddings."""

from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from pyoxigraph import Literal, Store

from kg_pir.descriptors.meaning import encoder
from kg_pir.descriptors.versions import MEANING
from kg_pir.graph.access import set_values, values_of
from kg_pir.graph.terms import descriptor_literal
from kg_pir.graph.vocabulary import DCTERMS, PIR
from kg_pir.model import Text
from kg_pir.settings import Settings, cores

FIELDS = {"title": DCTERMS.title, "abstract": DCTERMS.abstract, "claims": PIR.claims, "description": PIR.description}


def texts_of(graph: Store, document: Any, fields: Iterable[str] = FIELDS) -> dict[str, list[Text]]:
    return {
        name: [
            Text(term.value, term.language)
            for term in values_of(graph, document, FIELDS[name])
            if isinstance(term, Literal)
        ]
        for name in fields
    }


def give_meanings(graph: Store, documents: Collection[Any], settings: Settings) -> None:
    """With no model, an old embedding is dropped, since the text may have changed."""

    def meaning(document: Any) -> bytes | None:
        return model.meaning(texts_of(graph, document)) if model else None

    has_text = any(values_of(graph, document, predicate) for document in documents for predicate in FIELDS.values())
    model = encoder(settings) if has_text else None
    with ThreadPoolExecutor(cores()) as threads:
        for document, value in zip(documents, threads.map(meaning, documents), strict=True):
            set_values(graph, document, PIR.meaning, [descriptor_literal(MEANING.name, value)] if value else [])
