"""A table of marks, as a register or a portfolio is exported: each row gives the facts of an image beside it."""

import datetime
import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

from kg_pir.errors import InputError
from kg_pir.model import Date, Document, Source, Text
from kg_pir.notation.codes import nice_classes, vienna_codes
from kg_pir.notation.dates import parse_date
from kg_pir.notation.numbers import register_number
from kg_pir.readers.inputs import IMAGE_SUFFIXES, hash_of
from kg_pir.readers.tables import sheets_of

# What each column may be called, in lower case with no accents, spaces or signs. Of two, the earlier spelling wins.
_COLUMNS = {
    "file": r"file(name|path)?|(image|logo|picture)(file)?(name|path|url)?|datei(name)?|bild(datei)?|fichier|path",
    "number": r"(registration|reg)(number|no|nr)|(application|serial|mark|trademark|tm|app)(number|no|nr|id)|"
    r"number|no|id|st13|registernummer|aktenzeichen|numero",
    "name": r"(trade)?mark(name|text)?|wordmark|(mark)?verbalelements?(text)?|brand(name)?|name|title|marke|marque",
    "owner": r"(mark|trademark|current)?(owner|holder|proprietor|applicant)s?(names?)?|(marken)?inhaber|anmelder|"
    r"titulaire|deposant",
    "filed": r"(filing|application)date|dateof(filing|application)|filed(on)?|anmelde(tag|datum)|datededepot",
    "issued": r"(registration|reg)date|dateofregistration|registered(on)?|eintragungs(tag|datum)|datedenregistrement|"
    r"publicationdate|published|date",
    "nice": r"(nice|nizza|international|intl?)(class(es|ification)?|cl|codes?|klassen?)?(numbers?|no)?|class(es)?|"
    r"klassen?|classesdenice",
    "vienna": r"(vienna|vienne|wiener)(class(es|ification)?|cl|codes?|klassen?|klassifikation|bildklassen?)?|"
    r"figurativeelements?|bildklassen?|codesdevienne",
}
_SLASHED = re.compile(r"(\d\d?)[/-](\d\d?)[/-](\d{4})\b")


def _plain(name: Any) -> str:
    return re.sub(r"[^a-z\d]", "", unicodedata.normalize("NFKD", re.sub(r"\(.*\)", "", str(name))).casefold())


def _columns(row: list[Any]) -> dict[str, int]:
    found = {}
    for field, spellings in _COLUMNS.items():
        order = re.findall(r"(?:[^|(]|\((?:[^()]|\([^()]*\))*\))+", spellings)
        places = (n for spelling in order for n, name in enumerate(row) if re.fullmatch(spelling, _plain(name)))
        if (place := next(places, None)) is not None:
            found[field] = place
    return found


def _text(cell: Any) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()


def _key(name: str) -> str:
    """Spreadsheets drop the zeros that a number starts with."""
    return unicodedata.normalize("NFC", name).casefold().replace(" ", "").lstrip("0")


def _images_beside(table: Path) -> list[Path]:
    """Those in its folder, and in the folders of that."""
    paths = (path for pattern in ("*", "*/*") for path in table.parent.glob(pattern))
    return sorted(
        path for path in paths if path.suffix.lower() in IMAGE_SUFFIXES and path.name[0] != "." and path.is_file()
    )


def images_digest(table: Path) -> str:
    """It changes with any of the images that the table may describe, so that the table is then read again."""
    return hashlib.sha256(
        "".join(path.name + hash_of(path) for path in _images_beside(table)).encode(errors="replace")
    ).hexdigest()[:16]


class _Images:
    def __init__(self, table: Path) -> None:
        self._named = defaultdict(list)
        for path in _images_beside(table):
            for name in {path.name, path.stem, f"{path.parent.name}/{path.name}"}:
                self._named[_key(name)].append(path)

    def of(self, file: str, *others: str) -> list[Path]:
        """By the path or the name that the row gives or, if it gives none, by its number or its words."""
        parts = PureWindowsPath(file).parts
        names = ["/".join(parts[-2:]), *parts[-1:]] if file else others
        found = next((self._named[key] for name in names if (key := _key(name)) in self._named), [])
        if len({path.parent for path in found}) > 1:
            raise InputError(f"several folders have an image named {found[0].name}: give its path")
        if not found:
            raise InputError(f"no image named {next(filter(None, (file, *others)), 'in it')} lies beside the table")
        return found


def _day_first(cells: Iterable[Any]) -> bool | None:
    """Whether dates such as 01/02/2003 start with the day, if any of them shows it."""
    matches = [match for cell in cells if (match := _SLASHED.match(_text(cell)))]
    orders = {int(match[1]) > 12 for match in matches if max(int(match[1]), int(match[2])) > 12}
    return orders.pop() if len(orders) == 1 else None


def _date(cell: Any, day_first: bool | None) -> Date | None:
    if not (text := _text(cell).strip("-")):
        return None
    if match := _SLASHED.match(text):
        if day_first is None and int(match[1]) != int(match[2]):
            raise InputError(f"the date {text} may start with its day or its month: write it as {match[3]}-MM-DD")
        text = f"{match[3]}-{match[1 + bool(day_first)]}-{match[2 - bool(day_first)]}"
    if not (date := parse_date(re.sub(r"(?<=\d)-(?=[A-Za-z])|(?<=[a-z])-", " ", text))):
        raise InputError(f"{text!r} is no date: write it as 2005-01-31")
    return date


def _codes(cell: Any) -> str:
    if isinstance(cell, datetime.date) or (isinstance(cell, float) and not cell.is_integer()):
        raise InputError(f"the spreadsheet has turned codes into {cell}: format their column as text")
    return _text(cell)


def _documents(row: dict[str, Any], images: _Images, day_first: bool | None) -> Iterator[Document]:
    file, number, name, owners = (_text(row.get(field, "")) for field in ("file", "number", "name", "owner"))
    facts: dict[str, Any] = {
        "identifier": (identifier := register_number(number)),
        "titles": (Text(name),) if name else (),
        "applicants": tuple(owner.strip() for owner in re.split(r"[;|\n]", owners) if re.search(r"\w", owner)),
        "filed": _date(row.get("filed", ""), day_first),
        "issued": _date(row.get("issued", ""), day_first),
        "nice": nice_classes(_codes(row.get("nice", ""))),
        "vienna": vienna_codes(_codes(row.get("vienna", ""))),
    }
    for path in images.of(file, number, identifier, name):
        yield Document(Source.OFFICE, about=hash_of(path), **facts)


def read_register(path: Path) -> list[Document | InputError]:
    """A reading for each row, or why it gives none."""
    images, found = _Images(path), list[Document | InputError]()
    for cells in sheets_of(path):
        headers = ((n, _columns(row)) for n, row in enumerate(cells[:20], 1))
        start, columns = next(((n, own) for n, own in headers if len(own) > 1), (len(cells), {}))
        rows = [{field: row[n] for field, n in columns.items() if n < len(row)} for row in cells[start:]]
        day_first = _day_first(row.get(field, "") for row in rows for field in ("filed", "issued"))
        for n, row in enumerate(rows, start + 1):
            try:
                found += _documents(row, images, day_first) if any(map(_text, row.values())) else ()
            except (InputError, OSError) as error:
                found.append(InputError(f"row {n}: {error}"))
    if not found:
        raise InputError("it has no rows under columns such as file, number, name, owner, filing date, Nice and Vienna")
    return found
