"""Files readings in the graph, and restates their publications without undoing what people have changed."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import msgspec
from pyoxigraph import NamedNode, Store

from kg_pir.graph import corrections, named_pictures
from kg_pir.graph.access import remove_all, set_values, values_of
from kg_pir.graph.derived import Derived, Descriptors
from kg_pir.graph.families import join_family
from kg_pir.graph.ledger import Ledger, digests, moves, shown_now, with_edits
from kg_pir.graph.meanings import FIELDS
from kg_pir.graph.statements import Statements
from kg_pir.graph.steps import record_step, release
from kg_pir.graph.terms import alias, image_node, json_literal, minted
from kg_pir.graph.vocabulary import DEFAULT, PIR, PROVENANCE
from kg_pir.model import Description, Document
from kg_pir.publications.merging import Publication, publications, stem_of


def _replaces(new: Document, old: Document) -> bool:
    """A file that comes again, mended or read anew, replaces its earlier reading."""
    if (new.file_name, new.number) != (old.file_name, old.number):
        return False
    if new.file_hash == old.file_hash:  # one file may give a publication in several parts
        return all(bool(getattr(new, part)) == bool(getattr(old, part)) for part in ("titles", "claims", "description"))
    # Two folders may each have a page-1.tif of one patent, so the name of an image alone proves nothing.
    return bool(old.description or not old.sheets)


class Filing:
    """One write. Each stem has a record in the provenance graph, which holds its readings and its ledger."""

    def __init__(
        self, graph: Store, base: str, describe: Callable[[Document], Description], descriptors: Descriptors
    ) -> None:
        self._graph, self._base, self._describe = graph, base, describe
        self._derived = Derived(graph, base, descriptors)
        self.touched: set[Any] = set()
        self.figures: set[Any] = set()  # of the publications restated
        self.reworded: set[Any] = set()  # the documents whose texts have changed
        self.moved: dict[str, str] = {}  # the IRI that each thing has now, by the one that it had

    def image(self, digest: str) -> NamedNode:
        return image_node(self._base, digest)

    def record(self, stem: str) -> NamedNode:
        return minted(self._base, "record", stem)

    def readings(self, record: NamedNode) -> list[Document]:
        stored = values_of(self._graph, record, PIR.reading, PROVENANCE)
        return [msgspec.json.decode(literal.value, type=Document) for literal in stored]

    def keep(self, record: NamedNode, earlier: Sequence[Document], readings: Collection[Document]) -> None:
        set_values(self._graph, record, PIR.reading, set(map(json_literal, readings)), PROVENANCE)
        for gone in {reading.file_hash for reading in earlier} - {reading.file_hash for reading in readings}:
            # Unmarked, so that the file can come back.
            remove_all(
                self._graph, self._graph.quads_for_pattern(minted(self._base, "source", gone), None, None, PROVENANCE)
            )

    def file(self, readings: Iterable[Document]) -> None:
        by_stem: dict[str, dict[Document, None]] = {}
        for reading in readings:
            by_stem.setdefault(stem_of(reading), {})[reading] = None
        for stem, arrived in by_stem.items():
            earlier = self.readings(record := self.record(stem))
            kept = [*arrived, *(old for old in earlier if not any(_replaces(new, old) for new in arrived))]
            self.keep(record, earlier, kept)
            self.restate(record, kept)

    def _record_steps(self, document: NamedNode, publication: Publication, record: NamedNode) -> None:
        readings, graph = publication.readings, self._graph
        set_values(graph, document, PIR.record, [record], PROVENANCE)
        record_step(graph, self._base, document, "FileReading", {reading.release for reading in readings})
        record_step(
            graph, self._base, document, "SheetReading", {reading.release for reading in readings if reading.sheets}
        )
        record_step(graph, self._base, document, "CaptionParsing", [release()])

    def restate(
        self, record: NamedNode, readings: Sequence[Document], overruling: tuple[NamedNode, NamedNode] | None = None
    ) -> None:
        """`overruling` is a subject and a property whose correction is newer than any edit by SPARQL."""
        graph, published = self._graph, publications(readings)
        standing = [correction for _, correction, stands in corrections.of_record(graph, record) if stands]
        stated = [Statements(self._base, one, self._describe(one.document), standing) for one in published]
        ledgers = values_of(graph, record, PIR.ledger, PROVENANCE)
        old = msgspec.json.decode(ledgers[0].value, type=Ledger) if ledgers else Ledger()
        quads = dict.fromkeys(quad for statements in stated for quad in statements.own)
        subjects = {quad.subject.value for quad in quads}  # type: ignore[union-attr]
        anchors = {anchor: iri for statements in stated for anchor, iri in statements.anchors.items()}
        moved = moves(old, anchors, subjects)
        aliases = {was: moved.get(now, now) for was, now in old.aliases.items()} | moved
        if len(stated) == 1:  # citations often lack the kind code
            aliases[minted(self._base, "document", stem_of(readings[0])).value] = stated[0].node.value
        aliases = {was: now for was, now in aliases.items() if was not in subjects and now in subjects}
        quads |= dict.fromkeys(alias(was, now) for was, now in aliases.items())
        ledger = Ledger(sorted(subjects | aliases.keys()), digests(quads), anchors, aliases)

        present = {
            quad for iri in old.subjects for quad in graph.quads_for_pattern(NamedNode(iri), None, None, DEFAULT)
        }
        said = {quad for quad in present if not self._derived.holds(quad)}
        wanted = with_edits(quads, said, old, moved) if old.subjects else set(quads)
        # A relabelled figure leaves its old IRI to the one that the text describes, so that IRI is no alias.
        self.moved |= moved | shown_now(old, anchors)
        corrections.follow(graph, record, self.moved)
        if overruling:
            slot = NamedNode(self.moved.get(overruling[0].value, overruling[0].value)), overruling[1]
            wanted = {quad for quad in wanted if (quad.subject, quad.predicate) != slot}
            wanted |= {quad for quad in quads if (quad.subject, quad.predicate) == slot}
        images = {image for reading in readings for image in reading.images}
        images |= {figure.image for correction in standing for figure in correction.figures}
        wanted |= self._derived.carried_over(present, wanted, moved, images)
        remove_all(graph, present - wanted)
        shared = {quad for statements in stated for quad in statements.shared if quad not in graph}
        graph.extend([*(wanted - present), *shared])
        set_values(graph, record, PIR.ledger, [json_literal(ledger)] * bool(readings), PROVENANCE)
        # Shown or not, so that removing another document which has the same picture leaves it.
        set_values(graph, record, PIR.holds, set(map(self.image, named_pictures.in_record(graph, record))), PROVENANCE)
        self.touched |= {quad.subject for quad in (present ^ wanted) | shared}
        self.reworded |= {quad.subject for quad in present ^ wanted if quad.predicate in FIELDS.values()} & {
            one.node for one in stated
        }
        self.figures |= {quad.subject for quad in wanted if quad.object == PIR.Figure}
        for iri in set(old.subjects) - subjects:
            remove_all(graph, graph.quads_for_pattern(NamedNode(iri), None, None, PROVENANCE))
        for publication, statements in zip(published, stated, strict=True):
            join_family(graph, self._base, statements.node)
            self._record_steps(statements.node, publication, record)
