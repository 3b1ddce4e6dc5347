"""Flowcharts: reading them from pictures, their text formats, the CLEF-IP measures, and likeness."""

import random
import re
from dataclasses import replace
from functools import cache
from itertools import permutations

import cv2
import numpy as np
import pytest

from kg_pir.errors import InputError, UsageError
from kg_pir.flowcharts.formats import FORMATS, read_clef_ip, written
from kg_pir.flowcharts.likeness import LENGTH, signature, similarity
from kg_pir.flowcharts.measures import compared
from kg_pir.ingestion.pictures import stored
from kg_pir.model import Edge, Flowchart, Node
from kg_pir.recognisers.charts import writing
from kg_pir.recognisers.charts.reading import read_chart
from training.drawn import drawn
from training.drawn.charts import drawn_chart
from training.drawn.pen import Pen
from training.drawn.procedures import procedure, variant

HOSTILE = 'say "hi" ] }) |x| <b>&amp; `a` \\N\n%%{init}%% $$y$$ end\\'
CHART = Flowchart(
    (
        Node("oval", "Start"),
        Node("diamond", "Ready?", "S10"),
        Node("double_rectangle", "Send", "12"),
        Node("no_box", "A"),
    ),
    (Edge(0, 1), Edge(1, 1, "No"), Edge(1, 2, "Yes"), Edge(2, 3, directed=False)),
)


def sheet(*boxes):
    """A pen that has drawn these (kind, text, x, y), each 300 by 100."""
    pen = Pen("")
    pen.width, pen.face, pen.size = 3, "Vera.ttf", 28
    for kind, text, x, y in boxes:
        pen.shape(kind, x, y, 300, 100)
        pen.text(text, x, y)
    return pen


def read(pen):
    return read_chart(stored(np.asarray(pen.page)))


def links(chart):
    return {f"{chart.nodes[e.source].text}>{chart.nodes[e.target].text} {e.text}".strip() for e in chart.edges}


SQUARE = [("box", "Open", 300, 200), ("box", "Read", 900, 200), ("box", "Sort", 300, 600), ("box", "Close", 900, 600)]
COLUMN = [("box", "Open", 500, 200), ("box", "Read", 500, 400), ("box", "Close", 500, 600)]


def column(*boxes):
    pen = sheet(*boxes or COLUMN)
    pen.arrow((500, 250), (500, 350))
    pen.arrow((500, 450), (500, 550))
    return pen


def test_drawn_charts_are_read():
    for seed in (0, 1, 2, 3, 8, 9):
        picture, truth = drawn_chart(seed)
        chart = read_chart(picture)
        assert {(node.shape, node.numeral) for node in chart.nodes} == {(n.shape, n.numeral) for n in truth.nodes}
        result = compared(chart, truth)
        assert result.common_subgraph == 1 and result.edit_normalised < 0.02


def test_slanting_lines_cross_without_meeting_and_two_heads_make_two_edges():
    pen = sheet(*SQUARE)
    pen.arrow((400, 250), (800, 550))
    pen.arrow((400, 550), (800, 250))
    pen.arrow((600, 200), (450, 200))
    pen.arrow((600, 200), (750, 200))
    chart = read(pen)
    assert links(chart) == {"Open>Close", "Sort>Read", "Open>Read", "Read>Open"}
    assert chart.nodes[0].box == pytest.approx((0, 0, 33.3, 20), abs=1)


def test_lines_branch_merge_and_jump():
    pen = sheet(*SQUARE, ("box", "Wait", 600, 900), ("box", "Log", 1300, 400))
    pen.arrow((300, 250), (300, 550))
    pen.arrow((300, 320), (850, 320), (850, 550))
    pen.line((300, 650), (300, 750), (900, 750), (900, 650))
    pen.arrow((600, 750), (600, 850))
    pen.arrow((950, 250), (950, 550))
    pen.line((1150, 400), (965, 400))
    pen.draw.arc((935, 385, 965, 415), 180, 360, 0, 3)
    pen.arrow((935, 400), (400, 400), (400, 550))
    assert links(read(pen)) == {"Open>Sort", "Open>Close", "Sort>Wait", "Close>Wait", "Read>Close", "Log>Sort"}


