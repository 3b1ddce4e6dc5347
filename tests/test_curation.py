import shutil
from dataclasses import replace

import pyhornedowl
import pyoxigraph as ox
import pytest
from conftest import cli
from fixtures import grant, write

import kg_pir
from kg_pir.graph import ontology
from kg_pir.graph.extension_files import triples_of
from kg_pir.model import Box, Correction, Figure, Sheet
from kg_pir.publications.correcting import corrected
from kg_pir.publications.merging import PlacedFigure, PlacedSheet

LENS = b':Lens rdfs:subClassOf pir:SectionalView ; rdfs:label "Linsenschnitt"@de ; pir:cue "lens"@en .'
EVERYTHING = "SELECT * { ?s ?p ?o FILTER(?p != owl:sameAs) } ORDER BY ?s ?p ?o"


def short(iri):
    number, _, label = iri.partition("/document/US9900000")[2].partition("/figure/")
    return f"{number[0]}:{label}"


def found(store, **terms):
    return sorted(short(row["figure"]) for row in store.search(**terms))


def ingest_again(store, pdf, tmp_path):
    assert store.ingest(shutil.copy(pdf, tmp_path / "again.pdf"))[0].status == "read"


def test_a_class_is_previewed_added_used_by_ingest_and_removed(own, tmp_path):
    before = own.query(EVERYTHING)
    preview = own.add_extension(LENS, "optics", dry_run=True)
    assert ([short(move["figure"]) for move in preview["moves"]], own.query(EVERYTHING)) == (["1:2", "2:1"], before)
    assert own.add_extension(LENS, "optics") == preview
    assert found(own, category="Linsenschnitt") == found(own, category="SectionalView", text="lens") == ["1:2", "2:1"]
    assert next(entry for entry in own.classes("de") if entry["label"] == "Linsenschnitt")["figures"] == 2
    assert own.explain_class("US99000002B1:1")["cue"]["words"] == "lens"
    own.ingest(write(tmp_path / "a.xml", grant(captions=["FIG. 1 is a cross section of two lenses."])))
    assert len(own.search(category="Lens")) == 3
    own.remove("US99000010")
    own.add_extension(b":Zoom rdfs:subClassOf <%sextension/optics#Lens> ." % own.base.encode(), "more")
    with pytest.raises(kg_pir.InputError, match="another extension builds on it"):
        own.remove_extension("optics")
    own.remove_extension("more")
    assert len(own.remove_extension("optics")["moves"]) == 2
    assert (own.query(EVERYTHING), own.extensions()) == (before, [])


def test_examples_alone_teach_a_class(own, model):
    taught = b':Gears rdfs:subClassOf pir:TechnicalDrawing ; pir:example "US 99,000,002 fig. 2A" '
    own.add_extension(taught + b".", "gears")
    assert found(own, category="Gears") == ["2:2A", "3:2"]
    own.add_extension(taught + b'; pir:counterExample "US99000003B2:2" .', "gears")
    assert (found(own, category="Gears"), found(own, category="SideView")) == (["2:2A"], ["3:2"])


def test_a_bad_file_changes_nothing(own, tmp_path):
    before = own.query(EVERYTHING)
    for turtle, cause in [
        (":A rdfs:subClassOf pir:Graph .\n\n:A pir:cue oops .", "line 3"),
        (":A rdfs:subClassOf :B . :B rdfs:subClassOf :A, pir:Graph .", "cycle"),
        (":A rdfs:subClassOf pir:Grap .", "did you mean pir:Graph"),
        (":A rdfs:subClassOf :Nothing .", "unknown parent"),
        (':A rdfs:subClassOf pir:Graph ; pir:cues "x" .', "did you mean pir:cue"),
        (':A rdfs:subClassOf pir:Graph ; pir:cue "Flow-Chart"@en .', "claimed by .*pir:Flowchart"),
        (':A pir:cue "x" .', "not a class under"),
        (':A rdfs:subClassOf pir:Graph ; pir:example "US99000001B2:9" .', "no figure 9"),
        (':A rdfs:subClassOf pir:Graph ; pir:threshold "high" .', "no number"),
        ("", "says nothing"),
    ]:
        with pytest.raises(kg_pir.InputError, match=cause):
            own.add_extension(turtle.encode(), "bad")
    done = cli("ontology", "add", write(tmp_path / "bad.ttl", "oops"), "--store", own.path)
    assert (done.returncode, "bad.ttl: line 1" in done.stderr, own.query(EVERYTHING)) == (1, True, before)


