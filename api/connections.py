"""Waitress refuses a request that is too large before the application sees it. This makes that refusal a clear one."""

import contextlib
import socket
import threading
import time

import msgspec
from waitress.channel import HTTPChannel
from waitress.task import ErrorTask

from .monitoring import Monitor
from .sizes import LONGEST_HEAD, too_large

# Seconds for which the rest of a refused request is read and thrown away, and connections that may do so at once.
# Most clients read no answer until they have sent everything, and would report a broken connection.
LINGER, LINGERING = 30, 8
_lingering = threading.Semaphore(LINGERING)


def _drain(connection: socket.socket) -> None:
    deadline = time.monotonic() + LINGER
    with connection, contextlib.suppress(OSError, ValueError):
        while True:
            connection.settimeout(deadline - time.monotonic())
            if not connection.recv(1 << 20):
                break
    _lingering.release()


def channel(monitor: Monitor) -> type[HTTPChannel]:
    class Refusal(ErrorTask):
        def execute(self) -> None:
            error, path = self.request.error, getattr(self.request, "path", "")
            message = {
                413: too_large(path),
                431: f"the URL and headers are longer than the limit of {LONGEST_HEAD >> 10} KB: send it by POST",
            }.get(error.code, error.body)
            as_json = path.startswith("/api")
            reply = {"error": message, "kind": type(error).__name__}
            body = msgspec.json.encode(reply) if as_json else f"{message}\n".encode()
            self.status, self.content_length = f"{error.code} {error.reason}", len(body)
            self.response_headers += [
                ("Content-Type", "application/json" if as_json else "text/plain; charset=utf-8"),
                ("X-Content-Type-Options", "nosniff"),
                ("X-Request-Id", monitor.record("other", getattr(self.request, "command", ""), error.code, 0)),
            ]
            self.set_close_on_finish()
            self.write(body)
            if error.code in (413, 431) and _lingering.acquire(blocking=False):
                threading.Thread(target=_drain, args=[self.channel.socket.dup()], daemon=True).start()

    class Channel(HTTPChannel):
        error_task_class = Refusal

        def send_continue(self) -> None:
            """Waitress would ask for the body of a request that it has refused."""
            if not self.request.error:
                super().send_continue()

    return Channel
