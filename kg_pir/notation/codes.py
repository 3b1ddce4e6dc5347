"""IPC, CPC, Locarno, Nice and Vienna codes: their spellings and their hierarchy."""

import re
import unicodedata

from kg_pir.errors import InputError

SCHEMES = ("ipc", "cpc", "locarno", "nice", "vienna")
NICE_CLASSES, VIENNA_CATEGORIES = 45, 29

_CODE = re.compile(r"([A-HY])\s?([\dO]\s?[\dOIl])\s?([A-Za-z])\s*([\dOIl]{1,4})\s*/\s*(\d{2,6})")
# Before 2006, offices left the slash out and padded instead: "G06F 1516" is 15/16, and "B60R  900" is 9/00.
_PADDED = re.compile(r"([A-H])(\d\d)([A-Z])([ \d]{2}\d| \d(?=\d\d$))(\d{2,4})\s*")
_PREFIX = re.compile(r"([A-HY])(?:(\d\d)(?:([A-Z])(?:0*(\d{1,4})(?:[/-](\d{2,6}))?)?)?)?")
_LOOKALIKES = str.maketrans("OIl", "011", " ")


def find_codes(text: str) -> list[str]:
    """The IPC or CPC codes in a text, each as "G02B 13/00"."""
    padded = _PADDED.fullmatch(text)
    found = [padded.groups()] if padded else _CODE.findall(unicodedata.normalize("NFKC", text))
    return [
        f"{section}{class_.translate(_LOOKALIKES)}{subclass.upper()} {int(group.translate(_LOOKALIKES))}/{subgroup}"
        for section, class_, subclass, group, subgroup in found
    ]


def lineage(code: str) -> list[str]:
    """A code or the start of one, then all above it: G02B 13/04, G02B 13/00, G02B, G02, G. Empty if it is neither."""
    match = _PREFIX.fullmatch(re.sub(r"\s", "", code).upper())
    if not match:
        return []
    section, class_, subclass, group, subgroup = (part or "" for part in match.groups())
    levels = [section, section + class_, section + class_ + subclass]
    if group:
        levels += [f"{levels[-1]} {group}/00", f"{levels[-1]} {group}/{subgroup or '00'}"]
    return list(dict.fromkeys(reversed(levels)))


def find_locarno(text: str) -> list[str]:
    """The Locarno class in a text, as "14-02"."""
    return [
        f"{class_}-{subclass}" for class_, subclass in re.findall(r"(?<![\d(])([0-3]\d)\s?-?\s?(\d\d)(?![\d)])", text)
    ][:1]


def nice_classes(text: str) -> tuple[str, ...]:
    """The classes of goods and services in a list such as "Class 009, 35-37", each as "9"."""
    found: list[str] = []
    for first, last in re.findall(r"(\d{1,9})(?:\s*[-–]\s*(\d{1,9}))?", re.sub(r"\.0\b", "", text)):
        if not 1 <= int(first) <= int(last or first) <= NICE_CLASSES:
            raise InputError(f"{text!r} is no list of Nice classes, which run from 1 to {NICE_CLASSES}")
        found += map(str, range(int(first), int(last or first) + 1))
    return tuple(dict.fromkeys(found))


def vienna_codes(text: str) -> tuple[str, ...]:
    """The codes of figurative elements in a list such as "26.01.03; A5.5.20, 270501", each as "26.1.3"."""
    found = []
    for code in re.findall(r"\d+(?:[.-]\d+)*", text):
        packed = code.isdigit() and len(code) in (4, 5, 6)
        levels = re.findall(r"\d\d", code.zfill(len(code) + len(code) % 2)) if packed else re.split("[.-]", code)
        if len(levels) > 3 or max(map(len, levels)) > 2 or not 1 <= int(levels[0]) <= VIENNA_CATEGORIES:
            raise InputError(f"{code!r} is no Vienna code, such as 26.1.3; a spreadsheet may have made a date of one")
        found.append(".".join(str(int(level)) for level in levels))
    return tuple(dict.fromkeys(found))


def places_above(scheme: str, code: str) -> list[str]:
    """A code of any scheme, as the readers give it, then all above it."""
    if scheme in ("nice", "vienna"):
        return [code.rsplit(".", dropped)[0] for dropped in range(code.count(".") + 1)]
    return [code, code[:2]] if scheme == "locarno" else lineage(code)
