"""The inverted index: one tantivy document for each literal of a searchable property."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import tantivy
from pyoxigraph import Literal, NamedNode
from tantivy import Occur, Query

from kg_pir.graph.vocabulary import DCTERMS, PIR, RDFS, SKOS
from kg_pir.indexes.keys import Hits, keys_of
from kg_pir.indexes.segments import opening
from kg_pir.notation.words import OTHER, STEMMERS, WHOLE, analyser, form_of, prepared

# The searchable properties, and the name of each in the index.
PROPERTIES = {
    **{
        PIR[name]: name
        for name in ("caption", "viewpoint", "depicts", "subject", "name", "text", "claims", "description")
    },
    DCTERMS.title: "title",
    DCTERMS.abstract: "abstract",
    RDFS.label: "label",
    SKOS.prefLabel: "prefLabel",
    SKOS.altLabel: "altLabel",
}
# Bytes for the writer's buffer. A rebuild gets more, and so leaves fewer segments for each search to consult.
HEAP, REBUILD_HEAP = 50_000_000, 1_000_000_000


@cache
def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("key", indexed=True, fast=True)
    builder.add_integer_field("literal", fast=True)
    builder.add_bytes_field("subject", stored=True)
    for name in PROPERTIES.values():
        for form in (*STEMMERS, OTHER, WHOLE):
            builder.add_text_field(f"{name}_{form}", tokenizer_name=form)
    return builder.build()


class TextIndex:
    def __init__(self, folder: Path) -> None:
        # Beside other indexes a new one would be empty, and find nothing.
        is_new = not any(folder.parent.glob("*/manifest.json"))
        with opening(folder):
            if is_new:
                folder.mkdir(parents=True, exist_ok=True)
            elif not (folder / "meta.json").exists():
                raise FileNotFoundError("it is missing")
            self._index = tantivy.Index(schema(), str(folder))
            self._index.config_reader("manual")
        for form in (*STEMMERS, OTHER, WHOLE):
            self._index.register_tokenizer(form, analyser(form))
        self.searcher = self._index.searcher()

    def entries(self) -> Iterator[tuple[int, int]]:
        """The keys of the subject and the literal of each text."""
        return ((key, literal) for key, literal, _ in Matches(self.searcher, Query.all_query()).literals())

    def holds_any(self, keys: np.ndarray) -> bool:
        return bool(self.searcher.search(_among(keys), 1).hits)

    def replace(self, keys: np.ndarray | None, texts: Iterable[tuple[str, NamedNode, Literal]]) -> None:
        """Drops the subjects with these keys, or all if there are none given, and adds (subject, property, text)."""
        try:
            self._write(keys, texts)
        except ValueError as error:  # as which tantivy reports a full disk too
            raise OSError(f"the text index: {error}") from None

    def _write(self, keys: np.ndarray | None, texts: Iterable[tuple[str, NamedNode, Literal]]) -> None:
        writer = self._index.writer(REBUILD_HEAP if keys is None else HEAP, 1)
        if keys is None:
            writer.delete_all_documents()
        elif self.holds_any(keys):
            writer.delete_documents_by_query(_among(keys))
        for subject, predicate, literal in texts:
            document, name = tantivy.Document(), PROPERTIES[predicate]
            key, digest = keys_of((subject, str(literal))).tolist()
            document.add_integer("key", key)
            document.add_integer("literal", digest)
            document.add_bytes("subject", subject.encode())
            for form in (form_of(literal.language), WHOLE):
                document.add_text(f"{name}_{form}", prepared(literal.value, form))
            try:
                writer.add_document(document)
            except ValueError:
                writer.commit()  # raises what the writer's thread has died of
                raise
        writer.commit()
        writer.wait_merging_threads()
        self._index.reload()
        self.searcher = self._index.searcher()


def _among(keys: np.ndarray) -> Query:
    # A set walks the dictionary of all keys, which pays only when it is large.
    if len(keys) > 10_000:
        return Query.term_set_query(schema(), "key", keys.tolist())
    return Query.boolean_query(
        [(Occur.Should, Query.term_query(schema(), "key", key, "basic")) for key in keys.tolist()]
    )


@dataclass
class Matches:
    """A ranking by BM25 score. The cost of a hit is minus its score."""

    searcher: tantivy.Searcher
    query: Query

    @cached_property
    def size(self) -> int:
        return self.searcher.search(self.query, 1, count=True).count  # type: ignore[attr-defined]

    def within(self, keys: np.ndarray) -> Matches:
        among = Query.const_score_query(_among(keys), 0)
        return replace(self, query=Query.boolean_query([(Occur.Must, self.query), (Occur.Must, among)]))

    def _search(self, count: int) -> tuple[np.ndarray, list[tantivy.DocAddress]]:
        hits = self.searcher.search(self.query, max(1, min(count, self.searcher.num_docs)), count=False).hits
        # Sums of the same terms differ in the last bits with the order of adding.
        return np.round([-score for score, _ in hits], 4), [address for _, address in hits]

    def _column(self, name: str, addresses: list[tantivy.DocAddress]) -> np.ndarray:
        return np.array(self.searcher.fast_field_values(name, addresses), np.int64)

    def best(self, count: int) -> Hits:
        costs, addresses = self._search(count)
        return Hits(
            self._column("key", addresses), costs, lambda i: self.searcher.doc(addresses[i])["subject"][0].decode()
        )

    def keys(self, expected: int) -> list[int]:
        """The key of every match. Ordered by key, they are not scored, which takes half the time."""
        hits = self.searcher.search(self.query, expected + 1, count=False, order_by_field="key").hits
        return [key for key, _ in hits] if len(hits) <= expected else self.keys(self.size)

    def literals(self) -> list[tuple[int, int, float]]:
        """The subject's key, the literal's key and the score of every match."""
        costs, addresses = self._search(self.size)
        return list(
            zip(
                self._column("key", addresses).tolist(),
                self._column("literal", addresses).tolist(),
                (-costs).tolist(),
                strict=True,
            )
        )
