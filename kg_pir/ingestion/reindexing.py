"""Computes, from the stored images, the descriptors that figures lack or have in another version, and what has yet
to be recognised in them."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from kg_pir import tasks
from kg_pir.descriptors.choice import Choice, kept_names
from kg_pir.descriptors.dinov2 import onnx_file
from kg_pir.descriptors.versions import LEARNED, STROKES
from kg_pir.errors import KgPirError
from kg_pir.ingestion import pictures
from kg_pir.model import Recognition
from kg_pir.recognisers.classes import MARK, STRUCTURE
from kg_pir.recognisers.recognition import recognise_molfile, warn_if_lacking
from kg_pir.report import Reindexing
from kg_pir.runtime.processes import Limits, Pool
from kg_pir.settings import Settings

# Pictures whose descriptors are published together. An interrupted run goes on from the last batch.
BATCH = 500


def reindex(
    settings: Settings,
    jobs: int,
    run: Callable[[tasks.Task], Any],
    image_path: Callable[[str], Path],
    progress: Callable[[float, str], None],
) -> Reindexing:
    names, report = list(kept_names(settings)), Reindexing()
    lacking: dict[str, list[str]] = run(tasks.ListUndescribed(names))
    needs_model = any(LEARNED.intersection(own) for own in lacking.values())
    choice, limits = Choice((), onnx_file(settings.models) if needs_model else Path()), Limits.of("page", settings)

    def described(image: str) -> dict[str, bytes]:
        return pool.call(
            limits, pictures.describe_file, image_path(image), replace(choice, names=tuple(lacking[image]))
        )

    def recognised(figure: str) -> Recognition | None:
        wanted = unread[figure]
        if wanted["molfile"]:
            return pool.call(limits, recognise_molfile, wanted["molfile"])
        return pool.call(limits, pictures.recognise_file, image_path(wanted["image"]), wanted["kind"])

    def in_batches(names: list[str], work: Callable[[str], Any], task: Callable[[Any], tasks.Task]) -> int:
        def tried(name: str) -> Any:
            try:
                return work(name)
            except KgPirError as error:
                report.problems.append(f"{name}: {error}")

        count = 0
        for start in range(0, len(names), BATCH):
            batch, done = names[start : start + BATCH], dict[str, Any]()
            for n, (name, value) in enumerate(zip(batch, threads.map(tried, batch), strict=True), start + 1):
                done |= {name: value} if value else {}
                progress(n / len(names), "")
            if done:
                run(task(done))
            count += len(done)
        return count

    with ThreadPoolExecutor(jobs) as threads, closing(Pool(jobs)) as pool:
        report.described = in_batches(list(lacking), described, tasks.SetDescriptors)
        unread = {one["figure"]: one for one in run(tasks.ListUnrecognised())}
        skipped = set() if STROKES.name in names else {MARK}
        if any(one["kind"] == STRUCTURE for one in unread.values()) and warn_if_lacking():
            skipped.add(STRUCTURE)
        figures = [figure for figure, one in unread.items() if one["kind"] not in skipped]
        report.recognised = in_batches(figures, recognised, tasks.SetRecognitions)
    report.reclassified = run(tasks.Rebuild(names))
    return report
