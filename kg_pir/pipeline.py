"""Ingestion: files are read page by page on every core, and filed in the graph in batches of whole documents."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from kg_pir.descriptors.choice import Choice, kept_names
from kg_pir.errors import ClusterError, InputError, KgPirError, LimitError, WorkerError
from kg_pir.graph.folder import Folder
from kg_pir.graph.steps import release
from kg_pir.ingestion import extraction
from kg_pir.ingestion.crew import Crew, LocalCrew, Pending
from kg_pir.ingestion.remote_files import FetchingWalk, Remote, located, weight_of
from kg_pir.model import Delivery, Document, Picture
from kg_pir.publications.merging import stem_of
from kg_pir.readers import fulltext, markup, register
from kg_pir.readers.inputs import Input
from kg_pir.recognisers.recognition import warn_if_lacking
from kg_pir.report import Outcome
from kg_pir.runtime.processes import Limits, Worker
from kg_pir.settings import MEGABYTE, Settings

# A batch is filed when it is this old, in seconds, or holds this many documents.
BATCH_SECONDS, BATCH_DOCUMENTS = 10, 300
# Tasks for each worker that may be under way or done ahead of the oldest, which bounds memory.
LOOKAHEAD = 16
# Bytes of input for each worker that those tasks may hold, in memory or as fetched and unpacked files.
LOOKAHEAD_BYTES = 64 * MEGABYTE
# A file is given up once it has cost this many workers, by crashing them or passing their limits.
MOST_LOSSES = 3
_UNREAD = extraction.PageReading(extraction.Verdict.TEXT, None, {})


@dataclass
class _Job:
    """One input on its way through."""

    source: Input
    outcome: Outcome
    digest: str = ""
    way: str = ""  # under which name, and as what, the file is read
    losses: int = 0
    pages: list[extraction.PageReading] = field(default_factory=list)
    descriptors: dict[str, dict[str, bytes]] = field(default_factory=dict)


@dataclass(frozen=True)
class _Step:
    """A task of a job or, with no future, the job's end."""

    job: _Job
    weight: float = 0.0
    future: Pending | None = None
    size: int = 0  # the bytes of input that are let go with it


