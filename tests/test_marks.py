import base64
import io

import cv2
import numpy as np
import pytest
from PIL import Image

import kg_pir
from kg_pir.descriptors.layouts import rounded, strokes_in
from kg_pir.descriptors.outline import outline
from kg_pir.descriptors.regions import filtered, regions_of
from kg_pir.descriptors.silhouette import relief
from kg_pir.descriptors.strokes import strokes
from kg_pir.indexes.aligning import distances
from kg_pir.indexes.keys import keys_of
from kg_pir.indexes.segments import Row
from kg_pir.indexes.strokes import StrokeIndex
from kg_pir.ingestion.pictures import stored
from training import silhouettes
from training.drawn import drawn, marks, shapes

# Far from those that anything was fitted or tried on.
UNSEEN = 9000
DESIGNS = {f"mark-{letter}": marks.design(UNSEEN + n) for n, letter in enumerate("abcdefgh")}
BODY = shapes.shape(UNSEEN + 3)
MACHINE = stored(drawn("TechnicalDrawing", UNSEEN))


def png(picture):
    return cv2.imencode(".png", picture)[1].tobytes()


def blank():
    return np.full((300, 300), 255, np.uint8)


def traced(picture):
    return strokes(regions_of(stored(picture))).tobytes()


@pytest.fixture(scope="module")
def register(tmp_path_factory, model):
    """Marks, a second copy of one, and a patent's figure."""
    folder = tmp_path_factory.mktemp("register")
    pictures = {name: marks.printed(parts, n) for n, (name, parts) in enumerate(DESIGNS.items())}
    pictures |= {"body": BODY, "body-again": shapes.distorted(BODY, 1), "machine": MACHINE}
    for name, picture in pictures.items():
        (folder / f"{name}.png").write_bytes(png(np.pad(picture, 20, constant_values=255)))
    with kg_pir.Store(folder / "store") as store:
        store.ingest([folder / f"{name}.png" for name in pictures if name != "machine"], "trademarks", jobs=1)
        store.ingest(folder / "machine.png", "figures", jobs=1)
        yield store


def ranked(store, example, method="sketch", more=""):
    rows = store.query(
        f'SELECT ?name ?score {{ (?f ?score) pir:similarTo (<{example}> 20 "{method}" {more}) . '
        f"?f pir:sheet/pir:sourceName ?name }} ORDER BY DESC(?score)"
    )
    return {row["name"].removesuffix(".png"): row["score"] for row in rows}


def first(store, image, method="sketch"):
    return next(iter(ranked(store, store.add_query_image(image, sketch=True), method)))


def sheet(store, name):
    return store.query(f'SELECT * {{ ?s a pir:Sheet ; pir:sourceName "{name}.png" }}')[0]["s"]


def test_the_filter_takes_spots_and_holes_and_leaves_hairlines():
    clean = np.zeros((40, 40), np.uint8)
    clean[5:20, 5:20] = clean[30, 3:37] = clean[range(3, 15), range(25, 37)] = 255
    noisy = clean.copy()
    noisy[10, 10:12], noisy[24:26, 8:10] = 0, 255
    assert (filtered(noisy) == clean).all()


@pytest.mark.parametrize(
    ("draw", "kind", "shape"),
    [
        (lambda page: cv2.circle(page, (150, 150), 100, 0, -1), "contour", "circle"),
        (lambda page: cv2.circle(page, (150, 150), 100, 0, 6), "skeleton", "circle"),
        (lambda page: cv2.rectangle(page, (40, 60), (260, 220), 0, -1), "contour", "polygon"),
        (
            lambda page: cv2.polylines(page, [np.array([[30, 250], [270, 240], [140, 40]])], True, 0, 9),
            "skeleton",
            "polygon",
        ),
        (lambda page: cv2.line(page, (30, 40), (260, 200), 0, 5), "skeleton", "line"),
    ],
)
def test_a_stroke_has_its_kind_and_its_shape(draw, kind, shape):
    (stroke,) = strokes_in(traced(draw(blank())))
    others = [getattr(stroke, name) for name in ("line", "circle", "polygon") if name != shape]
    assert (stroke.kind, getattr(stroke, shape) > 0.7, max(others) < 0.3) == (kind, True, True)
    assert (stroke.points[0] == stroke.points[-1]) == (shape != "line")
    assert np.ptp(stroke.points, axis=0).min() > 85


def test_a_stroke_runs_on_through_a_crossing():
    cross = cv2.line(cv2.line(blank(), (30, 40), (270, 250), 0, 5), (40, 260), (250, 30), 0, 5)
    assert [stroke.line > 0.9 for stroke in strokes_in(traced(cross))] == [True, True]


def test_strokes_match_by_kind_and_order_however_the_index_grew(tmp_path):
    def mark(disc=75, width=-1, bar=False):
        page = cv2.rectangle(cv2.circle(blank(), (disc, 150), 55, 0, width), (250 - disc, 100), (350 - disc, 200), 0, 4)
        return traced(cv2.line(page, (20, 85), (280, 85), 0, 4) if bar else page)

    values = {"same": mark(), "more": mark(bar=True), "outlined": mark(width=4), "swapped": mark(disc=225)}
    index = StrokeIndex(tmp_path / "index")
    for name, value in [*zip(values, reversed(values.values()), strict=True), *values.items()]:
        index.replace(keys_of([name]), [Row(name, value)])
    hits = index.search([mark()], [], 0)
    scores = dict(zip(hits.subjects(), -hits.costs, strict=True))
    assert scores.pop("same") == pytest.approx(1, abs=0.01) and max(scores.values()) < 0.8 and len(scores) == 3
    assert index.likeness([mark()], ["outlined", "swapped"]).min() > 0.85


