"""Parses captions with spaCy: viewpoint, depicted object, and the class that the ontology's cue phrases give."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import spacy
from spacy.matcher import PhraseMatcher
from spacy.tokens import Doc

from kg_pir.captions import grammar
from kg_pir.captions.dependencies import DependencyParser
from kg_pir.captions.extraction import VERB, Statement
from kg_pir.captions.references import find_references
from kg_pir.model import Caption, Cue

_LEAD = re.compile(
    rf"[\s,.:：】\])-]*(?:{VERB}[\s,]*)?(?:(?:\w+ly|in schematic form)\b,?\s+(?=an?\b|the\b))?(?:respectively,?\s*)?",
    re.I,
)
_PRIOR_ART = re.compile(
    r"prior.art|related art|conventional|\ba known\b|stand der technik|herkömmlich|art antérieur|従来|现有技术|종래",
    re.I,
)
_RESPECTIVELY = re.compile(r"respectively|beziehungsweise|bzw\.|respectivement")
_ASIAN = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"
# The confidence of a class, by whether its cue names the picture itself, and whether it is a strong one.
CONFIDENCE = {(True, True): 0.95, (True, False): 0.6, (False, True): 0.7, (False, False): 0.4}
# Tokens after the words that name the picture.
CUE_REACH = 12


@dataclass(frozen=True)
class _Match:
    cue: Cue
    words: str
    start: int
    end: int


def _spaced(text: str) -> str:
    """Chinese, Japanese and Korean cues match sign by sign, so that no word splitter is needed."""
    return re.sub(rf"([{_ASIAN}])", r" \1 ", text)


class CaptionParser:
    def __init__(self, cues: Sequence[Cue], dependency_parser: DependencyParser | None = None) -> None:
        self._nlp = spacy.blank("en")
        for elided in ("d'", "l'"):
            self._nlp.tokenizer.add_special_case(elided, [{"ORTH": elided}])  # type: ignore[union-attr]
        self._dependency_parser = dependency_parser
        self._matcher = PhraseMatcher(self._nlp.vocab, attr="LOWER")
        self._cues = {}
        for n, cue in enumerate(cues):
            # Hyphens are a matter of taste, and any noun may come in the plural.
            spellings = {cue.phrase, cue.phrase.replace(" ", "-"), cue.phrase.replace("-", " ")}
            spellings |= {
                spelling + ending
                for spelling in spellings
                for ending in ("s", "en", "n")[: 3 if cue.language == "de" else 1]
            }
            self._matcher.add(str(n), [self._tokens(spelling) for spelling in spellings])
            self._cues[self._nlp.vocab.strings[str(n)]] = cue

    def _tokens(self, text: str) -> Doc:
        return self._nlp.make_doc(re.sub(r"\b([dl])['’](?=\w)", r"\1' ", " ".join(_spaced(text).split())))

    def _classify(self, doc: Doc, head: int) -> tuple[_Match, float] | None:
        asian = bool(re.search(f"[{_ASIAN}]", doc.text))
        matches = [
            _Match(self._cues[key], doc[start:end].text.replace(" ", "" if asian else " "), start, end)
            for key, start, end in self._matcher(doc)
        ]
        matches = [
            m
            for m in matches
            if not any(o.start <= m.start and m.end <= o.end and o.end - o.start > m.end - m.start for o in matches)
        ]

        # Far into a caption, a cue is about the invention rather than the picture.
        matches = [match for match in matches if asian or match.start < head + CUE_REACH]

        def standing(match: _Match) -> tuple[float, int, int]:
            # Where there is no "a view of", the first words name the picture; in Asian captions, the last do.
            in_head = match.end > len(doc) - 8 if asian else match.start < (head or 5)
            return CONFIDENCE[in_head, not match.cue.weak], match.cue.precedence if in_head else 0, -match.start

        best = max(matches, key=standing, default=None)
        return (best, standing(best)[0]) if best else None

    def parse(self, label: str, statement: Statement, language: str | None = None) -> Caption:
        text = statement.text
        lead = _LEAD.match(text, statement.body)
        body = text[lead.end() if lead else statement.body :]
        doc = self._tokens(body)
        words = [token.lower_.replace(" ", "") for token in doc]
        asian = bool(re.search(f"[{_ASIAN}]", body))
        dependencies = (
            self._dependency_parser([token.text for token in doc], language) if self._dependency_parser else ()
        )
        each = len(statement.labels) if _RESPECTIVELY.search(text) else 1
        views = [] if asian else grammar.viewpoints(doc, words, each)
        phrases = [view.text for view in views]
        head = grammar.head_end(words)
        classified = self._classify(doc, head)
        if len(views) > 1:
            own = views[statement.labels.index(label)]
            noun = "" if own[-1].lower_ in grammar.VIEW_NOUNS else " " + doc[head - 1].text
            phrases = [(own.text + noun).removesuffix("s")]
            classified = self._classify(self._tokens(phrases[0]), head) or classified
        thing = None if asian else grammar.depicted(doc, words, dependencies)
        caption = Caption(
            label=label,
            text=text,
            viewpoints=tuple(phrases),
            depicts=(re.sub(r"\b([dl]') ", r"\1", thing.text),) if thing else (),
            refers_to=tuple(
                dict.fromkeys(other for found in find_references(body) for other in found.labels if other != label)
            ),
            prior_art=bool(_PRIOR_ART.search(body)),
            dependencies=dependencies,
        )
        if not classified:
            return caption
        match, confidence = classified
        return replace(caption, category=match.cue.category, cue=match.words, confidence=confidence)