@pytest.mark.parametrize("syntax", ["rdf", "owx", "ofn", "omn"])
def test_files_as_protege_saves_them(syntax):
    functional = """Prefix(:=<http://example.org/o#>) Prefix(pir:=<https://w3id.org/kg-pir/ontology#>)
    Ontology(<http://example.org/o> Declaration(Class(:Bode)) Declaration(AnnotationProperty(pir:cue))
    SubClassOf(:Bode pir:Graph) AnnotationAssertion(pir:cue :Bode "Frequenzgänge"@de))"""
    saved = pyhornedowl.open_ontology_from_string(functional, "ofn").save_to_string(syntax)
    triples = triples_of(saved.replace("\n", "\r\n").encode("utf-8-sig"), "o", "http://example.org/", str)
    assert '#cue> "Frequenzgänge"@de' in triples and "#subClassOf> <https://w3id.org/kg-pir/ontology#Graph>" in triples


def test_concepts_take_in_the_narrower_ones(own, tmp_path):
    own.add_extension(
        b""":part skos:prefLabel "machine part"@en ; skos:narrower :gear, :piston .
        :gear skos:prefLabel "gear"@en, "Zahnrad"@de . :pinion skos:prefLabel "Ritzel"@de ; skos:altLabel
        "pinions"@en ; skos:broader :gear .
        :piston skos:prefLabel "piston"@en . :seal skos:prefLabel "piston seal"@en ; a skos:Concept .""",
        "parts",
    )
    assert found(own, concept="zahnrad") == ["2:2A", "2:2B", "3:2"]
    assert found(own, concept="Machine Part") == ["2:2A", "2:2B", "3:1", "3:2"]
    own.ingest(write(tmp_path / "a.xml", grant(captions=["FIG. 1 is a view of a piston seal."])))
    assert own.figure("US99000010:1")["concepts"] == ["piston seal"]
    own.remove_extension("parts")
    assert not own.query("ASK { ?f pir:namesConcept ?c }")


def test_suggestions(store, tmp_path):
    captions = [
        f"FIG. {n} is {words} of a valve."
        for n, words in enumerate(["a heat map", "another heat map", "a side view"] * 2, 1)
    ]
    store.ingest(write(tmp_path / "a.xml", grant(captions=captions)))
    assert [(entry["phrase"], entry["figures"]) for entry in store.suggest_cues()] == [("heat map", 4)]


