"""Computes, from the stored images, the descriptors that figures lack or have in another version."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from kg_pir import pictures, tasks
from kg_pir.descriptors.choice import Choice, kept_names
from kg_pir.descriptors.dinov2 import onnx_file
from kg_pir.descriptors.versions import EMBEDDING
from kg_pir.errors import KgPirError
from kg_pir.processes import Limits, Pool
from kg_pir.report import Reindexing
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
    needs_model = any(EMBEDDING.name in own for own in lacking.values())
    choice, images = Choice((), onnx_file(settings.models) if needs_model else Path()), list(lacking)

    def described(image: str) -> dict[str, bytes]:
        try:
            wanted = replace(choice, names=tuple(lacking[image]))
            return pool.call(Limits.of("page", settings), pictures.describe_file, image_path(image), wanted)
        except KgPirError as error:
            report.problems.append(f"{image}: {error}")
            return {}

    with ThreadPoolExecutor(jobs) as threads, closing(Pool(jobs)) as pool:
        for start in range(0, len(images), BATCH):
            batch, done = images[start : start + BATCH], dict[str, dict[str, bytes]]()
            for n, (image, values) in enumerate(zip(batch, threads.map(described, batch), strict=True), start + 1):
                done |= {image: values} if values else {}
                progress(n / len(images), "")
            run(tasks.SetDescriptors(done))
            report.described += len(done)
    report.reclassified = run(tasks.Rebuild(names))
    return report
