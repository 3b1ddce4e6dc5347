"""A store on a server, with the same methods as one in a folder."""

import os
import shutil
import tarfile
import tempfile
import time
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import msgspec

from kg_pir import tasks
from kg_pir.errors import KgPirError, UsageError
from kg_pir.graph.terms import digest_of
from kg_pir.keeping.exchange import media_type_of
from kg_pir.query.request import RDF_FORMATS, RESULT_FORMATS, Answer
from kg_pir.report import Outcome, Reindexing
from kg_pir.runtime.client import Client, naming_graph
from kg_pir.stores.collection import Collection, Location, Progress, content_of, several, unseen

# Seconds between looks at a job.
POLL_INTERVAL = 0.3


class RemoteStore(Collection):
    """`url` is the server's, or that of its /sparql. The token is by default that in KG_PIR_TOKEN."""

    def __init__(self, url: str, token: str | None = None) -> None:
        if not url.startswith(("http://", "https://")):
            raise UsageError(f"the server's address {url!r} must start with http:// or https://")
        self._client = Client(url.rstrip("/").removesuffix("/sparql"), token or os.environ.get("KG_PIR_TOKEN"))

    def close(self) -> None:
        """No connection outlives its request."""

    @cached_property
    def base(self) -> str:
        return self._client.call("GET", "/api")["base"]

    def answer(self, sparql: str, **options: Any) -> Answer:
        accepted = options.get("result_type", RESULT_FORMATS["json"]), options.get("graph_type", RDF_FORMATS["turtle"])
        asked = {"explain": options.get("explain", False)}, sparql.encode(), "application/sparql-query"
        with self._client.open("POST", "/sparql", *asked, ", ".join(filter(None, accepted))) as reply:
            return Answer.of(reply)

    def update(self, sparql: str) -> None:
        self._client.call("POST", "/sparql", (), sparql.encode(), "application/sparql-update")

    def run(self, task: tasks.Task) -> Any:
        return self._client.call("POST", "/api/tasks", (), msgspec.json.encode(task))

    def add_query_image(self, image: bytes | Location, sketch: bool = False) -> str:
        return self._client.call(
            "POST", "/api/images", [("as", "sketch")] * sketch, content_of(image), "application/octet-stream"
        )["iri"]

    def _add_topic(self, file: Location | None, text: str) -> str:
        name, body = (None, text.encode()) if file is None else (Path(file).name, content_of(file))
        return self._client.call("POST", "/api/topics", {"name": name}, body, "application/octet-stream")["iri"]

    def image(self, iri: str) -> bytes:
        with self._client.open("GET", f"/image/{digest_of(iri)}.png") as reply:
            return reply.read()

    def _awaited(self, job: dict[str, Any], progress: Progress) -> Any:
        while job["state"] in ("waiting", "running"):
            time.sleep(POLL_INTERVAL)
            job = self._client.call("GET", f"/api/jobs/{job['id']}")
            progress(job["progress"], job["file"])
        if job["state"] == "failed":
            raise KgPirError(job["error"])
        return job["result"]

    def ingest(
        self,
        paths: Location | Iterable[Location],
        kind: str = "patents",
        jobs: int | None = None,
        progress: Progress = unseen,
    ) -> list[Outcome]:
        """The files travel as one archive. The server chooses the number of jobs."""
        named, outcomes = list(map(Path, several(paths))), []
        with tempfile.TemporaryFile() as file:
            with tarfile.open(fileobj=file, mode="w", dereference=True) as archive:
                for n, path in enumerate(named):
                    if path.exists():  # with its folder's name, which may bear a publication's number
                        archive.add(path, f"{n}/{path.resolve().parent.name or '_'}/{path.resolve().name}")
                    else:
                        outcomes.append(Outcome(str(path), "refused", problems=["there is no such file or folder"]))
            file.seek(0)
            job = self._client.call("POST", "/api/jobs", {"name": "files.tar", "as": kind}, file, "application/x-tar")
        for outcome in msgspec.convert(self._awaited(job, progress), list[Outcome]):
            if len(steps := outcome.path.split("/")) > 3:
                outcome.path = str(named[int(steps[1])].joinpath(*steps[4:]))
            outcomes.append(outcome)
        return outcomes

    def reindex(self, jobs: int | None = None, progress: Progress = unseen) -> Reindexing:
        return msgspec.convert(self._awaited(self._client.call("POST", "/api/reindex"), progress), Reindexing)

    def import_rdf(
        self, file: Location, media_type: str | None = None, graph: str | None = None, replace: bool = False
    ) -> bool:
        media_type = media_type_of(Path(file), media_type)
        with (
            Path(file).open("rb") as body,
            self._client.open("PUT" if replace else "POST", "/store", naming_graph(graph), body, media_type) as reply,
        ):
            return reply.status == 201

    def export(
        self,
        output: IO[bytes],
        format: str = "nquads",
        graph: str | None = None,
        *,
        document: str | None = None,
        images: bool = False,
        terms: str = "pir",
    ) -> None:
        asked = {"format": format, "graph": graph, "document": document, "images": images, "terms": terms}
        with self._client.open("GET", "/api/export", asked) as reply:
            shutil.copyfileobj(reply, output)
