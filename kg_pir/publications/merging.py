"""Merges the readings of a publication into one document. The result does not depend on their order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import groupby
from typing import Any

from kg_pir.model import Description, Document, Figure, Number, Role, Sheet
from kg_pir.notation import labels
from kg_pir.notation.numbers import natural_order
from kg_pir.sheets.identification import identify

_BY_LANGUAGE = ("titles", "abstracts", "claims")


@dataclass(frozen=True)
class PlacedSheet:
    key: str  # its file's hash and its page
    sheet: Sheet
    file_names: tuple[str, ...]


@dataclass(frozen=True)
class PlacedFigure:
    key: str  # unique within the document
    anchor: str  # its sheet and position, which stay when its label changes
    sheet: PlacedSheet
    figure: Figure
    absorbed: tuple[str, ...] = ()  # the anchors of figures that were merged into it
    overrides: dict[str, str] = field(default_factory=dict)  # a person's class or caption


@dataclass(frozen=True)
class Publication:
    key: str
    document: Document
    readings: tuple[Document, ...]


def stem_of(reading: Document) -> str:
    """What the readings that may be of one publication share: the number less its kind, or else the file's hash."""
    return reading.number.stem if reading.number else (reading.about or reading.file_hash)[:32]


def _merged(readings: Sequence[Document], number: Number | None) -> Document:
    values: dict[str, Any] = {}
    for name in (entry.name for entry in fields(Document)):
        offered = [value for reading in readings if (value := getattr(reading, name))]
        if name in _BY_LANGUAGE:
            texts = {text.language: text for texts in reversed(offered) for text in texts}
            values[name] = tuple(text for language, text in texts.items() if language or len(texts) == 1)
        elif offered:
            values[name] = offered[0]
    # The language and the marked captions go with the description that won.
    described = next((reading for reading in readings if reading.description), readings[0])
    return replace(
        replace(readings[0], **values),
        number=number,
        language=described.language or values.get("language"),
        sheets=tuple(sheet for reading in readings for sheet in reading.sheets),
    )


def publications(readings: Iterable[Document]) -> list[Publication]:
    """The documents that readings with one stem make. An A1 and a B1 are two; one with no kind joins an only one."""
    ranked = sorted(
        readings, key=lambda reading: (-reading.source, natural_order(reading.file_name), reading.file_hash)
    )
    kinds = {reading.number.kind for reading in ranked if reading.number and reading.number.kind}
    groups: dict[Number | None, list[Document]] = {}
    for reading in ranked:
        number = reading.number
        if number and not number.kind and len(kinds) == 1:
            number = replace(number, kind=next(iter(kinds)))
        groups.setdefault(number, []).append(reading)
    return [
        Publication(str(number or stem_of(group[0])), _merged(group, number), tuple(group))
        for number, group in groups.items()
    ]


def placed_sheets(publication: Publication) -> list[list[PlacedSheet]]:
    """The sheets in sets, each a whole run of drawings: all loose sheets first, then those of each longer file."""
    names: dict[str, list[str]] = {}
    sets: dict[str, dict[str, Sheet]] = {"": {}}
    for reading in sorted(publication.readings, key=lambda reading: natural_order(reading.file_name)):
        for sheet in reading.sheets:
            key = f"{reading.file_hash[:12]}-{sheet.page}"
            loose = len(reading.sheets) == 1 and sheet.page == 1 and not reading.description
            if key not in names:
                sets.setdefault("" if loose else reading.file_hash, {})[key] = sheet
            names.setdefault(key, []).append(reading.file_name)
    return [[PlacedSheet(key, sheet, tuple(names[key])) for key, sheet in run.items()] for run in sets.values() if run]


def _in_text(pages: Iterable[PlacedSheet]) -> dict[str, PlacedFigure]:
    """Structures on pages of text have no figure labels."""
    anchored = (
        (f"sheet-{page.key}-{position}", page, figure)
        for page in pages
        for position, figure in enumerate(page.sheet.figures, 1)
    )
    return {anchor: PlacedFigure(anchor, anchor, page, figure) for anchor, page, figure in anchored}


def placed_figures(sets: Sequence[Sequence[PlacedSheet]], description: Description) -> list[PlacedFigure]:
    """The figures of a document. One that several sources show is taken from the first."""
    found: dict[str, PlacedFigure] = {}
    described = set(description.captions) or set(description.mentions)
    for run in sets:
        roles = {placed.sheet.role for placed in run}
        elsewhere = {placed.figure.label for placed in found.values() if placed.sheet.sheet.role < Role.IN_TEXT}
        for role, group in groupby(sorted(run, key=lambda placed: placed.sheet.role), lambda placed: placed.sheet.role):
            if role is Role.FRONT_PAGE and (Role.DRAWINGS in roles or len(sets) > 1):
                continue
            sheets = list(group)
            if role is Role.TEXT_PAGE:
                found |= {} if any(one.sheet.sheet.role >= Role.IN_TEXT for one in found.values()) else _in_text(sheets)
                continue
            identities = identify(
                [placed.sheet.figures for placed in sheets], described if role is Role.DRAWINGS else ()
            )
            for placed, named in zip(sheets, identities, strict=True):
                for position, (figure, (label, confidence)) in enumerate(
                    zip(placed.sheet.figures, named, strict=True), 1
                ):
                    if label in elsewhere:
                        continue
                    anchor = f"sheet-{placed.key}-{position}"
                    key = label if label and label not in found else anchor
                    found[key] = PlacedFigure(
                        key, anchor, placed, replace(figure, label=label, label_confidence=confidence)
                    )
    return list(found.values())


def described_labels(label: str, description: Description) -> list[str]:
    """The labels of the text that stand for a label on a sheet: itself, the figures in it, or the one it is part of."""
    known = description.captions.keys()
    number, letter, rest = labels.parts(label)
    same = [member for member in labels.members(label) if member in known]
    within = [other for other in known if labels.parts(other)[0] == number and not (letter or rest)]
    return same or sorted(within, key=labels.parts) or [other for other in known if other == str(number)]
