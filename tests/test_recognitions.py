"""Flowcharts and molecules, from a patent's file to the answer of a search."""

import csv
import io
import random
from functools import partial

import pytest
from conftest import cli, copy_of, serving
from fixtures import grant, write
from PIL import Image
from rdkit import Chem
from rdkit.Chem.Draw import rdMolDraw2D
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

import kg_pir
from benchmarks.molecules import library
from kg_pir.asking.results import values_of
from kg_pir.flowcharts.formats import read_clef_ip
from kg_pir.pipeline import Ingestion

FOCUSING, PUMPING = "US99000001B2:3", "US99000003B2:4"
PARACETAMOL, NICOTINE = "CC(=O)Nc1ccc(O)cc1", "CN1CCCC1c1cccnc1"


def numbers(rows):
    return [f"{row['number']}:{row['label']}" for row in rows]


def test_steps_are_found_in_their_order(samples):
    assert numbers(samples.search(step=["measuring contrast", "take picture"])) == [FOCUSING]
    assert samples.search(step=["take picture", "measuring contrast"]) == []
    figure = samples.figure(FOCUSING)
    decision = next(n for n, node in enumerate(figure["nodes"]) if node["shape"] == "diamond")
    assert figure["nodes"][decision]["text"] == "IS IT SHARP?"
    assert [(edge["source"], edge["target"]) for edge in figure["edges"]] == [(0, 1), (1, 2), (2, 3)]


def test_charts_rank_by_what_they_say_now(own):
    def score():
        (hit,) = own.search(figure=FOCUSING, method="flowchart")
        assert numbers([hit]) == [PUMPING]
        return hit["score"]

    before = score()
    own.update("""DELETE { ?node pir:text ?old } INSERT { ?node pir:text "MEASURE CONTRAST"@en }
        WHERE { ?node a pir:Node ; pir:text ?old FILTER(STR(?old) = "READ THE PRESSURE") }""")
    assert score() > before
    own.update('DELETE { ?a pir:next ?b } WHERE { ?b pir:text ?text ; ^pir:next ?a FILTER(CONTAINS(?text, "PISTON")) }')
    own.correct(PUMPING, "label", "9")
    assert len(own.figure("US99000003B2:9")["edges"]) == 1
    assert "US99000003B2:9" in numbers(own.search(step="contrast"))
    picture = own.image(own.figure(FOCUSING)["image"])
    assert numbers(own.search(image=picture, method="flowchart"))[0] == FOCUSING
    with pytest.raises(kg_pir.QueryError, match="no flowchart was read"):
        own.search(figure="US99000001B2:1", method="flowchart")
    own.remove("US99000003B2")
    assert own.search(figure=FOCUSING, method="flowchart") == []
    assert not own.query('ASK { ?s a pir:Node FILTER(CONTAINS(STR(?s), "US99000003")) }')


def test_a_chart_is_exported_and_evaluated(samples, tmp_path):
    text = cli("flowchart", FOCUSING, "--format", "CLEF-IP", "--store", samples.path).stdout
    assert len(read_clef_ip(text).nodes) == len(samples.figure(FOCUSING)["nodes"]) > 3
    assert "digraph" in samples.flowchart(FOCUSING, "dot")
    assert "no flowchart" in cli("flowchart", "US99000001B2:1", "--store", samples.path).stderr
    write(tmp_path / "US99000001B2_3.txt", text)
    write(tmp_path / "US99000003B2_4.txt", text)
    done = cli("evaluate", "--flowcharts", tmp_path, "--store", samples.path)
    same, other, mean = csv.DictReader(io.StringIO(done.stdout))
    assert (float(same["common_subgraph"]), same["edit_sum"], mean["chart"]) == (1, "0", "mean")
    assert float(other["common_subgraph"]) < 1 and int(other["edit_sum"]) > 0


def structure(smiles):
    canvas = rdMolDraw2D.MolDraw2DCairo(900, 500)
    canvas.drawOptions().useBWAtomPalette()
    canvas.drawOptions().fixedBondLength, canvas.drawOptions().bondLineWidth = 60, 3
    rdMolDraw2D.PrepareAndDrawMolecule(canvas, Chem.MolFromSmiles(smiles))
    canvas.FinishDrawing()
    return Image.open(io.BytesIO(canvas.GetDrawingText())).convert("L")


@pytest.fixture
def patents(tmp_path):
    """A PDF with a structure amid its text, and a package with a MOL file beside its image and one alone."""
    package = write(tmp_path / "in" / "US99000010-20200107.XML", grant()).parent
    structure("c1ccccc1O").save(package / "US99000010-20200107-C00001.TIF")
    for n, smiles in enumerate((NICOTINE, "CCO"), 1):
        text = Chem.MolToMolBlock(Chem.MolFromSmiles(smiles)).replace("\n", "\r\n")
        write(package / f"US99000010-20200107-C0000{n}.MOL", text)
    canvas = Canvas(str(package / "US99000020B2.pdf"))
    canvas.setFont("Times-Roman", 10)
    for y in (*range(780, 560, -12), *range(420, 100, -12)):
        canvas.drawString(
            70, y, "The mixture was stirred for two hours, and the solid was then washed with cold water."
        )
    canvas.drawImage(ImageReader(structure(PARACETAMOL)), 150, 440, 216, 120)
    canvas.save()
    return package


