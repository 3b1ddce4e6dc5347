"""Recognises a figure label in what OCR or a text layer gives."""

import re
import unicodedata
from typing import NamedTuple

from kg_pir.notation import labels

_WORD = re.compile(r"f\W?i\W?g(?:ur[ae]?|ura)?s?|abb(?:ildung)?|[图図圖]|도\s*면?|фиг", re.IGNORECASE)
_NUMBER = re.compile(
    rf"[\s._\-,:·=~—'*]*(?:no\W*)?(?:(?P<number>(?-i:{labels.ROMAN})(?!\w)|\d[\dilo]{{0,2}}(?![a-z]{{2}})|\d{{1,3}}|[il|/!\]]\d{{0,2}}(?![a-z]{{2}}))"
    r"(?P<suffix>\s?\(\s?[a-z]\s?\)|[-. ]?[a-z](?:\s?-\s?\d*[a-z])?(?![a-z\d])|[-.]\d{1,2}(?!\d)|bis|')?)?",
    re.IGNORECASE,
)
# The recogniser knows no Hangul, but nothing else on a sheet is one sign and a number in square brackets.
_BRACKETED = re.compile(r"(?:\[\s*[^\d\s]{1,2}|\[5|[丘도王E])\s*(\d{1,2}[a-z]?)\s*\]|\[丘\s*(\d{1,2}[a-z]?)")
_REMARK = re.compile(
    r"prior\s*art|related\s*art|cont(inued|'?d)?|stand\s*der\s*technik|amended|new|[\W_]", re.IGNORECASE
)
_LOOKALIKES = str.maketrans("ilIL|/!]oO", "1111111100")


class LabelText(NamedTuple):
    label: str | None  # None where the word is there but its number is not
    certainty: float


def parse_label(text: str) -> LabelText | None:
    """The label that this line is, or None if it is anything else, such as a sentence that names a figure."""
    text = unicodedata.normalize("NFKC", text)
    if not (word := _WORD.search(text)):
        bracketed = _BRACKETED.fullmatch(text)
        return LabelText(labels.normal(bracketed[1] or bracketed[2]), 0.9) if bracketed else None
    match = _NUMBER.match(text, word.end())
    assert match
    before, after = _REMARK.sub("", text[: word.start()]), _REMARK.sub("", text[match.end() :])
    if len(before) > (1 if before.isalpha() else 3):
        return None
    if not (number := match["number"]):
        return LabelText(None, 0.5) if len(after) <= 2 and word[0].isascii() and word[0][0] in "Ff" else None
    if len(after) > 4 and (before or not number.isdigit()):
        return None
    certainty = (1.0 if number.isdigit() else 0.8 if number.isalpha() else 0.92) * (
        0.55 if len(after) > 4 else 0.9 if before or after else 1
    )
    if number in ("I", "II") or not re.fullmatch(labels.ROMAN, number):
        number = number.translate(_LOOKALIKES)
    label = labels.normal(number + (match["suffix"] or ""))
    return LabelText(label if label[0] != "0" else None, certainty)
