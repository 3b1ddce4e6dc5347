"""The planner never changes an answer."""

import json
import random

import numpy as np
import pyoxigraph as ox
import pytest
from fixtures import ahdh

from kg_pir import PREFIXES, QueryError
from kg_pir.asking.results import values_of
from kg_pir.descriptors.versions import AHDH
from kg_pir.indexes import matrices, segments
from kg_pir.indexes.keys import keys_of
from kg_pir.indexes.vectors import VectorIndex
from kg_pir.indexes.view import View
from kg_pir.query import deepening
from kg_pir.query.execution import answer
from kg_pir.query.images import QueryImages
from kg_pir.query.request import Request
from kg_pir.query.updates import apply_update

COUNT = 300
WORDS = ["lens", "gear", "valve", "spring", "shaft"]
CLASSES = ["SideView", "TopView", "Circuit"]
PROLOGUE = "PREFIX : <http://example.org/>\n"


def figure(n, dice, most):
    """Few distinct values, so that ties abound. Some are blank nodes, and some have no descriptor or two."""
    node = f"_:f{n}" if n % 37 == 36 else f":f{n}"
    lines = [f"{node} a pir:Figure, pir:{dice.choice(CLASSES)} ; :n {n} ; pir:document :d{n % 23} ."]
    for _ in range(0 if n % 19 == 18 else most if n % 29 == 28 else 1):
        lines.append(f"{node} pir:ahdh {ahdh([dice.randrange(4) * 20 for _ in range(5)] + [7] * 123)} .")
    if n % 7:
        lines.append(f'{node} pir:caption "{" ".join(dice.choices(WORDS, k=dice.randint(1, 3)))}"@en .')
    lines += [f"{node} :tag {tag} ." for tag in range(dice.randrange(3))]
    return "\n".join(lines)


class Graph:
    def __init__(self, folder, most_descriptors=2):
        self.view, self.images = View(folder, ox.Store()), QueryImages(folder, 1)
        dice = random.Random(0)
        # Batches of falling size, so that the index has several segments.
        for start, end in ((0, 220), (220, 280), (280, COUNT)):
            self.update("INSERT DATA {" + "\n".join(figure(n, dice, most_descriptors) for n in range(start, end)) + "}")
        self.update(
            "INSERT DATA {"
            + " ".join(f':d{n} :year {2000 + n} ; dcterms:title "{WORDS[n % 5]}" .' for n in range(23))
            + "}"
        )
        self.update("DELETE { ?f ?p ?o } WHERE { ?f :n ?n ; ?p ?o FILTER(?n IN (5, 50, 230)) }")

    def update(self, text):
        self.view.refresh(apply_update(self.view, Request(PROLOGUE + text, self.images)).subjects)

    def rows(self, text, **options):
        return values_of(answer(self.view, Request(PROLOGUE + text, self.images, **options)))

    def plan(self, text):
        return json.loads(answer(self.view, Request(PROLOGUE + text, self.images, explain=True)).body)

    def as_tables(self, text):
        """The statement with each text search of PATTERNS spelled out as VALUES, from the texts themselves."""
        for word in WORDS:
            for variable, predicate, key in (("?f", "pir:caption", "caption"), ("?doc", "dcterms:title", "title")):
                plain = (
                    f"{{ SELECT DISTINCT {variable} {{ {variable} {predicate} ?{key} FILTER CONTAINS(?{key}, "
                    f'"{word}") }} }}'
                )
                text = text.replace(f'{variable} text:query ({predicate} "{word}") .', plain)
        return text


@pytest.fixture(scope="module", params=[1, 2], ids=["one descriptor each", "some with two"])
def graph(tmp_path_factory, request):
    return Graph(tmp_path_factory.mktemp("index"), request.param)


@pytest.fixture
def own_graph(tmp_path):
    return Graph(tmp_path)


