"""Marks as their owners have them, and the tables beside them."""

import datetime
import io

import numpy as np
import openpyxl
import pytest
from conftest import cli
from fixtures import write
from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont, ImageOps

import kg_pir
from kg_pir.errors import InputError
from kg_pir.model import Date, Document
from kg_pir.readers import image
from kg_pir.readers.register import read_register
from kg_pir.sheets.ink import INK_LEVEL
from kg_pir.sheets.wording import words_in

SVG = """<?xml version="1.0"?><!-- Generator: a drawing program -->
<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" viewBox="0 0 300 300">{}</svg>"""
SHAPES = '<circle cx="100" cy="110" r="60" fill="{0}"/><path d="M170 260 L220 130 L270 260 z" fill="{0}"/>'


def mark(ink="black", ground="white", mode="RGB", word=""):
    picture = Image.new(mode, (600, 600), ground)
    pen = ImageDraw.Draw(picture)
    pen.ellipse((80, 100, 320, 340), fill=ink)
    pen.polygon([(340, 520), (440, 260), (540, 520)], fill=ink)
    pen.text((40, 520), word, fill=ink, font=ImageFont.truetype(findfont("DejaVu Sans"), 60))
    return picture


def saved(picture, format="PNG"):
    picture.save(file := io.BytesIO(), format)
    return file.getvalue()


def ink_of(content):
    grey = image.read_artwork(io.BytesIO(content), 1).grey
    return np.asarray(Image.fromarray(grey).resize((300, 300))) <= INK_LEVEL


@pytest.mark.parametrize(
    "content",
    [
        saved(mark("white", "black")),
        saved(mark("white", "black").convert("1"), "TIFF"),
        saved(mark("yellow", "white"), "JPEG"),
        saved(mark("#d02020", "#208020")),
        saved(mark("white", "navy").convert("CMYK"), "JPEG"),
        saved(mark("black", (0, 0, 0, 0), "RGBA")),
        saved(mark("white", (255, 255, 255, 0), "RGBA")),
        saved(mark("orange", (0, 0, 0, 0), "RGBA").quantize(), "GIF"),
        SVG.format(SHAPES.format("#fff")).encode(),
        SVG.format('<rect width="300" height="300" fill="teal"/>' + SHAPES.format("gold")).encode("utf-8-sig"),
    ],
    ids=range(10),
)
def test_a_mark_is_the_same_ink_in_any_colours(content):
    plain, found = ink_of(saved(mark())), ink_of(content)
    assert (plain & found).sum() / (plain | found).sum() > 0.95


def test_an_svg_file_cannot_show_other_files(tmp_path):
    mark().save(secret := tmp_path / "secret.png")
    with pytest.raises(InputError, match="links to a picture"):
        ink_of(SVG.format(f'<image xlink:href="{secret}" width="300" height="300"/>').encode())
    with pytest.raises(InputError, match="damaged SVG"):
        ink_of(SVG.format("<g>").encode())


def test_words_are_read_where_there_are_any():
    plate = Image.new("L", (900, 300), "white")
    pen = ImageDraw.Draw(plate)
    pen.rounded_rectangle((5, 5, 895, 295), 60, fill="black")
    pen.text((90, 70), "Nordlicht", fill="white", font=ImageFont.truetype(findfont("DejaVu Sans"), 140))
    assert words_in(np.asarray(plate)) == "Nordlicht"
    assert words_in(np.asarray(mark(word="KESTREL").convert("L"))) == "KESTREL"
    assert words_in(np.asarray(mark().convert("L"))) == ""


CLEAN = "file,number,name,owner,filing date,Nice,Vienna\nsun.png,0181,Sun,Aster AG,2005-01-31,9;42,26.1.3;1.3.2\n"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "marks" / "logos").mkdir(parents=True)
    mark().save(tmp_path / "marks" / "logos" / "sun.png")
    return tmp_path / "marks"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffsep=;\r\nImage File;Reg. No.;Mark;Holder;Application date;Nice classes;Vienna codes\r\n;;;;;;\r\n"
        "logos\\SUN.PNG;0181;Sun;Aster AG;31.01.2005;009, 042;26.01.03, A01.03.02\r\n\r\n",
        "Export of marks\n\nNUMBER\tMARK TEXT\tPROPRIETOR\tFILED\tCLASSES\tVIENNA\n"
        "0181\tSun\tAster AG\t1/31/2005\t9 42\t260103 010302\n",
        "Datei,Registernummer,Marke,Inhaber,Anmeldetag,Nizza-Klassen,Wiener Klassen\n"
        'sun, 0181, Sun, Aster AG,31-Jan-2005,"Class 9, Class 42","26.1.3,1.3.2"',
    ],
)
def test_a_table_reads_alike_however_it_was_saved(folder, text):
    (clean,) = read_register(write(folder / "clean.csv", CLEAN))
    assert (clean.filed, clean.nice, clean.vienna) == (Date("2005-01-31"), ("9", "42"), ("26.1.3", "1.3.2"))
    assert read_register(write(folder / "saved.csv", text)) == [clean]
    assert read_register(write(folder / "wide.csv", text.removeprefix("\ufeff"), "utf-16")) == [clean]


