"""Ingestion: files are read page by page on every core, and filed in the graph in batches of whole documents."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from kg_pir import extraction
from kg_pir.descriptors.choice import Choice, choose, kept_names
from kg_pir.errors import InputError, KgPirError
from kg_pir.graph.folder import Folder
from kg_pir.graph.steps import release
from kg_pir.merging import stem_of
from kg_pir.model import Delivery, Document, Picture
from kg_pir.processes import Limits, Pool, Worker
from kg_pir.readers import fulltext, markup
from kg_pir.readers.inputs import Input, Walk, size_of
from kg_pir.report import Outcome
from kg_pir.settings import MEGABYTE, Settings

# A batch is filed when it is this old, in seconds, or holds this many documents.
BATCH_SECONDS, BATCH_DOCUMENTS = 10, 300
# Tasks for each worker that may be under way or done ahead of the oldest, which bounds memory.
LOOKAHEAD = 16


@dataclass
class _Job:
    """One input on its way through."""

    source: Input
    outcome: Outcome
    digest: str = ""
    way: str = ""  # under which name, and as what, the file is read
    pages: list[extraction.PageReading] = field(default_factory=list)
    descriptors: dict[str, dict[str, bytes]] = field(default_factory=dict)


@dataclass(frozen=True)
class _Step:
    """A task of a job or, with no future, the job's end."""

    job: _Job
    weight: float = 0.0
    future: "Future[Any] | None" = None


class Ingestion:
    def __init__(
        self,
        folder: Folder,
        settings: Settings,
        kind: str,
        jobs: int,
        is_filed: Callable[[str, str], bool],
        keep_image: Callable[[str, Picture], None],
        deliver: Callable[[Delivery], None],
        progress: Callable[[float, str], None],
        recognises: bool = True,
    ) -> None:
        self._folder, self._settings, self._kind, self._jobs = folder, settings, kind, jobs
        self._is_filed, self._deliver, self._progress = is_filed, deliver, progress
        self._pool, self._threads = Pool(jobs), ThreadPoolExecutor(jobs)
        self._keep_image, self._recognises = keep_image, recognises
        self._descriptors = kept_names(settings)
        self._limits = Limits.of("page", settings)
        self._counter = Worker()  # of its own, or counting a file's pages would wait behind every page in the queue
        self._batch, self._batch_started = Delivery(), time.monotonic()

    @cached_property
    def _choice(self) -> Choice:
        """Not before there is a page to read, since it may fetch a model."""
        chosen = choose(self._descriptors, self._settings)
        return replace(chosen, is_mark=self._kind == "trademarks", recognises=self._recognises)

    def _submit(self, function: Callable[..., Any], *arguments: object) -> "Future[Any]":
        return self._threads.submit(self._pool.call, self._limits, function, *arguments)

    def _tasks(self, job: _Job) -> Iterator[_Step]:
        source = job.source
        job.digest, job.way = source.digest(), f"{source.name} as {self._kind} {source.number or ''}".strip()
        if self._is_filed(job.digest, job.way):
            job.outcome.status = "unchanged"
        elif source.kind == "text":
            size = source.path.stat().st_size
            for block in markup.blocks(source.path, self._settings.document_megabytes * MEGABYTE):
                yield _Step(job, source.weight * len(block) / size, self._submit(fulltext.read_block, block))
        else:
            count = self._counter.call(self._limits, extraction.count_pages, source.kind, source.path)
            if not count:
                raise InputError("it has no pages")
            for number in range(1, count + 1):
                task = self._submit(
                    extraction.read_page, source.kind, source.path, number, self._kind != "patents", self._choice
                )
                yield _Step(job, source.weight / count, task)

    def _steps(self, paths: Iterable[Path]) -> Iterator[_Step]:
        walk = Walk(self._settings.archive_expansion, self._folder.path)
        for source in (source for path in paths for source in walk(path)):
            job = _Job(source, Outcome(source.shown, "read" if source.kind else "ignored"))
            try:
                if source.problem:
                    raise InputError(source.problem)
                if source.kind:
                    yield from self._tasks(job)
            except (KgPirError, OSError) as error:
                job.outcome.problems.append(str(error))
            yield _Step(job, 0 if job.outcome.status == "read" else source.weight)

    def _add(self, job: _Job, document: Document) -> None:
        document = replace(
            document,
            file_name=job.source.name,
            file_hash=job.digest,
            is_trademark=self._kind == "trademarks",
            release=release(),
        )
        batch = self._batch.documents
        due = len(batch) >= BATCH_DOCUMENTS or time.monotonic() - self._batch_started > BATCH_SECONDS
        # The files of a package come one after another, and are published together.
        if due and batch and stem_of(batch[-1]) != stem_of(document):
            self._file_batch()
        self._batch.documents.append(document)
        self._batch.descriptors.update((image, job.descriptors[image]) for image in document.images)
        job.outcome.count(document)

    def _file_batch(self) -> None:
        if self._batch.documents or self._batch.sources:
            self._deliver(self._batch)
        self._batch, self._batch_started = Delivery(), time.monotonic()

    def _collect(self, job: _Job, future: "Future[Any]") -> None:
        try:
            result = future.result()
        except KgPirError as error:
            if job.source.kind != "text":
                job.pages.append(extraction.PageReading(extraction.Verdict.TEXT, None, {}))
            job.outcome.problems.append(f"page {len(job.pages)}: {error}" if len(job.pages) > 1 else str(error))
            return
        if isinstance(result, extraction.PageReading):
            for digest, picture in result.pictures.items():
                self._keep_image(digest, picture)
                job.descriptors[digest] = picture.descriptors
            job.pages.append(replace(result, pictures={}))
            return
        for document in result:
            if isinstance(document, Document):
                self._add(job, document)
            else:
                job.outcome.problems.append(str(document))

    def _finish(self, job: _Job) -> None:
        outcome, source = job.outcome, job.source
        if len(job.pages) > len(outcome.problems):
            self._add(job, extraction.assemble(source.kind or "", source.name, source.number, job.pages))
        if outcome.problems:
            outcome.status = "partly read" if outcome.documents else "refused"
        elif outcome.status == "read":
            self._batch.sources.append((job.digest, job.way))

    def run(self, paths: list[Path]) -> list[Outcome]:
        total, done, outcomes = max(1, sum(map(size_of, paths))), 0.0, []
        steps, ahead = self._steps(paths), deque[_Step]()
        try:
            while True:
                while len(ahead) < LOOKAHEAD * self._jobs and (step := next(steps, None)):
                    ahead.append(step)
                if not ahead:
                    break
                step = ahead.popleft()
                if step.future:
                    self._collect(step.job, step.future)
                else:
                    self._finish(step.job)
                    outcomes.append(step.job.outcome)
                done += step.weight
                self._progress(min(1.0, done / total), step.job.source.name)
            self._file_batch()
        finally:
            self._threads.shutdown(wait=False, cancel_futures=True)
            self._pool.close()
            self._counter.stop()
        return outcomes
