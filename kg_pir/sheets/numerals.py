"""Picks the reference numerals out of the writing on a sheet."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from kg_pir.sheets.lettering import Word

NUMERAL = re.compile(r"[A-Za-z]{0,3}[1-9]\d{0,3}(?:[A-Za-z]{1,2}\d?|[-.]\d{1,2})?'{0,2}")
# What the end of a leader line is read as.
_LEADER = "-—–_~.,:;/\\|()[]{}<>^`*=+一√→←↑↓ "
_PRIMES = str.maketrans({"’": "'", "′": "'", "‘": "'", "”": "''", '"': "''"})


def _signs(text: str) -> list[str]:
    """The numerals that a word consists of, or none if any of it is something else."""
    text = unicodedata.normalize("NFKC", text.translate(_PRIMES)).strip(_LEADER)
    text = re.sub(r"(?<=\d)[Oo](?![a-z])|(?<=\d)[Oo](?=\d)", "0", re.sub(r"^[Il](?=\d)|(?<=\d)[Il](?=\w)", "1", text))
    signs = [sign.strip(_LEADER) for sign in re.split(r"[\s,;()/~]+", text)]
    signs = [sign for sign in signs if sign]
    return signs if all(NUMERAL.fullmatch(sign) for sign in signs) else []


def _separated(word: Word) -> Iterator[Word]:
    """Each numeral of a word, with its share of the word's box."""
    signs, upright, start = _signs(word.text), word.box.turned(word.rotation), 0
    pitch = upright.width / (len(" ".join(signs)) or 1)
    for sign in signs:
        own = upright._replace(left=upright.left + start * pitch, right=upright.left + (start + len(sign)) * pitch)
        yield replace(word, text=sign, box=own.turned(-word.rotation % 360))
        start += len(sign) + 1


def find_numerals(words: Sequence[Word]) -> list[Word]:
    found = [sign for word in words if word.confidence > 0.7 for sign in _separated(word)]
    sure = [word.height for word in found if len(word.text) > 1 and word.confidence > 0.9 and set(word.text) != {"1"}]
    if not sure:
        sure = [word.height for word in found if word.confidence > 0.95 and word.text != "1"]
    if not sure:
        return []
    usual = float(np.median(sure))

    def fits(word: Word) -> bool:
        # Any dash reads as 1 and any hook as 7, so a lone digit must be just the size of the other numerals.
        doubtful = len(word.text) == 1 or set(word.text) == {"1"}
        ratio = word.height / usual
        return 0.82 < ratio < 1.2 and word.confidence > 0.9 if doubtful else 0.55 < ratio < 2

    return [word for word in found if fits(word)]
