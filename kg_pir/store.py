"""The public face of a store: ingest, query, search, update, import and export."""

import contextlib
import json
import logging
import os
import re
import shutil
import string
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any, Self

import pyoxigraph as ox

from kg_pir import search as searching
from kg_pir.errors import InputError, NotFoundError, UsageError
from kg_pir.graph.folder import Folder, write_whole
from kg_pir.graph.terms import source_mark
from kg_pir.graph.vocabulary import PIR
from kg_pir.processes import Limits, Pool
from kg_pir.query import execution
from kg_pir.query.images import QueryImages
from kg_pir.query.request import RDF_FORMATS, Answer, Request
from kg_pir.report import Outcome
from kg_pir.results import Rows, values_of
from kg_pir.settings import MEGABYTE, cores, load_settings
from kg_pir.writing import OwnWriter, ServersWriter, find_writer

Location = str | os.PathLike[str]
KINDS = ("patents", "figures", "trademarks")
log = logging.getLogger("kg_pir")


def _describe_query_image(data: bytes) -> list[dict[str, bytes]]:
    from kg_pir.extraction import describe_query_image  # only the worker needs the image libraries

    return describe_query_image(data)


def _release(pools: list[Pool], scratch: Path) -> None:
    for pool in pools:
        pool.close()
    shutil.rmtree(scratch, ignore_errors=True)


