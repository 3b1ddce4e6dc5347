"""Who may read and who may write."""

import hmac
import ipaddress
import socket
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from urllib.parse import urlsplit

from flask import Response, request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized

from kg_pir import RefusedError, Store, invitations

from .replies import json_reply

# The workbench's own files hold no data, and a session is how a browser comes by the token. A load balancer has none.
_FREE = ("workbench", "static", "session", "monitoring.live", "monitoring.ready")
_LINKED = ("workbench", "resources.own", "resources.resource", "resources.ontology")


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
    _redeemed: dict[str, object] = field(default_factory=dict)

    @cached_property
    def _on_loopback(self) -> bool:
        return ipaddress.ip_address(self.address).is_loopback

    def has_token(self) -> bool:
        given = request.authorization if request.headers.get("Authorization", "").isascii() else None
        secret = given and (given.token or given.password)
        return bool(secret) and hmac.compare_digest(str(secret).encode(), self.token.encode())

    @cached_property
    def _pass(self) -> tuple[str, str]:
        """The name and value of a cookie that lets a browser read, as it must for pictures. Cookies go to every port
        of a host, so it allows no more."""
        return "kg-pir-" + invitations.signature(self.token, "name")[:8], invitations.signature(self.token, "reader")

    def _has_pass(self) -> bool:
        return hmac.compare_digest(request.cookies.get(self._pass[0], "").encode(), self._pass[1].encode())

    def open_session(self) -> Response:
        """Gives the token for an invitation. The token itself gives the cookie again."""
        code, claim = request.get_data(as_text=True), object()
        if not (
            self.has_token()
            or (invitations.is_live(self.token, code) and self._redeemed.setdefault(code, claim) is claim)
        ):
            raise RefusedError("this link has been used, or has expired: `kg-pir open` makes another")
        response = json_reply({"token": self.token})
        response.headers["Cache-Control"] = "no-store"
        if not self._on_loopback:
            response.set_cookie(*self._pass, httponly=True, samesite="Strict", secure=request.is_secure)
        return response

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
        # Images, scripts and links carry no Origin. A link may lead to the workbench, directly or by an IRI.
        elsewhere = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        leads_to_page = (
            request.endpoint in _LINKED
            and "/image/" not in request.path
            and request.accept_mimetypes.best == "text/html"
        )
        if elsewhere and not origin and not (leads_to_page and request.headers.get("Sec-Fetch-Mode") == "navigate"):
            raise RefusedError("another site's page may not load this; paste the address into the browser instead")
        open_to_all = settings.public_reads or self._on_loopback or request.endpoint in _FREE
        if not (open_to_all or request.method == "OPTIONS" or self.has_token() or self._has_pass()):
            raise self._refusal("on this address, reading (unless the setting public_reads is on)")

    def can_write(self) -> bool:
        return self.has_token() and not self.store.settings.replica_of

    def check_write(self) -> None:
        self.store.settings.refuse_if_replica()
        if not self.has_token():
            raise self._refusal("writing")

    def add_headers(self, response: Response) -> Response:
        headers = response.headers
        headers["X-Content-Type-Options"] = "nosniff"
        headers["Content-Security-Policy"] = (
            "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self' data: blob:; "
            "style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
        )
        headers["Referrer-Policy"] = "same-origin"
        headers["Vary"] = "Accept, Origin"
        if (origin := request.headers.get("Origin")) and self._is_allowed_origin(origin):
            headers["Access-Control-Allow-Origin"] = origin
            headers["Access-Control-Allow-Methods"] = "GET, HEAD, POST, PUT, DELETE"
            headers["Access-Control-Allow-Headers"] = "Authorization, Content-Type, Accept"
        return response
