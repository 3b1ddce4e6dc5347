"""What can be done with a store, whether it is a folder on this machine or a server."""

import getpass
import json
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self

import msgspec

from kg_pir import tasks
from kg_pir.asking import naming, records
from kg_pir.asking import prior_art as asking
from kg_pir.asking import search as searching
from kg_pir.asking.records import Record
from kg_pir.asking.results import Rows, values_of
from kg_pir.errors import InputError, NotFoundError, UsageError
from kg_pir.query.request import Answer
from kg_pir.report import Outcome, Reindexing

if TYPE_CHECKING:
    import rdflib

Location = str | os.PathLike[str]
Progress = Callable[[float, str], None]  # of the share done, and a file's name
# Figures over which facets are counted: the best of a search by example, and the first of any other.
FACETED_BY_EXAMPLE, FACETED = 200, 1000


# Terms that may be given as dates or numbers too.
_TEXTS = ("after", "before", "filed_after", "filed_before", "date", "nice", "vienna")


def unseen(share: float, name: str) -> None:
    """Progress that nobody watches."""


def several(given: Any) -> list[Any]:
    return [] if given in (None, "") else [given] if isinstance(given, str | bytes | os.PathLike) else list(given)


def content_of(file: bytes | Location, most: int = -1) -> bytes:
    """Of a file, no more than `most` bytes are read."""
    if isinstance(file, bytes):
        return file
    try:
        with Path(file).open("rb") as opened:
            return opened.read(most)
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None


def _converted[T](terms: dict[str, Any], kind: type[T]) -> T:
    given = {name: value for name, value in terms.items() if value not in (None, "")}
    given |= {name: str(given[name]) for name in _TEXTS if name in given}
    try:
        return msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(f"a term of the search is wrong: {error}") from None


