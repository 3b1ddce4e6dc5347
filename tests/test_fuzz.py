"""The project's own parsers under made-up input, and the server under requests made from openapi.yaml.

The examples are the same on every run. FUZZ=50 tries fifty times as many.
"""

import csv
import datetime
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pyoxigraph as ox
import pytest
import schemathesis
from conftest import ROOT, copy_of, serving
from fixtures import grant, write
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks
from test_planner import PROLOGUE, WORDS, Graph

from kg_pir import MEASURES, PREFIXES, InputError, QueryError
from kg_pir.captions.description import describe_drawings
from kg_pir.captions.part_names import find_part_names
from kg_pir.captions.references import find_references
from kg_pir.model import Document, Source
from kg_pir.notation import labels
from kg_pir.notation.codes import find_codes, lineage, nice_classes, vienna_codes
from kg_pir.notation.dates import parse_date
from kg_pir.notation.numbers import application_number, natural_order, number_in_name, parse_number
from kg_pir.query.tokens import tokenise
from kg_pir.readers import fulltext
from kg_pir.readers.register import read_register

EFFORT = int(os.environ.get("FUZZ", "1"))


def seeded(examples):
    return settings(
        max_examples=examples * EFFORT,
        derandomize=True,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate, Phase.shrink],
    )


def one_of(*choices):
    return st.sampled_from(choices)


def soup(pieces, most=14):
    """Text made of a format's own pieces, which | separates, with odd ones between them."""
    odd = ["²", "٣", "１", "İ", "ſ", "ß", "\0", "\n", "\u00a0", "\u2028", "\U0001d400", "9" * 5000]
    return st.lists(st.sampled_from(pieces.split("|") * 3 + odd), max_size=most).map("".join)


@seeded(150)
@given(soup("US|EP|WO|JP|KR|DE|D|RE|H|PCT/|A1|B|S|0|1|19|2004|123|45678| |,|.|/|-|(|)", 8))
def test_a_number_reads_back_as_itself(text):
    application_number(text, "JP")
    natural_order(text)
    for number in filter(None, (parse_number(text), parse_number(text, "US"), number_in_name(text))):
        assert re.fullmatch("[A-Z0-9]+", str(number)) and parse_number(str(number)) == number, text


def test_what_fuzzing_has_found(graph):
    assert parse_number("US٣") is None
    (document,) = fulltext.read_block(grant(title="&#xD835;&#56320; &#xD800;").encode())
    assert document.titles[0].value == "\U0001d400 \ufffd"
    assert outcome(graph, NEAREST.replace("> 3", "> _:b"), True) is None


@seeded(60)
@given(st.integers(10**6, 10**8 - 1), one_of("{}", "{:,}", "{:09}", "{:_}"), one_of("", " ", "-", "."), st.booleans())
def test_every_spelling_of_a_number_is_one_number(serial, digits, gap, lower):
    text = gap.join(["US", digits.format(serial), "B2"])
    assert str(parse_number(text.lower() if lower else text)) == f"US{serial}B2"


@seeded(100)
@given(
    st.dates(datetime.date(1790, 1, 1), datetime.date(2099, 1, 1)),
    one_of("%Y%m%d", "%Y-%m-%d", "%d.%m.%Y", "%b. %d, %Y", "%d %B %Y", "%Y年%m月%d日"),
    soup("Jan|mai|ſep|juİl|1999|2020|0|12|31|.|-|/|,| |年|月|G02B|13/00|O|l"),
)
def test_dates_and_codes_are_real_ones(day, spelling, text):
    assert parse_date(day.strftime(spelling)).day == day.isoformat()
    assert not (date := parse_date(text)) or datetime.date.fromisoformat(date.day)
    assert all(map(lineage, find_codes(text)))


@pytest.fixture(scope="module")
def register(tmp_path_factory):
    return write(tmp_path_factory.mktemp("marks") / "a.png", "GIF8").with_name("marks.csv")


CELLS = soup('0|1|09|26|45|2004|13|.|-|–|/|,|;| |"|Jan|Class |A|\t', 7)


