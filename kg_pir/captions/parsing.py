"""Parses captions with spaCy: the viewpoint, the depicted object, and the figures referred to."""

import re
from functools import cache
from typing import Any

import spacy
from spacy.tokens import Doc

from kg_pir.captions import grammar
from kg_pir.captions.dependencies import DependencyParser
from kg_pir.captions.extraction import VERB, Statement
from kg_pir.captions.references import find_references
from kg_pir.model import Caption

_LEAD = re.compile(
    rf"[\s,.:：】\])-]*(?:{VERB}[\s,]*)?(?:(?:\w+ly|in schematic form)\b,?\s+(?=an?\b|the\b))?(?:respectively,?\s*)?",
    re.I,
)
_PRIOR_ART = re.compile(
    r"prior.art|related art|conventional|\ba known\b|stand der technik|herkömmlich|art antérieur|従来|现有技术|종래",
    re.I,
)
_RESPECTIVELY = re.compile(r"respectively|beziehungsweise|bzw\.|respectivement")
ASIAN = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"


@cache
def tokenizer() -> Any:
    split: Any = spacy.blank("en").tokenizer
    for elided in ("d'", "l'"):
        split.add_special_case(elided, [{"ORTH": elided}])
    return split


def tokens(text: str) -> Doc:
    """Chinese, Japanese and Korean come sign by sign, so that no word splitter is needed."""
    spaced = " ".join(re.sub(rf"([{ASIAN}])", r" \1 ", text).split())
    return tokenizer()(re.sub(r"\b([dl])['’](?=\w)", r"\1' ", spaced))


def _words(doc: Doc) -> list[str]:
    return [token.lower_.replace(" ", "") for token in doc]


def body_of(statement: Statement) -> str:
    """The caption less its "FIG. 1 is"."""
    lead = _LEAD.match(statement.text, statement.body)
    return statement.text[lead.end() if lead else statement.body :]


def own_view(statement: Statement, label: str | None) -> str | None:
    """This figure's view, where a caption lists one for each of several figures."""
    if label not in statement.labels or len(statement.labels) < 2 or not _RESPECTIVELY.search(statement.text):
        return None
    words = _words(doc := tokens(body_of(statement)))
    if len(views := grammar.viewpoints(doc, words, len(statement.labels))) < 2:
        return None
    own = views[statement.labels.index(label)]
    noun = "" if own[-1].lower_ in grammar.VIEW_NOUNS else " " + doc[grammar.head_end(words) - 1].text
    return (own.text + noun).removesuffix("s")


def parse_caption(
    label: str, statement: Statement, language: str | None = None, dependency_parser: DependencyParser | None = None
) -> Caption:
    body = body_of(statement)
    words = _words(doc := tokens(body))
    asian = bool(re.search(f"[{ASIAN}]", body))
    dependencies = dependency_parser([token.text for token in doc], language) if dependency_parser else ()
    own = own_view(statement, label)
    thing = None if asian else grammar.depicted(doc, words, dependencies)
    return Caption(
        label=label,
        text=statement.text,
        viewpoints=(own,) if own else () if asian else tuple(view.text for view in grammar.viewpoints(doc, words, 1)),
        depicts=(re.sub(r"\b([dl]') ", r"\1", thing.text),) if thing else (),
        refers_to=tuple(
            dict.fromkeys(other for found in find_references(body) for other in found.labels if other != label)
        ),
        prior_art=bool(_PRIOR_ART.search(body)),
        dependencies=dependencies,
    )