def test_corrections_outrank_the_machine_survive_and_are_undone(own, sample_pdfs, tmp_path):
    ingest_again(own, sample_pdfs[0], tmp_path)
    before, name = own.query(EVERYTHING), "US99000001B2:"
    old = own.figure(name + "2")
    own.update(
        f'DELETE {{ ?f pir:caption ?c }} INSERT {{ ?f pir:caption "By hand" }} WHERE {{ BIND(<{old["iri"]}> '
        f"AS ?f) ?f pir:caption ?c }}"
    )
    own.correct(name + "2", "class", "photo", author="Ann")
    own.correct(name + "2", "caption", "FIG. 2 is a rear view of a prism.")
    own.correct(name + "2", "rotation", 90)
    own.correct(name + "3", "caption", "A bar chart of the contrast.")
    assert own.correct(name + "1", "label", "Fig. 1 (a)")["figure"].endswith("/figure/1A")
    own.add_extension(LENS, "optics")
    own.reindex()
    own.ingest(shutil.copy(sample_pdfs[0], tmp_path / "third.pdf"))
    now = own.figure(name + "2")
    assert (now["class"][-6:], now["depicts"], now["rotation"], now["image"] != old["image"]) == (
        "#Photo",
        "prism",
        90,
        True,
    )
    assert (own.figure(name + "3")["class"][-6:], own.figure(name + "1A")["depicts"]) == ("#Graph", "camera")
    assert (found(own, text="prism"), own.explain_class(name + "2")["reason"]) == (["1:2"], "a person said so")
    first = own.corrections(name + "2")[-1]
    assert (first["author"], first["kind"], first["replaced"][-14:]) == ("Ann", "class", "#SectionalView")
    assert own.validate() == []
    own.remove_extension("optics")
    for entry in own.corrections():
        own.undo(entry["iri"])
    assert [row for row in own.query(EVERYTHING) if row["o"] != "third.pdf"] == before
    assert all(entry["undone"] for entry in own.corrections())
    with pytest.raises(kg_pir.UsageError, match="already"):
        own.undo(first["iri"])


def test_split_merge_and_region(own):
    name = "US99000002B1:"
    a, b = own.figure(name + "2A"), own.figure(name + "2B")
    merging = own.correct(name + "2A", "merge", name + "2B")
    merged = own.figure(name + "2A")
    assert {part["numeral"] for part in merged["parts"]} == {part["numeral"] for part in a["parts"] + b["parts"]}
    assert not own.figure(name + "2B")["image"]  # the text still describes it
    own.correct(name + "2A", "split", a["region"], f"7={b['region']}")
    assert [part["numeral"] for part in own.figure(name + "7")["parts"]] == [part["numeral"] for part in b["parts"]]
    assert found(own, figure="US99000001B2:1", limit=1) == ["2:7"]
    for kind, values, cause in [
        ("region", ["0,0,1,1"], "blank"),
        ("region", ["10,10,200,5"], "no region"),
        ("split", [a["region"]], "two regions"),
        ("merge", ["US99000001B2:1"], "same sheet"),
        ("rotation", [45], "0, 90"),
        ("label", ["../x"], "no figure label"),
        ("colour", ["red"], "malformed"),
    ]:
        with pytest.raises(kg_pir.UsageError, match=cause):
            own.correct(name + "2A", kind, *values)
    own.undo(own.corrections()[0]["iri"])
    own.undo(merging["correction"])
    assert (own.figure(name + "2A"), own.figure(name + "2B")) == (a, b)


def test_a_correction_finds_its_figure_after_another_segmentation():
    sheet = PlacedSheet("abc-1", Sheet(1, 0, ()), ())
    boxes = [Box(10, 12, 48, 50), Box(50, 10, 90, 50), Box(10, 60, 90, 90)]
    figures = [PlacedFigure(str(n), f"sheet-{n}", sheet, Figure(box, "", str(n))) for n, box in enumerate(boxes)]
    relabel = Correction("a", "label", "9", "abc-1", (Box(12, 55, 95, 92),))
    whole = Correction("b", "region", "", "abc-1", (Box(9, 9, 91, 51),), figures=(Figure(Box(9, 9, 91, 55), "new"),))
    result = corrected(figures, [sheet], [relabel, whole, replace(relabel, sheet="other", value="5")])
    assert [(placed.key, placed.figure.image) for placed in result] == [("1", "new"), ("9", "")]


def test_a_class_set_by_sparql_stays(own):
    figure = own.find("US99000001B2:2")
    own.update(f"DELETE WHERE {{ <{figure}> pir:category ?c }} ; INSERT DATA {{ <{figure}> pir:category pir:Table }}")
    own.add_extension(LENS, "optics")
    assert (found(own, category="Table"), found(own, category="SectionalView")) == (["1:2"], ["2:1", "3:1"])


