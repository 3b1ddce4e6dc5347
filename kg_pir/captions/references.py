"""Finds where a text names figures: "FIG. 3", "Figs. 1 and 2", "Figuren 3a bis 3c", "図1"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kg_pir.notation import labels

_WORD = (
    r"(?<![A-Za-z])(?i:F\s?[I1l]\s?G(?:ur(?:en|es|e)?|s)?|Abb(?:ildung(?:en)?)?)\s?[.,]?|[图図圖]|"
    r"(?<![\uac00-\ud7a3])도(?:면)?"
)
_LETTER = r"\s?\(\s?[A-Za-z]\s?\)|[A-Za-z](?![A-Za-z])|\s[B-H](?![\w-])(?=\s?(?:[,;.]|is|and|sho|ill|dep))"
_LABEL = rf"\d{{1,3}}(?!\d)(?:{_LETTER}|bis\b|\.\d\d?(?![\d.]))?'?|{labels.ROMAN}\b"
# The look ahead only spares trying the words at every place, which is most of the time that a description takes.
_FIRST = re.compile(rf"(?=[Ff][\sIiİı1Ll]|[Aa][Bb]|[图図圖도])(?:{_WORD})\s?(?:Nos?\.\s?)?({_LABEL})")
_NEXT = re.compile(
    r"\s?(?:(?P<to>[-–—~〜～]|to\b|through\b|thru\b|bis\b|à|至|から|乃至|내지)|(?:[,、]\s?)?(?:and\b|und\b|et\b|&|和|及び|および|및)|[,、])\s?"
    rf"(?P<word>{_WORD})?\s?(?:(?P<label>{_LABEL})(?![.,]\d)|(?P<letter>\([A-Za-z]\)|[A-Z](?![\w'])|(?<=[-–,])[a-z]\b))"
)
# How a paragraph names a patent's only figure, or a view of a Hague design.
_UNNUMBERED = re.compile(
    r"(?i)(?:(?:the|die|la) )?(?:(?:sole|single|only|einzige|seule) )?fig(?:ure?|\.)(?: unique| of the "
    r"drawings?)?(?= [a-z]{2,} )(?! [ivx]+ )"
    r"|(?P<hague>[1-9]\d?\.[1-9]\d?)(?= ?[:)] ?[a-z]| is )"
)


class Reference(NamedTuple):
    start: int
    end: int
    labels: tuple[str, ...]


def find_references(text: str) -> Iterator[Reference]:
    position = 0
    if alone := _UNNUMBERED.match(text):
        position = alone.end()
        yield Reference(0, position, (alone["hague"] or "1",))
    while first := _FIRST.search(text, position):
        named, position = ["1" if first[1] == "I" else labels.normal(first[1])], first.end()
        while more := _NEXT.match(text, position):
            number, letter, _ = labels.parts(named[-1])
            label = labels.normal(more["label"] or f"{number}{more['letter']}")
            # In "FIG. 2, 14 denotes a lever", and in "FIG. 3, A is ...", what follows the comma is no figure.
            numeral = not more["word"] and not more["to"] and labels.parts(label)[0] > number + 6
            backwards = labels.parts(label) <= labels.parts(named[-1])
            if numeral or (more["letter"] and not letter) or (backwards and not more["word"]):
                break
            named += labels.span(named[-1], label)[1:] if more["to"] else [label]
            position = more.end()
        yield Reference(first.start(), position, tuple(dict.fromkeys(named)))
