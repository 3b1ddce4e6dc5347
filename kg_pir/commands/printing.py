"""Answers for a terminal or a spreadsheet, and progress for a terminal or a log."""

import contextlib
import csv
import json
import re
import shutil
import sys
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from kg_pir.asking.naming import is_iri
from kg_pir.errors import UsageError
from kg_pir.graph.vocabulary import PREFIXES, XSD
from kg_pir.query.request import RESULT_FORMATS, Answer

_NUMBERS = {XSD[name].value for name in ("integer", "decimal", "double", "float")}
# Characters. No column is squeezed below this.
NARROWEST = 12


def printable(text: str) -> str:
    """Text that cannot move the cursor or change the terminal's state."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", text)


def _cells(answer: Answer) -> tuple[list[str], list[list[dict[str, Any]]]]:
    result = json.loads(answer.body)
    if "boolean" in result:
        return [], [[{"value": str(result["boolean"]).lower()}]]
    names = result["head"]["vars"]
    return names, [[row.get(name, {"value": ""}) for name in names] for row in result["results"]["bindings"]]


def _text(cell: dict[str, Any]) -> str:
    return "_:" * (cell.get("type") == "bnode") + str(cell["value"])


def print_csv(answer: Answer) -> None:
    """As SPARQL's CSV, but text that a spreadsheet would run as a formula starts with an apostrophe."""

    def inert(cell: dict[str, Any]) -> str:
        text = _text(cell)
        is_number = cell.get("datatype") in _NUMBERS and re.fullmatch(r"[-+\d.eE]+", text)
        return f"'{text}" if re.match(r"\s*[=+\-@]|[\t\r]", text) and not is_number else text

    names, rows = _cells(answer)
    csv.writer(sys.stdout, lineterminator="\n").writerows(
        [names] * bool(names) + [list(map(inert, row)) for row in rows]
    )


def _shown(cell: dict[str, Any]) -> str:
    text = _text(cell)
    if cell.get("datatype") == XSD.double.value and re.fullmatch(r"-?\d+\.\d{5,}", text):
        return f"{float(text):.4f}"
    for name, start in PREFIXES.items():
        if cell.get("type") == "uri" and text.startswith(start):
            return f"{name}:{text.removeprefix(start)}"
    return printable(text)


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)


def _fitted(text: str, width: int, keep_end: bool) -> str:
    """An IRI is told by its end, and other text by its start."""
    if _width(text) > width:
        text = text[-width:] if keep_end else text[:width]
        while _width(text) >= width:
            text = text[1:] if keep_end else text[:-1]
        text = f"…{text}" if keep_end else f"{text}…"
    return text + " " * (width - _width(text))


def print_table(answer: Answer) -> None:
    names, cells = _cells(answer)
    rows = [list(map(_shown, row)) for row in cells]
    if not names:
        print("\n".join(text for row in rows for text in row))
        return
    widths = [max(_width(text[:400]) for text in column) for column in zip(names, *rows, strict=True)]
    room = shutil.get_terminal_size((200, 24)).columns - 2 * len(names)
    while sum(widths) > room and max(widths) > NARROWEST:
        widths[widths.index(max(widths))] -= 1
    for row in (names, ["─" * width for width in widths], *rows):
        print("  ".join(_fitted(text, width, "://" in text) for text, width in zip(row, widths, strict=True)).rstrip())
    print(f"{len(rows):,} row{'s' * (len(rows) != 1)}", file=sys.stderr)


def print_plan(plan: dict[str, Any]) -> None:
    for step in plan["steps"]:
        print(f"{step['milliseconds']:10.2f} ms  {printable(step['step'])}")
    print(f"{plan['milliseconds']:10.2f} ms  in all\n\n{plan['statement'].strip()}")


def print_records(records: Sequence[dict[str, Any]], format: str | None) -> None:
    """As "json", "csv" or a "table", which is the default on a terminal."""
    if format == "json":
        print(json.dumps(records, indent=1, ensure_ascii=False, default=str))
    elif records:

        def cell(value: Any) -> dict[str, str]:
            datatype = {int: XSD.integer.value, float: XSD.double.value}.get(type(value), "")
            return {
                "value": "" if value is None else str(value),
                "datatype": datatype,
                "type": "uri" if is_iri(str(value)) else "",
            }

        rows = [{name: cell(value) for name, value in record.items()} for record in records]
        body = json.dumps({"head": {"vars": list(records[0])}, "results": {"bindings": rows}}).encode()
        (print_table if format == "table" or (not format and sys.stdout.isatty()) else print_csv)(
            Answer(RESULT_FORMATS["json"], body)
        )


def check_plot(file: Path | None) -> None:
    if file and file.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UsageError("the plot's name must end in .png, .svg or .pdf")


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    from tqdm import tqdm

    # In a log, a line every half minute; on a terminal, a moving bar.
    layout = "{percentage:3.0f}% {bar} {elapsed} gone, {remaining} left {desc}"
    with tqdm(
        total=1.0,
        bar_format=layout,
        mininterval=0.2 if sys.stderr.isatty() else 30,
        maxinterval=60,
        smoothing=0,
        leave=False,
    ) as bar:

        def progress(share: float, name: str) -> None:
            bar.set_description_str(printable(name[:40]), refresh=False)
            bar.update(share - bar.n)

        yield progress
