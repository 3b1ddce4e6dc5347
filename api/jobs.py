"""/api/jobs: uploads and reindexing, which run one after another while their progress can be asked for."""

import logging
import queue
import secrets
import shutil
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from flask import Blueprint, Response, request
from werkzeug.exceptions import BadRequest, NotFound

from kg_pir import KINDS, KgPirError, Store

from .access import Access
from .replies import json_reply, required

# Jobs that have ended are forgotten, the oldest first, beyond this number.
REMEMBERED = 100


@dataclass
class Job:
    id: str
    state: str = "waiting"  # running, done or failed
    progress: float = 0.0
    file: str = ""
    result: Any = None
    error: str | None = None

    def advance(self, share: float, name: str) -> None:
        self.progress, self.file = round(share, 4), name


class _Queue:
    def __init__(self) -> None:
        self.jobs: dict[str, Job] = {}
        self._waiting: queue.SimpleQueue[tuple[Job, Callable[[Job], Any]]] = queue.SimpleQueue()
        threading.Thread(target=self._work, daemon=True).start()

    def add(self, work: Callable[[Job], Any]) -> Response:
        for old in [job for job in list(self.jobs.values()) if job.state in ("done", "failed")][:-REMEMBERED]:
            self.jobs.pop(old.id, None)
        job = Job(secrets.token_hex(8))
        self.jobs[job.id], reply = job, json_reply(job, 202)
        self._waiting.put((job, work))
        reply.headers["Location"] = f"{request.script_root}/api/jobs/{job.id}"
        return reply

    def _work(self) -> None:
        while True:
            job, work = self._waiting.get()
            job.state = "running"
            try:
                job.result, job.progress, job.state = work(job), 1.0, "done"
            except Exception as error:
                logging.getLogger("kg_pir").error(f"a job failed: {error}", exc_info=not isinstance(error, KgPirError))
                job.error, job.state = str(error), "failed"


def saved(folder: Path, name: str, content: IO[bytes]) -> Path:
    """Saves a file under the folder and nowhere else, and gives the topmost path that it made."""
    steps = [step for step in name.replace("\\", "/").replace("\0", "").split("/") if step.strip(".")] or ["unnamed"]
    try:
        (path := folder.joinpath(*steps)).parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            shutil.copyfileobj(content, file)
    except FileExistsError:
        raise BadRequest(f"two files are named {name}: send them one after the other, or with their folders") from None
    except OSError as error:
        raise BadRequest(f"{name} cannot be saved: {error.strerror}") from None
    return folder / steps[0]


def jobs(store: Store, access: Access) -> Blueprint:
    api, pending = Blueprint("jobs", __name__, url_prefix="/api"), _Queue()
    api.before_request(access.check_write)

    @api.post("/jobs")
    def upload() -> Response:
        if (kind := request.args.get("as", KINDS[0])) not in KINDS:
            raise BadRequest(f"the parameter as must be one of {', '.join(KINDS)}")
        scratch = tempfile.TemporaryDirectory(prefix="kg-pir-")
        if request.mimetype == "multipart/form-data":
            sent = [(part.filename or "", part.stream) for _, part in request.files.items(multi=True)]
        else:
            sent = [(required("name"), request.stream)]
        if not (paths := list(dict.fromkeys(saved(Path(scratch.name), *file) for file in sent))):
            raise BadRequest("the request holds no file")

        def ingest(job: Job) -> Any:
            with scratch:
                outcomes = store.ingest(paths, kind, progress=job.advance)
            for outcome in outcomes:
                outcome.path = outcome.path.removeprefix(scratch.name + "/")
            return outcomes

        return pending.add(ingest)

    @api.post("/reindex")
    def reindex() -> Response:
        return pending.add(lambda job: store.reindex(progress=job.advance))

    @api.get("/jobs")
    def listing() -> Response:
        return json_reply(list(pending.jobs.values()))

    @api.get("/jobs/<id>")
    def progress(id: str) -> Response:
        if not (job := pending.jobs.get(id)):
            raise NotFound("there is no such job; the server forgets them when it stops")
        return json_reply(job)

    return api
