"""Figure labels in their normal form ("4A", "IV"), shared by the sheets and the text."""

import re

ROMAN = r"(?:X{1,3}(?:IX|IV|V?I{0,3})|IX|IV|VI{0,3}|I{1,3})"
# Figures. A longer range is a misreading, not a list.
LONGEST_RANGE = 200
_PARTS = re.compile(r"(\d*)(\.\d+|[A-Z]*)(.*)")
_ROMANS = [
    tens + ones
    for tens in ("", "X", "XX", "XXX")
    for ones in ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
]


def normal(printed: str) -> str:
    """ "4 (a)" is "4A", and "04" is "4"."""
    label = re.sub(r"[\s()（）]", "", printed).upper().replace("′", "'").replace("’", "'")
    return re.sub(r"^0+(?=\d)|(?<=\d)[-.](?=[A-Z]$)", "", label)


def parts(label: str) -> tuple[int, str, str]:
    """Number, letter (or the ".2" of a Hague design's 1.2) and the rest. Labels sort by this."""
    if label in _ROMANS:
        return _ROMANS.index(label), "", ""
    match = _PARTS.match(label)
    assert match
    return int(match[1] or 0), match[2].rjust(3) if "." in match[2] else match[2], match[3]


def span(first: str, last: str) -> list[str]:
    """The labels from one to the other: 3A to C, 3A to 3C, or 1 to 4."""
    (start, start_letter, _), (end, end_letter, _) = parts(first), parts(last)
    if len(start_letter) == len(end_letter) == 1 and end in (0, start) and start_letter < end_letter:
        return [f"{start}{chr(code)}" for code in range(ord(start_letter), ord(end_letter) + 1)]
    if first in _ROMANS and last in _ROMANS:
        return _ROMANS[start : end + 1] or [first]
    if start < end <= start + LONGEST_RANGE:
        return [first, *map(str, range(start + 1, end)), last]
    return [first]


def members(label: str) -> list[str]:
    """The figures that a label on a sheet stands for: "1A-D" is four."""
    first, dash, last = label.partition("-")
    return span(first, last) if dash and last[-1:].isalpha() else [label]
