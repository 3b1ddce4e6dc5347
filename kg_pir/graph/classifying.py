"""Decides a figure's class from what the graph holds of it: a person's word, its caption, and its embedding."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from pyoxigraph import Literal, NamedNode, Quad, Store

from kg_pir.captions.cues import CueReader, Suggestion
from kg_pir.descriptors.layouts import looks_in
from kg_pir.descriptors.versions import EMBEDDING
from kg_pir.graph.access import add_all, values_of
from kg_pir.graph.ontology import Hierarchy
from kg_pir.graph.teaching import Lesson, lessons
from kg_pir.graph.terms import bytes_of, decimal_literal
from kg_pir.graph.vocabulary import DEFAULT, PIR, RDF
from kg_pir.recognisers import classes

# What this step states, of a figure and of its caption's parse.
STATED = (PIR.category, PIR.categoryConfidence, PIR.proposedCategory, PIR.looksLike, PIR.suggests, PIR.decidingWords)
# A caption this sure is believed whatever the pixels say. One as sure as the second is, if pixels cannot tell its
# class.
DECISIVE, CREDIBLE = 0.9, 0.7
DESIGN_PATENT = Suggestion(PIR.TechnicalDrawing.value, "", 0.6)
_cue_reader = lru_cache(maxsize=2)(CueReader)


@dataclass(frozen=True)
class Decision:
    category: str
    confidence: float
    reason: str
    suggestion: Suggestion | None = None
    looks: tuple[tuple[str, float], ...] = ()  # the likeliest classes by the pixels alone


@dataclass(frozen=True)
class Move:
    figure: str
    old: str | None
    new: str | None
    reason: str


def _shown_chemical(facts: dict[NamedNode, list[Any]], hint: Suggestion | None) -> str | None:
    """Why a figure whose caption does not decide is a chemical structure, whatever it looks like."""
    if hint and hint.confidence >= CREDIBLE:
        return None
    if PIR.molfile in facts:
        return "it came as a MOL file"
    if PIR.textPage in facts:
        return "it was found as a structure on a page of text"
    return "a molecule was read from it" if PIR.molecule in facts else None


class Classifier:
    def __init__(self, graph: Store, hierarchy: Hierarchy) -> None:
        self._graph, self._hierarchy = graph, hierarchy
        self._cues, self._lessons = _cue_reader(hierarchy.cues), lessons(graph, hierarchy)
        self._visible = [PIR[name].value for name in classes.class_names()]
        self._is_design = lru_cache(1000)(self._has_design_number)
        self._related = lru_cache(None)(self._related_classes)
        self.touched: set[Any] = set()
        self.documents: set[Any] = set()  # of the figures classified

    def _has_design_number(self, document: Any) -> bool:
        return any(number.value.startswith("USD") for number in values_of(self._graph, document, PIR.number))

    def _related_classes(self, category: str) -> np.ndarray:
        """Which of the classes that pixels can tell lie above or below this one."""
        is_under = self._hierarchy.is_under
        return np.array([is_under(category, other) or is_under(other, category) for other in self._visible])

    def _fused(self, hint: Suggestion | None, odds: np.ndarray | None) -> Decision:
        said = f'the caption says "{hint.words}"' if hint and hint.words else "the document is a design patent"
        if odds is None:
            return (
                Decision(hint.category, hint.confidence, said) if hint else Decision(PIR.Figure.value, 0, "no evidence")
            )
        related = self._related(hint.category) if hint else np.zeros(len(odds), bool)
        if hint and hint.confidence >= (DECISIVE if related.any() else CREDIBLE):
            return Decision(hint.category, min(hint.confidence, 0.5 + odds[related].sum() + (not related.any())), said)
        odds = odds * np.where(related, 1 / (1 - hint.confidence) if hint else 1, 1)
        best, confidence = self._visible[odds.argmax()], min(0.99, odds.max() / odds.sum())
        if hint and related[odds.argmax()]:
            narrower = hint.category if self._hierarchy.is_under(hint.category, best) else best
            return Decision(narrower, confidence, f"{said}, and the picture agrees")
        return Decision(best, confidence, "the picture looks like one" + f", although {said}" * bool(hint))

    def _may_teach(self, lesson: Lesson, hint: Suggestion | None) -> bool:
        """Looks do not overrule a caption that names a class in another branch, or one below the class taught."""
        hierarchy = self._hierarchy
        if not hint or hint.confidence < DECISIVE or hierarchy.is_under(lesson.category, hint.category):
            return True
        in_branch = any(hierarchy.is_under(hint.category, parent) for parent in hierarchy.parents[lesson.category])
        return in_branch and not hierarchy.is_under(hint.category, lesson.category)

    def decision(self, figure: Any, facts: dict[NamedNode, list[Any]]) -> Decision:
        """The machine's own. `facts` are the values of the figure's properties."""
        label = next((label.value for label in facts.get(PIR.label, ())), None)
        captions = (self._cues.suggestion(text.value, label) for text in sorted(facts.get(PIR.caption, ()), key=str))
        suggestion = next(filter(None, captions), None)
        hint = suggestion or (DESIGN_PATENT if any(map(self._is_design, facts.get(PIR.document, ()))) else None)
        value = next((bytes_of(literal, EMBEDDING) for literal in facts.get(PIR.embedding, ())), None)
        look = looks_in([value or b""])
        odds = None if not value else classes.probabilities(look)[0]
        decided = self._fused(hint, odds)
        if reason := _shown_chemical(facts, hint):
            decided = Decision(PIR.ChemicalStructure.value, DECISIVE, reason)
        if PIR.Trademark in facts.get(RDF.type, ()):
            decided = Decision(PIR.Trademark.value, 1, "it was ingested as a trademark")
        taught = [
            (1.0 if figure in lesson.examples else lesson.likeness(look)[0], lesson.category)
            for lesson in (self._lessons if value else ())
            if figure in lesson.examples or self._may_teach(lesson, suggestion)
        ]
        likeness, category = max(taught, default=(0, ""))
        if likeness and not (decided.confidence > likeness and decided.category == category):
            decided = Decision(category, min(1, likeness + 0.2), "the picture is like the examples of that class")
        looks = (
            () if odds is None else tuple((self._visible[i], round(float(odds[i]), 3)) for i in np.argsort(-odds)[:3])
        )
        return replace(decided, confidence=round(float(decided.confidence), 2), suggestion=suggestion, looks=looks)

    def facts(self, figure: Any) -> dict[NamedNode, list[Any]]:
        facts: dict[NamedNode, list[Any]] = {}
        for quad in self._graph.quads_for_pattern(figure, None, None, DEFAULT):
            facts.setdefault(quad.predicate, []).append(quad.object)
        return facts

    def persons_word(self, facts: dict[NamedNode, list[Any]]) -> list[Any] | None:
        """The category that a correction or a SPARQL update has given, or None if the machine's stands."""
        if corrected := [
            term for term in facts.get(PIR.correctedCategory, ()) if term.value in self._hierarchy.parents
        ]:
            return corrected
        present = facts.get(PIR.category, [])
        return present if present != facts.get(PIR.proposedCategory, []) else None

    def _statements(
        self, figure: Any, facts: dict[NamedNode, list[Any]], decision: Decision, former: Hierarchy
    ) -> Iterator[tuple[Any, NamedNode, list[Any], list[Any]]]:
        """Subject, property, present values and wanted values."""
        by_hand = self.persons_word(facts)
        category = [NamedNode(decision.category)] if by_hand is None else by_hand
        # A category that differs from this is a person's, unless it came by a correction, which may be undone.
        proposed = category if PIR.correctedCategory in facts else [NamedNode(decision.category)]
        was = [*facts.get(PIR.category, ()), *facts.get(PIR.proposedCategory, ())]
        stale = {above for term in was for above in former.lineage(term.value)} - {PIR.Figure, PIR.Trademark}
        types = [term for term in facts.get(RDF.type, ()) if term not in stale]
        wanted = {
            PIR.category: category,
            PIR.proposedCategory: proposed,
            PIR.categoryConfidence: [decimal_literal(decision.confidence if by_hand is None else 1)] * bool(category),
            PIR.looksLike: [NamedNode(name) for name, _ in decision.looks[:1]],
            RDF.type: types + [above for term in category for above in self._hierarchy.lineage(term.value)],
        }
        yield from ((figure, predicate, facts.get(predicate, []), values) for predicate, values in wanted.items())
        said = decision.suggestion
        for parse in facts.get(PIR.parse, ()):
            language = next((caption.language for caption in facts.get(PIR.caption, ())), None)
            for predicate, values in (
                (PIR.suggests, [NamedNode(said.category)] if said else []),
                (PIR.decidingWords, [Literal(said.words, language=language)] if said else []),
            ):
                yield parse, predicate, values_of(self._graph, parse, predicate), values

    def classify(self, figures: Iterable[Any], former: Hierarchy | None = None) -> list[Move]:
        """Restates the class of each. `former` is the hierarchy by which they were last classified, if it has
        changed."""
        moves, added = [], list[Quad]()
        for figure in figures:
            if PIR.Figure not in (facts := self.facts(figure)).get(RDF.type, ()):
                continue
            decision = self.decision(figure, facts)
            self.documents.update(facts.get(PIR.document, ()))
            for subject, predicate, present, wanted in self._statements(
                figure, facts, decision, former or self._hierarchy
            ):
                if (old := set(present)) == (new := set(wanted)):
                    continue
                for value in old - new:
                    self._graph.remove(Quad(subject, predicate, value))
                added += [Quad(subject, predicate, value) for value in new - old]
                if predicate == RDF.type:
                    self.touched.add(figure)
                elif predicate == PIR.category:
                    before, after = (next((term.value for term in terms), None) for terms in (present, wanted))
                    moves.append(Move(figure.value, before, after, decision.reason))
        add_all(self._graph, added)
        return moves