def test_curved_arrows_and_loops_join_states():
    pen = sheet(("oval", "Idle", 300, 400), ("oval", "Busy", 900, 400))
    turns = np.linspace(0, np.pi, 30)
    pen.arrow(*zip(600 - 250 * np.cos(turns), 352 - 120 * np.sin(turns), strict=True))
    pen.arrow(*zip(600 + 250 * np.cos(turns), 448 + 120 * np.sin(turns), strict=True))
    pen.arrow(*zip(1020 + 140 * np.sin(turns), 400 - 30 * np.cos(turns) * (1 + 2 * np.sin(turns)), strict=True))
    pen.text("wake", 600, 205)
    chart = read(pen)
    assert links(chart) == {"Idle>Busy wake", "Busy>Idle", "Busy>Busy"}
    assert {node.shape for node in chart.nodes} == {"oval"}


def test_leader_lines_give_numerals_and_no_edges():
    pen = column()
    pen.arrow((650, 600), (720, 600), (720, 200), (650, 200))
    pen.line((650, 400), (790, 370))
    pen.text("S12", 800, 365, "lm")
    pen.arrow((250, 170), (350, 200))
    pen.text("S10", 240, 165, "rm")
    chart = read(pen)
    assert links(chart) == {"Open>Read", "Read>Close", "Close>Open"}
    assert [node.numeral for node in chart.nodes] == ["S10", "S12", ""]


def test_a_frame_is_a_node_only_if_a_line_ends_on_it():
    pen = column()
    pen.line((280, 300), (800, 300), (800, 700), (280, 700), (280, 300), dashed=True)
    pen.text("Server", 720, 330)
    assert links(read(pen)) == {"Open>Read", "Read>Close"}
    pen.shape("box", 1150, 500, 300, 100)
    pen.text("Clock", 1150, 500)
    pen.arrow((1000, 500), (800, 500))
    assert links(read(pen)) == {"Open>Read", "Read>Close", "Clock>Server"}


def test_lines_without_heads_have_a_direction_only_among_steps():
    for first, directed in (("Start", True), ("Memory", False)):
        pen = sheet(("box", first, 500, 200), *COLUMN[1:])
        pen.line((500, 250), (500, 350))
        pen.line((500, 450), (500, 550))
        assert read(pen).edges == (Edge(0, 1, "", directed), Edge(1, 2, "", directed))


def test_a_box_that_lacks_a_side_and_an_arrow_that_lacks_its_stem():
    pen = column()
    pen.draw.rectangle((640, 360, 660, 440), 255)
    pen.draw.rectangle((490, 453, 510, 528), 255)
    assert links(read(pen)) == {"Open>Read", "Read>Close"}


def test_text_that_runs_over_a_diamond():
    pen = column(COLUMN[0], COLUMN[2])
    pen.shape("diamond", 500, 400, 360, 130)
    pen.text("Is the new\nsignal stronger\nthan before?", 500, 400)
    chart = read(pen)
    assert [node.shape for node in chart.nodes] == ["rectangle", "diamond", "rectangle"]
    assert "signal stronger" in chart.nodes[1].text and len(chart.edges) == 2


def test_boxes_so_close_that_an_arrow_is_only_its_head():
    pen = sheet(("box", "Open", 500, 200), ("box", "Read", 500, 322), ("box", "Close", 500, 444))
    pen.arrow((500, 250), (500, 272))
    pen.arrow((500, 394), (500, 372))
    assert links(read(pen)) == {"Open>Read", "Close>Read"}


def test_connectors_and_shapes_outside_the_list():
    pen = column(COLUMN[1])
    pen.shape("oval", 500, 220, 60, 60)
    pen.text("1", 500, 220)
    pen.line((460, 550), (540, 550), (540, 600), (500, 630), (460, 600), (460, 550))
    pen.text("B", 500, 582)
    across = np.linspace(1100, 800, 40)
    pen.line((800, 450), (800, 350), (1100, 350), *zip(across, 450 + 18 * np.sin((across - 800) / 48), strict=True))
    pen.text("Report", 950, 392)
    pen.arrow((650, 400), (800, 400))
    pen.arrow((350, 400), (220, 400))
    pen.text("Exit", 200, 400, "rm")
    chart = read(pen)
    assert links(chart) == {"1>Read", "Read>B", "Read>Report", "Read>Exit"}
    shapes = {node.text: node.shape for node in chart.nodes}
    assert shapes == {"1": "circle", "B": "circle", "Read": "rectangle", "Report": "rectangle", "Exit": "no_box"}