def patterns(dice):
    return dice.sample(
        [
            f"?f a pir:{dice.choice(CLASSES)} .",
            f"?f pir:document :d{dice.randrange(23)} .",
            f"?f pir:document/:year ?year FILTER(?year > {dice.randint(2000, 2023)})",
            f'?f text:query (pir:caption "{dice.choice(WORDS)}") .',
            f'?f pir:document ?doc . ?doc text:query (dcterms:title "{dice.choice(WORDS)}") .',
            "?f :tag ?tag .",
            "OPTIONAL { ?f :tag ?maybe }",
            "OPTIONAL { ?f pir:caption ?c } FILTER(!BOUND(?c))",
            "MINUS { ?f :tag 1 }",
            "FILTER NOT EXISTS { ?f a pir:Circuit }",
            "{ ?f a pir:SideView } UNION { ?f :tag 0 }",
            "VALUES ?n { 1 2 3 40 41 42 100 UNDEF }",
            "{ SELECT ?f { ?f :tag [] } GROUP BY ?f HAVING(COUNT(*) > 1) }",
            "BIND(1 AS ?one)",
            "?f pir:document [ :year [] ] .",
        ],
        dice.randint(0, 3),
    )


def random_statement(dice):
    example, binding = dice.choice(
        [
            (":f1", ""),
            ("?q", ":f2 pir:ahdh ?q ."),
            ("?q", "[] :n 28 ; pir:ahdh ?q ."),
            ("?q", "VALUES ?q { :f3 :f4 }"),
            ("?q", "BIND(:f6 AS ?q)"),
            (ahdh([30] * 128), ""),
        ]
    )
    candidate, described = dice.choice([("?v", "?f pir:ahdh ?v ."), ("?v", "?f pir:ahdh ?v ."), ("?f", "")])
    function, direction, relation, bound = dice.choice(
        [("Distance", "ASC", "<=", 0.3), ("Similarity", "DESC", ">", 0.93)]
    )
    call = f"pir:ahdh{function}({', '.join(dice.sample([example, candidate], 2))})"
    group = [binding, f"?f :n ?n . {described}", *patterns(dice)]
    dice.shuffle(group)
    key, projected = "?x", "?x"
    place = dice.choice(["bind", "bind", "select", "order"])
    if place == "bind":
        group.append(f"BIND({call} AS ?x)")
    else:
        key, projected = ("?x", f"({call} AS ?x)") if place == "select" else (call, "")
    bounded = dice.random() < 0.3
    if bounded:
        group.append(f"FILTER(?n >= 0 && {'?x' if place == 'bind' else call} {relation} {bound})")
    shown = dice.choice(["?n", "DISTINCT ?n", "?n ?tag", "DISTINCT ?tag", "?n (ISLITERAL(?v) AS ?has)"])
    tail = f"ORDER BY {direction}({key}) DESC(?n) ?tag"
    if not bounded or dice.random() < 0.5:
        tail += f" LIMIT {dice.choice([1, 3, 10, 40, 400])} OFFSET {dice.choice([0, 0, 2, 15])}"
    select = f"SELECT {shown} {projected} {{ {' '.join(group)} }} {tail}"
    return (
        select
        if dice.random() < 0.8
        else f"SELECT * {{ {{ {select} }} OPTIONAL {{ ?g :n ?n ; a pir:TopView }} }} ORDER BY ?n ?tag ?x ?has"
    )


@pytest.mark.parametrize("seed", range(6))
def test_planned_answers_equal_plain_evaluation(graph, seed, monkeypatch):
    monkeypatch.setattr(deepening, "PATIENCE", 30 if seed % 2 else deepening.PATIENCE)
    monkeypatch.setattr(deepening, "TEXT_ADVANTAGE", seed % 3)
    dice, served = random.Random(seed), 0
    for _ in range(50):
        statement = random_statement(dice)
        assert graph.rows(statement) == graph.rows(graph.as_tables(statement), planned=False), statement
        served += any("ranked" in step["step"] for step in graph.plan(statement)["steps"])
    assert served >= 45


