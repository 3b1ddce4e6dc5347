import datetime
import io
import itertools
import re
import tarfile
import zipfile

import numpy as np
import pytest
from conftest import cli
from fixtures import filed_as, grant, page_image, write
from PIL import Image
from reportlab.pdfgen.canvas import Canvas

import kg_pir
from kg_pir.samples import SAMPLES


def default_graph(store):
    store.export(out := io.BytesIO(), "ntriples", "")
    return set(out.getvalue().decode().splitlines())


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.number)
def test_a_pdf_gives_its_sheets_figures_and_captions(samples, sample):
    rows = samples.query(
        f"""SELECT * {{ ?figure pir:document/pir:number "{sample.number}" ; pir:label ?label ; pir:caption ?caption ;
        pir:ahdh [] ; pir:eoac [] ; pir:image ?image ; pir:sheet [ pir:page ?page ; pir:rotation ?turn ] }} ORDER
        BY ?label"""
    )
    assert [(row["page"], row["turn"], row["caption"]) for row in rows] == [
        (page, 90 * sheet.sideways, f"FIG. {label} {words}.")
        for page, sheet in enumerate(sample.sheets, 2)
        for label, _, words in sheet.figures
    ]
    assert all(Image.open(samples.image_path(row["image"])).width > 500 for row in rows)


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.number)
def test_a_front_page_gives_its_fields(samples, sample):
    (row,) = samples.query(
        f"""SELECT ?title ?abstract ?issued ?filed ?applicant ?ipc ?claims {{ [] pir:number "{sample.number}" ;
        dcterms:title ?title ; dcterms:abstract ?abstract ; dcterms:issued ?issued ; pir:filingDate ?filed ;
        pir:applicant/rdfs:label ?applicant ; pir:ipc/skos:notation ?ipc ; pir:claims ?claims }}"""
    )
    issued, filed = (datetime.datetime.strptime(text, "%b. %d, %Y").date() for text in (sample.issued, sample.filed))
    assert list(row.values())[:6] == [sample.title, sample.abstract, issued, filed, sample.applicant, sample.ipc]
    assert sample.title.lower() in row["claims"]


def test_numerals_get_their_names_and_figures_their_parses(samples):
    figure = samples.find("US 99,000,001 B2 fig. 2")
    parts = samples.query(
        f"SELECT ?n ?name {{ <{figure}> pir:part [ pir:numeral ?n ; pir:name ?name ; pir:region [] ] }}"
    )
    assert {row["n"]: row["name"] for row in parts} == {"10": "barrel", "12": "front lens", "14": "rear lens"}
    (row,) = samples.query(
        f"""SELECT ?view ?object ?words ?other ?text {{ <{figure}> a pir:SectionalView, pir:TechnicalDrawing,
        pir:Figure ;
        pir:viewpoint ?view ; pir:depicts ?object ; pir:parse/pir:decidingWords ?words ; pir:refersTo/pir:label ?other ;
        pir:discussedIn/pir:text ?text }}"""
    )
    assert list(row.values())[:4] == ["cross-sectional view", "lens barrel", "cross-sectional", "1"]
    assert "In FIG. 2 the barrel" in row["text"]


def test_ingesting_again_changes_nothing(samples, sample_pdfs):
    before = (samples.path / "current").read_text()
    assert {outcome.status for outcome in samples.ingest(sample_pdfs)} == {"unchanged"}
    assert (samples.path / "current").read_text() == before


def test_images_of_every_kind_are_sheets(store, sample_pdfs, tmp_path):
    sideways, upright = (page_image(sample_pdfs[1], number) for number in (2, 3))
    sideways.convert("1", dither=None).save(
        tmp_path / "both.tif", save_all=True, append_images=[upright.convert("1", dither=None)]
    )
    upright.rotate(180).convert("RGB").save(tmp_path / "upside-down.jpg", quality=90)
    Image.merge("LA", [Image.new("L", sideways.size), sideways.rotate(180).point(lambda v: 255 - v)]).save(
        tmp_path / "clear.png"
    )
    upright.rotate(2, fillcolor=255).point(lambda v: 255 - v).save(tmp_path / "skewed-negative.png")
    store.ingest([path for path in tmp_path.iterdir() if path.is_file()])
    rows = store.query(
        "SELECT * { [] pir:label ?label ; pir:sheet [ pir:sourceName ?name ; pir:page ?page ; pir:rotation ?turn ] }"
    )
    assert {(row["name"], row["page"], row["turn"], row["label"]) for row in rows} == {
        ("both.tif", 1, 90, "1"),
        ("clear.png", 1, 270, "1"),
        *(
            (*sheet, label)
            for sheet in (("both.tif", 2, 0), ("upside-down.jpg", 1, 180), ("skewed-negative.png", 1, 0))
            for label in ("2A", "2B")
        ),
    }


