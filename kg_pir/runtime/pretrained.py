"""Pretrained models: fetched from the Hugging Face hub, or taken from the folder that the setting `models` names."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from kg_pir.errors import ModelError
from kg_pir.runtime.flushing import write_whole


@dataclass(frozen=True)
class ModelFile:
    repository: str
    name: str
    sha256: str  # other weights would give descriptors that cannot be compared with a store's


def fetched(file: ModelFile, folder: str) -> Path:
    """The file on this machine. A download shows its progress, and is kept in the hub's cache."""
    place = f"{file.repository.partition('/')[2]}/{file.name}"
    if folder:
        if not (path := Path(folder).expanduser() / place).is_file():
            raise ModelError(f"{path} is missing: put {file.name} of {file.repository} there")
        return path
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(file.repository, file.name)
        return Path(cached if isinstance(cached, str) else hf_hub_download(file.repository, file.name))
    except Exception as error:  # the hub's client passes on the errors of whichever HTTP library it uses
        raise ModelError(
            f"{file.repository} could not be downloaded ({type(error).__name__}): connect to the Hugging Face hub, or "
            f"name a folder that holds {place} in the setting models"
        ) from None


def verified(file: ModelFile, path: Path) -> Path:
    with path.open("rb") as content:
        if hashlib.file_digest(content, "sha256").hexdigest() != file.sha256:
            raise ModelError(f"{path} is not {file.name} of {file.repository}, whose SHA-256 is {file.sha256}")
    return path


def kept(name: str, build: Callable[[], bytes]) -> Path:
    """A file that is built on first use, and kept beside the hub's cache."""
    from huggingface_hub import cached_assets_path

    try:
        if not (path := cached_assets_path("kg-pir") / name).exists():
            write_whole(path, build())
    except OSError as error:
        raise ModelError(f"the model cannot be kept ({error}): name a writable folder in HF_HOME") from None
    return path


def patience(folder: str) -> float:
    """The seconds before a model that was missing is looked for again. A try at the hub can be slow to fail."""
    return 0 if folder else 60