def test_a_gap_is_closed_but_not_the_space_between_legs():
    open_ring = cv2.ellipse(blank(), (150, 150), (100, 100), 0, 10, 350, 0, 3)
    stool = cv2.polylines(blank(), [np.array([[60, 280], [60, 40], [240, 40], [240, 280]])], False, 0, 3)
    ring, stool = (
        relief(regions_of(stored(page))) for page in (open_ring, cv2.line(stool, (60, 110), (240, 110), 0, 3))
    )
    assert (ring[128, 128], stool[30, 100], stool[200, 100]) == (0, 0, 255)


def test_an_outline_is_the_same_turned_or_mirrored():
    pictures = [BODY, np.rot90(BODY), BODY.T, shapes.shape(UNSEEN + 7)]
    outlines = np.array([rounded(outline(relief(regions_of(np.ascontiguousarray(own))))) for own in pictures])
    same, turned, mirrored, other = distances(outlines, outlines, np.array([[0, n] for n in range(4)]))
    assert same < 0.01 and 2 * max(turned, mirrored) < other


def test_a_pencil_sketch_finds_its_mark_even_mirrored(register):
    for n, (name, parts) in enumerate(DESIGNS.items()):
        assert first(register, png(marks.sketched(parts, n)[:, :: -1 if n % 2 else 1])) == name


def test_a_sketch_finds_a_patent_figure(register):
    assert first(register, png(shapes.distorted(cv2.erode(MACHINE, np.ones((5, 5))), 2, 15))) == "machine"


def test_a_phone_photo_finds_its_mark(register):
    photo, exif = shapes.photographed(stored(marks.sketched(DESIGNS["mark-b"], 5)), 5, 4000), Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(photo)).save(file := io.BytesIO(), "JPEG", exif=exif)
    assert first(register, file.getvalue()) == "mark-b"


def test_a_plain_upload_ranks_as_the_quick_one_does(register):
    sketch = png(marks.sketched(DESIGNS["mark-c"], 1))
    plain, quick = (register.add_query_image(sketch, sketch=is_quick) for is_quick in (False, True))
    for method in ("sketch", "strokes"):
        assert ranked(register, plain, method) == ranked(register, quick, method) != {}
    assert ranked(register, quick, "fused") == ranked(register, quick)


def test_an_unfinished_canvas_lists_every_figure_and_an_empty_one_is_refused(register):
    canvas = np.zeros((512, 512, 4), np.uint8)
    with pytest.raises(kg_pir.InputError, match="blank"):
        register.add_query_image(png(canvas), sketch=True)
    for end in ((200, 200), (400, 200)):
        image = register.add_query_image(png(cv2.line(canvas, (200, 200), end, (0, 0, 0, 255), 5)), sketch=True)
        assert [len(ranked(register, image, method)) for method in ("sketch", "strokes")] == [11, 11]


def test_the_default_method_compares_marks_by_shape(register):
    white_on_blue = np.where(np.pad(BODY, 30, constant_values=255)[..., None] < 128, 255, (160, 40, 0))
    for example in (sheet(register, "body"), register.add_query_image(png(white_on_blue.astype(np.uint8)))):
        assert list(ranked(register, example, "fused"))[:2] == ["body", "body-again"]
    for name, is_mark in (("body", True), ("machine", False)):
        steps = register.explain(f"SELECT * {{ (?f ?score) pir:similarTo (<{sheet(register, name)}> 3) }}")
        assert ("compared the shapes" in str(steps)) == is_mark


@pytest.mark.parametrize("method", ["sketch", "strokes"])
def test_an_unwanted_mark_takes_its_like_down(register, method):
    example, unwanted = sheet(register, "mark-a"), f"pir:unlike <{sheet(register, 'body')}>"
    plain, averse = (list(ranked(register, example, method, more)) for more in ("", unwanted))
    assert (averse[0], set(plain) - set(averse)) == ("mark-a", {"body"})
    plain.remove("body")
    assert averse.index("body-again") >= plain.index("body-again")


def test_a_store_keeps_the_strokes(register):
    (row,) = register.query(f"SELECT * {{ [] pir:sheet <{sheet(register, 'mark-b')}> ; pir:strokes ?strokes }}")
    kinds = sorted(stroke.kind == "contour" for stroke in strokes_in(base64.b64decode(row["strokes"])))
    assert kinds == sorted(part.is_solid for part in DESIGNS["mark-b"])


def test_the_projection_can_be_fitted(model):
    fitted = silhouettes.fit(np.array([silhouettes.views(n, model) for n in (1, 2, 4)]))
    for key, array in kg_pir.weights.load("silhouette").items():
        assert fitted[key].shape == array.shape and np.isfinite(fitted[key]).all()
