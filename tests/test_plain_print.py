import random

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

from kg_pir.sheets import plain_print
from kg_pir.sheets.ocr import read_line
from training.fonts import font

CAPTION = "FIG. 12A is a sectional view of the baffle (31), filled with fluid;"


def printed(text, face):
    _, top, right, bottom = font(face).getbbox(text)
    image = Image.new("L", (right + 30, bottom - top + 8), 255)
    ImageDraw.Draw(image).text((15, 4 - top), text, 0, font(face))
    return np.asarray(image)


@pytest.fixture
def handed_on(monkeypatch):
    lines = []
    monkeypatch.setattr(plain_print, "read_line", lambda line: lines.append(line) or read_line(line))
    return lines


@pytest.mark.parametrize("face", ["STIXGeneral", "DejaVuSerif-Bold"])
@pytest.mark.parametrize("text", [CAPTION, "Fig. 3 zeigt einen Längsschnitt durch das Gehäuse, daß es"])
def test_plain_print_is_read_by_the_small_network_alone(text, face, handed_on):
    assert plain_print.read_print(printed(text, face))[0] == text and not handed_on


def test_a_line_with_other_signs_is_left_to_the_general_model(handed_on):
    text, _ = plain_print.read_print(printed("the angle α of the prism is about 45 degrees", "DejaVuSans"))
    assert "angle α of" in text and handed_on


def test_a_blotted_line_is_left_to_the_general_model(handed_on):
    line, rng = printed(CAPTION, "STIXGeneral").copy(), random.Random(0)
    for _ in range(40):
        cv2.circle(line, (rng.randrange(line.shape[1]), rng.randrange(len(line))), 12, 0, -1)
    assert plain_print.read_print(line) == read_line(line) and handed_on