def molecules(store):
    rows = store.query("""SELECT * { ?figure a pir:ChemicalStructure ; pir:molecule/pir:smiles ?smiles
        OPTIONAL { ?figure pir:textPage/pir:page ?page } BIND(EXISTS { ?figure pir:image [] } AS ?shown) }""")
    return {row["smiles"]: (row["page"], row["shown"]) for row in rows}


def test_molecules_come_from_pages_and_mol_files_now_or_later(patents, tmp_path, monkeypatch):
    expected = {PARACETAMOL: (1, True), NICOTINE: (None, True), "CCO": (None, False)}
    hidden = write(tmp_path / "bare" / "sitecustomize.py", "import sys\nsys.modules['rdkit'] = None\n").parent
    options = ("--store", tmp_path / "later", "--set", "descriptors=ahdh")
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(hidden))
        done = cli("ingest", patents, *options)
        assert (done.returncode, done.stderr.count("--extra chemistry")) == (0, 1), done.stderr
        assert "--extra chemistry" in cli("search", "--substructure", "CO", *options).stderr
    assert "3 figures recognised" in cli("reindex", *options).stdout
    with kg_pir.Store(tmp_path / "now", descriptors="ahdh") as now, kg_pir.Store(tmp_path / "later") as later:
        now.ingest(patents)
        assert molecules(now) == molecules(later) == expected
        assert not now.query("ASK { ?figure pir:textPage ?page . ?page a pir:Sheet }") and now.validate() == []
        assert [row["smiles"] for row in later.search(substructure="C1=CC=NC=C1")] == [NICOTINE]
        assert now.search(molecule="CC(=O)Nc1ccccc1")[0]["smiles"] == PARACETAMOL
    with serving(copy_of(now.path, tmp_path)) as server, kg_pir.RemoteStore(server.url) as remote:
        (hit,) = remote.search_in_detail(substructure="c[OH]")["hits"]
        (molecule,) = remote.figure(hit["figure"])["molecules"]
        assert molecule["inchi_key"] == "RZVAJINKPMORJF-UHFFFAOYSA-N"
        assert server.call("/api/depiction?smiles=CCO").text.count("<svg") == 1
        assert server.call("/api/search?substructure=c1cc").status == 400


def test_the_screen_changes_no_answer(store, tmp_path):
    listed = [*library(300, random.Random(1)), "no molecule", "*c1ccccc1 |$R1;;;;;;$|"]
    turtle = "".join(
        f'<urn:f{n}> pir:molecule <urn:m{n}> . <urn:m{n}> pir:smiles "{s}" .\n' for n, s in enumerate(listed)
    )
    store.import_rdf(write(tmp_path / "molecules.ttl", f"PREFIX pir: <{kg_pir.PREFIXES['pir']}>\n{turtle}"))
    store.update('DELETE WHERE { <urn:m0> pir:smiles ?s } ; INSERT DATA { <urn:m0> pir:smiles "c1ccncc1C(=O)N" }')
    patterns = ("c1ccncc1", "C(=O)N", "[F,Cl]c", "*S(=O)=O", "[#7;R]", "C1CC1.N")
    statements = [
        f'SELECT ?f {{ ?f pir:molecule ?m FILTER(pir:hasSubstructure(?m, "{p}")) }} ORDER BY ?f' for p in patterns
    ]
    statements += [
        'SELECT ?m { ?m pir:smiles ?s FILTER(pir:tanimoto("c1ccncc1C(=O)N", ?s) >= 0.15) } ORDER BY ?m',
        "SELECT ?m ?t { ?m pir:smiles [] BIND(pir:tanimoto(?m, <urn:m7>) AS ?t) } ORDER BY DESC(?t) ?m LIMIT 9",
        """SELECT ?m { ?m pir:smiles ?s FILTER(pir:hasSubstructure(?s, "CO") && !pir:hasSubstructure(?s, "Cl")) }
            ORDER BY DESC(pir:tanimoto(?s, "CCOC(=O)c1ccccc1")) ?m LIMIT 5""",
        'SELECT (COUNT(*) AS ?n) { SELECT ?m { ?m pir:smiles ?s FILTER(pir:hasSubstructure(?s, "N")) } LIMIT 7 }',
    ]
    for statement in statements:
        assert store.explain(statement)["planned"], statement
        assert store.query(statement) == values_of(store.answer(statement, planned=False)) != [], statement
    for call in ('pir:tanimoto(?m, "c1cc") > 0', 'pir:hasSubstructure(?m, "((")'):
        with pytest.raises(kg_pir.QueryError, match="SMILES"):
            store.query(f"SELECT * {{ ?m pir:smiles [] FILTER({call}) }}")


def test_a_corrected_class_has_the_figure_read(tmp_path, sample_pdfs, monkeypatch):
    with kg_pir.Store(tmp_path / "store", descriptors="ahdh") as store:
        with monkeypatch.context() as patch:  # as if it had not looked like a chart
            patch.setattr("kg_pir.pipeline.Ingestion", partial(Ingestion, recognises=False))
            store.ingest(sample_pdfs[0])
        assert store.figure(FOCUSING)["nodes"] == []
        store.correct(FOCUSING, "class", "flowchart")
        assert numbers(store.search(step="contrast")) == [FOCUSING]