@pytest.mark.parametrize("seed", range(3))
def test_similar_to_gives_the_best_that_the_group_admits(graph, seed):
    dice = random.Random(seed)
    for _ in range(25):
        group, k = "?f :n ?n . " + " ".join(patterns(dice)), dice.choice([1, 4, 30])
        found = graph.rows(f"SELECT DISTINCT ?f ?s {{ {group} (?f ?s) pir:similarTo (:f1 {k}) }} ORDER BY DESC(?s)")
        plain = (
            f"SELECT DISTINCT ?f ?s {{ {group} ?f pir:ahdh [] BIND(pir:ahdhSimilarity(:f1, ?f) AS ?s) }} ORDER "
            f"BY DESC(?s)"
        )
        wanted = graph.rows(graph.as_tables(plain), planned=False)
        assert [row["s"] for row in found] == [row["s"] for row in wanted[:k]], group
        assert all(row in wanted for row in found)


def test_two_ranked_patterns_are_each_cut_and_then_joined(graph):
    def figures(group):
        return {row["f"] for row in graph.rows(f"SELECT ?f {{ ?f a pir:SideView . {group} }}")}

    by_look, by_words = "(?f ?a) pir:similarTo (:f1 40) .", '(?f ?b) text:query (pir:caption "lens" 20) .'
    assert (len(figures(by_look)), len(figures(by_words))) == (40, 20)
    assert figures(f"{by_look} {by_words} FILTER(?a + ?b > 0)") == figures(by_look) & figures(by_words) != set()


def test_each_value_of_a_bound_example_gets_its_own_hits(graph):
    rows = graph.rows(
        "SELECT ?e (COUNT(*) AS ?n) { VALUES ?e { :f1 :f2 :d3 } ?f pir:similarTo (?e 4) FILTER(?f != ?e) } GROUP BY ?e"
    )
    assert [row["n"] for row in rows] == [4, 4, 4]


def test_text_ranked_by_score_equals_the_start_of_all_matches(graph):
    statement = 'SELECT ?n ?s { (?f ?s) text:query (pir:caption "lens gear") . ?f :n ?n ; :tag 0 } ORDER BY DESC(?s) ?n'
    assert graph.rows(statement + " LIMIT 7") == graph.rows(statement)[:7]


def test_construct_is_planned(graph):
    statement = (
        "CONSTRUCT { ?f :far ?x } { ?f pir:ahdh ?v ; :n ?n BIND(pir:ahdhDistance(:f1, ?v) AS ?x) } ORDER "
        "BY ?x ?n LIMIT 3"
    )
    assert graph.plan(statement)["planned"]
    assert set(graph.rows(statement)) == set(graph.rows(statement, planned=False))


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT ?f { ?f pir:ahdh ?v } ORDER BY DESC(pir:ahdhDistance(:f1, ?v)) LIMIT 3",
        "SELECT ?f { ?f :n ?n OPTIONAL { ?f pir:ahdh ?v } } ORDER BY pir:ahdhDistance(:f1, ?v) LIMIT 3",
        "SELECT ?f { BIND(pir:ahdhDistance(:f1, ?v) AS ?x) ?f pir:ahdh ?v } ORDER BY ?x LIMIT 3",
        "SELECT (COUNT(*) AS ?n) { ?f pir:ahdh ?v BIND(pir:ahdhDistance(:f1, ?v) AS ?x) } ORDER BY ?x LIMIT 3",
        "SELECT ?f { ?f pir:ahdh ?v FILTER(pir:ahdhDistance(:f1, ?v) < 0.1 || true) }",
        "SELECT ?f { ?f pir:ahdh ?v FILTER(RAND() < 0.5) } ORDER BY pir:ahdhDistance(:f1, ?v) LIMIT 3",
        "SELECT ?f FROM :g { ?f pir:ahdh ?v } ORDER BY pir:ahdhDistance(:f1, ?v) LIMIT 3",
    ],
)
def test_what_cannot_be_proved_runs_plainly(graph, statement):
    assert not graph.plan(statement)["planned"]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ('"@@@"^^pir:ahdh-v1', "malformed"),
        (ahdh([1] * 100), "malformed"),
        (ahdh([255] * 128, "v9"), "version"),
        ('"plain"', "not an AHDH|malformed"),
    ],
)
def test_a_bad_descriptor_fails_the_query_and_never_ranks(own_graph, value, message):
    own_graph.update(f"INSERT DATA {{ :bad pir:ahdh {value} }}")
    nearest = "SELECT ?f {{ ?f pir:ahdh ?v . {} }} ORDER BY pir:ahdhDistance(:f1, ?v) LIMIT 1"
    for statement, planned in (
        (nearest.format(""), True),
        (nearest.format(""), False),
        ("SELECT * { ?f pir:similarTo (:f1 2) }", True),
    ):
        with pytest.raises(QueryError, match=message):
            own_graph.rows(statement, planned=planned)
    assert len(own_graph.rows(nearest.format("?f a pir:Figure"))) == 1


