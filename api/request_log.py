"""A line of JSON on standard error for each request. It holds nothing that the client wrote."""

import contextlib
import datetime
import os
import queue
import threading
import traceback
from pathlib import Path

import msgspec

STANDARD_ERROR = 2
# Lines that may wait for a slow reader. Later ones are dropped, since a full pipe must not stop the server.
BACKLOG = 10_000


class RequestLog:
    def __init__(self, wanted: str) -> None:
        """`wanted` is the setting request_log."""
        self._all = wanted == "all" or (wanted == "auto" and not os.isatty(STANDARD_ERROR))
        self._waiting: queue.Queue[dict[str, object]] = queue.Queue(BACKLOG)
        self.dropped = 0
        threading.Thread(target=self._write, daemon=True).start()

    def add(self, status: int, facts: dict[str, object], error: BaseException | None) -> None:
        if not (self._all or status >= 500):
            return
        line = {"time": datetime.datetime.now(datetime.UTC), "status": status, **facts}
        if error:
            # A message may quote the statement. The kind and the place of a fault cannot.
            line["error"] = type(error).__name__
            if status == 500:
                frames = traceback.extract_tb(error.__traceback__)
                line["trace"] = [f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames]
        try:
            self._waiting.put_nowait(line)
        except queue.Full:
            self.dropped += 1

    def _write(self) -> None:
        while True:
            line = msgspec.json.encode(self._waiting.get())
            # Not sys.stderr, whose lock a blocked write would still hold when the process ends.
            with contextlib.suppress(OSError):
                os.write(STANDARD_ERROR, line + b"\n")
