import io
import json
import re
import time
import zipfile
from importlib.resources import files
from urllib.parse import urlencode

import jsonschema
import openapi_spec_validator
import pyoxigraph as ox
import pytest
import rdflib
import yaml
from conftest import ROOT, copy_of, serving
from fixtures import grant, write
from kg_pir.api.app import create_app

import kg_pir

SPEC = yaml.safe_load((files("kg_pir.api") / "openapi.yaml").read_text("utf-8"))
PIR = rdflib.Namespace(kg_pir.PREFIXES["pir"])
FIGURE = "US99000001B2:2"


@pytest.fixture(scope="module")
def server(samples, tmp_path_factory):
    with serving(copy_of(samples.path, tmp_path_factory.mktemp("served"))) as server:
        yield server


def exported(store, *arguments, **options):
    store.export(output := io.BytesIO(), *arguments, **options)
    return output.getvalue()


def test_an_export_with_images_gives_the_same_answers(own, store, sample_pdfs, tmp_path):
    own.add_extension(b':Lens rdfs:subClassOf pir:SectionalView ; pir:cue "lens" .', "optics")
    own.correct(FIGURE, "rotation", 90)
    (tmp_path / "all.zip").write_bytes(exported(own, "jsonld", images=True))
    store.import_rdf(tmp_path / "all.zip")
    assert sorted(exported(store).splitlines()) == sorted(exported(own).splitlines())
    for terms in (
        {"figure": FIGURE},
        {"text": "lens", "figure": FIGURE},
        {"image": own.image(own.figure(FIGURE)["image"]), "method": "part"},
    ):
        assert store.search(**terms) == own.search(**terms)
    store.undo(store.corrections()[0]["iri"])
    assert store.image(store.figure(FIGURE)["image"])[:4] == b"\x89PNG"
    assert (
        {outcome.status for outcome in store.ingest(sample_pdfs)},
        len(store.remove_extension("optics")["moves"]),
    ) == ({"unchanged"}, 2)


@pytest.mark.parametrize("format", ["nquads", "trig", "turtle", "jsonld"])
def test_one_document_stands_alone(samples, store, tmp_path, format):
    (tmp_path / "one.zip").write_bytes(exported(samples, format, document="US99000001", images=True))
    store.import_rdf(tmp_path / "one.zip")
    assert (store.document("US99000001"), len(store.documents()), store.validate()) == (
        samples.document("US99000001"),
        1,
        [],
    )
    assert len(zipfile.ZipFile(tmp_path / "one.zip").namelist()) == 2 + 3 + 2


