"""What ingestion last said of a publication. Whatever differs from that in the graph, a person did."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any

from pyoxigraph import NamedNode, Quad

from kg_pir.graph.vocabulary import DCTERMS, PIR

DIGEST_BYTES = 8
# A person's value for one of these takes the place of the machine's. Other values add to the machine's.
SINGLE_VALUED = frozenset(
    [
        PIR[name]
        for name in (
            "label",
            "caption",
            "region",
            "rotation",
            "number",
            "filingDate",
            "priorityDate",
            "name",
            "shape",
            "smiles",
            "inchi",
            "inchiKey",
        )
    ]
    + [DCTERMS.issued]
)


@dataclass
class Ledger:
    """Of the publications with one stem."""

    subjects: list[str] = field(default_factory=list)
    digests: bytes = b""
    anchors: dict[str, str] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)


def _digest(quad: Quad) -> bytes:
    return blake2b(f"{quad.subject}{quad.predicate}{quad.object}".encode(), digest_size=DIGEST_BYTES).digest()


def _renamed(quad: Quad, names: dict[Any, NamedNode]) -> Quad:
    return Quad(names.get(quad.subject, quad.subject), quad.predicate, names.get(quad.object, quad.object))


def digests(quads: Iterable[Quad]) -> bytes:
    return b"".join(sorted(map(_digest, quads)))


def shown_now(old: Ledger, anchors: dict[str, str]) -> dict[str, str]:
    """The IRI that each sheet and each figure on one has now, even if another figure has taken its old one."""
    return {was: anchors[key] for key, was in old.anchors.items() if key.startswith("sheet-") and key in anchors}


def moves(old: Ledger, anchors: dict[str, str], subjects: set[str]) -> dict[str, str]:
    """The new IRI of each thing that has lost its old one."""
    moved = {was: anchors[anchor] for anchor, was in old.anchors.items() if anchor in anchors and was not in subjects}
    owners = shown_now(old, anchors) | moved
    for was in sorted(set(old.subjects) - subjects - moved.keys() - old.aliases.keys()):
        owner = was
        while owner and owner not in owners:
            owner = owner.rpartition("/")[0]
        if owner and (now := owners[owner] + was[len(owner) :]) in subjects:
            moved[was] = now
    return moved


def with_edits(quads: Iterable[Quad], present: set[Quad], old: Ledger, moved: dict[str, str]) -> set[Quad]:
    """The machine's new statements, less those that a person deleted or overruled, and with those that a person
    added."""
    said = {old.digests[i : i + DIGEST_BYTES] for i in range(0, len(old.digests), DIGEST_BYTES)}
    deleted = said - set(map(_digest, present))
    names = {NamedNode(was): NamedNode(now) for was, now in moved.items()}
    added = {_renamed(quad, names) for quad in present if _digest(quad) not in said}
    overruled = {(quad.subject, quad.predicate) for quad in added if quad.predicate in SINGLE_VALUED}
    former = {now: was for was, now in names.items()}
    return added | {
        quad
        for quad in quads
        if (quad.subject, quad.predicate) not in overruled
        and not (deleted and {_digest(quad), _digest(_renamed(quad, former))} & deleted)
    }
