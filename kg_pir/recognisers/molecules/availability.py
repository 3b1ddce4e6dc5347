"""Whether molecules can be recognised here. Nothing heavy is imported to find out."""

from importlib.util import find_spec


def lacking() -> str | None:
    """What to install, or None if nothing is needed."""
    if find_spec("rdkit"):
        return None
    return (
        "reading chemical structures needs the extra `chemistry`: install it with `uv sync --extra chemistry`, "
        "and Debian's package osra for a second opinion on poor scans"
    )
