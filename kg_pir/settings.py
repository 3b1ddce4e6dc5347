"""Every setting, with its default and its help.

A value comes from the first of: the caller (`--set NAME=VALUE`), the variable KG_PIR_NAME, the store's settings.toml.
"""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import msgspec

from kg_pir.errors import RefusedError, UsageError

MEGABYTE = 1 << 20


def _setting(default: Any, help: str) -> Any:
    return field(default=default, metadata={"help": help})


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Settings:
    base: str = _setting("https://w3id.org/kg-pir/id/", "The start of the IRIs that a new store gives out.")
    dependency_parses: bool = _setting(False, "Store a Stanza dependency parse of each caption.")
    descriptors: tuple[str, ...] = _setting((), "The descriptors to keep besides AHDH. None named means all.")
    models: str = _setting("", "A folder to take pretrained models from, instead of the Hugging Face hub.")
    page_seconds: float = _setting(300.0, "The time that reading one page, one block of XML or one topic may take.")
    page_megabytes: int = _setting(2000, "The memory that a process which reads pages may use.")
    document_megabytes: int = _setting(500, "The size of one XML or APS document.")
    archive_expansion: int = _setting(200, "How many times its own size an archive may unpack to.")
    query_seconds: float = _setting(60.0, "The time that a query may take.")
    query_megabytes: int = _setting(2000, "The memory that a query may use.")
    query_workers: int = _setting(0, "How many queries run at once. 0 means one more than there are cores.")
    update_seconds: float = _setting(600.0, "The time that a SPARQL update may take.")
    update_megabytes: int = _setting(8000, "The memory that a SPARQL update may use.")
    statement_megabytes: int = _setting(20, "The length of a query or an update.")
    result_megabytes: int = _setting(1000, "The size of a query's answer. An export is not bound by it.")
    image_megabytes: int = _setting(50, "The size of a query image, or of a topic sent over HTTP.")
    image_seconds: float = _setting(3600.0, "How long the IRI of a query image or a topic works.")
    upload_megabytes: int = _setting(500, "The size of any HTTP request. `kg-pir import` is not bound by it.")
    allowed_services: tuple[str, ...] = _setting((), "Hosts (name or name:port) that SERVICE and LOAD may contact.")
    allowed_hosts: tuple[str, ...] = _setting((), "Names, besides its address, by which the server may be called.")
    allowed_origins: tuple[str, ...] = _setting((), "Origins whose pages may call the server (CORS).")
    public_reads: bool = _setting(False, "Answer queries with no token on an address other than loopback.")
    replica_of: str = _setting("", "The URL of the server that takes the writes. With it, the store is only read.")
    request_log: str = _setting("auto", "Which requests the server logs: all, errors, or auto (errors on a terminal).")

    def __post_init__(self) -> None:
        for entry in fields(self):
            value = getattr(self, entry.name)
            if entry.type in (int, float) and not (0 < value < 1e9 or value == entry.default):
                raise UsageError(f"the setting {entry.name} must be a number above 0")
        if not re.fullmatch(r"[a-z][a-z\d+.-]*:[^\s<>\"{}|\\^`]*[/#:]", self.base):
            raise UsageError("the setting base must be an IRI that ends in /, such as https://example.org/patents/")
        if not re.fullmatch(r"(https?://[^\s@]+)?", self.replica_of):
            raise UsageError("the setting replica_of must be a URL with no password, such as http://writer:8000")
        if self.request_log not in ("auto", "all", "errors"):
            raise UsageError("the setting request_log must be auto, all or errors")

    def refuse_if_replica(self) -> None:
        if self.replica_of:
            raise RefusedError(f"this is a read replica: send writes to {self.replica_of}")


def load_settings(folder: Path, given: Mapping[str, object]) -> Settings:
    file = folder / "settings.toml"
    try:
        values = tomllib.loads(file.read_text(encoding="utf-8-sig")) if file.is_file() else {}
    except ValueError as error:
        raise UsageError(f"{file} is not valid TOML: {error}") from None
    defaults = {entry.name: entry.default for entry in fields(Settings)}
    values |= {name: os.environ[variable] for name in defaults if (variable := f"KG_PIR_{name.upper()}") in os.environ}
    values = {name.lower().replace("-", "_"): value for name, value in [*values.items(), *given.items()]}
    for name, value in values.items():
        if name not in defaults:
            raise UsageError(f"there is no setting {name}; there are {', '.join(defaults)}")
        if isinstance(value, str) and isinstance(defaults[name], tuple):
            values[name] = value.replace(",", " ").split()
    try:
        return msgspec.convert(values, Settings, strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(f"a setting is wrong: {error}") from None
