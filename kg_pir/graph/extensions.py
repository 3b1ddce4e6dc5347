"""Curators' extensions of the ontology: checking them, keeping them, and finding the figures that they may move."""

import graphlib
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from typing import Any
from urllib.parse import quote

import pyoxigraph as ox

from kg_pir.errors import InputError, NotFoundError
from kg_pir.graph import ontology
from kg_pir.graph.access import add_all, placed, remove_all, resolved, subjects_of
from kg_pir.graph.ontology import Hierarchy
from kg_pir.graph.teaching import lessons, like_any, looks_of
from kg_pir.graph.vocabulary import DEFAULT, EXTENSIONS, OWL, PIR, RDF, RDFS, SKOS, short

_TEACHING = {PIR.example, PIR.counterExample, PIR.threshold}
_FOR_CLASSES = {PIR.cue, PIR.weakCue, PIR.precedence, *_TEACHING}


def _parsed(triples: str) -> set[ox.Quad]:
    try:
        quads = set(ox.parse(triples, ox.RdfFormat.N_TRIPLES, rename_blank_nodes=True))
    except SyntaxError as error:
        raise InputError(error.msg) from None
    narrower = [quad for quad in quads if quad.predicate == SKOS.narrower and isinstance(quad.object, ox.NamedNode)]
    quads |= {ox.Quad(quad.object, SKOS.broader, quad.subject) for quad in narrower}
    subclasses = {q.subject for q in quads if q.predicate == RDFS.subClassOf and isinstance(q.subject, ox.NamedNode)}
    quads |= {ox.Quad(class_, RDF.type, OWL.Class) for class_ in subclasses}
    # SKOS says that whatever is broader or narrower is a concept, and schemes often leave it at that.
    related = {term for quad in quads if quad.predicate == SKOS.broader for term in (quad.subject, quad.object)}
    labelled = {quad.subject for quad in quads if quad.predicate == SKOS.prefLabel}
    return quads | {ox.Quad(concept, RDF.type, SKOS.Concept) for concept in related & labelled}


def _cycles(graph: ox.Store, link: ox.NamedNode, kind: str) -> Iterator[str]:
    above = defaultdict(list)
    for quad in graph.quads_for_pattern(None, link, None, DEFAULT):
        above[short(quad.subject)].append(short(quad.object))
    try:
        graphlib.TopologicalSorter(above).prepare()
    except graphlib.CycleError as error:
        yield f"these {kind} lie under one another in a cycle: {' > '.join(error.args[1])}"


def _unknown_terms(quads: Collection[ox.Quad]) -> Iterator[str]:
    known = {quad.subject for quad in (*ontology.shipped(), *quads)}
    used = {term for quad in quads for term in (quad.predicate, quad.object) if isinstance(term, ox.NamedNode)}
    for term in sorted((term for term in used - known if term.value.startswith(PIR.iri)), key=str):
        near = get_close_matches(short(term), list(map(short, known)), 1, 0.75)
        yield f"{short(term)} is not in the ontology" + "".join(f"; did you mean {name}?" for name in near)


def _structure(graph: ox.Store, hierarchy: Hierarchy) -> Iterator[str]:
    """Of all extensions, since one may build on another."""
    for name in names(graph):
        for quad in graph.quads_for_pattern(None, None, None, name):
            parent = quad.object
            if quad.predicate == RDFS.subClassOf and isinstance(parent, ox.NamedNode) and parent != OWL.Thing:
                is_own = parent.value.startswith(PIR.iri)
                if not is_own and not resolved(graph, parent) and quad.subject.value not in hierarchy.parents:  # type: ignore[union-attr]
                    yield f"{short(quad.subject)} has the unknown parent {short(parent)}"
            if quad.predicate in _FOR_CLASSES and getattr(quad.subject, "value", "") not in hierarchy.parents:
                yield f"{short(quad.subject)} has a {short(quad.predicate)}, but is not a class under pir:Figure"


def _values(graph: ox.Store, quads: Collection[ox.Quad]) -> Iterator[str]:
    for quad in quads:
        value, said = quad.object, f"the {short(quad.predicate)} {short(quad.object)} of {short(quad.subject)}"
        datatype = value.datatype if isinstance(value, ox.Literal) else None
        if quad.predicate in (PIR.cue, PIR.weakCue) and not (datatype and re.search(r"\w", value.value)):  # type: ignore[union-attr]
            yield f"{said} is no phrase"
        elif quad.predicate == PIR.precedence and not (datatype and re.fullmatch(r"[+-]?\d{1,9}", value.value)):  # type: ignore[union-attr]
            yield f"{said} is no whole number"
        elif quad.predicate == PIR.threshold and not (datatype and re.fullmatch(r"0?\.\d+|1(\.0*)?", value.value)):  # type: ignore[union-attr]
            yield f"{said} is no number between 0 and 1"
        elif quad.predicate in (PIR.example, PIR.counterExample):
            figure = None if datatype else resolved(graph, value)
            if not figure or not len(looks_of(graph, [figure])):
                yield f"{said} is no figure with an embedding (`kg-pir reindex` adds those)"


