"""Calls a kg-pir server over HTTP, and raises its errors as they were raised there."""

import contextlib
import http.client
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO, Any
from urllib.parse import urlencode, urlsplit

from kg_pir import errors

Parameters = Mapping[str, object] | Sequence[tuple[str, object]]


@dataclass(frozen=True)
class Client:
    url: str
    token: str | None = field(default=None, repr=False)

    @contextlib.contextmanager
    def open(
        self,
        method: str,
        path: str,
        parameters: Parameters = (),
        body: bytes | IO[bytes] | None = None,
        media_type: str = "application/json",
        accepted: str = "application/json",
    ) -> Iterator[http.client.HTTPResponse]:
        """Parameters that are None are left out."""
        url, pairs = urlsplit(self.url), parameters.items() if isinstance(parameters, Mapping) else parameters
        headers = {"Content-Type": media_type, "Accept": accepted, "KG-PIR-Errors": "json"}
        headers |= {"Authorization": f"Bearer {self.token}"} if self.token else {}
        connect = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
        target = f"{url.path.rstrip('/')}{path}?{urlencode([pair for pair in pairs if pair[1] is not None])}"
        try:
            with contextlib.closing(connect(url.netloc, blocksize=1 << 16)) as connection:
                connection.request(method, target, body, headers)
                if (reply := connection.getresponse()).status >= 300:
                    answer = reply.read()
                    problem = json.loads(answer) if answer[:1] == b"{" else {"error": answer.decode(errors="replace")}
                    kind = (
                        errors.RefusedError if reply.status == 401 else getattr(errors, problem.get("kind", ""), None)
                    )
                    raise (kind or errors.KgPirError)(problem.get("error") or f"{self.url} answered {reply.status}")
                yield reply
        except (OSError, http.client.HTTPException) as error:
            raise errors.StoreError(f"the server at {self.url} does not answer ({error}): try again") from None

    def call(self, *request: Any) -> Any:
        """The reply's JSON, if it has any."""
        with self.open(*request) as reply:
            return json.loads(reply.read() or b"null")


def naming_graph(graph: str | None) -> list[tuple[str, str]]:
    return [("graph", graph)] if graph else [("default" if graph == "" else "dataset", "")]