def test_removing_a_document_leaves_nothing_of_it(own, sample_pdfs):
    own.correct("US99000003B2:1", "rotation", 180)
    image = own.figure("US99000003B2:1")["image"]
    assert cli("remove", "US 99,000,003", "--store", own.path).returncode == 0
    pattern = "?s ?p ?o FILTER(REGEX(CONCAT(STR(?s), STR(?o)), '99000003|specimen', 'i'))"
    assert not own.query(f"ASK {{ {{ {pattern} }} UNION {{ GRAPH ?g {{ {pattern} }} }} }}")
    assert (
        found(own, text="pump"),
        len(own.search(figure="US99000001B2")),
        len(list(own.path.glob("images/*/*"))),
    ) == ([], 4, 12)
    with pytest.raises(kg_pir.NotFoundError):
        own.image(image)
    assert own.ingest(sample_pdfs[2])[0].figures == 4


def test_validation_names_what_is_wrong(own):
    own.update(
        f"INSERT DATA {{ <{own.find('US99000001B2:2')}> pir:category pir:Photo ; pir:rotation 45 ; pir:sheet <urn:x> }}"
    )
    done = cli("validate", "--store", own.path)
    assert (done.returncode, sorted({line.split(",")[1] for line in done.stdout.splitlines()[1:]})) == (
        1,
        ["pir:category", "pir:rotation", "pir:sheet"],
    )


def test_every_term_is_defined_in_three_languages_and_every_statement_has_its_step(samples):
    graph = ox.Store()
    ontology.install(graph)
    lacking = """ASK { ?term a ?type FILTER(?type NOT IN (rdfs:Datatype, owl:Ontology))
        VALUES ?p { rdfs:label skos:definition } VALUES ?language { "en" "de" "fr" }
        FILTER NOT EXISTS { ?term ?p ?text FILTER(LANG(?text) = ?language) } }"""
    assert not graph.query(lacking, prefixes=kg_pir.PREFIXES)
    unsourced = samples.query("""SELECT DISTINCT ?p { ?s pir:document? ?document . ?document a pir:Document . ?s ?p ?o
        FILTER(?p NOT IN (rdf:type, owl:sameAs) && !STRSTARTS(COALESCE(STR(DATATYPE(?o)), ""), STR(pir:)))
        FILTER NOT EXISTS { ?step pir:states ?p GRAPH ?g { ?document prov:wasGeneratedBy [ pir:step ?step ;
        owl:versionInfo [] ] } } }""")
    assert unsourced == []


def test_types_and_meanings_follow_an_update(own):
    figure, document = own.find("US99000001B2:2"), own.find("US99000001B2")

    def types():
        return {row["class"].rpartition("#")[2] for row in own.query(f"SELECT * {{ <{figure}> a ?class }}")}

    def meaning():
        return own.query(f"SELECT * {{ <{document}> pir:meaning ?meaning }}")

    before = meaning()
    for category, wanted in (("Circuit", {"Circuit", "Diagram"}), ("Diagram", {"Diagram"})):
        own.update(f"""DELETE {{ <{figure}> ?p ?old }} INSERT {{ <{figure}> ?p pir:{category} }}
            WHERE {{ VALUES ?p {{ pir:category }} <{figure}> ?p ?old }}""")
        assert types() == wanted | {"Figure"}
    assert figure in [row["figure"] for row in own.search(figure=figure, category="Diagram", own_document=True)]
    own.update(f'INSERT DATA {{ <{figure}> a pir:Photo . <{document}> rdfs:comment "Read" }}')
    assert "Photo" in types() and meaning() == before
    own.update(f"""DELETE WHERE {{ <{document}> dcterms:abstract ?text }} ;
        INSERT DATA {{ <{document}> dcterms:abstract "A vaccine against influenza."@en }}""")
    assert len(meaning()) == len(before) and (not before or meaning() != before)
