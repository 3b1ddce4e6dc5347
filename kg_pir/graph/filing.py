"""Files readings in the graph, and restates their publications without undoing what people have changed."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b

import msgspec
from pyoxigraph import Literal, NamedNode, Quad, Store

from kg_pir.graph.families import join_family
from kg_pir.graph.ontology import Hierarchy
from kg_pir.graph.statements import Statements
from kg_pir.graph.terms import alias, minted
from kg_pir.graph.vocabulary import DCTERMS, DEFAULT, PIR, PROVENANCE, RDF
from kg_pir.merging import publications, stem_of
from kg_pir.model import Description, Document

DIGEST_BYTES = 8
# A person's value for one of these takes the place of the machine's. Other values add to the machine's.
SINGLE_VALUED = frozenset(
    [
        PIR[name]
        for name in (
            "label",
            "caption",
            "category",
            "region",
            "rotation",
            "number",
            "filingDate",
            "priorityDate",
            "name",
        )
    ]
    + [DCTERMS.issued]
)


@dataclass
class Ledger:
    """What ingestion last said of the publications with one stem. Whatever differs in the graph, a person did."""

    subjects: list[str] = field(default_factory=list)
    digests: bytes = b""
    anchors: dict[str, str] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)


def _digest(quad: Quad, subject: NamedNode | None = None) -> bytes:
    return blake2b(
        f"{subject or quad.subject}{quad.predicate}{quad.object}".encode(), digest_size=DIGEST_BYTES
    ).digest()


def _json(value: object) -> Literal:
    return Literal(msgspec.json.encode(value).decode(), datatype=RDF.JSON)


class Filing:
    def __init__(
        self, graph: Store, base: str, hierarchy: Hierarchy, describe: Callable[[Document], Description]
    ) -> None:
        self._graph, self._base, self._hierarchy, self._describe = graph, base, hierarchy, describe
        self.touched: set[NamedNode] = set()

    def file(self, readings: Iterable[Document]) -> None:
        by_stem: dict[str, list[Document]] = {}
        for reading in readings:
            by_stem.setdefault(stem_of(reading), []).append(reading)
        for stem, arrived in by_stem.items():
            self._restate(stem, arrived)

    def _kept_readings(self, record: NamedNode, arrived: Sequence[Document]) -> list[Document]:
        """Stores the readings. A file that comes again, mended or read anew, replaces its earlier reading."""

        def replaces(new: Document, old: Document) -> bool:
            if (new.file_name, new.number) != (old.file_name, old.number):
                return False
            if new.file_hash == old.file_hash:  # one file may give a publication in several parts
                return all(
                    bool(getattr(new, part)) == bool(getattr(old, part)) for part in ("titles", "claims", "description")
                )
            # Two folders may each have a page-1.tif of one patent, so the name of an image alone proves nothing.
            return bool(old.description or not old.sheets)

        graph, stored = self._graph, {_json(reading): reading for reading in arrived}
        kept = list(stored.values())
        for quad in list(graph.quads_for_pattern(record, PIR.reading, None, PROVENANCE)):
            earlier = msgspec.json.decode(quad.object.value, type=Document)  # type: ignore[union-attr]
            if not any(replaces(reading, earlier) for reading in arrived):
                kept.append(earlier)
                continue
            graph.remove(quad)
            if all(reading.file_hash != earlier.file_hash for reading in arrived):  # so that the file can come back
                source = minted(self._base, "source", earlier.file_hash)
                for mark in list(graph.quads_for_pattern(source, None, None, PROVENANCE)):
                    graph.remove(mark)
        graph.extend(Quad(record, PIR.reading, literal, PROVENANCE) for literal in stored)
        return kept

    def _take_ledger(self, record: NamedNode) -> Ledger:
        for quad in list(self._graph.quads_for_pattern(record, PIR.ledger, None, PROVENANCE)):
            self._graph.remove(quad)
            return msgspec.json.decode(quad.object.value, type=Ledger)  # type: ignore[union-attr]
        return Ledger()

    def _restate(self, stem: str, arrived: Sequence[Document]) -> None:
        graph, record = self._graph, minted(self._base, "record", stem)
        stated = [
            Statements(self._base, publication, self._describe(publication.document), self._hierarchy)
            for publication in publications(self._kept_readings(record, arrived))
        ]
        old = self._take_ledger(record)
        quads = dict.fromkeys(quad for statements in stated for quad in statements.own)
        subjects = {quad.subject.value for quad in quads}  # type: ignore[union-attr]
        anchors = {anchor: iri for statements in stated for anchor, iri in statements.anchors.items()}
        moved = _moves(old, anchors, subjects)
        aliases = {was: moved.get(now, now) for was, now in old.aliases.items()} | moved
        if len(stated) == 1:  # citations often lack the kind code
            aliases[minted(self._base, "document", stem).value] = stated[0].node.value
        aliases = {was: now for was, now in aliases.items() if was not in subjects}
        quads |= dict.fromkeys(alias(was, now) for was, now in aliases.items())
        ledger = Ledger(sorted(subjects | aliases.keys()), b"".join(sorted(map(_digest, quads))), anchors, aliases)

        present = {
            quad for iri in old.subjects for quad in graph.quads_for_pattern(NamedNode(iri), None, None, DEFAULT)
        }
        present = {quad for quad in present if quad.predicate != PIR.family}
        wanted = _with_edits(quads, present, old, moved) if old.subjects else set(quads)
        for quad in present - wanted:
            graph.remove(quad)
        shared = {quad for statements in stated for quad in statements.shared if quad not in graph}
        graph.extend([*(wanted - present), *shared, Quad(record, PIR.ledger, _json(ledger), PROVENANCE)])
        self.touched |= {quad.subject for quad in (present ^ wanted) | shared}  # type: ignore[misc]
        for iri in set(old.subjects) - subjects:
            for quad in list(graph.quads_for_pattern(NamedNode(iri), PIR.family, None, DEFAULT)):
                graph.remove(quad)
        for statements in stated:
            join_family(graph, self._base, statements.node)


def _moves(old: Ledger, anchors: dict[str, str], subjects: set[str]) -> dict[str, str]:
    """The new IRI of each thing that has lost its old one."""
    moved = {was: anchors[anchor] for anchor, was in old.anchors.items() if anchor in anchors and was not in subjects}
    for was in sorted(set(old.subjects) - subjects - moved.keys() - old.aliases.keys()):
        owner = was
        while owner and owner not in moved:
            owner = owner.rpartition("/")[0]
        if owner and (now := moved[owner] + was[len(owner) :]) in subjects:
            moved[was] = now
    return moved


def _with_edits(quads: Iterable[Quad], present: set[Quad], old: Ledger, moved: dict[str, str]) -> set[Quad]:
    """The machine's new statements, less those that a person deleted or overruled, and with those that a person
    added."""
    said = {old.digests[i : i + DIGEST_BYTES] for i in range(0, len(old.digests), DIGEST_BYTES)}
    deleted = said - set(map(_digest, present))
    added = set()
    for quad in present:
        if _digest(quad) not in said:
            iri = quad.subject.value  # type: ignore[union-attr]
            added.add(Quad(NamedNode(moved.get(iri, iri)), quad.predicate, quad.object))
    overruled = {(quad.subject, quad.predicate) for quad in added if quad.predicate in SINGLE_VALUED}
    former = {NamedNode(now): NamedNode(was) for was, now in moved.items()}
    return added | {
        quad
        for quad in quads
        if (quad.subject, quad.predicate) not in overruled
        and not (deleted and {_digest(quad), _digest(quad, former.get(quad.subject))} & deleted)  # type: ignore[arg-type]
    }
