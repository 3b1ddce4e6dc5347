"""The topic of a prior-art search, from a stored document or from a reading of one that is not stored."""

import datetime
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from pyoxigraph import NamedNode, Store

from kg_pir.descriptors.versions import MEANING, VERSIONS
from kg_pir.errors import QueryError
from kg_pir.graph.access import resolved, subjects_of, values_of
from kg_pir.graph.meanings import texts_of
from kg_pir.graph.terms import bytes_of, classification_node, minted
from kg_pir.graph.vocabulary import PIR, RDF
from kg_pir.indexes.dossiers import day_of, place_of
from kg_pir.model import Document, Text, Topic
from kg_pir.notation.codes import lineage
from kg_pir.notation.words import content_stems, form_of
from kg_pir.query.images import QueryImages

# The fields that are searched, and the letters that stand for them in a term's name, as in A_en_valve.
FIELDS = {"title": "T", "abstract": "A", "claims": "C"}


def terms_of(texts: Mapping[str, Sequence[Text]]) -> Counter[str]:
    """A topic with neither abstract nor claims has the start of its description for an abstract."""
    texts = dict(texts)
    if not (texts.get("abstract") or texts.get("claims")):
        texts["abstract"] = [Text(text.value[:5000], text.language) for text in texts.get("description", ())]
    terms = Counter[str]()
    for name, letter in FIELDS.items():
        for text in texts.get(name, ()):
            start = f"{letter}_{(form := form_of(text.language))}_"
            terms.update(map(start.__add__, content_stems(text.value, form)))
    return terms


def _latest(day: int, partial: bool) -> int:
    """A partial date is stored as its first day. A cut must take its last, or it would hide something citable."""
    return day and day + partial * (365 if datetime.date.fromordinal(day).timetuple().tm_yday == 1 else 30)


def _stored(graph: Store, document: Any) -> Topic:
    def values(predicate: NamedNode) -> list[Any]:
        return values_of(graph, document, predicate)

    names = sorted(subjects_of(graph, PIR.document, document), key=str)
    figures = [
        {
            name: value
            for name in ("embedding", "keypoints")
            for literal in values_of(graph, figure, PIR[name])
            if (value := bytes_of(literal, VERSIONS[name]))
        }
        for figure in names
    ]
    return Topic(
        terms=dict(terms_of(texts_of(graph, document))),
        meaning=next((bytes_of(value, MEANING) for value in values(PIR.meaning)), None),
        places=sorted({place_of(node) for node in values(PIR.classifiedUnder) if isinstance(node, NamedNode)}),
        filed=_latest(day_of(values(PIR.filingDate)), PIR.filingDate in values(PIR.partialDate)),
        priority=day_of([*values(PIR.priorityDate), *values(PIR.filingDate)]),
        kin=[
            node.value
            for node in (document, *values(PIR.application), *values(PIR.priority))
            if isinstance(node, NamedNode)
        ],
        figures={name.value: own for name, own in zip(names, figures, strict=True) if own},
    )


def topic_of(graph: Store, private: QueryImages, term: Any) -> Topic:
    if isinstance(term, NamedNode) and (topic := private.find_topic(term.value)):
        return topic
    document = resolved(graph, term) if isinstance(term, NamedNode) else None
    if not document or PIR.Document not in values_of(graph, document, RDF.type):
        raise QueryError(f"{term} is no document of the store, nor a topic that was sent to it")
    return _stored(graph, document)


def texts_in(document: Document) -> dict[str, Sequence[Text]]:
    description = [Text("\n".join(document.description), document.language)] if document.description else []
    return {
        "title": document.titles,
        "abstract": document.abstracts,
        "claims": document.claims,
        "description": description,
    }


def topic_from(document: Document, base: str, meaning: bytes | None, figures: dict[str, dict[str, bytes]]) -> Topic:
    dates = [date for date in (document.filed, *(claim.date for claim in document.priorities)) if date]
    days = {date: datetime.date.fromisoformat(date.day).toordinal() for date in dates}
    applications = filter(None, [document.application, *(claim.number for claim in document.priorities)])
    numbers = [str(document.number), document.number.stem] if document.number else [document.file_hash[:32]]
    return Topic(
        terms=dict(terms_of(texts_in(document))),
        meaning=meaning,
        places=sorted(
            {
                place_of(classification_node(base, "ipc", place))
                for code in document.ipc + document.cpc
                for place in lineage(code)
            }
        ),
        filed=_latest(days[document.filed], document.filed.partial) if document.filed else 0,
        priority=min(days.values(), default=0),
        kin=[
            *(minted(base, "document", name).value for name in numbers if name),
            *(minted(base, "application", name).value for name in applications),
        ],
        figures=figures,
    )


def family_of(graph: Store, topic: Topic) -> set[Any]:
    """The stored documents that are the topic, or of its family."""
    kin = [resolved(graph, node) or node for node in map(NamedNode, topic.kin)]
    near = {
        *kin,
        *(
            document
            for node in kin
            for link in (PIR.application, PIR.priority)
            for document in subjects_of(graph, link, node)
        ),
    }
    families = {family for document in near for family in values_of(graph, document, PIR.family)}
    return near.union(*(subjects_of(graph, PIR.family, family) for family in families))
