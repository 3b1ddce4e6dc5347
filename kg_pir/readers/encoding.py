"""Bytes to text."""

import re
import unicodedata


def decoded(data: bytes) -> str:
    from bs4.dammit import UnicodeDammit  # slow to load, and most commands read no text

    return (UnicodeDammit(data, user_encodings=["utf-8"]).unicode_markup or "").removeprefix("\ufeff")


def usual_forms(text: str) -> str:
    """Ligatures and wide or narrow forms as ordinary letters. All of NFKC would turn 10³ into 103."""
    return re.sub("[\\ufb00-\\ufb06\\uff01-\\uff9f]+", lambda match: unicodedata.normalize("NFKC", match[0]), text)


def is_svg(head: str) -> bool:
    """By the start of a file."""
    return head.lstrip("\ufeff \r\n\t").startswith("<") and bool(re.search(r"<(!DOCTYPE\s+|\w{1,9}:)?svg\b", head))
