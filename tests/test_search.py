import csv
import io
import json
import subprocess
import sys
from importlib.resources import files

import pytest
from conftest import ROOT, cli, serving
from fixtures import grant, page_image, write

import kg_pir

COOKBOOK = {
    "by-example": ["1:2", "2:1"],
    "by-class": ["2:3"],
    "by-keyword": ["2:1", "1:2"],
    "example-with-class": ["1:2", "2:1", "3:1"],
    "hybrid": ["1:2", "2:1"],
    "by-part": {"2:2A", "3:2"},
    "by-detail": ["1:2"],
    "by-feedback": {"1:1", "2:2A", "2:2B", "3:2"},
    "similar-before-date": ["1:2"],
}


def short(rows):
    return [f"{row['number'][-3]}:{row['label']}" for row in rows]


@pytest.mark.parametrize(
    "file", [file for file in files("kg_pir.sparql").iterdir() if file.name.endswith(".rq")], ids=lambda file: file.name
)
def test_the_cookbook(samples, file):
    found, first = short(samples.query(file.read_text())), COOKBOOK[file.name.removesuffix(".rq")]
    assert found[: len(first)] == first if isinstance(first, list) else set(found) == first


@pytest.mark.parametrize(
    ("terms", "found"),
    [
        ({"text": "lenses"}, "1:2 2:1"),
        ({"text": "gear train"}, "2:2A 2:2B"),
        ({"category": "Schnittansicht", "before": "2005"}, "1:2 3:1"),
        ({"category": "flowchart", "after": "30.11.2004"}, "3:4"),
        ({"ipc": "g03b", "category": "pir:Diagram"}, "2:3"),
        ({"applicant": "specimen", "part": "piston"}, "3:1"),
        ({"document": "us 99,000,001"}, "1:1 1:2 1:3"),
        ({"figure": "US99000001B2:2", "limit": 1}, "2:1"),
        ({"figure": "US99000001B2:2", "limit": 1, "own_document": True, "method": "eoac"}, "1:2"),
        ({"text": '\\" } DROP ALL # {'}, ""),
    ],
)
def test_searches(samples, terms, found):
    assert sorted(short(samples.search(**terms))) == found.split()


def test_a_stored_picture_or_its_page_finds_the_figure(samples, sample_pdfs, tmp_path):
    (hit,) = samples.search(text="zoom")
    (again,) = samples.search(image=samples.image_path(hit["image"]), limit=1)
    assert (again["figure"], again["score"] > 0.8) == (hit["figure"], True)
    page_image(sample_pdfs[1], 2).save(tmp_path / "sideways.png")
    assert samples.search(image=tmp_path / "sideways.png", method="ahdh", limit=1)[0]["score"] == 1


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--class", "Spaceship"], 2, "SectionalView"),
        (["--before", "01/02/2005"], 2, "ambiguous"),
        (["--figure", "US99000001B2:9"], 1, "it has 1, 2, 3"),
        (["--set", "speed=11"], 2, "no setting speed"),
    ],
)
def test_mistakes_get_a_message(samples, arguments, status, message):
    done = cli("search", *arguments, "--store", samples.path)
    assert (done.returncode, message in done.stderr, "Traceback" in done.stderr) == (status, True, False)


def test_the_shown_statement_gives_the_same_rows(samples):
    search = ["search", "--figure", "US99000001B2:2", "--class", "sectional view", "--store", samples.path]
    direct, statement = cli(*search).stdout, cli(*search, "--show-sparql").stdout
    assert short(csv.DictReader(io.StringIO(direct))) == ["2:1", "3:1"]
    assert cli("query", "-", "--store", samples.path, stdin=statement).stdout == direct


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--format", "table"], "US99000002B1  3"),
        (["--format", "tsv"], '"US99000002B1"\t"3"'),
        (["--format", "xml"], "<literal>US99000002B1</literal>"),
        (["--format", "json"], '"value":"US99000002B1"'),
        (["--explain"], "ms  evaluated the statement plainly"),
    ],
)
def test_query_formats(samples, options, expected):
    assert expected in cli("query", "by-class", *options, "--store", samples.path).stdout


def test_text_stays_text_in_a_spreadsheet_and_a_terminal(samples):
    query = ["query", "-", "--store", samples.path]
    statement = 'SELECT * { VALUES (?a ?b ?c) { ("=1+1" -2 "\\u001b[2J") } }'
    assert cli(*query, stdin=statement).stdout.splitlines()[1].startswith("'=1+1,-2,")
    assert "\x1b" not in cli(*query, "--format", "table", stdin=statement).stdout


def test_export_then_import_gives_the_same_answers(samples, store, tmp_path):
    write(tmp_path / "all.nq", cli("export", "--store", samples.path).stdout, "utf-8-sig")
    bad = write(tmp_path / "bad.ttl", "<urn:a> <urn:b> <urn:c> .\n<urn:a> oops")
    done = cli("import", tmp_path / "all.nq", bad, "--store", store.path)
    assert (done.returncode, "line 2" in done.stderr) == (3, True)
    assert not store.query("ASK { <urn:a> ?p ?o }")
    hybrid = (ROOT / "sparql" / "hybrid.rq").read_text()
    assert store.query(hybrid) == samples.query(hybrid)


def test_a_newer_store_or_a_foreign_folder_is_refused(store, tmp_path):
    store.ingest(write(tmp_path / "a.xml", grant()))
    (store.path / "store.json").write_text(json.dumps({"format": 99, "base": store.base}))
    assert "upgrade kg-pir" in cli("query", "by-class", "--store", store.path).stderr
    with kg_pir.Store(tmp_path) as foreign, pytest.raises(kg_pir.StoreError, match="holds other files"):
        foreign.update("CLEAR ALL")


def test_a_command_asks_a_server_that_would_answer_alike(own):
    statement = "SELECT ?n { ?d pir:number ?n } ORDER BY ?n"
    assert own.quickest() is own
    with serving(own.path) as server:
        assert isinstance(own.quickest(), kg_pir.RemoteStore)
        asked, alone = (
            cli("query", "-", "--store", own.path, *more, stdin=statement)
            for more in ((), ("--set", "query_seconds=9"))
        )
        assert asked.stdout == alone.stdout and "US99000001B2" in asked.stdout
        assert 'kg_pir_request_seconds_count{route="/sparql"} 1.0' in server.call("/metrics").text
        server.process.kill()
    assert (own.path / "server.json").exists() and own.quickest() is own


def test_the_command_line_leaves_the_large_libraries_to_its_workers():
    code = "import sys, kg_pir.commands.running, kg_pir.commands.asking, kg_pir.commands.curating; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"numpy", "tantivy", "cv2", "spacy", "bs4"}.isdisjoint(loaded)
