"""Links that give a browser write access, so that nobody copies the token by hand. One works once, and not for long."""

import hmac
import secrets
import time

# Seconds.
LIFETIME = 15 * 60


def signature(token: str, text: str) -> str:
    return hmac.new(token.encode(), text.encode(errors="replace"), "sha256").hexdigest()[:32]


def invitation(token: str) -> str:
    text = f"{int(time.time()) + LIFETIME:x}.{secrets.token_hex(4)}"
    return f"{text}.{signature(token, text)}"


def is_live(token: str, code: str) -> bool:
    text, _, signed = code.rpartition(".")
    is_ours = hmac.compare_digest(signed.encode(errors="replace"), signature(token, text).encode())
    return is_ours and int(text.partition(".")[0], 16) > time.time()


def server_url(host: str, port: int) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def link(token: str, host: str, port: int) -> str:
    """The code stands in the fragment, which a browser sends to no server."""
    return f"{server_url(host, port)}/#welcome?code={invitation(token)}"
