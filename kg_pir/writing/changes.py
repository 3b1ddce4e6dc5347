"""What the writer does to the graph for a delivery of readings, and for each kind of task."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec
from pyoxigraph import NamedNode, Store

from kg_pir import tasks
from kg_pir.captions.dependencies import parse_with_stanza
from kg_pir.captions.description import describe_drawings
from kg_pir.descriptors.versions import MEANING, VERSIONS
from kg_pir.errors import NotFoundError, UsageError
from kg_pir.graph import corrections, extensions, ontology
from kg_pir.graph.access import held, subjects_of, values_of
from kg_pir.graph.classifying import Classifier, Move
from kg_pir.graph.concepts import Thesaurus
from kg_pir.graph.derived import Descriptors, drop_descriptors, set_descriptors
from kg_pir.graph.filing import Filing
from kg_pir.graph.folder import Folder
from kg_pir.graph.meanings import give_meanings
from kg_pir.graph.recognising import file_recognitions
from kg_pir.graph.removal import remove_document
from kg_pir.graph.steps import classifier_version, record_step
from kg_pir.graph.terms import bytes_of, iri, source_mark
from kg_pir.graph.vocabulary import CORRECTIONS, PIR, PROV, PROVENANCE, RDF
from kg_pir.model import Delivery, Recognition
from kg_pir.settings import Settings


class Changes:
    """One write."""

    def __init__(self, graph: Store, folder: Folder, settings: Settings) -> None:
        self._graph, self._folder, self._settings, self._base = graph, folder, settings, folder.base()
        self.touched: set[Any] | None = ontology.install(graph)  # None if the indexes must be rebuilt
        self.unused_images: set[str] = set()  # to delete once the write is published

    def _touch(self, subjects: Iterable[Any]) -> None:
        if self.touched is not None:
            self.touched.update(subjects)

    def _classify(self, figures: Iterable[Any], former: ontology.Hierarchy | None = None) -> list[Move]:
        classifier = Classifier(self._graph, ontology.Hierarchy(self._graph))
        moves = classifier.classify(sorted(figures, key=str), former)
        for document in classifier.documents:
            if values_of(self._graph, document, PIR.record, PROVENANCE):
                record_step(self._graph, self._base, document, "Classifying", [classifier_version()])
        self._touch(classifier.touched)
        return moves

    def _filing(self, descriptors: Descriptors) -> Filing:
        parser = parse_with_stanza if self._settings.dependency_parses else None
        return Filing(self._graph, self._base, partial(describe_drawings, parser=parser), descriptors)

    def _finish(self, filing: Filing) -> None:
        self._touch(filing.touched)
        self._classify(filing.figures)
        Thesaurus(self._graph).link(filing.figures)
        give_meanings(self._graph, filing.reworded, self._settings)

    def file(self, delivery: Delivery) -> None:
        filing = self._filing(delivery.descriptors)
        filing.file(delivery.documents)
        self._graph.extend(source_mark(self._base, *source) for source in delivery.sources)
        self._finish(filing)

    def _extend(self, name: str, triples: str | None) -> dict[str, Any]:
        graph, former = self._graph, ontology.Hierarchy(self._graph)
        changed = extensions.replace(graph, name, triples)
        self._touch(quad.subject for quad in changed)
        moves = self._classify(extensions.affected(graph, former, changed), former)
        linked = Thesaurus(graph).link_all() if extensions.has_concepts(changed) else None
        return {"name": name, "moves": moves, "figures_with_concepts": linked}

    def _figure(self, name: str) -> NamedNode:
        return held(self._graph, iri(name), PIR.Figure)

    def _correct(self, task: tasks.Correct) -> dict[str, str]:
        from kg_pir.writing.recutting import Corrector  # with the image libraries

        graph = self._graph
        figures = list(dict.fromkeys(map(self._figure, [task.figure, *task.values * (task.kind == "merge")])))
        records = [
            record
            for owner in values_of(graph, figures[0], PIR.document)
            for record in values_of(graph, owner, PIR.record, PROVENANCE)
        ]
        if not records:
            raise UsageError(f"{figures[0]} was imported without its readings: change it by a SPARQL update")
        corrector = Corrector(graph, self._folder, self._settings)
        correction = replace(corrector.correction(task, figures), name=f"{time.time_ns():x}")
        node = corrections.record(graph, self._base, records[0], correction, figures, task.author)
        filing = self._filing(corrector.descriptors)
        filing.restate(records[0], filing.readings(records[0]), (figures[0], corrections.PROPERTIES[task.kind]))
        self._finish(filing)
        figure = filing.moved.get(figures[0].value) or figures[0].value
        if task.kind == "class" and (recognition := corrector.recognition(NamedNode(figure))):
            self._file_recognitions({figure: recognition})
        return {"correction": node.value, "figure": figure}

    def _file_recognitions(self, recognitions: Mapping[str, Recognition]) -> None:
        file_recognitions(self._graph, filing := self._filing({}), recognitions)
        self._finish(filing)

    def _undo(self, task: tasks.Undo) -> None:
        graph, node = self._graph, iri(task.correction)
        if not (records := values_of(graph, node, PIR.record, CORRECTIONS)):
            raise NotFoundError(f"the store has no correction {task.correction}")
        if values_of(graph, node, PROV.invalidatedAtTime, CORRECTIONS):
            raise UsageError("that correction has been undone already")
        corrections.withdraw(graph, self._base, node, task.author)
        filing = self._filing({})
        filing.restate(records[0], filing.readings(records[0]))
        self._finish(filing)

    def _remove(self, task: tasks.RemoveDocument) -> None:
        filing = self._filing({})
        self.unused_images = remove_document(self._graph, filing, iri(task.document))
        self._finish(filing)

    def _rebuild(self, task: tasks.Rebuild) -> int:
        drop_descriptors(self._graph, VERSIONS.keys() - task.descriptors)
        self.touched, graph = None, self._graph
        documents = subjects_of(graph, RDF.type, PIR.Document)
        kept = [
            bytes_of(value, MEANING)
            for document in documents
            for value in values_of(graph, document, PIR.meaning)[:1] or [None]
        ]
        stale = [
            document
            for document, value in zip(documents, kept, strict=True)
            if bool(value) != (MEANING.name in task.descriptors)
        ]
        give_meanings(graph, stale, replace(self._settings, descriptors=tuple(task.descriptors)))
        Thesaurus(self._graph).link_all()
        return len(self._classify(subjects_of(self._graph, PIR.proposedCategory, None)))

    def run(self, task: tasks.Task) -> Any:
        match task:
            case tasks.AddExtension():
                return msgspec.to_builtins(self._extend(task.name, task.triples))
            case tasks.RemoveExtension():
                return msgspec.to_builtins(self._extend(task.name, None))
            case tasks.Correct():
                return self._correct(task)
            case tasks.Undo():
                return self._undo(task)
            case tasks.RemoveDocument():
                return self._remove(task)
            case tasks.SetDescriptors():
                self._touch(figures := set_descriptors(self._graph, task.descriptors))
                return len(self._classify(figures))
            case tasks.SetRecognitions():
                return self._file_recognitions(task.recognitions)
            case tasks.Rebuild():
                return self._rebuild(task)