def test_an_uncut_figure_is_not_segmented(store, sample_pdfs, tmp_path):
    page_image(sample_pdfs[0], 2).save(tmp_path / "mark.png")
    store.ingest(tmp_path / "mark.png", "trademarks")
    assert store.query("SELECT ?c { [] pir:category ?c ; pir:ahdh [] }") == [
        {"c": kg_pir.PREFIXES["pir"] + "Trademark"}
    ]


def test_bad_files_get_a_line_each_and_the_rest_go_on(tmp_path, sample_pdfs):
    inbox = write(tmp_path / "in" / "good.xml", grant()).parent
    write(inbox / "notes.docx", "ignored")
    write(inbox / "empty.pdf", "")
    write(inbox / "login.pdf", "<!DOCTYPE html><html></html>")
    write(inbox / "prose.tif", "no picture")
    (inbox / "cut.pdf").write_bytes(sample_pdfs[0].read_bytes()[:300])
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (99, 99), np.uint8)).save(png := io.BytesIO(), "PNG")
    (inbox / "cut.png").write_bytes(png.getvalue()[:900])
    locked = Canvas(str(inbox / "locked.pdf"), encrypt="secret")
    locked.showPage()
    locked.save()
    done = cli("ingest", inbox, tmp_path / "absent.pdf", "--store", tmp_path / "store")
    causes = {
        "empty": "empty",
        "login": "web page",
        "prose": "not a PDF",
        "cut.pdf": "damaged",
        "cut.png": "damaged",
        "locked": "encrypted",
        "absent": "no such",
    }
    refusals = [line for line in done.stderr.splitlines() if ": refused: " in line]
    assert done.returncode == 3
    assert len(refusals) == len(causes)
    assert all(
        any(name in line and cause in line.partition("refused")[2] for line in refusals)
        for name, cause in causes.items()
    )
    assert "good.xml: read: US99000010B2" in done.stdout


def test_one_broken_document_does_not_lose_the_rest_of_its_file(store, tmp_path):
    documents = [grant(str(99000100 + n), body="<p>" + "filler " * 9000 + "</p>") for n in range(40)]
    documents[7] = documents[7][:900] + "\n"
    (outcome,) = store.ingest(write(tmp_path / "week.xml", "".join(documents)))
    assert (outcome.status, outcome.documents, len(outcome.problems)) == ("partly read", 39, 1)
    assert store.query("SELECT (COUNT(*) AS ?n) { [] a pir:Document }") == [{"n": 39}]


def test_nested_archives_are_read_and_cannot_write_outside(store, tmp_path):
    with zipfile.ZipFile(inner := io.BytesIO(), "w") as archive:
        archive.writestr("../../../escaped.XML", grant())
    with tarfile.open(tmp_path / "week.tar.gz", "w:gz") as tar:
        member = tarfile.TarInfo("I20200107/UTIL/package.ZIP")
        member.size = inner.tell()
        tar.addfile(member, io.BytesIO(inner.getvalue()))
    (outcome,) = store.ingest(tmp_path / "week.tar.gz")
    assert (outcome.number, outcome.path.removeprefix(str(tmp_path))) == (
        "US99000010B2",
        "/week.tar.gz/I20200107/UTIL/package.ZIP/escaped.XML",
    )


def test_an_archive_that_expands_too_far_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("big.xml", bytes(5 << 20))
    with kg_pir.Store(tmp_path / "store", archive_expansion=2) as store:
        assert "archive_expansion" in str(store.ingest(tmp_path / "bomb.zip")[0])


def test_sources_of_one_publication_merge_alike_in_any_order(tmp_path, sample_pdfs):
    xml = write(
        tmp_path / "full.xml", grant("99000001", title="Objective", captions=["FIG. 3 is a flowchart of focusing."])
    )
    page_image(sample_pdfs[0], 3).save(sheet := tmp_path / "US 99,000,001-2.png")
    graphs = []
    for n, order in enumerate(itertools.islice(itertools.permutations([sample_pdfs[0], xml, sheet]), 0, 6, 5)):
        with kg_pir.Store(tmp_path / f"store{n}") as store:
            for path in order:
                store.ingest(path)
            graphs.append({line for line in default_graph(store) if "sameAs" not in line})
            (row,) = store.query(
                "SELECT ?title ?abstract { [] a pir:Document ; dcterms:title ?title ; dcterms:abstract ?abstract }"
            )
            assert row == {"title": "Objective", "abstract": SAMPLES[0].abstract}
            shown = store.query("SELECT ?name { [] pir:label ?label ; pir:sheet/pir:sourceName ?name } ORDER BY ?label")
            assert [row["name"] for row in shown] == [sample_pdfs[0].name] * 2 + [sheet.name]
    assert graphs[0] == graphs[1]


