"""Reads the documents of an XML or APS file, whatever its format."""

from collections.abc import Iterator

from kg_pir.errors import InputError
from kg_pir.model import Document
from kg_pir.readers import aps, epo, jpo_st96, layout, markup, st36, uspto_pap, uspto_st32
from kg_pir.readers.encoding import decoded

# By root element.
LAYOUTS = {
    "us-patent-grant": st36.USPTO,
    "us-patent-application": st36.USPTO,
    "sequence-cwu": st36.SEQUENCE_LISTING,
    "PATDOC": uspto_st32.LAYOUT,
    "patent-application-publication": uspto_pap.LAYOUT,
    "ep-patent-document": epo.LAYOUT,
    "patent-document": st36.MAREC,
    "world-patent-data": st36.OPS,
    "fulltext-document": st36.OPS,
    "wo-patent-document": st36.ST36,
    "jp-official-gazette": st36.JPO,
    "UnexaminedPatentPublication": jpo_st96.LAYOUT,
    "RegisteredPatentPublication": jpo_st96.LAYOUT,
    "InternationalPatentPublication": jpo_st96.LAYOUT,
}
# Weekly files and packages hold these between the patents.
ATTACHMENTS = frozenset({"sequence-list", "ST26SequenceListing", "ep-document-toc", "package-data"})


def _read_one(text: str) -> Iterator[Document | InputError]:
    if text.startswith("PATN"):
        yield aps.read(text)
    elif not text.startswith("HHHH"):  # the tape label of an APS file
        root = markup.parse(text)
        if root.tag in LAYOUTS:
            yield from layout.read(root, LAYOUTS[root.tag])
        elif root.tag not in ATTACHMENTS:
            raise InputError(f"<{root.tag}> is not the root of any patent format that kg-pir reads")


def read_block(data: bytes) -> list[Document | InputError]:
    """Each document of a block, or the reason why it could not be read."""
    found: list[Document | InputError] = []
    for text in markup.split(decoded(data)):
        try:
            found += _read_one(text)
        except InputError as error:
            found.append(error)
    return found
