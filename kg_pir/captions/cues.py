"""The class that a caption suggests, by the ontology's cue phrases."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from spacy.matcher import PhraseMatcher

from kg_pir.captions import grammar
from kg_pir.captions.extraction import statement_of
from kg_pir.captions.parsing import ASIAN, body_of, own_view, tokenizer, tokens
from kg_pir.model import Cue

# The confidence of a class, by whether its cue names the picture itself, and whether it is a strong one.
CONFIDENCE = {(True, True): 0.95, (True, False): 0.6, (False, True): 0.7, (False, False): 0.4}
# Tokens after the words that name the picture.
CUE_REACH = 12


class Suggestion(NamedTuple):
    category: str
    words: str
    confidence: float


@dataclass(frozen=True)
class _Match:
    cue: Cue
    start: int
    end: int


class CueReader:
    def __init__(self, cues: Sequence[Cue]) -> None:
        vocabulary = tokenizer().vocab
        self._matcher, self._cues = PhraseMatcher(vocabulary, attr="LOWER"), {}
        for n, cue in enumerate(cues):
            # Hyphens are a matter of taste, and any noun may come in the plural.
            spellings = {cue.phrase, cue.phrase.replace(" ", "-"), cue.phrase.replace("-", " ")}
            endings = {"de": ("s", "e", "en", "n"), "fr": ("s", "x")}.get((cue.language or "")[:2], ("s", "es"))
            spellings |= {spelling + ending for spelling in spellings for ending in endings}
            spellings |= {re.sub(r"(?<=[^aeiou])ys$", "ies", spelling) for spelling in spellings}
            self._matcher.add(str(n), list(map(tokens, spellings)))
            self._cues[vocabulary.strings[str(n)]] = cue
        # Captions repeat, above all in design patents.
        self._of_body = lru_cache(10_000)(self._best)

    def _best(self, body: str) -> Suggestion | None:
        asian = bool(re.search(f"[{ASIAN}]", body))
        doc = tokens(body if asian else " ".join(body.split()[: grammar.LONGEST_VIEWPOINT + 2 * CUE_REACH]))
        head = grammar.head_end([token.lower_ for token in doc[: grammar.LONGEST_VIEWPOINT + 2]])
        matches = [_Match(self._cues[key], start, end) for key, start, end in self._matcher(doc)]
        matches = [
            m
            for m in matches
            if not any(o.start <= m.start and m.end <= o.end and o.end - o.start > m.end - m.start for o in matches)
        ]
        # Far into a caption, a cue is about the invention rather than the picture.
        matches = [match for match in matches if asian or match.start < head + CUE_REACH]
        if not matches:
            return None

        def standing(match: _Match) -> tuple[float, int, int]:
            # Where there is no "a view of", the first words name the picture; in Asian captions, the last do.
            in_head = match.end > len(doc) - 8 if asian else match.start < (head or 5)
            return CONFIDENCE[in_head, not match.cue.weak], match.cue.precedence if in_head else 0, -match.start

        best = max(matches, key=standing)
        confidence = standing(best)[0]
        while narrower := [m for m in matches if not m.cue.weak and best.cue.category in m.cue.broader]:
            best = max(narrower, key=standing)
        return Suggestion(
            best.cue.category, doc[best.start : best.end].text.replace(" ", "" if asian else " "), confidence
        )

    def suggestion(self, caption: str, label: str | None) -> Suggestion | None:
        statement = statement_of(caption)
        view = own_view(statement, label)
        return (self._of_body(view) if view else None) or self._of_body(body_of(statement))
