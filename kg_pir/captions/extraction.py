"""Picks each figure's caption out of a description."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from kg_pir.captions.references import Reference, find_references

VERB = (
    r"(?:(?:\w+ly|each|also|further|together|both|all|schematisch|jeweils)\s+)*"
    r"(?:is|are|shows?|illustrates?|depicts?|represents?|presents?|provides?|displays?|describes?|comprises?|gives?|"
    r"sets? forth|demonstrates?|contains?|plots?|lists?|outlines?|constitutes?|indicates?|discloses?|"
    r"ist|sind|zeig(?:t|en)|stell(?:t|en)|veranschaulich(?:t|en)|"
    r"est|sont|montre(?:nt)?|représente(?:nt)?|illustre(?:nt)?)\b"
)
_OPENS_CAPTION = re.compile(rf"\W*(?:{VERB}|(?:an?|eine?[nmr]?|une?)\s)|[】\]:：]|\s?[是为為示は은는]", re.IGNORECASE)
_BEFORE_CAPTION = re.compile(
    r"(?i)(?:^\W*|[.;:。；]\s*|,\s*(?=\w)|\bwhich\s)(?:(?:and|und|et|while),?\s+)?(?:(?:die|la|les|the)\s+)?[【\[]?$"
)
_SENTENCE_END = re.compile(
    r"(?<!\bFig)(?<!\bFIG)(?<!\bFIGS)(?<!\bFigs)(?<!e\.g)(?<!i\.e)(?<!\bNo)(?<!\bAbb)\.\s+(?=[A-Z])|。"
)
_TAIL = re.compile(r"(?i)(?:[\s,;；【\[]|\b(?:and|und|et|while|die|la|les|the)\b)+$")
# Characters. A caption that runs on is cut at the end of a sentence.
LONGEST = 700


class Statement(NamedTuple):
    """A caption, with the labels that it is for and the place at which its own words begin."""

    labels: tuple[str, ...]
    text: str
    body: int


def statement_of(caption: str) -> Statement:
    """A caption that stands alone, with or without its "FIG. 1"."""
    first = next(iter(find_references(caption[:100])), None)
    return Statement(first.labels, caption, first.end) if first and first.start < 2 else Statement((), caption, 0)


def _after_debris(paragraph: str, reference: Reference) -> bool:
    """Whether only a line number or a misread mark keeps the reference from starting a sentence."""
    return bool(
        re.search(
            r"(?:[.;:,] ?(?:and )?|DRAWINGS? )[\W\d]{0,8}$",
            "." * (reference.start < 9) + paragraph[max(0, reference.start - 20) : reference.start],
        )
    )


def _statements(paragraph: str, references: Sequence[Reference], listed: bool) -> Iterator[Statement]:
    openings = []
    for reference in references:
        before = _BEFORE_CAPTION.search(paragraph, max(0, reference.start - 16), reference.start)
        opens = _OPENS_CAPTION.match(paragraph, reference.end)
        # Old and German lists drop the verb: "Fig. 2, a plan; Fig. 3 einen Schnitt".
        in_list = listed and before and (before.start() == 0 or before[0][0] == ";")
        if in_list or (opens and (before or _after_debris(paragraph, reference))):
            openings.append(reference)
    for reference, following in zip(openings, [*openings[1:], None], strict=False):
        start = reference.start - (paragraph[reference.start - 1 : reference.start] in ("【", "["))
        text = paragraph[start : following.start if following else None]
        body = reference.end - start
        ends = [match.start() + 1 for match in _SENTENCE_END.finditer(text, body + 3)]
        if ends and (not listed or len(text) > LONGEST):
            text = text[: ends[0]]
        text = _TAIL.sub("", text[: 3 * LONGEST])
        if len(text) > body + 2:
            yield Statement(reference.labels, text, body)


def find_captions(
    paragraphs: Sequence[str], marked: Sequence[str], find: Callable[[str], Iterable[Reference]] = find_references
) -> dict[str, Statement]:
    """The caption of each label. `marked` is the brief description of the drawings, where the format marks it."""
    texts = [*marked, *paragraphs]
    references = [list(find(text)) for text in texts]
    leads = [bool(found) and found[0].start < 6 for found in references]
    best: dict[str, tuple[int, Statement]] = {}
    for i, text in enumerate(texts):
        in_run = leads[i] and len(text) < LONGEST and (any(leads[max(0, i - 1) : i]) or any(leads[i + 1 : i + 2]))
        statements = list(_statements(text, references[i], i < len(marked) or in_run))
        rank = 0 if i < len(marked) else 1 if in_run or len(statements) > 2 else 2
        for statement in statements:
            for label in statement.labels:
                if label not in best or rank < best[label][0]:
                    best[label] = (rank, statement)
    return {label: statement for label, (_, statement) in best.items()}