@seeded(100)
@given(one_of(",", ";", "\t"), CELLS, CELLS, st.integers(0, 2), soup("Nice|Vienna|date|No.|(|)| |_", 3))
def test_a_row_of_a_register_is_read_or_explained(register, separator, cell, other, column, name):
    cells = ["", "", ""]
    cells[column] = cell
    with register.open("w", newline="", encoding="utf-8") as file:
        head = ["File", "Filing date", "Nice classes", "Vienna codes", name]
        csv.writer(file, delimiter=separator).writerows([head, ["a.png", *cells, other], ["a.png", "", "9", "", ""]])
    row, plain = read_register(register)
    assert plain.nice == ("9",)
    if isinstance(row, InputError):
        assert str(row).startswith("row 2")
    else:
        assert nice_classes(", ".join(row.nice)) == row.nice and vienna_codes("; ".join(row.vienna)) == row.vienna


CAPTIONS = soup(
    "FIG. |Figs. |Fig|図|Abb. |1|2|3A|12|IV|1.2|(a)|C|-| to | and |, |; |. | is | shows | are |a |the |view |vue |en |"
    "top |side |of |with |thereof|respectively|design |portion |lever |Schnitt |【|】|'| ",
    24,
)


@seeded(150)
@given(st.lists(CAPTIONS, max_size=3), st.booleans())
def test_captions_are_taken_from_the_text(paragraphs, marked):
    document = Document(Source.OFFICE, description=tuple(paragraphs), drawing_paragraphs=tuple(paragraphs) * marked)
    for label, caption in describe_drawings(document).captions.items():
        assert any(caption.text in paragraph for paragraph in paragraphs) and labels.normal(label) == label
        assert all(caption.depicts + caption.viewpoints)
    for paragraph in paragraphs:
        places = [place for found in find_references(paragraph) for place in (found.start, found.end)]
        assert places == sorted(places) and labels.members(labels.normal(paragraph))
    assert all(find_part_names(paragraphs, ["1", "12", "3A"]).values())


APS = """PATN\nWKU  039305848\nSRC  5\nAPN  4584811\nAPD  19740408\nTTL  Valve\nISD  19760106\nINVT\nNAM  Doe; Jo
PRIR\nCNT  JPX\nAPD  19730401\nAPN  48-1234\nCLAS\nICL  G06F 1516\nUREF\nPNO  1234567\nDRWD\nPAR  FIG. 1 is
      a view.\n"""


@st.composite
def spliced(draw, text, pieces):
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + draw(soup(pieces, 3)) + text[start + draw(one_of(0, 0, 1, 5, 40)) :]
    return text


@seeded(150)
@given(
    spliced(APS, "\n|\r\n| |PATN|WKU  |D|RE|0|ICL  |NAM  |; |CLAS|HHHH")
    | spliced(grant(), "<|>|</p>|<p>|&|&#0;|&#xD800;|&agr;|<!--|<![CDATA[|]]>|<a:b>|<?xml |\"|<!DOCTYPE |[| xmlns='u'"),
    one_of("utf-8", "latin-1"),
)
def test_a_damaged_record_does_not_cost_its_neighbours(damaged, encoding):
    text = f"{APS}PATN\n{damaged}\n{grant()}{damaged}\n{APS.replace('039305848', '040000001')}"
    found = fulltext.read_block(text.encode(encoding, "replace"))
    assert all(isinstance(one, Document | InputError) for one in found)
    assert [str(found[0].number), str(found[-1].number)] == ["US3930584A", "US4000000A"]


@pytest.mark.parametrize(
    ("parse", "piece"),
    [
        (parse_number, "-"),
        (parse_date, "jan"),
        (tokenise, "1"),
        (lambda text: fulltext.read_block(text.encode()), "<!--"),
    ],
)
def test_a_long_run_is_read_once(parse, piece):
    """Read again from each place, it would take many minutes."""
    assert (parse(piece * 300_000) is None) == (parse in (parse_number, parse_date))


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    return Graph(tmp_path_factory.mktemp("index"))


def _joined(inner):
    return st.tuples(inner, one_of("AND", "OR", "AND NOT"), inner).map(lambda parts: "({} {} {})".format(*parts))


