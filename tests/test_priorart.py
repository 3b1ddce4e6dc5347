import csv
import io
import json
import random
import tempfile
from pathlib import Path

import cv2
import numpy as np
import pytest
from conftest import cli
from fixtures import write
from PIL import Image

import kg_pir
from training.drawn import drawn

THEMES = {
    "pump": "piston cylinder valve pressure stroke liquid seal outlet",
    "loom": "yarn weft shuttle warp fabric spindle weaving thread",
    "radio": "antenna signal frequency receiver amplifier channel carrier band",
    "oven": "dough baking heating tray crust temperature bread steam",
}
PUMP = "A piston in a cylinder forces liquid through a valve, and a seal holds the pressure."


def patent(
    number, title, abstract, filed="", issued="", priority="", kind="A1", language="EN", ipc="", cites=(), claims=""
):
    def named(name, rest):
        return f"<document-id><country>EP</country><doc-number>{name}</doc-number>{rest}</document-id>"

    def reference(tag, name, date):
        return f"<{tag}>{named(name, f'<date>{date}</date>')}</{tag}>" * bool(date)

    cited = "".join(f"<patcit>{named(other, '<kind>A1</kind>')}</patcit>" for other in cites)
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<patent-document ucid="EP-{number}-{kind}" country="EP" doc-number="{number}" kind="{kind}"
 lang="{language}" date="{issued}"><bibliographic-data>
{reference("application-reference", f"9{number}", filed)}
<priority-claims>{reference("priority-claim", f"8{priority}", priority)}</priority-claims>
<technical-data><classifications-ipcr><classification-ipcr>{ipc}</classification-ipcr></classifications-ipcr>
<invention-title lang="{language}">{title}</invention-title>
<citations><patent-citations>{cited}</patent-citations>
</citations></technical-data></bibliographic-data>
<abstract lang="{language}"><p>{abstract}</p></abstract><claims lang="{language}"><claim>
<claim-text>{claims}</claim-text></claim></claims></patent-document>
"""


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    dice, folder = random.Random(1), tmp_path_factory.mktemp("corpus")
    patents = [
        patent(7000001, "Piston pump", PUMP, "20100601", "20111201", "20090601", ipc="F04B 1/00", cites=[7000002]),
        patent(7000002, "Pump with a piston", PUMP, "20010101", "20020701", ipc="F04B 1/00"),
        patent(7000002, "Pump with a piston", PUMP, "20010101", "20050701", kind="B1"),
        patent(7000003, "Liquid pump", PUMP, "20090101", "20100701"),
        patent(7000004, "Sealed pump", PUMP, "20091201", "20110601"),
        patent(7000005, "Later pump", PUMP, "20120101", "20130701"),
        patent(7000006, "Undated pump", PUMP),
        patent(7000007, "Piston pump", PUMP, "20091001", "20110101", "20090601"),
        patent(7000008, "Pump of an early priority", PUMP, "20110101", "20120701", "20100101"),
        patent(7000009, "Kaffeemaschine", "Die Mühlen mahlen Bohnen.", "19990101", "20000101", language="DE"),
        patent(
            7000010,
            "Device",
            "It is an improvement.",
            "19990101",
            "20000101",
            claims="A trebuchet with a counterweight.",
        ),
    ]
    for n in range(48):
        theme, words = list(THEMES.items())[n % 4]
        patents.append(
            patent(
                7100000 + n,
                f"{theme} {dice.choice(words.split())}",
                " ".join(dice.choices(words.split(), k=12)),
                "19950101",
                "19970101",
            )
        )
    with kg_pir.Store(folder / "store") as store:
        store.ingest(write(folder / "all.xml", "".join(patents)))
        yield store


def statuses(store, topic="EP7000001", **terms):
    hits = store.prior_art(topic, limit=100, **terms)["hits"]
    return {hit["number"][-3:]: hit["status"] for hit in hits if hit["number"] < "EP7000009"}


def test_nothing_citable_is_hidden_and_each_hit_is_marked(corpus):
    early = {"2A1": "published before", "2B1": "published before"}
    assert statuses(corpus) == early | {"3A1": "filed before", "4A1": "later", "6A1": "unknown", "8A1": "later"}
    assert statuses(corpus, published=True) == early
    assert statuses(corpus, date="1 March 2004") == {"2A1": "published before", "2B1": "filed before", "6A1": "unknown"}


def test_evidence(corpus):
    first = corpus.prior_art("EP7000001")["hits"][0]
    assert (first["number"], first["code"], first["passage"]) == ("EP7000002A1", "F04B1/00", PUMP)
    assert {"piston", "forces"} <= set(first["terms"]) and "Pump" not in first["words"] and "liquid" in first["words"]


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("Eine Mühle, die eine Bohne mahlt, und die mit der Hand gedreht wird", "EP7000009A1"),
        ("trebuchets", "EP7000010A1"),
    ],
)
def test_languages_and_claims(corpus, text, number):
    assert corpus.prior_art(corpus.add_topic(text=text), limit=1)["hits"][0]["number"] == number


def test_meaning_finds_other_words(corpus, model):
    (hit,) = corpus.prior_art(corpus.add_topic(text="Cooking loaves in a bakery kiln"), limit=1)["hits"]
    assert (hit["title"][:4], hit["terms"]) == ("oven", [])


def test_the_pattern_is_cut_after_the_filters(corpus):
    search = """SELECT ?d ?score { ?topic pir:number "EP7000001A1" . (?d ?score) pir:priorArt (?topic %d) . ?d
    dcterms:title ?title %s }
        ORDER BY DESC(?score) ?d"""
    looms = {row["d"] for row in corpus.query("SELECT * { ?d text:query (dcterms:title 'loom') }")}
    best = [row for row in corpus.query(search % (1000, "")) if row["d"] in looms][:3]
    assert corpus.query(search % (3, 'FILTER(CONTAINS(?title, "loom"))')) == best != []
    for arguments, cause in [
        ("<urn:x> 3", "no document"),
        ("?topic 3", "must be bound"),
        ('<urn:x> 3 "soon"', "no option"),
    ]:
        with pytest.raises(kg_pir.QueryError, match=cause):
            corpus.query(f"SELECT * {{ ?d pir:priorArt ({arguments}) }}")


def test_a_file_or_a_text_is_never_stored(corpus, tmp_path):
    secret = write(
        tmp_path / "draft.xml",
        patent(7000099, "Xylophonic pump", f"{PUMP} It plays tunes.", "20100601", priority="20090601"),
    )
    before = (corpus.path / "current").read_text()
    assert statuses(corpus, corpus.add_topic(secret)) == statuses(corpus)  # its priority makes it one of that family
    kept = [
        file.read_bytes() for folder in Path(tempfile.gettempdir()).glob("*kg-pir-*") for file in folder.glob("*.Topic")
    ]
    assert (
        kept
        and not any(b"plays tunes" in content for content in kept)
        and (corpus.path / "current").read_text() == before
    )
    for topic, cause in [
        ({"text": " . "}, "neither words"),
        ({"file": write(tmp_path / "two.xml", patent(7000097, "a", "b") + patent(7000098, "a", "b"))}, "several"),
    ]:
        with pytest.raises(kg_pir.InputError, match=cause):
            corpus.add_topic(**topic)


def test_drawings_lift_a_document_that_shares_no_words(store, tmp_path):
    texts = {7000001: ("Piston pump", PUMP), 7000002: ("Spielzeug", "Kinder drehen bunte Scheiben.")}
    texts |= {
        7000010 + n: (f"Hose {word}", f"A garden hose has a {word}.")
        for n, word in enumerate(["valve", "seal", "reel", "nozzle"])
    }
    store.ingest(write(tmp_path / "all.xml", "".join(patent(number, *text) for number, text in texts.items())))

    def ranking():
        return [hit["number"] for hit in store.prior_art("EP7000001")["hits"]]

    assert ranking()[-1] == "EP7000002A1"
    machine, other = (drawn("TechnicalDrawing", seed) for seed in (9001, 9002))
    for number, picture in (
        (7000001, machine),
        (7000002, np.rot90(cv2.resize(machine, None, fx=0.8, fy=0.8))),
        (7000010, other),
    ):
        Image.fromarray(picture).save(tmp_path / f"EP{number}A1.png")
    store.ingest(tmp_path.glob("*.png"), "figures")
    first = store.prior_art("EP7000001")["hits"][0]
    assert (first["number"], first["terms"], first["figures"][0]["likeness"] > 0.5) == ("EP7000002A1", [], True)


@pytest.mark.parametrize("fields", ["both", "abstracts"])
def test_the_map_finds_the_themes_and_narrows(corpus, fields):
    found = corpus.prior_art_map("EP7000001", fields=fields, clusters=5)
    for theme, words in THEMES.items():
        (cluster,) = {point["cluster"] for point in found["points"] if point["title"].startswith(theme)}
        assert found["clusters"][cluster]["name"].split(", ")[0] in [theme, *words.split()]
    assert [len(point["documents"]) for point in found["points"] if point["number"].startswith("EP7000002")] == [2]
    assert all((point["correlation"] > 0.02) == ("pump" in point["title"].lower()) for point in found["points"])
    assert 4 <= found["proposed"] <= 6
    narrowed = corpus.prior_art_map("EP7000001", fields=fields, narrow=[5])
    assert {point["number"] for point in narrowed["points"]} == {
        point["number"] for point in found["points"] if point["cluster"] == 0
    }
    assert corpus.prior_art_map("EP7000001", fields=fields, date="1900", published=True)["points"] == []


def test_the_commands(corpus, tmp_path):
    store = ["--store", corpus.path]
    done = cli("prior-art", "EP 7 000 001", "--run", tmp_path / "run", *store)
    assert next(csv.DictReader(io.StringIO(done.stdout)))["status"] == "published before"
    qrels = write(tmp_path / "qrels", "EP7000001 0 EP7000002A1 1\nEP7000001 0 EP7000005A1 1\n")
    for options, expected in ((["--citations"], 1), ([qrels], 0.5), ([qrels, "--score", tmp_path / "run"], 0.5)):
        (row,) = json.loads(cli("evaluate", *options, "--format", "json", *store).stdout)
        assert [row[name] for name in ("mAP", "recall@100", "PRES@100")] == pytest.approx([expected] * 3)
    done = cli(
        "prior-art",
        "-",
        "--fields",
        "titles",
        "--threshold",
        "0.2",
        "--plot",
        tmp_path / "map.png",
        *store,
        stdin="Loom\nIt weaves yarn.",
    )
    assert {row["title"].split()[0] for row in csv.DictReader(io.StringIO(done.stdout))} == {"loom"}
    assert "(the topic's)" in done.stderr and Image.open(tmp_path / "map.png").width > 1000
