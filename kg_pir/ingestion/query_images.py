"""Describes an image to search with: a sheet, a figure, a detail, a mark, or a sketch on a canvas or on paper."""

import io

import cv2
import numpy as np

from kg_pir.descriptors.choice import Choice
from kg_pir.descriptors.describe import describe
from kg_pir.descriptors.keypoints import DETAIL_SIDE, keypoints
from kg_pir.descriptors.paper import darkened, flattened, is_photo
from kg_pir.descriptors.scaling import fitted
from kg_pir.descriptors.versions import KEYPOINTS, OF_SHAPE
from kg_pir.errors import InputError
from kg_pir.ingestion.pictures import stored
from kg_pir.model import QueryImage
from kg_pir.readers import image
from kg_pir.recognisers.recognition import chart_in
from kg_pir.sheets.drawing import read_if_sheet, read_whole
from kg_pir.sheets.ink import INK_LEVEL, Ink, on_white

# The mean difference in grey level from which an image read as artwork is another picture than read as a page.
RECOLOURED = 2


def _lifted(data: bytes, grey: np.ndarray) -> tuple[np.ndarray, bool]:
    """What is drawn, as dark ink on white, and whether that was artwork in colours or on a ground of its own."""
    if is_photo(grey):
        strokes = flattened(grey)
        return (strokes if strokes.min() < 255 else on_white(grey)), False
    artwork = image.read_artwork(io.BytesIO(data), 1).grey
    plain, read = (fitted(own, 32).mean() for own in (grey, artwork))
    return on_white(artwork), bool(abs(plain - read) > RECOLOURED)


def _as_sketch(lifted: np.ndarray) -> np.ndarray:
    if (picture := darkened(lifted)).min() > INK_LEVEL:
        raise InputError("the image is blank")
    return stored(picture)


def describe_sketch(data: bytes, choice: Choice) -> QueryImage:
    """Only what the methods "sketch" and "strokes" need: no labels are read, and no keypoints found."""
    lifted, _ = _lifted(data, image.read_page(io.BytesIO(data), 1).grey)
    return QueryImage([describe(_as_sketch(lifted), choice.among(OF_SHAPE))], None)


def describe_query_image(data: bytes, choice: Choice) -> QueryImage:
    """Each labelled figure in an image is described or, if it has no label, all of it."""
    grey = image.read_page(io.BytesIO(data), 1).grey
    if drawing := read_if_sheet(ink := Ink(on_white(grey))):
        pictures = [stored(cutting.picture) for cutting in drawing.cuttings]
        figures = [describe(picture, choice) for picture in pictures]
    else:
        lifted, is_artwork = _lifted(data, grey)
        sketch, whole = _as_sketch(lifted), read_whole(Ink(lifted) if is_artwork else ink).cuttings
        pictures = [stored(whole[0].picture) if whole else sketch]
        others = choice.among(set(choice.names) - set(OF_SHAPE))
        figures = [describe(pictures[0], others) | describe(sketch, choice.among(OF_SHAPE))]
    detail = keypoints(ink.grey, DETAIL_SIDE).tobytes() if KEYPOINTS.name in choice.names else None
    charts = {n: chart for n, pair in enumerate(zip(pictures, figures, strict=True)) if (chart := chart_in(*pair))}
    return QueryImage(figures, detail, charts)


def rehearse(choice: Choice) -> None:
    """Loads the libraries and the models, which would hold up the first image for seconds."""
    drawn = cv2.putText(np.full((200, 400), 255, np.uint8), "Fig. 1", (40, 130), cv2.FONT_HERSHEY_SIMPLEX, 3, (0,), 4)
    describe_query_image(cv2.imencode(".png", drawn)[1].tobytes(), choice)
