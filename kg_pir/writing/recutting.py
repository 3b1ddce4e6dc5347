"""Turns what a person asks for into a correction, cutting new pictures from the stored sheet where it needs them."""

import re
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

import cv2
import numpy as np
from pyoxigraph import NamedNode, Store

from kg_pir.descriptors.choice import Choice, choose, kept_names
from kg_pir.errors import UsageError
from kg_pir.graph.access import values_of
from kg_pir.graph.folder import Folder
from kg_pir.graph.ontology import Hierarchy
from kg_pir.graph.recognising import unread
from kg_pir.graph.terms import digest_of, parse_region
from kg_pir.graph.vocabulary import PIR, RDF
from kg_pir.ingestion import pictures
from kg_pir.model import Box, Correction, Figure, Recognition
from kg_pir.notation import labels
from kg_pir.recognisers.classes import MARK
from kg_pir.settings import Settings
from kg_pir.sheets.ink import INK_LEVEL, turn
from kg_pir.tasks import Correct

# Characters.
LONGEST_LABEL = 20


def _label(text: str) -> str:
    label = labels.normal(re.sub(r"(?i)^\s*(fig(ure|ur)?|abb)\b\.?|^\s*fig(?=\d)", "", text))
    if len(label) > LONGEST_LABEL or not re.fullmatch(r"[\w'.-]*", label) or label.strip(".") != label:
        raise UsageError(f"{text!r} is no figure label, such as 4A")
    return label


class Corrector:
    def __init__(self, graph: Store, folder: Folder, settings: Settings) -> None:
        self._graph, self._folder, self._settings = graph, folder, settings
        self.descriptors: dict[str, dict[str, bytes]] = {}
        self._is_mark = False

    def _value(self, subject: Any, predicate: NamedNode) -> Any:
        return next(iter(values_of(self._graph, subject, predicate)), None)

    def _page(self, figure: NamedNode) -> Any:
        return self._value(figure, PIR.sheet) or self._value(figure, PIR.textPage)

    def _choice(self) -> Choice:
        return replace(choose(kept_names(self._settings), self._settings), is_mark=self._is_mark, recognises=True)

    def _picture(self, subject: Any, predicate: NamedNode) -> np.ndarray:
        if not (image := self._value(subject, predicate)):
            raise UsageError(f"{subject} has no picture")
        return pictures.loaded(self._folder.image(digest_of(image.value)))

    def _figure(self, picture: np.ndarray, region: Box, rotation: int | None, label: str = "") -> Figure:
        if not picture.size or picture.min() > INK_LEVEL:
            raise UsageError("that region of the sheet is blank")
        digest, kept = pictures.figure_picture(picture, self._choice())
        self._folder.keep_image(digest, kept)
        self.descriptors[digest] = kept.descriptors
        return Figure(region, digest, label or None, rotation=rotation, recognition=kept.recognition)

    def _recut(self, task: Correct, figure: NamedNode, sheet: NamedNode, regions: tuple[Box, ...]) -> list[Figure]:
        own, sheets = (
            int(term.value) if (term := self._value(node, PIR.rotation)) else None for node in (figure, sheet)
        )
        rotation = (sheets or 0) if own is None else own
        if task.kind == "rotation":
            return [
                self._figure(
                    turn(self._picture(figure, PIR.image), (int(task.values[0]) - rotation) % 360),
                    regions[0],
                    int(task.values[0]),
                )
            ]
        page = self._picture(sheet, PIR.sheetImage)

        def cut(parts: tuple[Box, ...], label: str = "") -> Figure:
            """Only the ink in the parts, so that a merge takes in no third figure that lies between."""
            canvas = np.full_like(page, 255)
            for part in parts:
                left, top, right, bottom = map(round, part.scaled(page.shape[1] / 100, len(page) / 100))
                canvas[top:bottom, left:right] = page[top:bottom, left:right]
            left, top, width, height = cv2.boundingRect((canvas <= INK_LEVEL).view(np.uint8))
            inked = Box(left, top, left + width, top + height).in_percent(*page.shape[::-1])
            picture = turn(canvas[top : top + height, left : left + width], rotation) if width else canvas
            return self._figure(picture, inked, own, label)

        if task.kind == "merge":
            return [cut(regions)]
        pieces = (value.rpartition("=") for value in task.values)
        return [cut((parse_region(region),), _label(label)) for label, _, region in pieces]

    def _checked_value(self, task: Correct, figures: list[NamedNode]) -> str:
        count, value = len(task.values), "".join(task.values[:1]).strip()
        if task.kind == "merge" and (len(figures) < 2 or len(set(map(self._page, figures))) > 1):
            raise UsageError("a merge takes other figures of the same sheet")
        if task.kind != "merge" and (count < 2 if task.kind == "split" else count != 1):
            raise UsageError("a split takes two regions or more, and other corrections one value")
        if task.kind == "rotation" and value not in ("0", "90", "180", "270"):
            raise UsageError(
                "a rotation is 0, 90, 180 or 270: the clockwise turn from the page that makes the figure upright"
            )
        if task.kind == "class" and value not in Hierarchy(self._graph).parents:
            raise UsageError(f"{value} is no class of figures")
        return _label(value) if task.kind == "label" else value

    def correction(self, task: Correct, figures: list[NamedNode]) -> Correction:
        value, figure = self._checked_value(task, figures), figures[0]
        self._is_mark = PIR.Trademark in values_of(self._graph, figure, RDF.type)
        if not (sheet := self._page(figure)):
            if task.kind not in ("class", "caption"):
                raise UsageError(f"no sheet shows {figure}, so only its class and its caption can be corrected")
            document, _, label = figure.value.rpartition("/document/")[2].partition("/figure/")
            return Correction("", task.kind, value, document=document, label=unquote(label))
        regions = tuple(parse_region(str(getattr(self._value(one, PIR.region), "value", ""))) for one in figures)
        recut = () if task.kind in ("class", "label", "caption") else self._recut(task, figure, sheet, regions)
        return Correction("", task.kind, value, sheet.value.rpartition("/")[2], regions, figures=tuple(recut))

    def recognition(self, figure: NamedNode) -> Recognition | None:
        """What its new class calls for, such as the steps of a flowchart that was not taken for one."""
        for wanted in unread(self._graph, figure):
            if (
                wanted["image"]
                and wanted["kind"] != MARK
                and (file := self._folder.image(digest_of(wanted["image"]))).exists()
            ):
                return pictures.recognise_file(file, wanted["kind"])
        return None