def test_an_iri_keeps_working_and_a_persons_edit_survives(store, sample_pdfs, tmp_path):
    page_image(sample_pdfs[0], 2).save(tmp_path / "US99000010-1.png")
    store.ingest(tmp_path / "US99000010-1.png")
    old = store.find("US99000010:1")
    store.update(
        f'INSERT DATA {{ <{old}> pir:caption "Mine" ; rdfs:comment "Look again" }} ; DELETE WHERE {{ <{old}> '
        f"pir:eoac ?e }}"
    )
    for name, title in (("a.xml", "Valve"), ("b.xml", "Tap")):
        store.ingest(write(tmp_path / name, grant(title=title)))
        new = store.find(old)
        assert new.endswith("document/US99000010B2/figure/1")
        rows = store.query(
            f"SELECT ?caption ?note {{ <{new}> pir:caption ?caption ; rdfs:comment ?note FILTER NOT "
            f"EXISTS {{ <{new}> pir:eoac [] }} }}"
        )
        assert rows == [{"caption": "Mine", "note": "Look again"}]
    assert store.query(f"SELECT ?f {{ ?f pir:similarTo (<{old}> 1) }}") == [{"f": new}]


def test_a_mended_file_replaces_its_earlier_reading(store, tmp_path):
    for title in ("Vlave", "Valve", "Vlave"):
        store.ingest(write(tmp_path / "a.xml", grant(title=title)))
        assert store.query('SELECT ?t { ?d dcterms:title ?t ; text:query (dcterms:title "valve vlave") }') == [
            {"t": title}
        ]


def test_a_sequence_listing_does_not_displace_its_grant(store, tmp_path):
    reference = re.search("(?s)<publication-reference>.*</publication-reference>", grant())[0]
    store.ingest(
        write(tmp_path / "week.xml", f'{grant()}<?xml version="1.0"?><sequence-cwu>{reference}</sequence-cwu>')
    )
    assert store.query("SELECT ?t { [] a pir:Document ; dcterms:title ?t }") == [{"t": "Valve"}]


def test_an_xml_file_ties_its_images_to_the_publication(store, sample_pdfs, tmp_path):
    drawings = '</description><drawings><figure><img file="imgf0001.tif"/></figure></drawings><description>'
    write(tmp_path / "package" / "document.xml", grant(body=drawings))
    page_image(sample_pdfs[0], 2).save(tmp_path / "package" / "imgf0001.tif")
    store.ingest(tmp_path / "package")
    assert store.query("SELECT ?n { [] pir:caption [] ; pir:image [] ; pir:document/pir:number ?n }") == [
        {"n": "US99000010B2"}
    ]


def test_applications_and_priorities_join_families(store, tmp_path):
    def families():
        rows = store.query("SELECT (COUNT(*) AS ?n) { [] pir:family ?f } GROUP BY ?f ORDER BY ?n")
        return [row["n"] for row in rows]

    apart = [
        ("1", "A1", "15000001", "1001"),
        ("1", "B2", "15000001"),
        ("2", "B2", "15000002", "2002"),
        ("3", "B2", "15000003"),
    ]
    store.ingest(
        write(tmp_path / "a.xml", "".join(grant(f"9900002{n}", kind, head=filed_as(*rest)) for n, kind, *rest in apart))
    )
    assert families() == [1, 1, 2]
    store.ingest(write(tmp_path / "b.xml", grant("99000024", head=filed_as("15000004", "1001", "2002"))))
    assert families() == [1, 4]
    with pytest.raises(kg_pir.UsageError, match="US99000021A1 or US99000021B2"):
        store.find("US99000021")


def test_inspect_draws_each_sheet_upright(sample_pdfs, tmp_path):
    done = cli("inspect", sample_pdfs[1], "--out", tmp_path / "out")
    assert "turned 0°; figures: 2A, 2B" in done.stdout
    picture = Image.open(tmp_path / "out" / "page-002.png")
    assert picture.width > picture.height
    assert {(220, 0, 0), (0, 90, 220), (0, 150, 0)} <= {colour for _, colour in picture.getcolors(1 << 20)}
