"""Runs the application under Waitress."""

import logging
import socket
import sys
import threading
import webbrowser
from contextlib import suppress

import waitress

from kg_pir import KgPirError, Store, UsageError, invitations, replica_token

from .app import create_app
from .connections import channel
from .sizes import LONGEST_HEAD

# Requests in hand at once. Most of them only wait for a worker process.
THREADS = 32
_LOOPBACKS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def _warm_up(store: Store) -> None:
    with suppress(KgPirError):
        store.warm_up()


def serve(store: Store, host: str, port: int, open_browser: bool = False) -> None:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except (OSError, OverflowError) as error:
        raise UsageError(f"cannot listen on {host}, port {port} ({error}): choose another with --port") from None
    address, port = listener.getsockname()[:2]
    near = _LOOPBACKS.get(address, address)
    writer = store.settings.replica_of
    token = replica_token(store) if writer else store.serve_writes(near, port)
    threading.Thread(target=_warm_up, args=[store], daemon=True).start()
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    url = invitations.server_url(near, port)
    print(f"Serving {store.path} at {url}/ (SPARQL endpoint: {url}/sparql). Ctrl-C stops it.", file=sys.stderr)
    use = f"This is a read replica of {writer}. To browse it" if writer else "To upload and curate"
    print(
        f"{use}, open this link, which works once: {invitations.link(token, near, port)}",
        file=sys.stderr,
        flush=True,
    )
    if open_browser:
        threading.Thread(target=webbrowser.open, args=[invitations.link(token, near, port)], daemon=True).start()
    server = waitress.create_server(
        app := create_app(store, token, address, host),
        sockets=[listener],
        threads=THREADS,
        ident="kg-pir",
        asyncore_use_poll=True,
        max_request_header_size=LONGEST_HEAD,
        max_request_body_size=(store.settings.upload_megabytes << 20) + 1,
        # Waitress would spool a larger body to disk, and a query image must not get there.
        inbuf_overflow=store.settings.image_megabytes << 20,
    )
    server.channel_class = channel(app.extensions["monitor"])
    server.run()