@pytest.mark.parametrize(
    "number", ["1,200,345", "1.200.345", "1\u00a0200\u00a0345", "1200345.0", "1.2003450E+06", "１２００３４５"]
)
def test_a_number_that_a_spreadsheet_has_formatted_still_names_its_image(folder, number):
    mark().save(folder / "1200345.png")
    good, bad = read_register(write(folder / "marks.csv", f"Number;Mark\n{number};Sun\n1.20E+06;Sun\n"))
    assert good.identifier == "1200345" and "rounded a number to 1.20E+06" in str(bad)


def test_what_a_spreadsheet_has_garbled_is_named(folder):
    book = openpyxl.Workbook()
    for row in (
        ["File", "Registration date", "Nice", "Vienna"],
        ["sun.png", datetime.datetime(2005, 1, 31), 9, "26.1.3"],
        ["sun.png", "01/02/2005"],
        ["sun.png", None, 9.4],
        ["sun.png", None, None, datetime.date(2003, 1, 26)],
        ["sun.png", None, "46"],
        ["moon.png"],
    ):
        book.active.append(row)
    book.save(folder / "marks.xlsx")
    good, *bad = read_register(folder / "marks.xlsx")
    assert isinstance(good, Document) and (good.issued, good.nice) == (Date("2005-01-31"), ("9",))
    causes = (
        "its day or its month",
        "turned codes into 9.4",
        "turned codes into",
        "Nice classes",
        "no image named moon",
    )
    for row, (error, cause) in enumerate(zip(bad, causes, strict=True), 3):
        assert str(error).startswith(f"row {row}: ") and cause in str(error)


def test_marks_are_found_by_their_words_and_their_table(folder, tmp_path):
    ImageOps.mirror(mark("white", "black")).save(folder / "US1234567.png")
    write(folder / "word.svg", SVG.format('<text x="20" y="160" font-size="60" fill="red">Kestrel</text>'))
    table = CLEAN + "US1234567.png,7.700,,Birch Ltd,2010-06-01,25,5.5.20\n"
    write(folder / "marks.csv", table)
    with kg_pir.Store(tmp_path / "store", descriptors="strokes") as store:

        def found(**terms):
            return [hit["file"] for hit in store.search_in_detail(**terms)["hits"]]

        assert {outcome.status for outcome in store.ingest(folder, "trademarks")} == {"read"}
        assert found(text="kestrel") == ["word.svg"]
        assert found(text="sun") == found(vienna="26") == found(nice="42, 3") == found(applicant="aster") == ["sun.png"]
        assert found(filed_after=2006, category="trademark") == ["US1234567.png"]
        assert found(figure="0181", method="strokes", nice=25) == ["US1234567.png"]
        assert found(figure="7,700", method="strokes", nice=9) == ["sun.png"]
        assert not store.query("ASK { [] pir:number [] }") and store.validate() == []
        (figure,) = store.document("sun.png")["figures"]
        disc = max(store.figure(figure["iri"])["strokes"], key=lambda stroke: stroke["circle"])
        assert disc["type"] == "contour" and disc["circle"] > 0.8

        # A mended table, and then the first again, each take the place of the last.
        for text, owner in ((table.replace("Aster", "Cedar"), "Cedar AG"), (table, "Aster AG")):
            write(folder / "marks.csv", text)
            assert [one.path for one in store.ingest(folder, "trademarks") if one.status == "read"] == [
                str(folder / "marks.csv")
            ]
            assert store.document("0181")["applicants"] == [owner]
        store.remove("0181")
        assert not store.query('ASK { ?s ?p ?o FILTER(CONTAINS(STR(?s), "%s")) }' % figure["iri"])  # noqa: UP031
    assert "no Vienna code" in cli("search", "--vienna", "26.01.2003", "--store", tmp_path / "store").stderr
