import base64
import io
import json
import random

import cv2
import numpy as np
import pytest
from conftest import cli
from fixtures import write
from PIL import Image

import kg_pir
from kg_pir.descriptors.keypoints import keypoints
from kg_pir.evaluation import measures
from kg_pir.evaluation.judgements import read_judgements
from kg_pir.indexes.keys import keys_of
from kg_pir.indexes.postings import Example, KeypointIndex
from kg_pir.indexes.segments import Row
from kg_pir.ingestion.pictures import stored
from training.drawn import DRAWERS, drawn

# Far from the seeds that the classifier was fitted on.
UNSEEN = 9000
MACHINES = [stored(drawn("TechnicalDrawing", UNSEEN + n)) for n in range(8)]


def png(picture):
    return cv2.imencode(".png", picture)[1].tobytes()


def rescanned(picture):
    """Turned, smaller and bolder."""
    return cv2.resize(
        cv2.erode(np.rot90(picture).copy(), np.ones((2, 2))), None, fx=0.7, fy=0.7, interpolation=cv2.INTER_AREA
    )


@pytest.fixture(scope="module")
def gallery(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gallery")
    pictures = {f"machine-{'abcdefgh'[n]}": picture for n, picture in enumerate(MACHINES)}
    pictures |= {f"copy-{'abc'[n]}": rescanned(picture) for n, picture in enumerate(MACHINES[:3])}
    pictures |= {f"{name}-{letter}": drawn(name, UNSEEN + 50 + n) for name in DRAWERS for n, letter in enumerate("ab")}
    for name, picture in pictures.items():
        (folder / f"{name}.png").write_bytes(png(np.pad(picture, 20, constant_values=255)))
    with kg_pir.Store(folder / "store") as store:
        store.ingest(folder, "figures")
        store.folder = folder
        rows = store.query("SELECT * { ?figure pir:sheet/pir:sourceName ?name }")
        store.named = {row["name"].removesuffix(".png"): row["figure"] for row in rows}
        yield store


def names(store, rows):
    name_of = {figure: name for name, figure in store.named.items()}
    return [name_of[row["figure"]] for row in rows]


def test_a_figure_with_no_caption_gets_its_class_from_its_pixels(gallery, model):
    rows = gallery.query(
        "SELECT * { [] pir:sheet/pir:sourceName ?name ; pir:category ?class FILTER(REGEX(?name, '^[A-Z]')) }"
    )
    assert sum(row["class"].endswith("#" + row["name"].partition("-")[0]) for row in rows) >= 0.9 * 2 * len(DRAWERS)


@pytest.mark.parametrize("letter", "abc")
def test_a_turned_rescan_comes_first(gallery, letter):
    (hit,) = gallery.search(figure=gallery.named[f"machine-{letter}"], limit=1)
    assert (names(gallery, [hit]), abs(hit["turn"] - 270) < 3) == ([f"copy-{letter}"], True)


def test_a_detail_finds_its_figure_and_its_place(gallery):
    height, width = MACHINES[4].shape
    detail = rescanned(MACHINES[4][height // 4 : 3 * height // 4, width // 2 :])
    by_image = gallery.search(image=png(detail), method="part", limit=30)
    by_region = gallery.search(figure=gallery.named["machine-e"], region="50,25,50,50", own_document=True, limit=1)
    for hit, turn in ((by_image[0], 90), (by_region[0], 0)):
        assert names(gallery, [hit]) == ["machine-e"]
        assert [*map(float, hit["match"][4:].split(",")), hit["turn"]] == pytest.approx([50, 25, 50, 50, turn], abs=2)
    assert (len(by_image), by_image[-1]["match"]) == (30, None)


def test_several_examples_and_unwanted_ones(gallery, model):
    a, b, chart = (gallery.named[name] for name in ("machine-a", "machine-b", "Flowchart-a"))
    assert sorted(names(gallery, gallery.search(figure=[a, b], limit=2))) == ["copy-a", "copy-b"]
    for method in ("fused", "embedding", "ahdh"):
        plain, averse = (
            names(
                gallery, gallery.search(figure=gallery.named["BlockDiagram-a"], unlike=unlike, method=method, limit=99)
            )
            for unlike in (None, chart)
        )
        assert set(plain) - set(averse) == {"Flowchart-a"}
        assert averse.index("Flowchart-b") >= plain.index("Flowchart-b") - (method == "ahdh")


@pytest.mark.parametrize("method", kg_pir.METHODS)
def test_a_filter_keeps_the_order_and_never_shortens_the_list(gallery, model, method):
    example = gallery.named["Flowchart-a" if method == "flowchart" else "machine-a"]
    search = (
        f'SELECT * {{ (?figure ?score) pir:similarTo (<{example}> %d "{method}") %s }} ORDER BY DESC(?score) ?figure'
    )
    graphs = {row["f"] for row in gallery.query("SELECT * { ?f a pir:Diagram }")}
    everything = [row for row in gallery.query(search % (1000, "")) if row["figure"] in graphs]
    assert gallery.query(search % (3, ". ?figure a pir:Diagram")) == everything[:3] != []


def test_the_embedding_has_its_own_distance(gallery, model):
    one, other = (gallery.named[name] for name in ("machine-a", "copy-a"))
    (row,) = gallery.query(
        f"SELECT * {{ <{one}> pir:embedding ?a . <{other}> pir:embedding ?b "
        f"BIND(pir:embeddingDistance(?a, ?b) AS ?d) }}"
    )
    a, b = (np.frombuffer(base64.b64decode(row[name]), np.uint8).astype(int) for name in "ab")
    assert row["d"] == pytest.approx(np.abs(a - b).sum() / 255) and row["d"] < 24


def test_the_keypoint_index_answers_the_same_however_it_grew(tmp_path):
    values = {
        f"<urn:{n}>": keypoints(picture).tobytes() for n, picture in enumerate([*MACHINES, *map(rescanned, MACHINES)])
    }
    whole, grown, dice = KeypointIndex(tmp_path / "whole"), KeypointIndex(tmp_path / "grown"), random.Random(1)
    whole.replace(None, [Row(*item) for item in values.items()])
    for subject in [*dice.choices(list(values), k=20), *values]:
        grown.replace(keys_of([subject]), [Row(subject, values[dice.choice(list(values))])])
        grown.replace(keys_of([subject]), [Row(subject, values[subject])])
    assert len(grown.segments) > 1
    for value in list(values.values())[:4]:
        assert grown.search([Example.of(value)], 3) == whole.search([Example.of(value)], 3) != []


def test_without_the_model_nothing_is_left_out_and_reindex_adds_it(own, gallery, tmp_path, model):
    done = cli(
        "ingest", gallery.folder / "Graph-a.png", "--as", "figures", "--store", own.path, "--set", f"models={tmp_path}"
    )
    assert (done.returncode, "kg-pir reindex" in done.stderr) == (0, True)
    search = ["search", "--figure", "US99000001B2:2", "--own-document", "--store", own.path]
    found = cli(*search)
    assert (len(found.stdout.splitlines()), "searched without the embedding" in found.stderr) == (1 + 12, True)
    with pytest.raises(kg_pir.QueryError, match=r"1 figure\(s\) have no pir:embedding"):
        own.search(figure="US99000001B2:2", method="embedding")
    own.update(
        """DELETE { ?f pir:pen ?v } INSERT { ?f pir:pen "AAAA"^^pir:pen-v0 } WHERE { ?f pir:label "2A" ; pir:pen ?v }"""
    )
    assert cli("reindex", "--store", own.path).stdout.startswith("2 pictures described")
    assert not cli(*search).stderr
    assert own.query("ASK { ?f pir:sheet/pir:sourceName 'Graph-a.png' ; a pir:Graph }")


def test_a_setting_chooses_the_descriptors(own):
    kept = "SELECT DISTINCT ?p { VALUES ?p { pir:ahdh pir:eoac pir:embedding pir:pen pir:keypoints } ?f ?p ?v }"
    with kg_pir.Store(own.path, descriptors="Keypoints") as store:
        store.reindex()
        assert {row["p"].partition("#")[2] for row in store.query(kept)} == {"ahdh", "keypoints"}
        found = store.search_in_detail(figure="US99000002B1:2A", limit=1)
        assert (found["notices"], found["hits"][0]["number"]) == ([], "US99000003B2")
    assert "there are ahdh" in cli("reindex", "--store", own.path, "--set", "descriptors=sift").stderr


def test_evaluate(gallery, tmp_path, model):
    rows = "".join(
        f'"{kind}-{letter}.png";{letter.upper() if kind == "copy" else letter}\r\n'
        for letter in "abc"
        for kind in ("machine", "copy")
    )
    table = write(tmp_path / "groups.csv", f"File;Group\r\n{rows};\r\nmachine-d.png;\r\n", "utf-8-sig")
    done = cli("evaluate", table, "--store", gallery.path, "--format", "json", "--plot", tmp_path / "curves.png")
    found = {row["method"]: row for row in json.loads(done.stdout)}
    assert (found["fused"]["topics"], found["fused"]["mAP"], found["fused"]["thresholds"][-1]["recall"]) == (6, 1, 1)
    assert found["ahdh"]["mAP"] < 0.9 and Image.open(tmp_path / "curves.png").width > 500

    (tmp_path / "new.png").write_bytes(png(rescanned(MACHINES[5])))
    qrels = write(tmp_path / "qrels", "new.png 0 machine-f 1\nnew.png 0 machine-g 0\nnew.png 0 lost.png 2\n")
    done = cli("evaluate", qrels, "--store", gallery.path, "--method", "part", "--run", tmp_path / "run")
    assert ("part,1,0.5,0.5" in done.stdout, "lost.png" in done.stderr) == (True, True)
    assert (tmp_path / "run").read_text().startswith("new.png Q0 machine-f 1 ")


def test_measures():
    ranked = measures.Ranked("q", list("abcd"), np.array([0.9, 0.8, 0.8, 0.1]), np.array([True, False, True, False]), 3)
    assert measures.average_precision(ranked) == pytest.approx((1 + 2 / 3) / 3)
    assert measures.pres(ranked, 4) == pytest.approx(1 - ((1 + 3 + 7) / 3 - 2) / 4)
    assert measures.curve([ranked]) == [measures.Point(0.9, 1, 1 / 3), measures.Point(0.8, 2 / 3, 2 / 3)]


@pytest.mark.parametrize(
    ("text", "cause"), [("", "no topic"), ("a 0 b 1\nwhat?", "line 2"), ("group,x\n1,2", "no column")]
)
def test_a_bad_relevance_file(text, cause):
    with pytest.raises(kg_pir.InputError, match=cause):
        read_judgements(text.encode())


def test_training_runs_on_a_folder(gallery, tmp_path, monkeypatch, model):
    import training.__main__ as script

    labels = write(
        tmp_path / "labels.csv",
        "file,group\n" + "".join(f"{kind}-{c}.png,{c}\n" for c in "abc" for kind in ("machine", "copy")),
    )
    monkeypatch.setattr(script, "DRAWN_PER_CLASS", 1)
    monkeypatch.setattr(
        "sys.argv", ["training", str(gallery.path), "--labels", str(labels), "--out", str(tmp_path / "out")]
    )
    script.main()
    shapes = {
        file.name.partition("-")[0]: dict(np.load(io.BytesIO(file.read_bytes())))
        for file in (tmp_path / "out").iterdir()
    }
    for name, arrays in shapes.items():
        assert {key: array.shape for key, array in arrays.items()} == {
            key: array.shape for key, array in kg_pir.weights.load(name).items()
        }
        assert all(np.isfinite(array).all() for key, array in arrays.items() if key != "names")
    assert len(shapes) == 4
