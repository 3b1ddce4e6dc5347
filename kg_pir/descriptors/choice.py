"""Which descriptors to compute: those that the settings ask for, less any whose model cannot be had."""

import logging
from collections.abc import Container
from dataclasses import dataclass, replace
from pathlib import Path

from kg_pir.descriptors.versions import AHDH, ALL_VERSIONS, LEARNED, VERSIONS
from kg_pir.errors import ModelError, UsageError
from kg_pir.settings import Settings


@dataclass(frozen=True)
class Choice:
    names: tuple[str, ...]
    model: Path = Path()
    is_mark: bool = False  # whether the picture is of a trademark
    recognises: bool = False  # whether its flowchart or its molecules are wanted too

    def among(self, names: Container[str]) -> Choice:
        return replace(self, names=tuple(name for name in self.names if name in names))


def kept_names(settings: Settings) -> tuple[str, ...]:
    asked = {name.lower() for name in settings.descriptors} or ALL_VERSIONS.keys()
    for unknown in asked - ALL_VERSIONS.keys():
        raise UsageError(f"the setting descriptors names {unknown!r}; there are {', '.join(ALL_VERSIONS)}")
    return tuple(name for name in ALL_VERSIONS if name in asked or name == AHDH.name)


def choose(names: tuple[str, ...], settings: Settings) -> Choice:
    """Of those of a figure."""
    names = tuple(name for name in names if name in VERSIONS)
    if LEARNED.isdisjoint(names):
        return Choice(names)
    from kg_pir.descriptors.dinov2 import onnx_file  # with OpenCV, which a query does not need

    try:
        return Choice(names, onnx_file(settings.models))
    except ModelError as error:
        logging.getLogger("kg_pir").warning(
            f"going on without the learned descriptors, since {error}. `kg-pir reindex` then adds them to a "
            f"store's figures."
        )
        return Choice(tuple(name for name in names if name not in LEARNED))
