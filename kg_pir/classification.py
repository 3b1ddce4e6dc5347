"""IPC, CPC and Locarno codes: their spellings and their hierarchy."""

import re
import unicodedata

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
