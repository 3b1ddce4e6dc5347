"""Dates as patent offices write them."""

import datetime
import re
import unicodedata

from kg_pir.model import Date

_MONTHS = (
    "jan|jän",
    "feb|fév|fev",
    "mar|mär",
    "apr|avr",
    "may|mai",
    "jun|juin",
    "jul|juil",
    "aug|aoû|aou",
    "sep",
    "oct|okt",
    "nov",
    "dec|dez|déc",
)
_MONTH = rf"(?P<name>{'|'.join(_MONTHS)})[a-zû]{{0,9}}"
_YEAR = r"(?P<year>1[789]\d\d|20\d\d)"
_SPELLINGS = [
    re.compile(spelling, re.IGNORECASE)
    for spelling in (
        rf"(?<!\d){_YEAR}\s*[-./年년]\s*(?P<month>\d\d?)\s*[-./月월]\s*(?P<day>\d\d?)(?!\d)",
        rf"(?<!\d)(?P<day>\d\d?)\s?\.\s?(?P<month>\d\d?)\s?\.\s?{_YEAR}",
        rf"{_MONTH}[.,]?\s*(?P<day>\d\d?)[.,\s]+{_YEAR}",
        rf"(?<!\d)(?P<day>\d\d?)(?:\.|er|st|nd|rd|th)?\s*{_MONTH}[.,]?\s*{_YEAR}",
        rf"^\s*{_YEAR}(?:-?(?P<month>\d\d)(?:-?(?P<day>\d\d))?)?\s*$",
    )
]


def _date(match: re.Match[str]) -> Date | None:
    found = match.groupdict()
    if name := found.get("name"):
        month = next(n for n, names in enumerate(_MONTHS, 1) if re.fullmatch(names, name, re.IGNORECASE))
    else:
        month = int(found["month"] or 0)
    day = int(found["day"] or 0)
    try:
        return Date(datetime.date(int(found["year"]), month or 1, day or 1).isoformat(), not (month and day))
    except ValueError:
        return None


def find_dates(text: str) -> list[tuple[Date, int, int]]:
    """Every date in the text, with its start and end. Day and month are never guessed, so 01/02/2003 is none."""
    matches = sorted((match for spelling in _SPELLINGS for match in spelling.finditer(text)), key=re.Match.start)
    return [(date, *match.span()) for match in matches if (date := _date(match))]


def parse_date(text: str) -> Date | None:
    found = find_dates(unicodedata.normalize("NFKC", text))
    return found[0][0] if found else None
