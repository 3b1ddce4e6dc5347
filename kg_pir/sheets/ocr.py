"""Reads one line of text from a small image, with RapidOCR's recognition model."""

from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from kg_pir.errors import ModelError
from kg_pir.runtime.inference import session
from kg_pir.runtime.pretrained import kept

MODEL = "rapidocr/models/PP-OCRv6_rec_small.onnx"
# Names the kept graph, so a change to `ocr_graph.py` must raise it.
GRAPH_VERSION = 1
# Pixels. The model was trained at 48, but reads print as well at 32, in half the time.
HEIGHT = 32
# Pixels. Attention makes the cost of a line quadratic, and no real line is wider than this.
WIDEST = 3200


def _graph() -> bytes:
    from kg_pir.sheets.ocr_graph import rebuilt  # ONNX takes a second to load, which is why the graph is kept

    return rebuilt(str(distribution("rapidocr").locate_file(MODEL)), HEIGHT)


def scaled(grey: np.ndarray, squeeze: float) -> np.ndarray:
    """A line as the models take it."""
    if len(grey) > 2 * HEIGHT:  # or the hairlines of a large label would fade away
        grey = cv2.erode(grey, np.ones((len(grey) // HEIGHT,) * 2))
    width = int(np.clip(round(grey.shape[1] * HEIGHT / grey.shape[0] * squeeze), 8, WIDEST))
    small = cv2.resize(grey, (width, HEIGHT), interpolation=cv2.INTER_AREA)
    return cv2.copyMakeBorder(small, 0, 0, 4, 4, cv2.BORDER_CONSTANT, value=(255,))


class LineModel:
    """A network that reads a line step by step, and the signs that it tells apart. The first of those is none."""

    def __init__(self, graph: Path | bytes) -> None:
        self._session = session(graph)
        self.alphabet = ["", *self._session.get_modelmeta().custom_metadata_map["character"].split("\n"), " "]

    def scores(self, grey: np.ndarray, squeeze: float = 1.0) -> np.ndarray:
        """The probability of each sign at each step along the line."""
        pixels = np.repeat((scaled(grey, squeeze).astype(np.float32) / 127.5 - 1)[None, None], 3, axis=1)
        return self._session.run(None, {"x": pixels})[0][0]

    def decode(self, scores: np.ndarray) -> tuple[str, float]:
        best = scores.argmax(axis=1)
        steps = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
        text = "".join(self.alphabet[index] for index in best[steps]).strip()
        return text, float(scores[steps, best[steps]].mean()) if text else 0.0


@cache
def _recogniser() -> LineModel:
    try:
        return LineModel(kept(f"rapidocr-{distribution('rapidocr').version}-{HEIGHT}-v{GRAPH_VERSION}.onnx", _graph))
    except ModelError:  # pages can be read with no folder to write to
        return LineModel(_graph())


def read_line(grey: np.ndarray, squeeze: float = 1.0) -> tuple[str, float]:
    """The text of a dark-on-light line and a confidence from 0 to 1. Squeezing it saves time in proportion."""
    return _recogniser().decode(_recogniser().scores(grey, squeeze))


class Reading(NamedTuple):
    """A line as it reads best, and as it reads if it must start with a given word."""

    text: str
    confidence: float
    doubt: float  # how much less likely the line is with that word, as a natural logarithm
    share: float  # of the line's width, that the word takes
    rest: str


@cache
def _columns(signs: str) -> list[int]:
    return [0, *map(_recogniser().alphabet.index, signs)]


def read_expecting(grey: np.ndarray, word: tuple[str, ...]) -> Reading:
    """Reads a line that may start with a word, given as the signs that may stand for each of its letters.

    Ornate lettering seldom has the right word as its best reading, but nearly always as a close second.
    """
    scores, decode = _recogniser().scores(grey), _recogniser().decode
    best = scores.max(axis=1)
    gap = np.log(best / (scores[:, _columns(" .,-_'")].sum(axis=1) + 1e-9)).clip(0)
    letters = [np.log(best / (scores[:, _columns(signs)[1:]].sum(axis=1) + 1e-9)).clip(0) for signs in word]
    # Viterbi search over the states: gap, first letter, gap, second letter, ...
    costs = np.array([row for letter in letters for row in (gap, letter)]).T.tolist()
    paths, ends = [0.0] + [np.inf] * (2 * len(word) - 1), []
    for step in costs:
        paths = [cost + min(paths[max(0, state - 1 - state % 2) : state + 1]) for state, cost in enumerate(step)]
        ends.append(paths[-1])
    end = len(ends) - int(np.argmin(ends[::-1]))
    return Reading(
        *decode(scores), min(ends[end - 1], 99.0), min(1.0, (end + 0.5) / len(ends)), decode(scores[end:])[0]
    )