def text_search(graph, words):
    rows = graph.rows(f"SELECT ?n {{ ?f text:query (pir:caption {ox.Literal(words)}) ; :n ?n }}")
    return {row["n"] for row in rows}


@seeded(40)
@given(st.recursive(st.sampled_from(WORDS), _joined, max_leaves=6))
def test_a_boolean_text_search_equals_a_filter(graph, search):
    condition = re.sub("[a-z]+", r'CONTAINS(?c, "\g<0>")', search)
    condition = condition.replace(" AND ", " && ").replace(" OR ", " || ").replace("NOT ", "!")
    plain = graph.rows(f"SELECT ?n {{ ?f pir:caption ?c ; :n ?n FILTER({condition}) }}", planned=False)
    assert text_search(graph, search) == {row["n"] for row in plain}


@seeded(60)
@given(soup('lens|gea|断面|_|*|?|~|~2|^|^0|^2.5|"|(|)| | AND | OR |NOT |-|+|!|&&|\\|.|[|:', 8))
def test_any_text_search_is_answered_or_explained(graph, words):
    try:
        assert text_search(graph, words) <= text_search(graph, "*")
    except QueryError as error:
        assert "text search" in str(error)


LEAVES = one_of(
    *(
        "?f :tag ?tag .",
        "?f :tag 1 .",
        "?f a pir:Circuit .",
        "?f a pir:SideView , pir:Figure ; .",
        "?f pir:caption ?c .",
    ),
    *("?f pir:document/:year ?year .", ":d3 ^pir:document ?f .", "?f (:tag|:none) ?tag .", "?f pir:document? :d1 ."),
    *("?f pir:document [ :year 2004 ] .", "?f pir:ahdh ?v .", "$f :n $n .", "FILTER(?n<90)", "FILTER(!BOUND(?tag))"),
    *("FILTER(?tag != 1)", "FILTER(?n -1 > 2*?tag)", "FILTER(?x < 0.3)", "VALUES ?tag { 0 UNDEF }", "VALUES ?n { }"),
    *("VALUES ?f { :f1 :f18 :f28 :f28 :d1 }", "VALUES ?q { :f3 :f28 }", "FILTER(pir:ahdhDistance(:f1, ?f) < 0.25)"),
    *("FILTER(0.95 <= pir:ahdhSimilarity(?v, :f28))", "FILTER(?f != :f1) # }\n"),
)
SHAPES = one_of(
    *("{0} {1}", "{{ {0} }} {1}", "{0} OPTIONAL {{ {1} }}", "{0} MINUS {{ {1} }}", "{{ {0} }} UNION {{ {1} }}"),
    *("{0} FILTER EXISTS {{ {1} }}", "{0} FILTER NOT EXISTS {{ {1} }}", "{0} {{ SELECT DISTINCT ?f {{ {1} }} }}"),
)
GROUPS = st.just("") | st.recursive(LEAVES, lambda inner: st.builds(str.format, SHAPES, inner, inner), max_leaves=3)


@st.composite
def ranked_statements(draw):
    example, candidate = draw(one_of(":f1", ":f28", "?q")), draw(one_of("?v", "?f"))
    function, direction = draw(one_of(("Distance", "ASC"), ("Similarity", "DESC")))
    start = "?f :n ?n ." + " ?f pir:ahdh ?v ." * (candidate == "?v") + " :f3 pir:ahdh ?q ." * (example == "?q")
    call = f"BIND(pir:ahdh{function}({example}, {candidate}) AS ?x)"
    shown = draw(one_of("?n ?x", "DISTINCT ?n ?x", "?n ?tag ?year", "DISTINCT ?tag"))
    tail = f"ORDER BY {direction}(?x) ?n ?tag ?year LIMIT {draw(one_of(1, 7, 60))} OFFSET {draw(one_of(0, 3))}"
    return f"SELECT {shown} {{ {draw(GROUPS)} {start} {draw(GROUPS)} {call} {draw(GROUPS)} }} {tail}"


def outcome(graph, statement, planned):
    try:
        return graph.rows(statement, planned=planned)
    except QueryError:
        return None