def test_shaded_boxes_are_read():
    pen = column()
    page = np.array(pen.page, order="F")
    for y in (200, 400, 600):
        page[y - 46 : y + 46 : 5, 354:646:5] = 0
    assert links(read_chart(stored(page))) == {"Open>Read", "Read>Close"}


def test_other_figures_are_refused_unread(monkeypatch):
    monkeypatch.setattr(writing, "read_line", lambda *_: pytest.fail("text was read"))
    kinds = ("TechnicalDrawing", "Photo", "Graph", "Table", "Circuit", "ChemicalStructure", "ProgramListing")
    pictures = [stored(drawn(kind, seed)) for kind in kinds for seed in range(2)]
    pictures += [stored(drawn("Screenshot", seed)) for seed in (6, 7)]
    noise = np.random.default_rng(0).integers(0, 256, (300, 300), np.uint8)
    odd = [np.full(shape, grey, np.uint8) for shape in ((1, 1), (2, 900), (400, 400)) for grey in (0, 255)]
    assert not any(map(read_chart, [*pictures, *odd, noise, cv2.dilate(noise, np.ones((2, 2)))]))


def test_clef_ip_goes_there_and_back():
    text = written(CHART, "clef-ip", "Fig. 1")
    assert text.splitlines()[:5] == ['MT Title "Fig. 1"', "MT NO 6", "MT DE 3", "MT UE 3", 'NO 1 oval "Start"']
    assert {'NO 3 double-rectangle "Send"', 'NO 5 no-box "S10"', 'UE 2 5 wiggly ""'} < set(text.splitlines())
    assert read_clef_ip(text) == CHART
    saved = re.sub(r'(?m)^[^"\n]+', lambda head: " " + head[0].swapcase().replace(" ", "\t"), text)
    assert read_clef_ip('\ufeffCO a 5" disk\r\n\r\n' + saved.replace("\n", "\r\n")) == CHART


def test_lines_that_meet_at_points_become_edges():
    nodes = 'NO 1 diamond "a"\nNO 2 rectangle\nNO 3 point\nNO 4 point ""\nNO 5 unknown "c"\n'
    chart = read_clef_ip(nodes + 'UE 1 3 plain "No"\nDE 2 3 dotted\nUE 4 3 plain\nDE 4 5 plain ""')
    assert [node.shape for node in chart.nodes] == ["diamond", "rectangle", "unknown"]
    assert {Edge(0, 2, "No"), Edge(1, 2)} <= set(chart.edges)
    assert all(edge.source != 2 for edge in chart.edges)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('NO 2 blob "a"', "no node type"),
        ('NO 1 oval "a"', "node 1 already"),
        ('NO x oval "a"', "not the number"),
        ('NO 2 oval "a', "closing quote"),
        ("NO 2 oval Start", "double quotes"),
        ("DE 1 7 plain", "no node 7"),
        ("DE 1 1 curly", "no line type"),
        ("DE 1", "write an edge"),
        ("digraph {", "starts with"),
    ],
)
def test_a_bad_line_is_named(line, cause):
    with pytest.raises(InputError, match=f"line 3: .*{cause}"):
        read_clef_ip(f"NO 1 oval\n\n{line}\n")


def test_damaged_text_is_read_or_refused():
    dice, text, refused = random.Random(0), written(CHART, "clef-ip") + "NO 9 point\nUE 9 1\nDE 9 2\nUE 9 5 wiggly", 0
    for _ in range(1500):
        at = dice.randrange(len(text))
        try:
            chart = read_clef_ip(text[:at] + dice.choice(["", *'"\n 1259²-']) + text[at + dice.randint(0, 3) :])
            assert all(max(edge.source, edge.target) < len(chart.nodes) for edge in chart.edges)
        except InputError:
            refused += 1
    assert 0 < refused < 1500


def test_text_stays_text_in_every_format():
    chart = Flowchart((Node("rectangle", HOSTILE),), (Edge(0, 0, HOSTILE),))
    clef_ip, dot, mermaid = (written(chart, format, HOSTILE) for format in FORMATS)
    assert read_clef_ip(clef_ip).nodes[0].text == read_clef_ip(clef_ip).edges[0].text == HOSTILE.replace("\n", " ")
    bare = re.sub(r'"(?:[^"\\\n]|\\.)*"', "T", dot)
    assert bare == "digraph {\n  label=T;\n  n1 [shape=box, label=T];\n  n1 -> n1 [label=T];\n}\n"
    assert "&amp;amp; `a` \\\\N\\n" in dot
    bare = re.sub(r'"(?:[\w ,.?]|#\d+;|<br>|\\U\w{8})*"', "T", mermaid)
    assert bare == "---\ntitle: T\n---\nflowchart TD\n  n1[T]\n  n1 -->|T| n1\n"
    with pytest.raises(UsageError, match="clef-ip, dot, mermaid"):
        written(chart, "svg")


