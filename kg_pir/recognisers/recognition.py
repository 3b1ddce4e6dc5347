"""Sends a figure's picture to the recognisers that its kind calls for."""

import logging
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from kg_pir.descriptors.layouts import strokes_in
from kg_pir.descriptors.versions import EMBEDDING, STROKES
from kg_pir.model import Flowchart, Recognition
from kg_pir.notation import chemistry
from kg_pir.recognisers import classes
from kg_pir.recognisers.classes import CHART, MARK, READS, STRUCTURE
from kg_pir.sheets.formulae import looks_chemical

# The probability of those classes from which a picture is worth a try. The caption, which may yet decide, is not known.
WORTH_A_TRY = 0.05


def _may_be(kind: str, descriptors: Mapping[str, bytes]) -> bool:
    """By the embedding. With none, the recogniser's own first look must do."""
    value = descriptors.get(EMBEDDING.name)
    return not value or classes.probability_of(READS[kind], value) >= WORTH_A_TRY


def chart_in(picture: np.ndarray, descriptors: Mapping[str, bytes]) -> Flowchart | None:
    if not _may_be(CHART, descriptors):
        return None
    from kg_pir.recognisers.charts.reading import read_chart  # Numba takes half a second to load

    return read_chart(picture)


def _structure(source: np.ndarray | str) -> Recognition:
    if not chemistry.is_installed():
        return Recognition(structure="pending")
    from kg_pir.recognisers.molecules import molfile, reading  # with RDKit, which is an extra

    molecules = molfile.read_molfile(source) if isinstance(source, str) else reading.read_molecules(source)
    return Recognition(molecules=molecules, structure="read" if molecules else "unreadable")


def recognise(picture: np.ndarray, descriptors: Mapping[str, bytes], kind: str = "") -> Recognition | None:
    """With no kind given, the picture is tried as whatever it looks like."""
    if kind == MARK:
        return Recognition(strokes=strokes_in(value)) if (value := descriptors.get(STROKES.name)) else None
    if kind != STRUCTURE and (chart := chart_in(picture, {} if kind else descriptors)):
        return Recognition(chart)
    if kind == STRUCTURE or (not kind and _may_be(STRUCTURE, descriptors) and looks_chemical(picture)):
        return _structure(picture)
    return None


def recognise_molfile(text: str) -> Recognition:
    return replace(_structure(text), molfile=text)


def warn_if_lacking() -> bool:
    """Says what to install, if structures cannot be read."""
    if is_lacking := not chemistry.is_installed():
        logging.getLogger("kg_pir").warning(
            "reading chemical structures needs the extra `chemistry`: install it with `uv sync --extra chemistry`, "
            "and Debian's package osra for a second opinion on poor scans. `kg-pir reindex` then reads the structures "
            "in the store."
        )
    return is_lacking