class Collection(ABC):
    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def close(self) -> None: ...

    @property
    @abstractmethod
    def base(self) -> str:
        """The start of the IRIs that the store gives out."""

    @abstractmethod
    def answer(self, sparql: str, **options: Any) -> Answer:
        """The serialised answer to a query. The options are `result_type`, `graph_type` and `explain`."""

    @abstractmethod
    def update(self, sparql: str) -> None:
        """Runs a SPARQL update, all of it or none. The next query sees it."""

    @abstractmethod
    def run(self, task: tasks.Task) -> Any: ...

    @abstractmethod
    def add_query_image(self, image: bytes | Location, sketch: bool = False) -> str:
        """An IRI to use as an example. The image is not kept, and the IRI works with this store only, for a time.

        A sketch is described much sooner, for the methods "sketch" and "strokes" alone.
        """

    @abstractmethod
    def _add_topic(self, file: Location | None, text: str) -> str: ...

    def add_topic(self, file: Location | None = None, *, text: str | None = None) -> str:
        """An IRI to use as the topic of a prior-art search. As with an image, the file or the text is not kept."""
        if (file is None) == (text is None):
            raise UsageError("give a file or a text as the topic")
        return self._add_topic(file, text or "")

    @abstractmethod
    def image(self, iri: str) -> bytes:
        """The PNG file of a pir:image or a pir:sheetImage."""

    @abstractmethod
    def ingest(
        self,
        paths: Location | Iterable[Location],
        kind: str = "patents",
        jobs: int | None = None,
        progress: Progress = unseen,
    ) -> list[Outcome]:
        """Reads files, folders and archives. A file that cannot be read is reported in its outcome, not raised."""

    @abstractmethod
    def reindex(self, jobs: int | None = None, progress: Progress = unseen) -> Reindexing:
        """Gives every figure the descriptors that the settings name, classifies it anew, and rebuilds the indexes."""

    @abstractmethod
    def import_rdf(
        self, file: Location, media_type: str | None = None, graph: str | None = None, replace: bool = False
    ) -> bool:
        """Loads an RDF file, or an export with images, all of it or none. True if the graph is new."""

    @abstractmethod
    def export(
        self,
        output: IO[bytes],
        format: str = "nquads",
        graph: str | None = None,
        *,
        document: str | None = None,
        images: bool = False,
        terms: str = "pir",
    ) -> None:
        """Writes one graph ("" is the default one), or all that the format can hold. With images it is a ZIP file."""

    # Asking

    def query(self, sparql: str) -> Any:
        """Rows as dictionaries for SELECT, a bool for ASK, and pyoxigraph triples for CONSTRUCT and DESCRIBE."""
        return values_of(self.answer(sparql))

    def explain(self, sparql: str) -> dict[str, Any]:
        """Runs a query, and gives the steps taken, their times, and the statement that Oxigraph was left with."""
        return json.loads(self.answer(sparql, explain=True).body)

    def rdflib_graph(self) -> rdflib.Graph:
        """The default graph, live. Its `query` runs in the store, with the extensions."""
        from kg_pir.stores.rdflib_store import graph_of  # rdflib is slow to load

        return graph_of(self)

    def find(self, name: str) -> str:
        """The IRI of a document ("EP 1 000 000 A1") or a figure ("EP1000000A1:3"), in any usual spelling."""
        return naming.find(self.query, name)

    def find_class(self, name: str) -> str:
        """The IRI of a class of figures, from its name or its label in any language."""
        return naming.find_class(self.query, name)

    def document(self, name: str) -> Record:
        return records.document(self.query, self.find(name))

    def documents(self, limit: int = 100, offset: int = 0) -> list[Record]:
        """In the order of their IRIs."""
        return records.documents(self.query, limit, offset)

    def figure(self, name: str) -> Record:
        return records.figure(self.query, self.find(name))

    def mentions(self, figure: str, numeral: str) -> list[Record]:
        return records.mentions(self.query, self.find(figure), numeral)

    def flowchart(self, figure: str, format: str = "mermaid") -> str:
        """A figure's chart as text: "clef-ip", "dot" (Graphviz) or "mermaid"."""
        from kg_pir.flowcharts.formats import written

        chart, title = records.flowchart(self.query, self.find(figure))
        if not chart.nodes:
            raise NotFoundError(f"no flowchart was read in {figure}")
        return written(chart, format.lower(), title)

    def depiction(self, smiles: str) -> str:
        """A molecule, drawn as SVG."""
        return self.run(tasks.DrawMolecule(smiles))

    # Searching

    def _search(
        self, image: Any = None, figure: Any = None, like: Any = None, unlike: Any = None, **terms: Any
    ) -> searching.Search:
        def examples(given: Any) -> list[str]:
            return [self.find(one) if isinstance(one, str) else self.add_query_image(one) for one in several(given)]

        is_sketch = str(terms.get("method")).lower() in ("sketch", "strokes")
        finders = {
            "category": self.find_class,
            "document": self.find,
            "concept": lambda name: naming.find_concept(self.query, name),
        }
        terms |= {name: find(terms[name]) for name, find in finders.items() if terms.get(name)}
        terms |= {
            "examples": [*(self.add_query_image(one, is_sketch) for one in several(image)), *examples(figure)],
            "step": several(terms.get("step")),
            "like": examples(like),
            "unlike": examples(unlike),
        }
        return _converted(terms, searching.Search)

    def search_statement(self, **terms: Any) -> str:
        """The SPARQL that `search` runs."""
        return searching.statement(self._search(**terms), self.base)

    def search(self, **terms: Any) -> Rows:
        """Figures by `image` or `figure`, `like`, `unlike`, `text`, `part`, `concept`, `category`, `document`,
        `step`, `substructure`, `molecule`, `applicant`, `ipc`, `nice`, `vienna`, `after`, `before`, `filed_after` and
        `filed_before`."""
        return self.query(self.search_statement(**terms))

    def search_in_detail(self, **terms: Any) -> Record:
        """The statement, any notices, and hits that also have their document, matching words and look-alikes."""
        from kg_pir.asking.hits import detailed

        answer = self.answer(statement := self.search_statement(**terms))
        rows: Any = values_of(replace(answer, notices=()))
        return {
            "statement": statement,
            "notices": list(answer.notices),
            "hits": detailed(self.query, rows, terms.get("text")),
        }

    def facets(self, **terms: Any) -> Record:
        """How many of a search's figures have each class, applicant, IPC subclass and year."""
        from kg_pir.asking.hits import facets

        search = self._search(**terms)
        search = msgspec.structs.replace(
            search, limit=FACETED_BY_EXAMPLE if search.examples or search.like else FACETED
        )
        counts = facets(self.query, searching.matching(search, self.base))
        return counts | {"complete": counts["counted"] < search.limit}

    # Prior art. The topic is a document, or the IRI that `add_topic` gave.

    def prior_art_statement(self, topic: str, **terms: Any) -> str:
        return asking.statement(_converted(terms | {"topic": self.find(topic)}, asking.Question))

    def prior_art(self, topic: str, **terms: Any) -> Record:
        """The statement, any notices, and the candidates with their evidence. Takes `date`, `published` and `limit`."""
        answer = self.answer(statement := self.prior_art_statement(topic := self.find(topic), **terms))
        rows: Any = values_of(replace(answer, notices=()))
        return {
            "statement": statement,
            "notices": list(answer.notices),
            "hits": asking.explained(self.run, topic, asking.one_each(rows)),
        }

    def prior_art_map(self, topic: str, **terms: Any) -> Record:
        """The candidates as points in named clusters. Takes `fields`, `narrow` and `clusters` too."""
        return asking.explored(
            self.query, self.run, _converted(terms | {"topic": self.find(topic)}, asking.MapQuestion)
        )

    # Curating

    def classes(self, language: str = "en") -> list[Record]:
        """The tree of classes, with counts."""
        return records.classes(self.query, language)

    def extensions(self) -> list[Record]:
        return records.extensions(self.query)

    def add_extension(self, file: bytes | Location, name: str | None = None, dry_run: bool = False) -> Record:
        """Adds classes, cues, examples or SKOS concepts, in place of any extension of that name, and reclassifies."""
        from kg_pir.graph.extension_files import triples_of

        if not (name := name or ("" if isinstance(file, bytes) else Path(file).stem)):
            raise UsageError("the extension needs a name")
        return self.run(tasks.AddExtension(name, triples_of(content_of(file), name, self.base, self.find), dry_run))

    def remove_extension(self, name: str, dry_run: bool = False) -> Record:
        return self.run(tasks.RemoveExtension(name, dry_run))

    def explain_class(self, figure: str) -> Record:
        return self.run(tasks.ExplainClass(self.find(figure)))

    def suggest_cues(self, limit: int = 25) -> list[Record]:
        return self.run(tasks.SuggestCues(limit))

    def review_queue(self, limit: int = 50) -> list[Record]:
        return records.review_queue(self.query, limit)

    def correct(self, figure: str, kind: str, *values: str | int, author: str | None = None) -> Record:
        """Corrects a figure's class, label, caption, rotation or region, splits it, or merges others into it."""
        find: Callable[[str], str] = {"class": self.find_class, "merge": self.find}.get(kind, str)
        fields = {"figure": self.find(figure), "kind": kind, "values": [find(str(value)) for value in values]}
        return self.run(
            tasks.read_task(msgspec.json.encode(fields | {"task": "correct", "author": author or getpass.getuser()}))
        )

    def corrections(self, figure: str | None = None, limit: int = 1000) -> list[Record]:
        return records.corrections(self.query, figure and self.find(figure), limit)

    def undo(self, correction: str, author: str | None = None) -> None:
        """Takes a correction's IRI, or the end of it."""
        named = correction if naming.is_iri(correction) else f"{self.base}correction/{correction}"
        self.run(tasks.Undo(named, author or getpass.getuser()))

    def remove(self, document: str) -> None:
        """Deletes a document, with its figures, pictures and corrections. Its files can be ingested again."""
        self.run(tasks.RemoveDocument(self.find(document)))

    def validate(self) -> list[Record]:
        """The violations of the SHACL shapes."""
        return self.run(tasks.Validate())
