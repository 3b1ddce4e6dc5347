from functools import cache

import cv2
import numpy as np
import pytest

from kg_pir.descriptors.choice import Choice
from kg_pir.descriptors.describe import describe
from kg_pir.descriptors.versions import VERSIONS
from kg_pir.model import Box, Figure
from kg_pir.readers import pdf
from kg_pir.sheets import ocr
from kg_pir.sheets.drawing import read_drawing
from kg_pir.sheets.identification import identify
from kg_pir.sheets.ink import Ink
from kg_pir.sheets.label_text import parse_label


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("FIG. 3", "3"),
        ("Fig 3a", "3A"),
        ("Figure 12", "12"),
        ("FIGUR 3", "3"),
        ("Abb. 3", "3"),
        ("图3", "3"),
        ("【図３】", "3"),
        ("도면3", "3"),
        ("Fig. IV", "IV"),
        ("FIG.l0 (b)", "10B"),
        ("Fig. 1a-d", "1A-D"),
        ("FIG. 2 (PRIOR ART)", "2"),
        ("to FIG. 3B", None),
        ("CONFIGURE 3", None),
        ("719", None),
    ],
)
def test_labels_as_printed(text, label):
    parsed = parse_label(text)
    assert (parsed and parsed.label) == label


def identified(sheets, described):
    figures = [[Figure(Box(0, 0, 1, 1), "", *read) for read in sheet] for sheet in sheets]
    return [[label for label, _ in sheet] for sheet in identify(figures, described)]


def test_the_sequence_and_the_text_mend_labels():
    unread = (None, 0.0)
    assert identified([[("1", 1), ("2", 1)], [unread], [("4", 1)]], []) == [["1", "2"], ["3"], ["4"]]
    assert identified([[("1", 1)], [("7", 0.6), unread]], ["1", "2A", "2B"]) == [["1"], ["2A", "2B"]]
    assert identified([[("1", 1)], [unread], [("2", 1)]], ["1", "2"]) == [["1"], [None], ["2"]]
    assert identified([[unread]], list("123456")) == [[None]]


def test_a_frame_speckle_and_a_scan_border_are_no_part_of_a_figure(sample_pdfs):
    grey = pdf.read_page(sample_pdfs[0], 2).grey
    clean = read_drawing(Ink(grey.copy())).cuttings
    cv2.rectangle(grey, (200, 280), (2380, 3180), 0, 4)
    grey[:, :60] = 0
    rows, columns = np.random.default_rng(0).integers(0, grey.shape, (400, 2)).T
    grey[rows, columns] = 0
    dirty = read_drawing(Ink(grey)).cuttings
    assert [cutting.label for cutting in dirty] == ["1", "2"]
    assert np.allclose([cutting.region for cutting in dirty], [cutting.region for cutting in clean], atol=1.5)


def test_figures_that_touch_are_cut_apart(sample_pdfs):
    grey = pdf.read_page(sample_pdfs[0], 2).grey
    cv2.line(grey, (950, 1200), (950, 2200), 0, 3)
    upper, lower = read_drawing(Ink(grey)).cuttings
    assert (upper.label, lower.label) == ("1", "2")
    assert upper.region.bottom <= lower.region.top + 1


@pytest.mark.parametrize("name", ["ahdh", "eoac", "embedding"])
def test_a_rescan_is_nearer_than_another_figure(sample_pdfs, name, model):
    one, other = (cutting.picture for cutting in read_drawing(Ink(pdf.read_page(sample_pdfs[0], 2).grey)).cuttings)
    rescan = cv2.resize(one, None, fx=0.7, fy=0.7, interpolation=cv2.INTER_AREA)
    one, rescan, other = (
        np.frombuffer(describe(picture, Choice((name,), model))[name], np.uint8).astype(int)
        for picture in (one, rescan, other)
    )
    assert len(one) == VERSIONS[name].length
    assert 1.5 * np.abs(one - rescan).sum() < np.abs(one - other).sum()


@pytest.mark.parametrize("picture", [np.zeros((1, 1)), np.full((50, 50), 255), np.zeros((1, 5000))])
def test_degenerate_pictures_have_descriptors(picture, model):
    described = describe(picture.astype(np.uint8), Choice(tuple(VERSIONS), model))
    assert all(version.fits(described[name]) for name, version in VERSIONS.items())


def test_a_line_is_read_alike_with_no_folder_to_keep_the_model_in(tmp_path, monkeypatch):
    line = cv2.putText(np.full((60, 300), 255, np.uint8), "FIG. 12A", (10, 45), 0, 1.5, 0, 3)
    usual = ocr.read_line(line)
    (tmp_path / "file").touch()
    monkeypatch.setattr("huggingface_hub.cached_assets_path", lambda name: tmp_path / "file" / name)
    monkeypatch.setattr(ocr, "_recogniser", cache(ocr._recogniser.__wrapped__))
    assert ocr.read_line(line) == usual and usual[0] == "FIG. 12A"
