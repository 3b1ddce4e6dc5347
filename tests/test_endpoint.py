import http.server
import json
import re
import shutil
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote, urlencode

import psutil
import pytest
import rdflib
from conftest import KG_PIR, Server, cli, copy_of, serving
from fixtures import grant, write
from rdflib.plugins.stores.sparqlstore import SPARQLStore, SPARQLUpdateStore
from SPARQLWrapper import JSON, POST, SPARQLWrapper

from kg_pir import PREFIXES, LimitError, Store
from kg_pir.graph.folder import Folder

HYBRID = """SELECT ?number { [] pir:document/pir:number "US99000001B2" ; pir:label "2" ; pir:ahdh ?example .
?figure a pir:SectionalView ; text:query (pir:caption "lens") ; pir:ahdh ?v ; pir:document/pir:number ?number
} ORDER BY (pir:ahdhDistance(?example, ?v)) LIMIT 5"""
FOUND = ["US99000001B2", "US99000002B1"]
ENDLESS = "{ ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }"
CONSTRUCT = "CONSTRUCT { <urn:a> <urn:b> 1 } {}"


@pytest.fixture(scope="module")
def neighbour():
    """Another server, which counts its requests."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.calls += 1
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            rows = {"head": {"vars": ["x"]}, "results": {"bindings": [{"x": {"type": "literal", "value": "far"}}]}}
            kind, body = (
                "text/turtle",
                '<urn:far> rdfs:label "faraway" .'.replace("rdfs:label", f"<{PREFIXES['rdfs']}label>"),
            )
            kind, body = (
                (kind, body) if self.command == "GET" else ("application/sparql-results+json", json.dumps(rows))
            )
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body.encode())

        do_POST = do_GET

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.url = 0, f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def server(samples, tmp_path_factory):
    store = copy_of(samples.path, tmp_path_factory.mktemp("served"))
    with serving(store, "--set", "allowed_origins=http://localhost:3000") as running:
        yield running


def numbers(reply):
    return [row["number"] for row in reply.rows]


def test_every_request_form(server):
    form = urlencode({"query": HYBRID})
    assert numbers(server.call(f"/sparql?{form}")) == FOUND
    assert numbers(server.call("/sparql", form, "application/x-www-form-urlencoded")) == FOUND
    assert numbers(server.query(HYBRID)) == FOUND
    assert server.call("/sparql?update=CLEAR+ALL", write=True).status == 400
    assert server.call(f"/sparql?{form}&{form}").status == 400
    assert server.call("/sparql", HYBRID, "text/plain").status == 415
    assert server.call("/sparql", HYBRID, "application/sparql-query", method="PUT").status == 405


def test_standard_clients(server, tmp_path):
    url = f"{server.url}/sparql"
    client = SPARQLWrapper(url, returnFormat=JSON)
    client.setQuery(HYBRID)
    assert [row["number"]["value"] for row in client.queryAndConvert()["results"]["bindings"]] == FOUND
    client.setCredentials("anyone", server.token)
    client.setMethod(POST)
    client.setQuery("INSERT DATA { <urn:wrapper> <urn:p> 1 }")
    client.query()
    assert [str(row[0]) for row in SPARQLStore(url).query(HYBRID)] == FOUND
    graph = rdflib.Graph(SPARQLUpdateStore(url, url, auth=("anyone", server.token)), rdflib.URIRef("urn:rdflib"))
    graph.add(triple := (rdflib.URIRef("urn:s"), rdflib.RDFS.label, rdflib.Literal("x")))
    assert list(graph) == [triple]
    assert cli("query", write(tmp_path / "q.rq", HYBRID, "utf-16"), "--endpoint", url).stdout.split() == [
        "number",
        *FOUND,
    ]
    assert "line 1" in cli("query", "-", "--endpoint", url, stdin="SELECT").stderr


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_curl(server):
    line = [
        "curl",
        "-sS",
        "--noproxy",
        "*",
        "-H",
        "Accept: text/csv",
        "--data-urlencode",
        f"query={HYBRID}",
        f"{server.url}/sparql",
    ]
    assert subprocess.run(line, capture_output=True, text=True).stdout.split() == ["number", *FOUND]


@pytest.mark.parametrize(
    ("query", "accept", "served"),
    [
        ("ASK {}", "*/*", "application/sparql-results+json"),
        ("ASK {}", "application/json", "application/json"),
        ("ASK {}", "text/csv;q=0.2, application/sparql-results+xml;q=0.9", "application/sparql-results+xml"),
        ("ASK {}", "text/turtle, text/tab-separated-values; charset=utf-8; q=0.1", "text/tab-separated-values"),
        ("ASK {}", "text/turtle", None),
        (CONSTRUCT, "*/*", "text/turtle"),
        (CONSTRUCT, "application/sparql-results+json, application/ld+json;q=0.5", "application/ld+json"),
        (CONSTRUCT, "text/csv", None),
    ],
)
def test_content_negotiation(server, query, accept, served):
    reply = server.query(query, Accept=accept)
    assert (reply.status, reply.headers.get_content_type()) == ((200, served) if served else (406, "text/plain"))


def test_dataset_parameters(server):
    server.update("INSERT DATA { GRAPH <urn:one> { <urn:s> <urn:p> 1 } GRAPH <urn:two> { <urn:s> <urn:p> 2 } }")
    query = quote("SELECT ?o FROM <urn:one> { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }")
    assert server.call(f"/sparql?query={query}&default-graph-uri=urn:two").rows == [{"o": "2"}]
    assert server.call(f"/sparql?query={query}&named-graph-uri=urn:two").rows == [{"o": "2"}]
    copy = "INSERT { GRAPH <urn:three> { ?s ?p ?o } } WHERE { ?s ?p ?o }"
    assert server.call("/sparql?using-graph-uri=urn:two", copy, "application/sparql-update", write=True).status == 204
    assert server.query("SELECT ?o { GRAPH <urn:three> { ?s ?p ?o } }").rows == [{"o": "2"}]
    assert (
        server.call(
            "/sparql?using-graph-uri=urn:two", "WITH <urn:one> " + copy, "application/sparql-update", write=True
        ).status
        == 400
    )


def test_graph_store_protocol(server):
    def send(method, value, path="/store?graph=urn:g"):
        return server.call(path, f"<urn:s> <urn:p> {value} .", "text/turtle", method, write=True)

    def values(path="/store?graph=urn:g"):
        return sorted(
            map(
                int,
                rdflib.Graph().parse(data=server.call(path, Accept="application/rdf+xml").body, format="xml").objects(),
            )
        )

    assert [send("PUT", 1).status, send("POST", 2).status, values()] == [201, 204, [1, 2]]
    assert [send("PUT", "oops").status, send("PUT", 3).status, values()] == [400, 204, [3]]
    assert [send("DELETE", 0).status, send("DELETE", 0).status, server.call("/store?graph=urn:g").status] == [
        204,
        404,
        404,
    ]
    assert values(send("POST", 4, "/store").headers["Location"].removeprefix(server.url)) == [4]
    assert server.call("/store?default", method="DELETE").status == 401


def test_the_service_describes_itself_and_its_data(server):
    service = rdflib.Graph().parse(data=server.call("/sparql").body)
    assert {PREFIXES["pir"] + "ahdhDistance", PREFIXES["text"] + "query"} <= set(map(str, service.objects()))
    void = rdflib.Graph().parse(data=server.call("/.well-known/void").body)
    counts = void.query("SELECT ?n { [] void:class <https://w3id.org/kg-pir/ontology#Sheet> ; void:entities ?n }")
    assert [int(row[0]) for row in counts] == [7]


def test_explain(server):
    plan = json.loads(server.call("/sparql?explain=true", HYBRID, "application/sparql-query").body)
    assert plan["planned"] and "VALUES" in plan["statement"]
    assert all(step["milliseconds"] >= 0 for step in plan["steps"])


def test_a_query_image_is_an_example_and_nothing_more(server):
    (row,) = server.query('SELECT * { ?f pir:caption ?c ; pir:image ?image FILTER CONTAINS(?c, "zoom") }').rows
    png, before = server.call("/image/" + row["image"].rpartition("/")[2]).body, set(server.store.rglob("*"))
    iri = json.loads(server.call("/api/images", png, "image/png").body)["iri"]
    assert server.query(f"SELECT ?f {{ ?f pir:ahdh [] }} ORDER BY (pir:ahdhDistance(<{iri}>, ?f)) LIMIT 1").rows == [
        {"f": row["f"]}
    ]
    assert not {path for path in set(server.store.rglob("*")) - before if path.suffix != ".lock"}
    assert "expired" in server.query(f"SELECT ?f {{ ?f pir:similarTo (<{iri[:-1]}x> 1) }}").text
    assert server.call("/api/images", b"no image", "image/png").status == 400


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT * {\n  ?s foaf:name ?o }", "line 2, column 6: the prefix foaf: is not declared"),
        ("SELECT * { ?s ?p ?o ", "line 1, column 10: this { is not closed"),
        ('ASK { ?s ?p "open }', "line 1, column 13: this string is not closed"),
        ('SELECT * { ?f text:query "lens" .\n ?f ?p ?o ?x }', "line 2"),
        ("ASK " + "{" * 5000, "nested more than"),
    ],
)
def test_syntax_errors_say_where_and_why(server, query, message):
    reply = server.query(query)
    assert (reply.status, message in reply.text) == (400, True), reply.text


def test_writes_need_the_token_and_are_all_or_nothing(server):
    insert = "INSERT DATA { <urn:w> <urn:p> 1 }"
    for headers in ({}, {"Authorization": "Bearer wrong"}):
        assert server.call("/sparql", insert, "application/sparql-update", **headers).status == 401
    assert server.call("/api/readings", "{}", "application/json").status == 401
    assert server.query(insert).status == server.update(insert + " ; CLEAR GRAPH <urn:absent>").status == 400
    assert server.update("INSERT DATA { <urn:w> <urn:p> 2 }").status == 204
    assert server.query("SELECT ?o { <urn:w> ?p ?o }").rows == [{"o": "2"}]


def test_other_sites_are_kept_out(server):
    for headers in (
        {"Host": "rebound.example"},
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "cross-site"},
    ):
        assert server.query("ASK {}", **headers).status == 403
    assert "Access-Control-Allow-Origin" not in server.query("ASK {}", Origin=server.url).headers
    assert (
        server.query("ASK {}", Origin="http://localhost:3000").headers["Access-Control-Allow-Origin"]
        == "http://localhost:3000"
    )


def test_off_loopback_reads_need_the_token(samples):
    from kg_pir.api.app import create_app

    client = create_app(samples, "secret", "0.0.0.0").test_client()
    assert client.get("/sparql?query=ASK{}").status_code == 401
    assert client.get("/sparql?query=ASK{}", headers={"Authorization": "Bearer secret"}).status_code == 200


def test_service_and_load_are_refused_however_they_are_written(server, neighbour):
    url = neighbour.url
    for query in (
        f"SELECT * {{ SERVICE <{url}> {{ ?s ?p ?x }} }}",
        f"ASK {{ FILTER EXISTS {{ sErViCe SILENT<{url}>{{}} }} }}",
        f"PREFIX : <{url}> SELECT * {{ ?s ?p ?o FILTER(1<2)SERVICE:x#>\n{{ }} }}",
        f"SELECT * {{ BIND(<{url}> AS ?u) SERVICE ?u {{ }} }}",
    ):
        assert server.query(query).status in (400, 403)
    for update in (f"LOAD <{url}>", f"INSERT {{ ?s ?p ?x }} WHERE {{ SERVICE <{url}> {{ ?s ?p ?x }} }}"):
        assert "allowed_services" in server.update(update).text
    assert neighbour.calls == 0
    assert server.query('SELECT ?service { BIND("SERVICE <x> {} LOAD" AS ?service) } # load').status == 200


def test_an_allowed_host_is_contacted(tmp_path, neighbour):
    with serving(tmp_path / "store", "--set", f"allowed_services=127.0.0.1:{neighbour.server_port}") as server:
        assert server.query(f"SELECT ?x {{ SERVICE <{neighbour.url}> {{ ?s ?p ?x }} }}").rows == [{"x": "far"}]
        assert server.update(f"LOAD <{neighbour.url}>").status == 204
        assert server.query('SELECT ?s { ?s text:query "faraway" }').rows == [{"s": "urn:far"}]
        assert server.query(f"ASK {{ SERVICE <{server.url}/sparql> {{ }} }}").status == 403


def test_a_job_past_its_limit_is_killed_and_others_are_unharmed(tmp_path):
    limits = ["--set", "query_seconds=6", "--set", "update_seconds=6"]
    with serving(tmp_path / "store", *limits) as server, ThreadPoolExecutor() as threads:
        slow = threads.submit(server.query, f"SELECT (COUNT(*) AS ?n) {ENDLESS}")
        assert server.query("ASK {}").status == 200
        assert (slow.result().status, "query_seconds" in slow.result().text) == (503, True)
        endless = (
            f"INSERT DATA {{ <urn:a> <urn:b> 1 }} ; INSERT {{ <urn:a> <urn:b> ?n }} WHERE {{ SELECT (COUNT(*) "
            f"AS ?n) {ENDLESS} }}"
        )
        assert "update_seconds" in server.update(endless).text
        assert server.update("INSERT DATA { <urn:a> <urn:b> 2 }").status == 204
        assert server.query("SELECT ?o { <urn:a> ?p ?o }").rows == [{"o": "2"}]


def test_a_query_past_its_memory_is_killed(samples):
    with Store(samples.path, query_megabytes=200) as store:
        with pytest.raises(LimitError, match="query_megabytes"):
            store.query(f"SELECT * {ENDLESS}")
        assert store.query("ASK {}")


def test_commands_work_beside_a_server_and_queries_see_whole_documents(server, tmp_path):
    captions = [f"FIG. {n} is a view of a widget." for n in range(1, 6)]
    week = write(
        tmp_path / "week.xml", "".join(grant(str(98000000 + n), title="Widget", captions=captions) for n in range(700))
    )
    ingest, seen = subprocess.Popen([KG_PIR, "ingest", week, "--store", server.store]), set()
    counts = """SELECT * { { SELECT (COUNT(*) AS ?documents) { [] dcterms:title "Widget"@en } }
        { SELECT (COUNT(*) AS ?figures) { ?f text:query (pir:caption "widget") } } }"""
    while (running := ingest.poll() is None) or (700, 3500) not in seen:
        (row,) = server.query(counts).rows
        seen.add(now := (int(row["documents"]), int(row["figures"])))
        assert now[1] == 5 * now[0] and (running or now[0] == 700)
    assert ingest.returncode == 0 and len(seen) > 1
    assert cli("import", write(tmp_path / "a.ttl", "<urn:i> <urn:p> 1 ."), "--store", server.store).returncode == 0
    assert cli("update", "-", "--store", server.store, stdin="INSERT DATA { <urn:i> <urn:p> 2 }").returncode == 0
    assert cli(
        "query", "-", "--store", server.store, stdin="SELECT ?o { <urn:i> ?p ?o } ORDER BY ?o"
    ).stdout.split() == ["o", "1", "2"]
    assert "running" in cli("serve", "--port", "0", "--store", server.store).stderr
    assert len(list((server.store / "generations").iterdir())) <= 5


def test_a_killed_server_leaves_its_writes_and_no_process(tmp_path):
    with serving(tmp_path / "store") as server:
        assert server.update("INSERT DATA { <urn:a> <urn:b> 1 }").status == 204
        children = psutil.Process(server.process.pid).children()
        server.process.kill()
    deadline = time.monotonic() + 10
    while any(child.is_running() and child.status() != psutil.STATUS_ZOMBIE for child in children):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert cli("update", "-", "--store", server.store, stdin="INSERT DATA { <urn:a> <urn:b> 2 }").returncode == 0
    assert cli(
        "query", "-", "--store", server.store, stdin="SELECT (SUM(?o) AS ?n) { <urn:a> ?p ?o }"
    ).stdout.split() == ["n", "3"]


def test_the_demo_serves_its_samples_and_the_workbench(tmp_path):
    with serving(tmp_path / "store", command="demo") as server:
        assert "US99000002B1" in server.call("/api/search?text=" + quote("zoom lens")).text
        assert "static/app.js" in server.call("/").text


def test_a_server_started_during_a_write_answers_and_then_takes_over(samples, tmp_path):
    store = shutil.copytree(samples.path, tmp_path / "store")
    with Folder(store).try_lock():
        process = subprocess.Popen(
            [KG_PIR, "serve", "--store", store, "--port", "0"], stderr=subprocess.PIPE, text=True
        )
        banner = next(line for line in process.stderr if "Serving" in line)
        server = Server(re.search(r"http://[\d.:]+", banner)[0], store, process)
        found = numbers(server.query(HYBRID))
    try:
        assert (found, server.update("INSERT DATA { <urn:a> <urn:b> 1 }").status) == (FOUND, 204)
    finally:
        process.terminate()
        process.communicate()
