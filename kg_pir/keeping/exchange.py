"""Files that leave a store and come into one: RDF, or a ZIP of RDF and images."""

import contextlib
import hashlib
import json
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pyoxigraph as ox

from kg_pir.errors import InputError, NotFoundError, UsageError
from kg_pir.graph import exporting, named_pictures
from kg_pir.graph.folder import FORMAT, Folder
from kg_pir.graph.picture_files import Stage
from kg_pir.graph.terms import iri
from kg_pir.graph.vocabulary import DEFAULT, PREFIXES
from kg_pir.model import Picture
from kg_pir.query.request import RDF_FORMATS

ZIP = "application/zip"
TERMS = ("pir", "patexpert")
_PATEXPERT_PREFIXES = {name: f"{exporting.PATEXPERT}{name}.owl#" for name in ("pulo", "pdo")}


@dataclass(frozen=True)
class Export:
    format: str
    graph: str | None
    document: str | None
    images: bool
    terms: str

    def __post_init__(self) -> None:
        if self.format not in RDF_FORMATS or self.terms not in TERMS:
            raise UsageError(f"the formats are {', '.join(RDF_FORMATS)}, and the terms {' or '.join(TERMS)}")
        if self.document and self.graph is not None:
            raise UsageError("export a graph or a document, not both")


def _selected(store: ox.Store, export: Export, one_graph: bool) -> Iterable[ox.Quad]:
    name = iri(export.graph) if export.graph else DEFAULT
    if export.graph and not store.contains_named_graph(name):
        raise NotFoundError(f"the store has no graph <{export.graph}>")
    if export.document:
        quads = exporting.of_document(store, iri(export.document))
        return (quad for quad in quads if quad.graph_name == DEFAULT or not one_graph)
    if export.graph:
        return (
            ox.Quad(quad.subject, quad.predicate, quad.object)
            for quad in store.quads_for_pattern(None, None, None, name)
        )
    return store.quads_for_pattern(None, None, None, DEFAULT if one_graph else None)


def write_export(path: Path, target: Path, export: Export) -> None:
    """In a query worker."""
    from kg_pir.query.execution import newest  # with the indexes

    store, folder, format_ = newest(path).graph, Folder(path), ox.RdfFormat.from_media_type(RDF_FORMATS[export.format])
    assert format_
    one_graph = export.graph is not None or not format_.supports_datasets
    quads, digests, prefixes = _selected(store, export, one_graph), set[str](), PREFIXES
    quads = named_pictures.noting(quads, digests) if export.images else quads
    if export.terms == "patexpert":
        quads, prefixes = exporting.in_patexpert(store, quads), PREFIXES | _PATEXPERT_PREFIXES
    if export.images:
        with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("store.json", json.dumps({"format": FORMAT, "base": folder.base()}))
            with archive.open(f"graph.{format_.file_extension}", "w", force_zip64=True) as member:
                ox.serialize(quads, member, format_, prefixes=prefixes)
            for image in filter(Path.exists, map(folder.image, sorted(digests))):
                archive.write(image, f"images/{image.name}", zipfile.ZIP_STORED)
    elif export.document or export.terms != "pir":
        ox.serialize(quads, target, format_, prefixes=prefixes)
    else:  # Oxigraph does this several times as fast alone
        only = (iri(export.graph) if export.graph else DEFAULT) if one_graph else None
        store.dump(target, format_, from_graph=only, prefixes=prefixes)


def media_type_of(file: Path, given: str | None) -> str:
    suffix = {"owl": "rdf", "json": "jsonld"}.get(file.suffix[1:].lower(), file.suffix[1:].lower())
    if not file.is_file():
        raise InputError("there is no such file")
    if given == ZIP or (not given and suffix == "zip"):
        return ZIP
    if not (format_ := ox.RdfFormat.from_media_type(given) if given else ox.RdfFormat.from_extension(suffix)):
        raise InputError(f"its RDF syntax is not known: name it as one of {', '.join(RDF_FORMATS)}")
    return format_.media_type


def unpack_export(file: Path, folder: Folder, stack: contextlib.ExitStack, expansion: int) -> Path:
    """Gives the RDF file, on a stage with the images until the stack is closed. A new store takes the export's base."""
    try:
        with zipfile.ZipFile(file) as archive:
            graphs = [name for name in archive.namelist() if re.fullmatch(r"graph\.\w+", name)]
            if len(graphs) != 1 or "store.json" not in archive.namelist():
                raise InputError("it is no export of kg-pir; to read patent files, use `kg-pir ingest`")
            if sum(member.file_size for member in archive.infolist()) > expansion * max(file.stat().st_size, 1 << 20):
                raise InputError("it unpacks to more than the setting archive_expansion allows")
            facts = json.loads(archive.read("store.json"))
            if facts["format"] > FORMAT:
                raise InputError(f"it has format {facts['format']}, and this release reads {FORMAT}: upgrade kg-pir")
            folder.prepare(ox.NamedNode(facts["base"]).value)
            stage = stack.enter_context(Stage(folder))
            for name in (name for name in archive.namelist() if name.startswith("images/") and name.endswith(".png")):
                if (digest := hashlib.sha256(png := archive.read(name)).hexdigest()) not in name:
                    raise InputError(f"{name} in it is damaged")
                stage.keep(digest, Picture(png))
            with archive.open(graphs[0]) as packed, (stage.path / graphs[0]).open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
            return stage.path / graphs[0]
    except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError) as error:
        raise InputError(f"it is a damaged export ({error})") from None