@cache
def levenshtein(a, b):
    if not (a and b):
        return len(a + b)
    return min(levenshtein(a[1:], b) + 1, levenshtein(a, b[1:]) + 1, levenshtein(a[1:], b[1:]) + (a[0] != b[0]))


def by_brute_force(small, large):
    def links(chart, place):
        ends = (((place[edge.source], place[edge.target]), edge.directed) for edge in chart.edges)
        return {pair if directed else frozenset(pair) for pair, directed in ends}

    theirs, rows, count = links(large, range(9)), [], len(small.nodes)
    for place in permutations(range(len(large.nodes)), count):
        pairs = [(node, large.nodes[n]) for node, n in zip(small.nodes, place, strict=True)]
        edits = [(levenshtein(a.text, b.text), max(len(a.text), len(b.text), 1)) for a, b in pairs]
        same = sum(a.shape == b.shape for a, b in pairs)
        rows.append((len(links(small, place) & theirs), same, sum(d for d, _ in edits), sum(d / n for d, n in edits)))
    best = np.array([row for row in rows if row[0] == max(rows)[0]])
    common, union = count + best[0, 0], len(large.nodes) + len(theirs) + len(links(small, range(9))) - best[0, 0]
    return common / union, best[:, 1].max() / count, best[:, 2].min(), best[:, 3].min() / count


def tangle(dice, count):
    texts = ("".join(dice.choices("abc", k=dice.randint(0, 5))) for _ in range(count))
    ends = (dice.choices(range(count), k=2) for _ in range(dice.randint(0, 2 * count)))
    nodes = tuple(Node(dice.choice(("oval", "diamond")), text) for text in texts)
    return Flowchart(nodes, tuple(Edge(a, b, directed=dice.random() < 0.7) for a, b in ends))


def test_the_measures_are_those_of_brute_force():
    dice = random.Random(0)
    for _ in range(25):
        small, large = (tangle(dice, count) for count in sorted(dice.choices(range(1, 7), k=2)))
        got = compared(*dice.sample([small, large], 2), seconds=60)
        assert got.optimal
        measures = got.common_subgraph, got.node_types, got.edit_sum, got.edit_normalised
        assert measures == pytest.approx(by_brute_force(small, large))


def test_large_charts_are_compared_within_the_bound():
    dice = random.Random(1)
    chart, other = procedure(dice, 50)[0], procedure(dice, 50)[0]
    itself = compared(chart, chart)
    assert (itself.common_subgraph, itself.node_types, itself.edit_sum, itself.optimal) == (1, 1, 0, True)
    hurried = compared(chart, other, seconds=0)
    assert not hurried.optimal and 0 < hurried.common_subgraph < 1
    assert compared(Flowchart(()), chart).common_subgraph == 0
    with pytest.raises(InputError, match="500 nodes"):
        compared(Flowchart((Node("oval"),) * 501), chart)


def test_likeness_ignores_the_order_of_nodes_but_not_that_of_steps():
    dice = random.Random(2)
    for count in (3, 8, 20, 200):
        chart = procedure(dice, count)[0]
        last = len(chart.nodes) - 1
        listed = Flowchart(chart.nodes[::-1], tuple(Edge(last - e.source, last - e.target) for e in chart.edges))
        assert similarity(chart, listed) == 1
        assert signature(chart) == signature(listed) and len(signature(chart)) == LENGTH
        assert 0.5 < similarity(chart, replace(listed, edges=chart.edges)) < 0.9
    assert similarity(Flowchart(()), CHART) == 0 and len(signature(Flowchart(()))) == LENGTH


def test_a_variant_finds_its_original_by_signature_and_by_similarity():
    dice = random.Random(3)
    charts = [procedure(dice, dice.randint(5, 12))[0] for _ in range(60)]
    signatures = np.array([list(signature(chart)) for chart in charts])
    for n, chart in enumerate(charts[:12]):
        example = variant(chart, dice, 0.15)
        assert n in np.abs(signatures - list(signature(example))).sum(axis=1).argsort()[:3]
        assert np.argmax([similarity(example, other) for other in charts]) == n