def _crew(settings: Settings, jobs: int, cluster: str | None) -> Crew:
    if cluster is None:
        return LocalCrew(settings, jobs)
    from kg_pir.ingestion.cluster import ClusterCrew  # Dask is an extra

    return ClusterCrew(settings, cluster)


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
        cluster: str | None = None,
    ) -> None:
        self._folder, self._settings, self._kind = folder, settings, kind
        self._is_filed, self._deliver, self._progress = is_filed, deliver, progress
        self._keep_image, self._recognises = keep_image, recognises
        self._descriptors = kept_names(settings)
        self._limits = Limits.of("page", settings)
        self._counter = Worker()  # of its own, or counting a file's pages would wait behind every page in the queue
        self._batch, self._batch_started = Delivery(), time.monotonic()
        self._outcomes: list[Outcome] = []  # of the file of each document in the batch
        self._warned = False
        self._crew = _crew(settings, jobs, cluster)

    @cached_property
    def _choice(self) -> Choice:
        """Not before there is a page to read, since it may fetch a model."""
        chosen = self._crew.choose(self._descriptors)
        return replace(chosen, is_mark=self._kind == "trademarks", recognises=self._recognises)

    def _tasks(self, job: _Job) -> Iterator[_Step]:
        source, crew = job.source, self._crew
        job.digest, job.way = source.digest(), f"{source.name} as {self._kind} {source.number or ''}".strip()
        size = source.path.stat().st_size
        if source.kind == "table":
            job.way += f" of {register.images_digest(source.path)}"
        if self._is_filed(job.digest, job.way):
            job.outcome.status = "unchanged"
        elif source.kind == "table":  # here, where its images are
            self._take(job, self._counter.call(self._limits, register.read_register, source.path))
        elif source.kind == "molfile":
            yield _Step(
                job, source.weight, crew.submit(extraction.read_molfile, crew.share(source.path), source.number)
            )
        elif source.kind == "text":
            for block in markup.blocks(source.path, self._settings.document_megabytes * MEGABYTE):
                yield _Step(job, source.weight * len(block) / size, crew.submit(fulltext.read_block, block), len(block))
        else:
            count = self._counter.call(self._limits, extraction.count_pages, source.kind, source.path)
            if not count:
                raise InputError("it has no pages")
            file, uncut = crew.share(source.path), self._kind != "patents"
            choice = replace(self._choice, recognises=False) if source.has_molfile else self._choice
            for number in range(1, count + 1):
                task = crew.submit(extraction.read_page, source.kind, file, number, uncut, choice)
                yield _Step(job, source.weight / count, task, size // count)

    def _as_asked(self, source: Input, is_named: bool) -> Input:
        """A mark's name is no publication number, whatever it looks like, and only marks have tables."""
        if self._kind == "trademarks":
            return replace(source, number=None)
        if source.kind == "table":
            return replace(source, kind=None, problem="a table is read only with --as trademarks" if is_named else None)
        return source

    def _steps(self, paths: Iterable[Path | Remote]) -> Iterator[_Step]:
        walk = FetchingWalk(self._settings.archive_expansion, self._folder.path, self._kind == "trademarks")
        for source in (self._as_asked(one, one.path == path) for path in paths for one in walk.inputs(path)):
            job = _Job(source, Outcome(source.shown, "read" if source.kind else "ignored"))
            try:
                if source.problem:
                    raise InputError(source.problem)
                for step in self._tasks(job) if source.kind else ():
                    yield step
                    if job.losses == MOST_LOSSES:
                        break
            except ClusterError:
                raise
            except (KgPirError, OSError) as error:
                job.outcome.problems.append(str(error))
            unread = 0 if job.outcome.status == "read" else source.weight
            yield _Step(job, unread, size=int(unread))

    def _add(self, job: _Job, document: Document) -> None:
        document = replace(
            document,
            file_name=job.source.name,
            file_hash=job.digest,
            is_trademark=self._kind == "trademarks",
            release=release(),
        )
        self._warned = self._warned or (document.awaits_chemistry and warn_if_lacking())
        batch = self._batch.documents
        due = len(batch) >= BATCH_DOCUMENTS or time.monotonic() - self._batch_started > BATCH_SECONDS
        # The files of a package come one after another, and are published together.
        if due and batch and stem_of(batch[-1]) != stem_of(document):
            self._file_batch()
        self._batch.documents.append(document)
        self._batch.descriptors.update((image, job.descriptors[image]) for image in document.images)
        self._outcomes.append(job.outcome)

    def _file(self, documents: list[tuple[Document, Outcome]], sources: list[tuple[str, str]]) -> None:
        """If the writer crashes or hangs on them, they are filed by halves, until the publication at fault is alone."""
        try:
            self._deliver(replace(self._batch, documents=[document for document, _ in documents], sources=sources))
        except (WorkerError, LimitError) as error:
            self._deliver(Delivery())  # a writer that fails at this too is at fault itself
            stems = list(dict.fromkeys(stem_of(document) for document, _ in documents))
            if len(stems) > 1:
                for half in (set(stems[: len(stems) // 2]), set(stems[len(stems) // 2 :])):
                    self._file([pair for pair in documents if stem_of(pair[0]) in half], [])
            else:
                for document, outcome in documents:
                    outcome.problems.append(f"{document.number or 'it'} could not be filed: {error}")
            failed = {document.file_hash for document, outcome in documents if outcome.problems}
            if whole := [source for source in sources if source[0] not in failed]:
                self._deliver(Delivery(sources=whole))
        else:
            for document, outcome in documents:
                outcome.count(document)

    def _file_batch(self) -> None:
        if self._batch.documents or self._batch.sources:
            self._file(list(zip(self._batch.documents, self._outcomes, strict=True)), self._batch.sources)
        self._batch, self._batch_started, self._outcomes = Delivery(), time.monotonic(), []

    def _collect(self, job: _Job, future: Pending) -> None:
        try:
            result = future.result()
        except ClusterError:
            raise
        except KgPirError as error:
            if job.source.kind in extraction.PAGED:
                job.pages.append(_UNREAD)
            job.outcome.problems.append(f"page {len(job.pages)}: {error}" if len(job.pages) > 1 else str(error))
            job.losses += isinstance(error, WorkerError | LimitError)
            if job.losses == MOST_LOSSES:
                job.outcome.problems.insert(0, f"given up after {MOST_LOSSES} failures")
            return
        if isinstance(result, extraction.PageReading):
            for digest, picture in result.pictures.items():
                self._keep_image(digest, picture)
                job.descriptors[digest] = picture.descriptors
            job.pages.append(replace(result, pictures={}))
        else:
            self._take(job, result)

    def _take(self, job: _Job, readings: Iterable[Document | InputError]) -> None:
        for document in readings:
            if isinstance(document, Document):
                self._add(job, document)
            else:
                job.outcome.problems.append(str(document))

    def _finish(self, job: _Job) -> None:
        outcome, source = job.outcome, job.source
        if any(page is not _UNREAD for page in job.pages):
            try:
                parts = source.kind or "", source.name, source.number, job.pages
                document = self._counter.call(self._limits, extraction.assemble, *parts)
            except KgPirError as error:
                outcome.problems.append(str(error))
            else:
                self._add(job, document)
        if outcome.status == "read" and not outcome.problems:
            self._batch.sources.append((job.digest, job.way))

    def _has_room(self, steps: int, size: int) -> bool:
        """For another step ahead. However large the inputs are, each worker gets a task."""
        workers = self._crew.size
        return steps < 2 * workers or (steps < LOOKAHEAD * workers and size < LOOKAHEAD_BYTES * workers)

    def run(self, paths: Iterable[Path | str]) -> list[Outcome]:
        """A string may be a URL."""
        done, outcomes = 0.0, []
        try:
            found = list(map(located, paths))
            total, steps, ahead, held = max(1, sum(map(weight_of, found))), self._steps(found), deque[_Step](), 0
            while True:
                while self._has_room(len(ahead), held) and (step := next(steps, None)):
                    ahead.append(step)
                    held += step.size
                if not ahead:
                    break
                step = ahead.popleft()
                if not step.future:
                    self._finish(step.job)
                    outcomes.append(step.job.outcome)
                elif step.job.losses < MOST_LOSSES:
                    self._collect(step.job, step.future)
                    for later in ahead if step.job.losses == MOST_LOSSES else ():
                        if later.job is step.job and later.future:
                            later.future.cancel()
                done, held = done + step.weight, held - step.size
                self._progress(min(1.0, done / total), step.job.source.name)
            self._file_batch()
        finally:
            self._crew.close()
            self._counter.close()
        for outcome in outcomes:
            if outcome.problems:
                outcome.status = "partly read" if outcome.documents else "refused"
        return outcomes
