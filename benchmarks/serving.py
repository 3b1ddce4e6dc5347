"""What the benchmarks share: a server to time, and stores of made-up figures."""

import base64
import contextlib
import http.client
import itertools
import json
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from kg_pir import PREFIXES, Store
from kg_pir.descriptors.versions import ALL_VERSIONS

PROLOGUE = (
    "".join(f"@prefix {name}: <{iri}> .\n" for name, iri in PREFIXES.items()) + "@prefix : <http://example.org/> .\n"
)


def described(descriptors: Mapping[str, bytes]) -> str:
    """As Turtle's properties and values."""
    return " ; ".join(
        f'pir:{name} "{base64.b64encode(value).decode()}"^^pir:{ALL_VERSIONS[name].datatype}'
        for name, value in descriptors.items()
    )


def fill(folder: Path, statements: Iterable[str]) -> None:
    """Makes a store of lines of Turtle, and says how long their import took."""
    with tempfile.NamedTemporaryFile("w", suffix=".ttl") as file, Store(folder) as store:
        store.update("")  # the lines may come with pictures, for which the folder must stand
        file.writelines(itertools.chain([PROLOGUE], statements))
        file.flush()
        started = time.perf_counter()
        store.import_rdf(file.name)
        print(f"imported in {time.perf_counter() - started:.0f} s", flush=True)


@contextlib.contextmanager
def serving(store: Path) -> Iterator[tuple[int, int]]:
    """The port and the process of a server."""
    (store / "server.json").unlink(missing_ok=True)
    server = subprocess.Popen(["kg-pir", "serve", "--store", store, "--port", "0"], stderr=subprocess.DEVNULL)
    try:
        while not (store / "server.json").exists():
            if server.poll() is not None:
                raise SystemExit("the server did not start")
            time.sleep(0.01)
        yield json.loads((store / "server.json").read_text())["port"], server.pid
    finally:
        server.terminate()
        server.wait()


def post(port: int, path: str, body: bytes, media_type: str, token: str = "") -> tuple[float, Any]:
    """The milliseconds of a whole request on a new connection, and its JSON."""
    headers = {"Content-Type": media_type, "Accept": "application/json", "Authorization": f"Bearer {token}"}
    started = time.perf_counter()
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("POST", path, body, headers)
        reply = connection.getresponse()
        answer = reply.read()
    if reply.status >= 300:
        raise SystemExit(f"{path} answered {reply.status}: {answer[:300]!r}")
    return 1000 * (time.perf_counter() - started), json.loads(answer or b"null")


def ask(port: int, query: str) -> tuple[float, list[dict[str, str]]]:
    milliseconds, answer = post(port, "/sparql", query.encode(), "application/sparql-query")
    return milliseconds, [{name: cell["value"] for name, cell in row.items()} for row in answer["results"]["bindings"]]
