"""The W3C's SPARQL 1.1 query and update tests, through the endpoint. They run where ../shared holds the suite."""

import csv
import re
from pathlib import Path
from urllib.parse import unquote, urlencode, urlsplit

import pyoxigraph as ox
import pytest
import rdflib
from conftest import SHARED, serving
from rdflib.collection import Collection

SUITE = SHARED / "w3c" / "sparql11"
MF, QT, UT, RS = (
    rdflib.Namespace(f"http://www.w3.org/{path}#")
    for path in (
        "2001/sw/DataAccess/tests/test-manifest",
        "2001/sw/DataAccess/tests/test-query",
        "2009/sparql/tests/test-update",
        "2001/sw/DataAccess/tests/result-set",
    )
)
# docs/endpoint.md gives the reason for each. Oxigraph alone fails them too, which the test checks.
EXCEPTIONS = {
    "aggregates/agg-empty-group-count-graph",
    "aggregates/agg-groupconcat-04",
    "aggregates/agg-groupconcat-06",
    "bindings/graph",
    "csv-tsv-res/csv03",
    "functions/bnode01",
    "negation/graph-minus",
    *(f"property-path/zero_or_{count}_set_{end}" for count in ("more", "one") for end in ("start", "end")),
}


def local(iri):
    return Path(unquote(urlsplit(iri).path))


def entries(manifest):
    graph = rdflib.Graph().parse(local(manifest), publicID=manifest)
    for included in graph.objects(None, MF.include):
        for other in Collection(graph, included):
            yield from entries(str(other))
    for listed in graph.objects(None, MF.entries):
        for entry in Collection(graph, listed):
            yield f"{local(manifest).parent.name}/{entry.rpartition('#')[2]}", graph.resource(entry)


def dataset(node):
    store = ox.Store()
    for data in (*node.objects(QT.data), *node.objects(UT.data)):
        store.load(path=local(data.identifier), base_iri=str(data.identifier))
    for data in (*node.objects(QT.graphData), *node.objects(UT.graphData)):
        file, name = (
            str((data.value(UT.graph) or data).identifier),
            str(data.value(rdflib.RDFS.label) or data.identifier),
        )
        store.load(path=local(file), base_iri=file, to_graph=ox.NamedNode(name))
    return store


def canonical(quads):
    """Through a store, which normalises literals as it does those of the data."""
    (store := ox.Store()).extend(quads)
    (graph := ox.Dataset(store)).canonicalize(ox.CanonicalizationAlgorithm.UNSTABLE)
    return sorted(map(str, graph))


def as_graph(result, ordered):
    if isinstance(result, ox.QueryBoolean):
        return bool(result)
    quads = []
    for n, row in enumerate(result):
        node = ox.BlankNode()
        quads.append(ox.Quad(node, ox.NamedNode("urn:row"), ox.Literal(n if ordered else 0)))
        quads += [
            ox.Quad(node, ox.NamedNode(f"urn:v:{name.value}"), row[name])
            for name in result.variables
            if row[name] is not None
        ]
    return canonical(quads)


def matches(body, file, text):
    path = local(file)
    if path.suffix == ".csv":
        tables = (
            csv.DictReader(re.sub(r"_:\w+", "_:", data.decode()).splitlines()) for data in (body, path.read_bytes())
        )
        return list(next(tables)) == list(next(tables))
    if path.suffix == ".ttl":
        wanted = list(ox.parse(path=path, base_iri=file))
        if any(quad.object.value == str(RS.ResultSet) for quad in wanted):
            graph = rdflib.Graph().parse(path, publicID=file)
            rows = [
                {str(graph.value(b, RS.variable)): graph.value(b, RS.value).n3() for b in graph.objects(s, RS.binding)}
                for s in graph.objects(None, RS.solution)
            ]
            names = sorted({name for row in rows for name in row})
            table = "\n".join(
                [
                    "\t".join("?" + name for name in names),
                    *("\t".join(row.get(name, "") for name in names) for row in rows),
                ]
            )
            wanted, found = (
                ox.parse_query_results(table + "\n", ox.QueryResultsFormat.TSV),
                ox.parse_query_results(body, ox.QueryResultsFormat.XML),
            )
            return as_graph(found, False) == as_graph(wanted, False)
        return canonical(ox.parse(body, ox.RdfFormat.TURTLE)) == canonical(wanted)
    format_, ordered = (
        ox.QueryResultsFormat.from_extension(path.suffix[1:]),
        "ORDER BY" in text.upper().rpartition("}")[2],
    )
    return as_graph(ox.parse_query_results(body, format_), ordered) == as_graph(
        ox.parse_query_results(path=path), ordered
    )


