"""The tasks that only read, as a query worker does them."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from pyoxigraph import Store

from kg_pir import tasks
from kg_pir.descriptors.versions import VERSIONS
from kg_pir.graph.access import held, values_of
from kg_pir.graph.ontology import Hierarchy
from kg_pir.graph.terms import bytes_of, iri
from kg_pir.graph.vocabulary import DEFAULT, PIR
from kg_pir.indexes.view import View
from kg_pir.notation.chemistry import depiction
from kg_pir.query.execution import newest
from kg_pir.query.images import QueryImages


def _undescribed(graph: Store, names: list[str]) -> dict[str, list[str]]:
    """For the IRI of each picture, the descriptors that a figure of it lacks."""
    lacking = defaultdict(set)
    for quad in graph.quads_for_pattern(None, PIR.image, None, DEFAULT):
        for name in VERSIONS.keys() & names:
            values = [bytes_of(value, VERSIONS[name]) for value in values_of(graph, quad.subject, PIR[name])]
            if not (values and all(values)):
                lacking[quad.object.value].add(name)  # type: ignore[union-attr]
    return {image: sorted(own) for image, own in lacking.items()}


def _explanation(graph: Store, name: str) -> dict[str, Any]:
    from kg_pir.graph.classifying import Classifier  # spaCy takes a second to load

    classifier, figure = Classifier(graph, Hierarchy(graph)), held(graph, iri(name), PIR.Figure)
    facts = classifier.facts(figure)
    decision, by_hand = classifier.decision(figure, facts), classifier.persons_word(facts) is not None
    return {
        "figure": figure.value,
        "class": next((term.value for term in facts.get(PIR.category, ())), None),
        "reason": "a person said so" if by_hand else decision.reason,
        "caption": next((text.value for text in facts.get(PIR.caption, ())), None),
        "machine": {"class": decision.category, "confidence": decision.confidence, "reason": decision.reason},
        "cue": decision.suggestion and dict(zip(("class", "words", "confidence"), decision.suggestion, strict=True)),
        "looks": [{"class": category, "probability": share} for category, share in decision.looks],
    }


def _about_candidates(view: View, task: tasks.ListEvidence | tasks.DrawMap, private: QueryImages) -> Any:
    from kg_pir.priorart.topics import topic_of

    topic, documents = topic_of(view.graph, private, iri(task.topic)), list(map(iri, task.documents))
    if isinstance(task, tasks.ListEvidence):
        from kg_pir.priorart.evidence import evidence

        return evidence(view, topic, documents)
    from kg_pir.priorart.mapping import mapped

    return mapped(view, topic, documents, task.fields, task.clusters)


def inquire(path: Path, task: tasks.Task, private: QueryImages) -> Any:
    """Each kind of task imports what it alone needs, since most of that is slow to load."""
    graph = newest(path).graph
    match task:
        case tasks.ListEvidence() | tasks.DrawMap():
            return _about_candidates(newest(path), task, private)
        case tasks.ListUndescribed():
            return _undescribed(graph, task.descriptors)
        case tasks.ListUnrecognised():
            from kg_pir.graph.recognising import unread

            return unread(graph)
        case tasks.DrawMolecule():
            return depiction(task.smiles)
        case tasks.ExplainClass():
            return _explanation(graph, task.figure)
        case tasks.SuggestCues():
            from kg_pir.graph.suggestions import uncovered_phrases

            return uncovered_phrases(graph, task.limit)
        case tasks.Validate():
            from kg_pir.graph.validation import violations

            return violations(graph)
