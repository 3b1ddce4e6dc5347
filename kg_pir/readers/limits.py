"""The fixed limits on what is read. docs/settings.md lists them with the limits that are settings."""

import mmap
import re
from pathlib import Path

from kg_pir.errors import InputError

GIGABYTE = 1 << 30
# Bytes. Archives and text are read piece by piece, and a week of USPTO drawings is some tens of gigabytes.
LARGEST_FILE, LARGEST_PAGED_FILE = 200 * GIGABYTE, 4 * GIGABYTE
# Bytes. A table is read whole. With its goods and services, a mark takes a few kilobytes.
LARGEST_TABLE = GIGABYTE
# An A0 sheet at 600 dpi has 558 million.
MOST_PIXELS = 600_000_000
TOO_MANY_PIXELS = f"it has more than the limit of {MOST_PIXELS:,} pixels: scale it down"
MOST_PAGES = 20_000
# Offices nest two deep: a week's TAR holds a ZIP for each patent.
DEEPEST_ARCHIVE = 4
MOST_MEMBERS = 1_000_000
DEEPEST_FOLDER = 64
DEEPEST_ELEMENT = 256
# Bytes. Ontology editors declare an entity for each namespace.
LONGEST_ENTITY = 1000
_ENTITY = re.compile(rb"""<!ENTITY([^<"']*)(?:"([^"<]*)|'([^'<]*))""")


def check_size(size: int, kind: str) -> None:
    if size > (
        largest := {"archive": LARGEST_FILE, "text": LARGEST_FILE, "table": LARGEST_TABLE}.get(kind, LARGEST_PAGED_FILE)
    ):
        raise InputError(f"it is larger than the limit of {largest // GIGABYTE} GB for such a file: split it")


def checked_pages(count: int) -> int:
    if count > MOST_PAGES:
        raise InputError(f"it has more than the limit of {MOST_PAGES:,} pages: split it")
    return count


def check_entities(text: bytes | mmap.mmap) -> None:
    """For RDF/XML and OWL/XML, whose parsers expand entities within entities without a bound."""
    lengths: dict[bytes, int] = {}
    for found in _ENTITY.finditer(text):
        name, value = found[1].decode(errors="replace").strip().removeprefix("%").strip(), found[2] or found[3] or b""
        length = len(value) + sum(lengths.get(inner, 0) for inner in re.findall(rb"&([^&;]*);", value))
        if length > LONGEST_ENTITY:
            raise InputError(f"an XML entity in it expands to more than the limit of {LONGEST_ENTITY:,} bytes")
        lengths[name.encode()] = max(length, lengths.get(name.encode(), 0))


def check_rdf_file(path: Path, media_type: str) -> None:
    if "xml" in media_type and path.stat().st_size:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
            check_entities(text)