class Store:
    """A folder of patents as RDF. It is made by the first write. Any number of threads and processes may use it."""

    def __init__(self, path: Location = "kg-pir-store", **settings: object) -> None:
        self._folder = Folder(Path(path).expanduser().resolve())
        self.path = self._folder.path
        self.settings = load_settings(self.path, settings)
        self._queries, self._pictures = Pool(self.settings.query_workers or cores() + 1), Pool(1)
        self._images = QueryImages(Path(tempfile.mkdtemp(prefix="kg-pir-")), self.settings.image_seconds)
        self._held: OwnWriter | ServersWriter | None = None
        self._serving = False
        self._handover = threading.Lock()
        self._base: str | None = None
        self._finaliser = weakref.finalize(self, _release, [self._queries, self._pictures], self._images.folder)

    def close(self) -> None:
        self._finaliser()
        if self._held:
            self._held.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def base(self) -> str:
        """The start of the IRIs that the store gives out."""
        self._base = self._base or self._folder.base()
        return self._base

    # Reading

    def _read(self, function: Callable[..., Any], *arguments: object, limited: bool = True) -> Any:
        if not self._base and self.base and not self._folder.exists():  # its first writer has only just begun
            with self._writer():
                pass
        return self._queries.call(
            Limits.of("query", self.settings) if limited else None, function, self.path, *arguments
        )

    def _request(self, sparql: str, options: dict[str, Any]) -> Request:
        return Request(sparql.removeprefix("\ufeff"), self._images, self.settings.allowed_services, **options)

    def answer(self, sparql: str, **options: Any) -> Answer:
        """The serialised answer to a query. The options are the fields of `Request`, such as `result_type`."""
        return self._read(execution.answer_newest, self._request(sparql, options))

    def query(self, sparql: str) -> Any:
        """Rows as dictionaries for SELECT, a bool for ASK, and pyoxigraph triples for CONSTRUCT and DESCRIBE."""
        return values_of(self.answer(sparql))

    def explain(self, sparql: str) -> dict[str, Any]:
        """Runs a query, and gives the steps taken, their times, and the statement that Oxigraph was left with."""
        return json.loads(self.answer(sparql, explain=True).body)

    def add_query_image(self, image: bytes | Location) -> str:
        """An IRI to use as an example. The image is not kept, and the IRI works with this object only, for a time."""
        try:
            data = image if isinstance(image, bytes) else Path(image).read_bytes()
        except OSError as error:
            raise InputError(f"{error.filename}: {error.strerror}") from None
        if len(data) > self.settings.image_megabytes * MEGABYTE:
            raise InputError("the image is larger than the setting image_megabytes allows")
        try:
            return self._images.add(self._pictures.call(Limits.of("page", self.settings), _describe_query_image, data))
        except InputError as error:
            raise InputError(f"the query image cannot be used: {error}") from None

    def find(self, name: str) -> str:
        """The IRI of a document ("EP 1 000 000 A1") or a figure ("EP1000000A1:3"), in any usual spelling."""
        if re.match(r"(https?|urn):", name):
            rows = self.query(
                f"SELECT ?now {{ {searching.iri(name)} owl:sameAs ?now FILTER NOT "
                f"EXISTS {{ {searching.iri(name)} a [] }} }}"
            )
            return rows[0]["now"] if rows else name
        parsed, label = searching.split_figure_name(name)
        kinds = ["", *(letter + digit for letter in string.ascii_uppercase for digit in ("", *string.digits))]
        spellings, number = " ".join(f'"{parsed.stem}{kind}"' for kind in kinds), str(parsed)
        rows = self.query(f"SELECT * {{ VALUES ?number {{ {spellings} }} LATERAL {{ ?document pir:number ?number }} }}")
        rows = [row for row in rows if row["number"] == number] or [
            row for row in rows if row["number"].startswith(number) or number.startswith(row["number"])
        ]
        if not rows:
            raise NotFoundError(f"the store has no document {number}")
        if len(rows) > 1:
            raise UsageError(
                f"{number} may be {' or '.join(sorted(row['number'] for row in rows))}: give the kind code"
            )
        if not label:
            return rows[0]["document"]
        figures = self.query(
            f"SELECT * {{ ?figure pir:document <{rows[0]['document']}> LATERAL {{ ?figure pir:label ?label "
            f"}} }} ORDER BY ?figure"
        )
        for figure in (figure for figure in figures if figure["label"] == label):
            return figure["figure"]
        raise NotFoundError(
            f"{rows[0]['number']} has no figure {label}; it has {', '.join(f['label'] for f in figures) or 'none'}"
        )

    def find_class(self, name: str) -> str:
        """The IRI of a class of figures, from its name or its label in any language."""

        def plain(text: str) -> str:
            return re.sub(r"[\W_]", "", text.removeprefix("pir:")).casefold()

        rows = self.query(
            "SELECT * { ?class rdfs:subClassOf* pir:Figure OPTIONAL { ?class rdfs:label ?label } } ORDER BY ?class"
        )
        for column in ("class", "label"):
            for row in rows:
                if plain(name) in (plain(row[column] or "-"), plain(re.split("[#/]", row[column] or "-")[-1])):
                    return row["class"]
        known = dict.fromkeys(row["class"].removeprefix(PIR.iri) for row in rows)
        raise UsageError(f"there is no class {name!r}; there are {', '.join(known)}")

    def search_statement(
        self, *, image: bytes | Location | None = None, figure: str | None = None, **terms: Any
    ) -> str:
        """The SPARQL that `search` runs."""
        if image is not None and figure:
            raise UsageError("give an image or a figure as the example, not both")
        example = self.add_query_image(image) if image is not None else figure and self.find(figure)
        for name, resolve in (("category", self.find_class), ("document", self.find)):
            terms[name] = terms.get(name) and resolve(terms[name])
        return searching.statement(searching.Search(example=example, **terms), self.base)

    def search(self, **terms: Any) -> Rows:
        """Figures by `image` or `figure`, `text`, `part`, `category`, `document`, `applicant`, `ipc`, `after`,
        `before`."""
        return self.query(self.search_statement(**terms))

    def image_path(self, image: str) -> Path:
        """The PNG file of a pir:image."""
        match = re.search(r"([\da-f]{64})\.png$", image)
        if not match or not (path := self._folder.image(match[1])).is_file():
            raise NotFoundError("the store has no such image")
        return path

    def export(self, output: IO[bytes], format: str = "nquads", graph: str | None = None) -> None:
        """Writes one graph ("" is the default one), or all that the format can hold."""
        if format not in RDF_FORMATS:
            raise UsageError(f"there is no format {format}; there are {', '.join(RDF_FORMATS)}")
        with tempfile.NamedTemporaryFile() as file:
            self._read(execution.dump, Path(file.name), RDF_FORMATS[format], graph, limited=False)
            shutil.copyfileobj(file, output)

    # Writing

    @contextlib.contextmanager
    def _writer(self) -> Iterator[OwnWriter | ServersWriter]:
        if self._serving:
            with self._handover:
                held = self._held
            if held:
                yield held
                return
        with contextlib.closing(find_writer(self._folder, self.settings, log.warning)) as writer:
            yield writer

    def serve_writes(self, host: str, port: int) -> str:
        """Becomes the writer until closed, and tells other commands to send their writes here. Returns the token.

        While an ingest holds the lock, queries are answered, and writes wait.
        """

        def take_over() -> None:
            try:
                self._held = find_writer(self._folder, self.settings, log.warning, must_own=True)
                write_whole(self._folder.server_file, json.dumps({"host": host, "port": port}).encode())
            finally:
                self._handover.release()

        self._folder.prepare(self.settings.base)
        self._handover.acquire()
        self._serving = True
        if lock := self._folder.try_lock():
            lock.close()
        if lock or self._folder.server_file.exists():
            take_over()
        else:
            threading.Thread(target=take_over, daemon=True).start()
        return self._folder.token()

    def warm_up(self) -> None:
        self._read(execution.warm_up, limited=False)

    def ingest(
        self,
        paths: Location | Iterable[Location],
        kind: str = "patents",
        jobs: int | None = None,
        progress: Callable[[float, str], None] = lambda share, name: None,
    ) -> list[Outcome]:
        """Reads files, folders and archives. A file that cannot be read is reported in its outcome, not raised."""
        from kg_pir.pipeline import Ingestion  # the image libraries take most of a second to load

        if kind not in KINDS or (jobs is not None and jobs < 1):
            raise UsageError(f"the kind must be one of {', '.join(KINDS)}, and the number of jobs 1 or more")
        named = [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
        with self._writer() as writer:
            generation, lease = self._folder.lease()
            with lease:
                graph = ox.Store.read_only(str(generation / "graph"))

                def is_filed(digest: str, way: str) -> bool:
                    return source_mark(self.base, digest, way) in graph

                return Ingestion(
                    self._folder, self.settings, kind, jobs or cores(), is_filed, writer.file, progress
                ).run(named)

    def handed_over(self, name: str) -> Path:
        """The file that another process has linked under this name, for import."""
        return self._folder.handed_over(name)

    def file_readings(self, delivery: bytes) -> None:
        """Files what another process's ingest has read."""
        with self._writer() as writer:
            writer.file(delivery)

    def update(self, sparql: str, **options: Any) -> None:
        """Runs a SPARQL update, all of it or none. The next query sees it."""
        with self._writer() as writer:
            writer.update(self._request(sparql, options))

    def import_rdf(
        self,
        file: Location,
        media_type: str | None = None,
        graph: str | None = None,
        replace: bool = False,
        base: str | None = None,
    ) -> bool:
        """Loads an RDF file, all of it or none, into one graph or those that it names. True if that graph is new."""
        path = Path(file)
        suffix = {"owl": "rdf", "json": "jsonld"}.get(path.suffix[1:].lower(), path.suffix[1:].lower())
        format_ = ox.RdfFormat.from_media_type(media_type) if media_type else ox.RdfFormat.from_extension(suffix)
        if not path.is_file():
            raise InputError("there is no such file")
        if not format_:
            raise InputError(f"its RDF syntax is not known: name it as one of {', '.join(RDF_FORMATS)}")
        with self._writer() as writer:
            return writer.load(path, format_.media_type, base or self.base, graph, replace)

    def drop_graph(self, graph: str) -> None:
        with self._writer() as writer:
            writer.drop(graph)