def test_the_distance_is_l1_over_255_wherever_an_expression_stands(graph):
    one, other = ahdh([0] * 128), ahdh([255, 51] + [0] * 126)
    (row,) = graph.rows(
        f"SELECT (pir:ahdhDistance({one}, {other}) AS ?d) (pir:ahdhSimilarity({one}, {one}) AS ?s) {{}}"
    )
    assert row == {"d": 1.2, "s": 1.0}
    with pytest.raises(QueryError, match="not in the store"):
        graph.rows("ASK { FILTER(pir:ahdhDistance(:typo, :f1) < 1) }")


UPDATES = [
    f'INSERT DATA {{ [] a pir:Circuit ; pir:caption "novel" ; pir:ahdh {ahdh([9] * 128)} }}',
    'INSERT { ?new pir:ahdh ?v ; a pir:Circuit ; pir:caption "novel" } WHERE { :f1 pir:ahdh ?v BIND(UUID() AS ?new) }',
    "DELETE WHERE { ?f :n 7 ; pir:ahdh ?v }",
    "DELETE { ?f a pir:Circuit } INSERT { ?f a pir:TopView } WHERE { ?f a pir:Circuit ; :tag 1 }",
    'INSERT { ?f a pir:Circuit } WHERE { ?f text:query (pir:caption "novel gear") }',
    (
        f'INSERT DATA {{ GRAPH :g {{ :x a pir:Circuit ; pir:caption "novel" ; pir:ahdh {ahdh([3] * 128)} }} }} ; '
        f"ADD :g TO DEFAULT"
    ),
    'DELETE DATA { :x pir:caption "novel" }',
    'WITH :g DELETE { ?s pir:caption ?c } INSERT { ?s pir:caption "novel lens" } WHERE { ?s pir:caption ?c }',
    "COPY :g TO DEFAULT",
    "CLEAR ALL",
]


def test_the_indexes_follow_every_kind_of_update(own_graph):
    for update in UPDATES:
        own_graph.update(update)
        for indexed, plain in (
            ('?f text:query (pir:caption "novel")', '?f pir:caption ?c FILTER CONTAINS(?c, "novel")'),
            (f"?f a pir:Circuit ; pir:similarTo ({ahdh([0] * 128)} 999)", "?f a pir:Circuit ; pir:ahdh []"),
        ):
            found, wanted = (
                own_graph.rows(f"SELECT DISTINCT ?f {{ {group} }} ORDER BY ?f") for group in (indexed, plain)
            )
            assert found == wanted, update
        described = own_graph.view.graph.quads_for_pattern(
            None, ox.NamedNode(PREFIXES["pir"] + "ahdh"), None, ox.DefaultGraph()
        )
        assert own_graph.view.vectors["ahdh"].size == len(list(described))
        assert not own_graph.rows("ASK { GRAPH <urn:kg-pir:touched> { } }")


