"""Who may read and who may write."""

import hmac
import ipaddress
import socket
from dataclasses import dataclass
from functools import cached_property, lru_cache
from urllib.parse import urlsplit

from flask import Response, request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized

from kg_pir import RefusedError, Store


@lru_cache(maxsize=64)
def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


@dataclass(frozen=True)
class Access:
    store: Store
    token: str
    address: str  # the one that the server listens on
    name: str  # as the operator gave it

    @cached_property
    def _on_loopback(self) -> bool:
        return ipaddress.ip_address(self.address).is_loopback

    def _has_token(self) -> bool:
        given = request.authorization
        secret = given and (given.token or given.password)
        return bool(secret) and hmac.compare_digest(str(secret).encode(), self.token.encode())

    def _refusal(self, action: str) -> Unauthorized:
        message = (
            f"{action} needs the token in the store's folder, as 'Authorization: Bearer TOKEN' or as a Basic password"
        )
        # A browser that remembered a Basic password would send it with other sites' requests too, so none is invited.
        return Unauthorized(message, www_authenticate=WWWAuthenticate("bearer", {"realm": "kg-pir"}))

    def _is_allowed_origin(self, origin: str) -> bool:
        allowed = {entry.lower().rstrip("/") for entry in self.store.settings.allowed_origins}
        return origin.lower() in allowed or "*" in allowed

    def check_request(self) -> None:
        """Keeps other sites' pages out, whether they call the server directly or by a name that they point at it."""
        settings = self.store.settings
        host = urlsplit(f"//{request.host}").hostname or ""
        names = {"localhost", self.name.lower(), *(name.lower() for name in settings.allowed_hosts)}
        if not (_is_address(host) or host in names or (not self._on_loopback and host == socket.gethostname().lower())):
            raise RefusedError(f"the server does not answer to the name {host!r}: add it to the setting allowed_hosts")
        origin = request.headers.get("Origin")
        if (
            origin
            and not self._is_allowed_origin(origin)
            and origin.partition("://")[2].lower() != request.host.lower()
        ):
            raise RefusedError(f"pages of {origin} may not call this server: add it to the setting allowed_origins")
        # Images, scripts and links carry no Origin. A link may lead to the front page, and no further.
        elsewhere = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        if elsewhere and not origin and (request.path, request.headers.get("Sec-Fetch-Mode")) != ("/", "navigate"):
            raise RefusedError("another site's page may not load this; paste the address into the browser instead")
        open_to_all = settings.public_reads or self._on_loopback
        if not (open_to_all or request.method == "OPTIONS" or self._has_token()):
            raise self._refusal("on this address, reading (unless the setting public_reads is on)")

    def check_write(self) -> None:
        if not self._has_token():
            raise self._refusal("writing")

    def add_headers(self, response: Response) -> Response:
        headers = response.headers
        headers["X-Content-Type-Options"] = "nosniff"
        headers["Content-Security-Policy"] = (
            "default-src 'none'; img-src 'self'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'"
        )
        headers["Referrer-Policy"] = "same-origin"
        headers["Vary"] = "Accept, Origin"
        if (origin := request.headers.get("Origin")) and self._is_allowed_origin(origin):
            headers["Access-Control-Allow-Origin"] = origin
            headers["Access-Control-Allow-Methods"] = "GET, HEAD, POST, PUT, DELETE"
            headers["Access-Control-Allow-Headers"] = "Authorization, Content-Type, Accept"
        return response
