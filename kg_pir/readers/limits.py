"""The fixed limits on what is read. docs/settings.md lists them with the limits that are settings."""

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


def check_size(size: int, kind: str) -> None:
    if size > (
        largest := {"archive": LARGEST_FILE, "text": LARGEST_FILE, "table": LARGEST_TABLE}.get(kind, LARGEST_PAGED_FILE)
    ):
        raise InputError(f"it is larger than the limit of {largest // GIGABYTE} GB for such a file: split it")


def checked_pages(count: int) -> int:
    if count > MOST_PAGES:
        raise InputError(f"it has more than the limit of {MOST_PAGES:,} pages: split it")
    return count