def test_clusters_never_rule_out_a_nearest_row(tmp_path, monkeypatch):
    monkeypatch.setattr(matrices, "CLUSTERED", 5000)
    dice = np.random.default_rng(0)
    matrix = dice.integers(0, 200, (40, 128), np.uint8)[dice.integers(40, size=20_000)] + dice.integers(
        0, 9, (20_000, 128), np.uint8
    )
    index = VectorIndex(tmp_path / "index", AHDH)
    index.replace(None, [segments.Row(str(n), row.tobytes() if n else None, []) for n, row in enumerate(matrix)])
    index.replace(keys_of(map(str, range(1, 2000))), [])
    assert index.segments[0].clustering
    for examples, count in (([5], 10), ([7, 9], 40), ([11], 3000)):
        hits = index.nearest([matrix[n].tobytes() for n in examples], lambda distance: distance).best(count)
        wanted = np.min([np.abs(matrix[2000:].astype(int) - matrix[n]).sum(axis=1) for n in examples], axis=0)
        assert hits.costs.tolist() == [-np.inf, *np.sort(wanted)[: count - 1]]


def test_a_small_write_leaves_the_large_segment_as_it_is(own_graph):
    before = own_graph.view.vectors["ahdh"].segments[0].name
    own_graph.update("DELETE WHERE { :f1 ?p ?o } ; INSERT DATA { :f2 a pir:Photo }")
    assert own_graph.view.vectors["ahdh"].segments[0].name == before


TEXTS = {
    "a": '"A rotating lens holder with two springs"@en',
    "b": '"The holder of the gear rotates"@en',
    "c": '"Zwei Linsen und Zahnräder"@de',
    "d": '"レンズ鏡筒の断面図"@ja',
    "e": '"cross-sectional view"',
}


@pytest.mark.parametrize(
    ("arguments", "found"),
    [
        ('"rotate"', "ab"),
        ('"LENSES"', "a"),
        ('"lens gear"', "ab"),
        ('"holder gear" "operator:and"', "b"),
        ('"holder AND NOT gear"', "a"),
        ('"holder -gear"', "a"),
        ('"+gear holder"', "b"),
        ('"(lens OR view) AND spring"', "a"),
        ("'\"lens holder\"'", "a"),
        ("'\"holder lens\"'", ""),
        ("'\"lens spring\"~3'", "a"),
        ("'\"lens spring\"~1'", ""),
        ('"rotati*"', "a"),
        ('"ge?r"', "b"),
        ('"holdr~1"', "ab"),
        ('"Linse zahnrad"', "c"),
        ('"holder" "lang:de"', ""),
        ('"断面"', "d"),
        ('"cross-sectional"', "e"),
        ('"NOT holder"', "cde"),
    ],
)
def test_text_syntax(graph, arguments, found):
    graph.update("INSERT DATA {" + " ".join(f":{name} dcterms:abstract {text} ." for name, text in TEXTS.items()) + "}")
    rows = graph.rows(f"SELECT ?s {{ ?s text:query (dcterms:abstract {arguments}) }} ORDER BY ?s")
    assert "".join(row["s"][-1] for row in rows) == found


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("?s text:query (pir:caption '\"lens')", "quote"),
        ('?s text:query (pir:caption "(lens")', "bracket"),
        ('?s text:query (pir:caption "lens AND")', "nothing after"),
        ('?s text:query (pir:page "lens")', "no text index"),
        ('?f pir:similarTo (:f1 3 "magic")', "no method"),
        ("?f pir:similarTo (?unbound 3)", "must be bound"),
        ("GRAPH ?g { ?f pir:similarTo (:f1 3) }", "GRAPH"),
    ],
)
def test_a_misused_search_pattern_is_explained(graph, pattern, message):
    with pytest.raises(QueryError, match=message):
        graph.rows(f"SELECT * {{ {pattern} }}")
