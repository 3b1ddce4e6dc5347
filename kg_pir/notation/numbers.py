"""Publication, application and registration numbers, from any usual spelling to one."""

import re
import unicodedata

from kg_pir.errors import InputError
from kg_pir.model import Date, Number, Priority

OFFICES = (
    "AP AR AT AU BE BG BR CA CH CL CN CO CS CY CZ DD DE DK EA EE EG EM EP ES FI FR GB GR HK HR HU ID IE IL IN IS IT JP "
    "KR LT LU LV MA MC MD MX MY NL NO NZ OA PE PH PL PT RO RS RU SA SE SG SI SK SM SU TH TN TR TW UA US UY VN WO YU ZA"
)
_OFFICE = "|".join(OFFICES.split())
_SERIES = r"DES|D|RE|PP|PLANT|BI|H|T|X|S|M|I|R|MI|TO|BO|PI|MU"
_NUMBER = re.compile(
    rf"(?P<office>(?!DES)(?:{_OFFICE}))?[\s._-]*(?:(?P<early>[A-C]\d?|U\d?|T\d|S1?(?=-))-\s*)?(?P<series>{_SERIES})?[\s._-]*"
    r"(?P<digits>\d+(?:[\s,./_-]{1,2}\d+)*)[\s._-]*\(?(?P<kind>[A-Z]\d?)?\)?",
    re.ASCII,
)
_IN_FILE_NAME = re.compile(
    rf"(?P<number>(?:{_OFFICE})[ ._-]?(?:(?:D|RE|PP|H|S)[ ._-]?)?"
    r"(?:(?:19|20)\d\d[ _-]\d{6,7}|\d{1,3}(?:[ ,.]\d{3}){1,2}(?!\d)|\d{3,13})(?:[ ._-]?(?:[A-CEPSTUY]\d?)(?![A-Z\d]))?)"
    r"(?:NW(?P<kind>[AB]\d))?(?![A-Z\d])"
)
# Characters. A longer text is no number, and its separators would be tried in every division.
LONGEST_NUMBER = 100
_US_SERIES = {"DES": "D", "PLANT": "PP"}


def _serial(office: str, series: str, groups: list[str]) -> str:
    digits = "".join(groups)
    dated = digits[:2] in ("19", "20")
    if office == "US" and not series and dated and len(digits) in (10, 11):
        return digits[:4] + digits[4:].zfill(7)
    if office == "EP":
        return digits.lstrip("0").zfill(7)
    if office in ("WO", "JP") and dated and (len(groups[0]) == 4 or len(digits) in (9, 10)) and len(digits) > 4:
        return digits[:4] + digits[4:].zfill(6)
    if office == "WO" or (office == "JP" and series):
        return series + digits
    if office == "KR" and dated and len(digits) == 11:
        return "10" + digits
    return series + (digits.lstrip("0") or "0")


def parse_number(text: str, office: str | None = None) -> Number | None:
    """The publication that a text names. `office` is assumed where the text has none."""
    text = unicodedata.normalize("NFKC", text).strip().upper()
    if len(text) > LONGEST_NUMBER or not (match := _NUMBER.fullmatch(text)):
        return None
    series = match["series"] or ""
    office = match["office"] or office or ("US" if series in ("D", "DES", "RE", "PP") else None)
    groups = re.findall(r"\d+", match["digits"])
    if not office or sum(map(len, groups)) > 14:
        return None
    kind = match["kind"] or match["early"] or ""
    if office == "US":
        series = _US_SERIES.get(series, series)
        # The office prints S and E, and writes S1 and E1 in its data. A design patent has no other kind.
        kind = "S1" if series == "D" else {"E": "E1"}.get(kind, kind)
    return Number(office, _serial(office, series, groups), kind)


def number_in_name(name: str) -> Number | None:
    """The publication whose number a file or folder name starts with."""
    match = _IN_FILE_NAME.match(name.upper())
    number = parse_number(match["number"] + (match["kind"] or "")) if match else None
    return number if number and (len(number.serial) >= 5 or not number.serial.isdigit()) else None


def application_number(text: str, office: str | None) -> str | None:
    """An application's number with its office, less separators and check digit, so that equal ones compare equal."""
    text = unicodedata.normalize("NFKC", text).upper().replace(" ", "")
    if pct := re.search(r"(?:PCT/?|^)([A-Z]{2})(\d{4}|\d\d)/(\d{5,6})|^(?:PCT/?)([A-Z]{2})(\d{4})(\d{6})", text):
        country, year, serial = filter(None, pct.groups())
        return f"WO{year if len(year) == 4 else ('19' if year > '77' else '20') + year}{country}{int(serial)}"
    if pct := re.fullmatch(r"(?:WO)?(\d{4})([A-Z]{2})(\d{5,6})", text):
        return f"WO{pct[1]}{pct[2]}{int(pct[3])}"
    if prefix := re.match(rf"({_OFFICE})(?=[\d-])", text):
        office, text = prefix[1], text[2:]
    digits = re.sub(r"\D", "", re.sub(r"\.[\dX]$|(?<=\d)-?[A-Z]$", "", text))
    if not office or len(digits.lstrip("0")) < 4:
        return None
    if office == "US" and len(digits) == 12:  # DOCDB puts the year first
        digits = digits[4:]
    if office == "KR" and len(digits) == 13:
        digits = digits[2:]
    if office == "JP" and digits[:2] in ("19", "20") and len(digits) > 4:
        digits = digits[:4] + digits[4:].zfill(6)
    return office.upper() + (digits.zfill(8) if office in ("EP", "US") else digits.lstrip("0"))


def register_number(text: str) -> str:
    """A mark's number, less what a spreadsheet adds: 1,200,345, 1200345.0 and 1.200345E+06 are 1200345."""
    text = unicodedata.normalize("NFKC", text).strip()
    if re.fullmatch(r"[1-9]\d{0,2}([,. '])\d{3}(\1\d{3})*", text):
        return re.sub(r"\D", "", text)
    if match := re.fullmatch(r"(?i)(\d)[.,](\d+)E\+(\d\d?)", text):
        digits, count = match[1] + match[2], int(match[3]) + 1
        if len(digits) < count:
            raise InputError(f"the spreadsheet has rounded a number to {text}: format its column as text")
        return digits[:count]
    return re.sub(r"^(\d+)[.,]00?$", r"\1", text)


def priority(text: str, office: str | None, date: Date | None) -> Priority:
    # Japan numbered its applications by the year of the emperor's reign.
    if office == "JP" and date and (reign := re.fullmatch(r"[HS]?\d{1,2}[-/](\d{1,6})", text.strip())):
        text = f"{date.day[:4]}-{reign[1]}"
    return Priority(application_number(text, office), date)


def natural_order(name: str) -> list[str]:
    """A sort key that puts sheet 2 before sheet 10."""
    return [piece.zfill(20) if piece.isdigit() else piece for piece in re.split(r"(\d+)", name.lower())]