class Bare:
    """Oxigraph alone."""

    def __init__(self):
        self.store = ox.Store()

    def load(self, store):
        self.store = store

    def query(self, text, format_):
        result = self.store.query(text)
        return result.serialize(format=ox.RdfFormat.TURTLE if isinstance(result, ox.QueryTriples) else format_)

    def update(self, text):
        self.store.update(text)

    def quads(self):
        return list(self.store)


class Served:
    def __init__(self, server):
        self.server, self.loaded = server, None

    def _checked(self, reply):
        if reply.status >= 300:
            raise (SyntaxError if "syntax error" in reply.text else RuntimeError)(reply.text)
        return reply.body

    def load(self, store):
        if self.loaded != (data := store.dump(format=ox.RdfFormat.N_QUADS)):
            self.update("DROP ALL" + "".join(f" ; CREATE GRAPH {name}" for name in store.named_graphs()))
            self._checked(self.server.call("/store", data, "application/n-quads", "POST", write=True))
            self.loaded = data

    def query(self, text, format_):
        form, accept = urlencode({"query": text}), f"{format_.media_type}, text/turtle"
        return self._checked(self.server.call("/sparql", form, "application/x-www-form-urlencoded", Accept=accept))

    def update(self, text):
        self.loaded = None
        self._checked(self.server.update(text))

    def quads(self):
        return list(ox.parse(self._checked(self.server.call("/store")), ox.RdfFormat.N_QUADS))


def passes(test, engine):
    kind, action, result = str(test.value(rdflib.RDF.type).identifier), test.value(MF.action), test.value(MF.result)
    file = str((action.value(QT.query) or action.value(UT.request) or action).identifier)
    text, is_update = f"BASE <{file}>\n{local(file).read_text(encoding='utf-8')}", file.endswith(".ru")
    contacts_a_host = "LOAD" in text.upper() or "SERVICE" in text.upper()
    assert not (contacts_a_host and isinstance(engine, Bare)), f"only the endpoint may be given {file}"
    try:
        if "Syntax" in kind:
            engine.update(text) if is_update else engine.query(text, ox.QueryResultsFormat.XML)
            return "Positive" in kind
        engine.load(dataset(action))
        if is_update:
            engine.update(text)
            return canonical(engine.quads()) == canonical(dataset(result))
        expected = str(result.identifier)
        format_ = ox.QueryResultsFormat.from_extension(local(expected).suffix[1:]) or ox.QueryResultsFormat.XML
        return matches(engine.query(text, format_), expected, text)
    except SyntaxError:
        return "Negative" in kind
    except RuntimeError:
        return "PositiveUpdateSyntax" in kind or "PositiveSyntax" in kind


@pytest.mark.skipif(not SUITE.is_dir(), reason="the W3C suite is not in ../shared")
@pytest.mark.parametrize("manifest", ["query", "results", "update"])
def test_the_endpoint_passes_all_that_oxigraph_passes(manifest, tmp_path):
    tests = dict(entries((SUITE / f"manifest-sparql11-{manifest}.ttl").as_uri()))
    with serving(tmp_path / "store") as server:
        engine = Served(server)
        failed = {name for name, test in tests.items() if not passes(test, engine)}
    print(f"{manifest}: {len(tests) - len(failed)} of {len(tests)} pass")
    assert {name for name in failed if passes(tests[name], Bare())} == set()
    assert failed <= EXCEPTIONS
