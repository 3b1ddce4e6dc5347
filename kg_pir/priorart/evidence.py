"""Why a document is a candidate: the terms that it shares with the topic, its best passage, and figures that match."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pyoxigraph import NamedNode

from kg_pir.graph.access import subjects_of, values_of
from kg_pir.graph.meanings import texts_of
from kg_pir.graph.vocabulary import PIR
from kg_pir.indexes.dossiers import place_of
from kg_pir.indexes.view import View
from kg_pir.model import Text, Topic
from kg_pir.notation.words import content_stems, form_of, spellings
from kg_pir.priorart import drawings, terms

SHOWN_TERMS, SHOWN_PAIRS = 10, 3
# The likeness from which a pair of figures is worth showing.
NOTABLE = 0.1
# Characters: the most of one text that is searched for a passage, and the longest passage.
READ, PASSAGE = 30_000, 400


def _passages(texts: Mapping[str, Sequence[Text]]) -> Iterator[tuple[str, str, str]]:
    """Field, language's form and text of each sentence, or piece of a long one."""
    for name, own in texts.items():
        for text in sorted(own, key=str):
            for sentence in re.split(r"(?<=[a-z)\d][.;。])\s+|\n", text.value[:READ]):
                yield from (
                    (name, form_of(text.language), piece.strip())
                    for piece in re.findall(rf".{{1,{PASSAGE}}}(?:\s|$)|.{{{PASSAGE}}}", sentence)
                )


def _words(view: View, sought: dict[str, float], document: Any) -> dict[str, Any]:
    texts, best, shared = texts_of(view.graph, document), (0.0, ("", "", "")), dict[str, tuple[str, str]]()
    for passage in _passages(texts):
        name, form, text = passage
        held = {f"{form}_{stem}" for stem in content_stems(text, form)} & sought.keys()
        if (weight := sum(sought[term] for term in sorted(held))) > best[0]:
            best = weight, passage
        shared |= {term: (form, text) for term in held - shared.keys() if name != "description"}
    name, form, text = best[1]
    first = [term for term in sought if term in shared][:SHOWN_TERMS]
    return {
        "terms": [
            spellings(shared[term][1], shared[term][0]).get(term.partition("_")[2], [term.partition("_")[2]])[0].lower()
            for term in first
        ],
        "passage": text or None,
        "field": name or None,
        "words": [
            word
            for stem, words in spellings(text, form or "en").items()
            if f"{form}_{stem}" in sought
            for word in words
        ],
    }


def picture_of(view: View, figure: str) -> dict[str, str | None]:
    def value(predicate: NamedNode) -> str | None:
        return next((term.value for term in values_of(view.graph, NamedNode(figure), predicate)), None)

    return (
        {"iri": figure, "label": value(PIR.label), "image": value(PIR.image)}
        if ":" in figure
        else {"iri": None, "label": figure, "image": None}
    )


def first_picture(view: View, document: Any) -> str | None:
    figures = sorted(
        subjects_of(view.graph, PIR.document, document), key=lambda figure: (len(str(figure)), str(figure))
    )
    return next((image.value for figure in figures for image in values_of(view.graph, figure, PIR.image)), None)


def evidence(view: View, topic: Topic, documents: Sequence[NamedNode]) -> list[dict[str, Any]]:
    sought, pairs, found = terms.telling(view, topic.terms), drawings.matching_figures(view, topic), []
    for document in documents:
        places = sorted(
            {*map(place_of, values_of(view.graph, document, PIR.classifiedUnder))} & set(topic.places),
            key=lambda place: (len(place), not place.endswith("-00"), place),
        )
        notable = [pair for pair in pairs.get(document, ())[:SHOWN_PAIRS] if pair.likeness >= NOTABLE]
        found.append(
            _words(view, sought, document)
            | {
                "code": places[-1].replace("-", "/") if places and len(places[-1]) > 1 else None,
                "image": first_picture(view, document),
                "figures": [
                    {
                        "likeness": pair.likeness,
                        "ours": picture_of(view, pair.ours),
                        "theirs": picture_of(view, pair.theirs),
                    }
                    for pair in notable
                ],
            }
        )
    return found