def test_a_damaged_export_is_refused(store, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("store.json", '{"format": 1, "base": "urn:x:"}')
        archive.writestr("graph.nq", "<urn:a> <urn:b> <urn:c> .")
        archive.writestr("images/../../a.png", "no picture")
    with pytest.raises(kg_pir.InputError, match="damaged"):
        store.import_rdf(tmp_path / "a.zip")
    assert not list(tmp_path.rglob("*.png"))


def test_patexperts_terms_and_the_epos_iris(store, tmp_path):
    captions = ["FIG. 1 is a plan view of a valve.", "FIG. 2 is a table of its sizes."]
    codes = (
        "<classifications-ipcr><classification-ipcr><text>A61P "
        "35/00</text></classification-ipcr></classifications-ipcr>"
    )
    store.ingest(
        write(tmp_path / "a.xml", grant("1000000", "A1", captions=captions, head=codes).replace(">US<", ">EP<"))
    )
    graph = rdflib.Graph().parse(data=exported(store, "turtle", terms="patexpert"))
    types = {
        (figure[-1], str(class_).partition("ontologies/")[2])
        for figure, class_ in graph.subject_objects(rdflib.RDF.type)
    }
    assert types == {
        ("1", "pulo.owl#Figure"),
        ("1", "pdo.owl#TechnicalDrawing"),
        ("1", "pdo.owl#PlaneView"),
        ("2", "pulo.owl#Table"),
    }
    assert not any(term.startswith(PIR) for triple in graph for term in triple)
    assert store.query("SELECT ?same ?code { [] owl:sameAs ?same ; pir:ipc/skos:exactMatch ?code }") == [
        {
            "same": "http://data.epo.org/linked-data/data/publication/EP/1000000/A1/-",
            "code": "http://data.epo.org/linked-data/def/ipc/A61P35-00",
        }
    ]


@pytest.mark.parametrize(
    "path", ["/id/document/US99000001B2", "/id/document/US99000001", "/id/document/US99000001B2/figure/2", "/ontology"]
)
def test_iris_resolve_to_rdf_or_to_a_page(server, path):
    for media_type in ("text/turtle", "application/ld+json"):
        graph = rdflib.Graph().parse(data=server.call(path, Accept=media_type).body, format=media_type)
        assert (None, PIR.cue if path == "/ontology" else PIR.document, None) in graph
    page = server.call(path, Accept="text/html,*/*;q=0.8", Sec_Fetch_Site="cross-site", Sec_Fetch_Mode="navigate")
    assert (page.status, page.headers.get_content_type()) == (200, "text/html")
    assert server.call("/id/document/XX1").status == 404


def test_pictures_are_cacheable(server, samples):
    name = samples.figure(FIGURE)["sheet"]["image"].rpartition("/")[2]
    whole, small = (server.call(f"/{folder}/{name}") for folder in ("id/image", "thumbnail"))
    assert len(small.body) < len(whole.body) and "immutable" in small.headers["Cache-Control"]
    assert server.call(f"/thumbnail/{name}", If_None_Match=small.headers["ETag"]).status == 304


def test_the_server_does_what_its_openapi_file_says(server, samples, sample_pdfs):
    openapi_spec_validator.validate(SPEC)
    described = {
        (method.upper(), path) for path, item in SPEC["paths"].items() for method in item if method != "parameters"
    }
    rules = [
        rule
        for rule in create_app(samples, "").url_map.iter_rules()
        if rule.rule.startswith(("/api", "/health", "/metrics"))
    ]
    assert described == {
        (method, rule.rule.rstrip("/").replace("<id>", "{id}"))
        for rule in rules
        for method in rule.methods - {"HEAD", "OPTIONS"}
    }

    def call(method, path, status=200, body=None, media_type="application/json", **parameters):
        operation, url = SPEC["paths"][path][method.lower()], f"{path.format(**parameters)}?{urlencode(parameters)}"
        if "security" in operation:
            assert server.call(url, body, media_type, method).status == 401
        reply = server.call(url, body, media_type, method, write=True)
        assert reply.status == status, reply.text
        described.discard((method, path))
        response = operation["responses"].get(str(status), SPEC["components"]["responses"]["Error"])
        if schema := response.get("content", {}).get("application/json", {}).get("schema"):
            jsonschema.validate(value := json.loads(reply.body), schema | {"components": SPEC["components"]})
            return value
        return None

    def awaited(job):
        while (job := call("GET", "/api/jobs/{id}", id=job["id"]))["state"] in ("waiting", "running"):
            time.sleep(0.1)
        return job["result"]

    for path in ("", "/openapi.yaml", "/cookbook", "/documents", "/export", "/classes", "/suggestions", "/review"):
        call("GET", f"/api{path}")
    image = call("POST", "/api/images", 201, samples.image(samples.figure(FIGURE)["image"]), "image/png")["iri"]
    for path in ("/api/search", "/api/facets"):
        call("GET", path, text="lens")
        found = call("POST", path, 200, urlencode({"figure": image, "limit": 2}), "application/x-www-form-urlencoded")
        call("GET", path, 400, image="/etc/hostname")
    assert found["year"][0]["figures"] == 4
    topic = call("POST", "/api/topics", 201, "A lens in a barrel", "text/plain")["iri"]
    for path, listed in (("/api/prior-art", "hits"), ("/api/prior-art/map", "points")):
        assert call("GET", path, topic="US99000002B1")[listed]
        assert call("POST", path, 200, urlencode({"topic": topic}), "application/x-www-form-urlencoded")[listed]
    call("GET", "/api/figure", name=FIGURE)
    call("GET", "/api/document", name="US99000001B2")
    call("GET", "/api/document", 404, name="US1")
    assert "rear lens 14" in call("GET", "/api/mentions", figure=FIGURE, numeral="14")[0]["text"]
    call("GET", "/api/flowchart", figure="US99000001B2:3", format="dot")
    call("GET", "/api/depiction", smiles="CCO")
    for path in ("/health/live", "/health/ready", "/metrics"):
        call("GET", path)
    call("GET", "/api/explanation", figure=FIGURE)
    assert call("PUT", "/api/extension", 200, ':Lens rdfs:subClassOf pir:SectionalView ; pir:cue "lens" .', name="o")[
        "moves"
    ]
    assert call("GET", "/api/extensions")
    assert "extension/o#Lens" in server.call("/id/extension/o").text
    call("DELETE", "/api/extension", name="o")
    made = call("POST", "/api/corrections", 201, json.dumps({"figure": FIGURE, "kind": "class", "values": ["Photo"]}))
    assert call("GET", "/api/corrections", figure=FIGURE)
    call("POST", "/api/undo", 204, correction=made["correction"])
    assert call("POST", "/api/validation") == []
    assert awaited(call("POST", "/api/jobs", 202, grant(), "application/xml", name="../a.xml"))[0]["path"] == "a.xml"
    call("DELETE", "/api/document", 204, name="US99000010")
    assert awaited(call("POST", "/api/reindex", 202))["described"] == 0
    assert len(call("GET", "/api/jobs")) == 2
    call("POST", "/api/session")
    call("POST", "/api/tasks", 200, '{"task": "validate"}')
    call("POST", "/api/readings", 204, "{}")
    assert not described


def test_a_remote_store_has_the_reach_of_a_local_one(server, samples, tmp_path):
    with kg_pir.RemoteStore(f"{server.url}/sparql", server.token) as remote:
        picture = remote.image(remote.figure(FIGURE)["image"])
        for method, arguments in [("document", ["US99000002"]), ("figure", [FIGURE]), ("explain_class", [FIGURE])]:
            assert getattr(remote, method)(*arguments) == getattr(samples, method)(*arguments)
        assert remote.search(image=picture, limit=3) == samples.search(image=picture, limit=3)
        assert exported(remote, "ntriples", document="US99000002") == exported(
            samples, "ntriples", document="US99000002"
        )
        assert remote.prior_art(remote.add_topic(text="a piston pump"))["hits"][0]["number"] == "US99000003B2"
        folder = write(tmp_path / "week" / "a.xml", grant("99000011")).parent
        outcomes = remote.ingest([folder, tmp_path / "lost.pdf"])
        assert {(outcome.path, outcome.status) for outcome in outcomes} == {
            (str(folder / "a.xml"), "read"),
            (str(tmp_path / "lost.pdf"), "refused"),
        }
        remote.correct("US99000011:1", "class", "Photo")
        assert remote.import_rdf(write(tmp_path / "a.ttl", "<urn:a> <urn:b> 1 ."), graph="urn:g")
        assert remote.query("ASK { GRAPH <urn:g> { <urn:a> ?p 1 } ?f a pir:Photo }")
        remote.remove("US99000011")
        with pytest.raises(kg_pir.NotFoundError):
            remote.document("US99000011")
        with pytest.raises(kg_pir.QueryError, match="line 1"):
            remote.query("SELEKT")
    with pytest.raises(kg_pir.RefusedError):
        kg_pir.RemoteStore(server.url).remove("US99000001")


def test_the_store_as_an_rdflib_graph(own):
    graph, figure, note = own.rdflib_graph(), rdflib.URIRef(own.find(FIGURE)), rdflib.BNode()
    assert graph.value(figure, PIR.label) == rdflib.Literal("2") and len(graph) > 1000
    assert [row.f for row in graph.query(f"SELECT ?f {{ ?f pir:similarTo (<{figure}> 1) }}")] == [figure]
    graph.add((figure, rdflib.RDFS.seeAlso, note))
    graph.add((note, rdflib.RDFS.label, text := rdflib.Literal('a "note" }\n', lang="en")))
    assert graph.value(graph.value(figure, rdflib.RDFS.seeAlso), rdflib.RDFS.label) == text
    graph.remove((figure, rdflib.RDFS.seeAlso, None))
    assert not own.query("ASK { ?s rdfs:seeAlso ?o }")


def test_another_oxigraph_calls_the_extensions_through_service(server, samples):
    (guide,) = re.findall(r"(?s)```rq\n(.*?)```", (ROOT / "docs/integrating.md").read_text())
    other = ox.Store()
    rows = other.query(guide.replace("http://127.0.0.1:8000", server.url))
    assert [(row["number"].value, row["label"].value) for row in rows][:2] == [
        ("US99000001B2", "2"),
        ("US99000002B1", "1"),
    ]
    other.update(f'INSERT DATA {{ <{samples.find("US99000002B1:1")}> <urn:docket> "D-7" }}')
    joined = f"""SELECT ?docket ?d {{ ?f <urn:docket> ?docket SERVICE <{server.url}/sparql> {{
        ?f text:query (pir:caption "lens") ; pir:ahdh ?v BIND(pir:ahdhDistance(<{samples.find(FIGURE)}>, ?v) AS ?d)
        }} }}"""
    (row,) = other.query(
        joined, prefixes=kg_pir.PREFIXES, custom_functions=dict.fromkeys(kg_pir.MEASURES, lambda *_: None)
    )
    (own,) = samples.query(
        f"SELECT (pir:ahdhDistance(<{samples.find(FIGURE)}>, <{samples.find('US99000002B1:1')}>) AS ?d) {{}}"
    )
    assert (row["docket"].value, float(row["d"].value)) == ("D-7", own["d"])