@seeded(30)
@given(ranked_statements())
def test_nested_groups_are_planned_to_the_plain_answer(graph, statement):
    # A plan may never come to the value that plain evaluation fails on.
    if (plain := outcome(graph, statement, False)) is not None:
        assert graph.rows(statement) == plain, statement


NEAREST = """SELECT ?n (pir:ahdhDistance(:f1, ?v) AS ?x) WHERE { ?f :n ?n ; pir:ahdh ?v ; pir:document [ :year 2004 ] .
FILTER(?n > 3 && pir:ahdhDistance(:f1, ?v) < 0.5) } ORDER BY ?x ?n LIMIT 20"""


@seeded(80)
@given(spliced(NEAREST, " |.|;|,|(|)|{|}|[|]|<|>|?|$|#|-|+|^|/|*|!|:|_:b|a|1|e|\"|'|\\|@en|AS|<urn:a>|\\u0041"))
def test_a_mistyped_statement_fares_as_it_does_plainly(graph, statement):
    planned, plain = outcome(graph, statement, True), outcome(graph, statement, False)
    try:
        ox.Store().query(PROLOGUE + statement, prefixes=PREFIXES, custom_functions=dict.fromkeys(MEASURES, print))
    except SyntaxError, RuntimeError:
        assert planned is None, statement
    if plain is not None and statement.endswith("BY ?x ?n LIMIT 20"):
        assert Counter(map(str, planned)) == Counter(map(str, plain)), statement


API = schemathesis.openapi.from_path(ROOT / "api" / "openapi.yaml")
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


@pytest.fixture(scope="module")
def server(samples, tmp_path_factory):
    with serving(copy_of(samples.path, tmp_path_factory.mktemp("fuzzed")), "--set=request_log=errors") as running:
        yield running


def _with_real_names(case, terms):
    """Made-up names are all unknown, and would end each request at its first step."""
    figure = "US99000001B2:2"
    real = {"figure": figure, "like": figure, "unlike": figure, "topic": "US99000002B1", "document": "US99000001B2"}
    real |= {"name": {"/api/figure": figure, "/api/document": "US99000001B2"}.get(case.path, "a.xml"), "method": "ahdh"}
    return terms | {name: real[name] for name in real.keys() & terms.keys()} if isinstance(terms, dict) else terms


# These load the models, or pass over the whole store.
SLOW = "^/api/(images|topics|jobs|readings|reindex|validation)$" if EFFORT == 1 else "^$"
OPERATIONS = [found.ok() for found in API.exclude(path_regex=SLOW).get_all_operations()]


# Not by `API.parametrize`, all of whose tests pytest 9.2 gives one name.
@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: operation.label)
@settings(seeded(4), phases=[Phase.generate])
@given(data=st.data())
def test_the_api_keeps_to_its_description(server, operation, data):
    case = data.draw(st.one_of([operation.as_strategy(mode) for mode in schemathesis.GenerationMode]))
    call = {"base_url": server.url, "headers": {"Authorization": f"Bearer {server.token}"}, "timeout": 300}
    case.call_and_validate(checks=CHECKS, **call)
    asked = case.query, case.body
    case.query, case.body = (_with_real_names(case, terms) for terms in asked)
    if (case.query, case.body) != asked and case.method != "DELETE":
        case.call_and_validate(checks=CHECKS, **call)


@pytest.mark.skipif(EFFORT == 1, reason="it is slow: set FUZZ")
def test_the_api_keeps_to_its_description_at_each_boundary(server, tmp_path):
    """Schemathesis has no strategy for these cases, so its command sends them."""
    command = [Path(sys.executable).with_name("schemathesis"), "run", ROOT / "api" / "openapi.yaml"]
    command += ["--url", server.url, "--header", f"Authorization: Bearer {server.token}", "--request-timeout", "300"]
    command += ["--phases", "examples,coverage", "--checks", ",".join(check.__name__ for check in CHECKS)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("piece", ["a-", "a.", '\\"', '\\"""', "\\'''\n", "<a", "_:a."])
def test_tokens_take_linear_time(piece):
    """At this length, a quadratic search would take minutes."""
    tokens = tokenise('"' * ("\\" in piece) + piece * 30_000)
    assert tokens[-1].kind == "end"
