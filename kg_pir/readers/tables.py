"""The rows of a CSV file or a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kg_pir.errors import InputError
from kg_pir.readers.encoding import decoded
from kg_pir.readers.limits import check_size

SPREADSHEETS = frozenset([".xlsx", ".xlsm", ".xls", ".ods"])
SUFFIXES = SPREADSHEETS | {".csv", ".tsv"}
# Lines, of which the separator is that most used. A title may stand above the columns' names.
HEAD = 5


def csv_rows(text: str) -> list[list[str]]:
    head = re.sub(r'"[^"]*"', "", "\n".join(text.lstrip().splitlines()[:HEAD])).splitlines() or [""]
    # Rows may hold commas in plenty, but every line has the separator.
    separator = max(",;\t|", key=lambda sign: (sum(sign in line for line in head), head[0].count(sign), sign != ","))
    try:
        return list(csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"it is a damaged table ({error})") from None


def sheets_of(path: Path) -> Iterator[list[list[Any]]]:
    """The cells of a spreadsheet are text, numbers or dates."""
    check_size(path.stat().st_size, "table")
    if path.suffix.lower() not in SPREADSHEETS:
        yield csv_rows(decoded(path.read_bytes()))
        return
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as workbook:
            for name in workbook.sheet_names:
                yield workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
    except CalamineError as error:
        raise InputError(f"it is a damaged or encrypted spreadsheet ({error})") from None
