"""Finds the phrases by which captions often name their picture, and which no class covers."""

import re
from collections import Counter, defaultdict
from functools import lru_cache
from typing import Any

from pyoxigraph import Literal, Store

from kg_pir.captions import grammar
from kg_pir.captions.cues import CueReader
from kg_pir.captions.extraction import statement_of
from kg_pir.captions.parsing import ASIAN, body_of, tokens
from kg_pir.graph.access import values_of
from kg_pir.graph.classifying import CREDIBLE
from kg_pir.graph.ontology import Hierarchy
from kg_pir.graph.vocabulary import DEFAULT, PIR

# Words, counted back from the one that names the picture, as in "light intensity map".
LONGEST_PHRASE = 3
_FILLERS = re.compile(
    r"an?|the|another|further|one|first|second|third|examples?|same|die|der|das|l[ea]s?|exemplary|simplified|eine?n?|une?"
)


def uncovered_phrases(graph: Store, limit: int) -> list[dict[str, Any]]:
    """From the most frequent down, each with the number of figures and of documents, and a caption that has it."""
    reader = CueReader(Hierarchy(graph).cues)

    @lru_cache(10_000)
    def phrase_of(body: str) -> str:
        words = [token.lower_ for token in tokens(body[:200])]
        end = grammar.head_end(words) or next(
            (i for i, word in enumerate(words) if word in grammar.LINKS | grammar.ENDS or word in ".,;"), 0
        )
        own = [word for word in words[:end] if not _FILLERS.fullmatch(word) and (word.isalpha() or word == "-")]
        phrase = " ".join(own[-LONGEST_PHRASE - own.count("-") * 2 :]).replace(" - ", "-").strip("- ")
        phrase = re.sub(f"(?<=[{ASIAN}]) (?=[{ASIAN}])", "", phrase)
        said = reader.suggestion(body, None)
        return "" if said and (said.confidence >= CREDIBLE or said.words.lower() == phrase) else phrase

    figures, documents, examples = Counter[str](), defaultdict[str, set[Any]](set), dict[str, str]()
    for quad in graph.quads_for_pattern(None, PIR.caption, None, DEFAULT):
        if isinstance(quad.object, Literal) and (phrase := phrase_of(body_of(statement_of(quad.object.value)))):
            figures[phrase] += 1
            documents[phrase].update(values_of(graph, quad.subject, PIR.document))
            examples.setdefault(phrase, quad.object.value)
    ranked = sorted(
        (phrase for phrase in figures if figures[phrase] > 1), key=lambda p: (-len(documents[p]), -figures[p], p)
    )
    return [
        {"phrase": phrase, "figures": figures[phrase], "documents": len(documents[phrase]), "caption": examples[phrase]}
        for phrase in ranked[:limit]
    ]