def _claimed_twice(hierarchy: Hierarchy, quads: Collection[ox.Quad]) -> Iterator[str]:
    def plain(phrase: str) -> str:
        return " ".join(phrase.casefold().replace("-", " ").split())

    claims = defaultdict(set)
    for cue in hierarchy.cues:
        claims[plain(cue.phrase), cue.weak].add(short(ox.NamedNode(cue.category)))
    new = {(plain(q.object.value), q.predicate == PIR.weakCue) for q in quads if q.predicate in (PIR.cue, PIR.weakCue)}  # type: ignore[union-attr]
    for claim in sorted(new):
        if len(claims[claim]) > 1:
            yield f'the cue "{claim[0]}" is claimed by {" and ".join(sorted(claims[claim]))}'


def names(graph: ox.Store) -> list[ox.NamedNode]:
    return [
        name for name in graph.named_graphs() if isinstance(name, ox.NamedNode) and name.value.startswith(EXTENSIONS)
    ]


def replace(graph: ox.Store, name: str, triples: str | None) -> set[ox.Quad]:
    """Puts these triples in the place of the extension of this name, or removes it. Gives the statements that came
    to or left the default graph. It raises once the graph is changed, so the write must then be dropped."""
    own = ox.NamedNode(EXTENSIONS + quote(name, safe=""))
    if triples is None and not graph.contains_named_graph(own):
        raise NotFoundError(f"the store has no extension {name!r}")
    new = set() if triples is None else _parsed(triples) - set(ontology.shipped())
    if triples is not None and not new:
        raise InputError("it says nothing that the ontology does not say already")
    # What the graph held before the extension came is not the extension's to take away.
    old = {placed(quad, DEFAULT) for quad in graph.quads_for_pattern(None, None, None, own)}
    graph.remove_graph(own)
    others = names(graph)

    def is_anothers(quad: ox.Quad) -> bool:
        return any(placed(quad, other) in graph for other in others)

    gone, came = {quad for quad in old - new if not is_anothers(quad)}, {quad for quad in new if quad not in graph}
    held = [quad for quad in new if quad in came or quad in old or is_anothers(quad)]
    remove_all(graph, gone)
    add_all(graph, [*came, *(placed(quad, own) for quad in held)])
    hierarchy = Hierarchy(graph)
    problems = [
        *_unknown_terms(new),
        *_cycles(graph, RDFS.subClassOf, "classes"),
        *_cycles(graph, SKOS.broader, "concepts"),
        *_structure(graph, hierarchy),
        *_values(graph, came),
    ]
    if problems := list(dict.fromkeys(problems or _claimed_twice(hierarchy, came))):
        lead = "another extension builds on it" if triples is None else "nothing was changed"
        raise InputError(
            f"{lead}: " + "; ".join(problems[:10]) + f"; and {len(problems) - 10} more" * (len(problems) > 10)
        )
    return gone | came


def has_concepts(changed: Collection[ox.Quad]) -> bool:
    labels = (SKOS.prefLabel, SKOS.altLabel, SKOS.hiddenLabel)
    return any(quad.predicate in labels or quad.object == SKOS.Concept for quad in changed)


def affected(graph: ox.Store, former: Hierarchy, changed: Collection[ox.Quad]) -> set[Any]:
    """The figures whose class may be another now."""
    now, figures = Hierarchy(graph), set[Any]()
    moved = [name for name in {*former.parents, *now.parents} if former.lineage(name) != now.lineage(name)]
    taught = set(subjects_of(graph, PIR.example, None))
    if any(quad.predicate in _TEACHING for quad in changed) or not taught.isdisjoint(map(ox.NamedNode, moved)):
        figures.update(like_any(graph, lessons(graph, now)))
        for name in taught | {quad.subject for quad in changed if quad.predicate in _TEACHING}:
            figures.update(subjects_of(graph, PIR.proposedCategory, name))
    for name in map(ox.NamedNode, moved):
        figures.update(subjects_of(graph, RDF.type, name), subjects_of(graph, PIR.correctedCategory, name))
    # A caption that a cue matches holds its longest word, less an ending that a plural may change.
    words = {
        max(re.findall(r"\w+", cue.phrase.lower()) or [""], key=len).removesuffix("y")
        for cue in set(former.cues) ^ set(now.cues)
    }
    if words:
        sought = re.compile(
            "|".join(" ?".join(map(re.escape, word)) if not word.isascii() else re.escape(word) for word in words)
        )
        captions = graph.quads_for_pattern(None, PIR.caption, None, DEFAULT)
        figures.update(quad.subject for quad in captions if sought.search(getattr(quad.object, "value", "").lower()))
    return figures
