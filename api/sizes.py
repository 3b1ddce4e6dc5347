"""How large a request may be."""

from flask import request

from kg_pir import Store

MOST_FILES = 10_000
# Bytes of a request's line and headers.
LONGEST_HEAD = 256 << 10
_SETTINGS = {
    **dict.fromkeys(("/api/images", "/api/topics"), "image_megabytes"),
    **dict.fromkeys(
        ("/sparql", "/api/search", "/api/facets", "/api/prior-art", "/api/prior-art/map", "/api/session"),
        "statement_megabytes",
    ),
}


def _setting(path: str) -> str:
    return _SETTINGS.get(path, "upload_megabytes")


def bound_request(store: Store) -> None:
    largest = getattr(store.settings, _setting(request.path)) << 20
    request.max_content_length = request.max_form_memory_size = largest
    request.max_form_parts = MOST_FILES


def too_large(path: str) -> str:
    """No route takes more than upload_megabytes."""
    own = f"the setting {_setting(path)} allows"
    if path in _SETTINGS:
        return f"the request is larger than {own}, or than upload_megabytes does"
    return f"the request is larger than {own}, or has more than the limit of {MOST_FILES:,} files"
