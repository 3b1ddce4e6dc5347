"""Flowcharts as text: the format of the CLEF-IP flowchart task, Graphviz and Mermaid."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from kg_pir.errors import InputError, UsageError
from kg_pir.model import Edge, Flowchart, Node

FORMATS = ("clef-ip", "dot", "mermaid")


class _Look(NamedTuple):
    dot: str
    mermaid: str


_LOOKS = {
    "oval": _Look("shape=ellipse", "([{}])"),
    "rectangle": _Look("shape=box", "[{}]"),
    "double_rectangle": _Look("shape=box, peripheries=2", "[[{}]]"),
    "parallelogram": _Look("shape=parallelogram", "[/{}/]"),
    "diamond": _Look("shape=diamond", "{{{}}}"),
    "circle": _Look("shape=circle", "(({}))"),
    "cylinder": _Look("shape=cylinder", "[({})]"),
    "no_box": _Look("shape=plaintext", "[{}]:::bare"),
    "unknown": _Look("shape=box, style=dashed", "({})"),
}
_LINE_TYPES = ("plain", "dotted", "wiggly")
_NUMERAL = re.compile(r"\S*\d\S*")


def _one_line(text: str) -> str:
    return " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", text).split())


def _clef_ip(chart: Flowchart, title: str) -> Iterator[str]:
    """A numeral is a node without a box, on a wiggly line. A text runs to the last quote of its line."""
    nodes = [(node.shape, node.text) for node in chart.nodes]
    edges = [("DE" if edge.directed else "UE", edge.source, edge.target, "plain", edge.text) for edge in chart.edges]
    for n, node in enumerate(chart.nodes):
        if node.numeral:
            edges.append(("UE", n, len(nodes), "wiggly", ""))
            nodes.append(("no_box", node.numeral))
    if title:
        yield f'MT Title "{_one_line(title)}"'
    yield f"MT NO {len(nodes)}"
    for mark in ("DE", "UE"):
        yield f"MT {mark} {sum(edge[0] == mark for edge in edges)}"
    for n, (shape, text) in enumerate(nodes, 1):
        yield f'NO {n} {shape.replace("_", "-")} "{_one_line(text)}"'
    for mark, source, target, kind, text in sorted(edges, key=lambda edge: edge[0]):
        yield f'{mark} {source + 1} {target + 1} {kind} "{_one_line(text)}"'


def _dot_text(text: str) -> str:
    """Graphviz reads entities and backslashes in a label."""
    lines = (re.sub(r'["\\]', r"\\\g<0>", _one_line(line)).replace("&", "&amp;") for line in text.splitlines())
    return '"' + "\\n".join(lines) + '"'


def _dot(chart: Flowchart, title: str) -> Iterator[str]:
    yield "digraph {"
    if title:
        yield f"  label={_dot_text(title)};"
    for n, node in enumerate(chart.nodes, 1):
        numeral = f", xlabel={_dot_text(node.numeral)}" if node.numeral else ""
        yield f"  n{n} [{_LOOKS[node.shape].dot}, label={_dot_text(node.text)}{numeral}];"
    for edge in chart.edges:
        attributes = [f"label={_dot_text(edge.text)}"] * bool(edge.text) + ["dir=none"] * (not edge.directed)
        listed = f" [{', '.join(attributes)}]" if attributes else ""
        yield f"  n{edge.source + 1} -> n{edge.target + 1}{listed};"
    yield "}"


def _mermaid_text(text: str) -> str:
    """Mermaid reads HTML, Markdown, formulas and its own directives even between quotes. It refuses an empty text."""
    lines = (re.sub(r"[^\w ,.?]|_", lambda sign: f"#{ord(sign[0])};", _one_line(line)) for line in text.splitlines())
    return '"' + ("<br>".join(lines) or " ") + '"'


def _mermaid(chart: Flowchart, title: str) -> Iterator[str]:
    if title:
        # A title is YAML. It has no entities and loses what looks like markup, so those signs get their wide forms.
        wide = _one_line(title).translate(str.maketrans("<>&\\", "＜＞＆＼"))
        quoted = re.sub(r"[^\w ,.]", lambda sign: f"\\U{ord(sign[0]):08x}", wide)
        yield f'---\ntitle: "{quoted}"\n---'
    yield "flowchart TD"
    for n, node in enumerate(chart.nodes, 1):
        text = f"{node.text}\n({node.numeral})".strip() if node.numeral else node.text
        yield f"  n{n}{_LOOKS[node.shape].mermaid.format(_mermaid_text(text))}"
    for edge in chart.edges:
        label = f"|{_mermaid_text(edge.text)}|" if edge.text else ""
        yield f"  n{edge.source + 1} {'-->' if edge.directed else '---'}{label} n{edge.target + 1}"
    if any(node.shape == "no_box" for node in chart.nodes):
        yield "  classDef bare fill:none,stroke:none"


def written(chart: Flowchart, format: str, title: str = "") -> str:
    if format not in FORMATS:
        raise UsageError(f"a flowchart has no format {format!r}: choose from {', '.join(FORMATS)}")
    lines = {"clef-ip": _clef_ip, "dot": _dot, "mermaid": _mermaid}[format](chart, title)
    return "\n".join(lines) + "\n"


def _fields(line: str) -> tuple[list[str], str]:
    """The words before a line's text, and that text."""
    head, *rest = re.split('["“]', line, maxsplit=1)
    end = max(rest[0].rfind('"'), rest[0].rfind("”")) if rest else 0
    if end < 0:
        raise ValueError("the text has no closing quote")
    return head.lower().split(), rest[0][:end] if rest else ""


def _identifier(word: str) -> int:
    if not (word.isdecimal() and len(word) < 10):
        raise ValueError(f"{word[:40]!r} is not the number of a node")
    return int(word)


def _node(words: list[str], text: str) -> tuple[int, Node]:
    if len(words) < 3:
        raise ValueError('write a node as NO 1 rectangle "text"')
    shape = words[2].replace("-", "_")
    if shape not in (*_LOOKS, "point"):
        raise ValueError(f"{words[2][:40]!r} is no node type: choose from {', '.join(_LOOKS).replace('_', '-')}, point")
    if any(re.search("[a-z]", word) for word in words[3:]):  # coordinates may stand there
        raise ValueError("put the node's text in double quotes")
    return _identifier(words[1]), Node(shape, text)


def _edge(words: list[str], text: str) -> Edge:
    if len(words) not in (3, 4):
        raise ValueError(f'write an edge as {words[0].upper()} 1 2 plain "label"')
    if words[3:] and words[3] not in _LINE_TYPES:
        raise ValueError(f"{words[3][:40]!r} is no line type: choose from {', '.join(_LINE_TYPES)}")
    return Edge(_identifier(words[1]), _identifier(words[2]), text, words[0] == "de")


def _through_points(edges: list[Edge], points: set[int]) -> Iterator[Edge]:
    """The edges from step to step, where lines meet at points on the way."""
    onward: dict[int, list[Edge]] = {}
    for edge in edges:
        if not points & {edge.source, edge.target}:
            yield edge
            continue
        onward.setdefault(edge.source, []).append(edge)
        if not edge.directed:
            onward.setdefault(edge.target, []).append(replace(edge, source=edge.target, target=edge.source))
    for start in sorted(set(onward) - points):
        paths, seen = list(onward[start]), set()
        for path in paths:
            if path.target not in points and (path.directed or start < path.target):
                yield path
            elif path.target in points and path.target not in seen:
                seen.add(path.target)
                paths += [
                    Edge(start, step.target, path.text or step.text, path.directed or step.directed)
                    for step in onward.get(path.target, ())
                    if step.directed or step.target != start
                ]


def _joined(nodes: dict[int, Node], edges: list[Edge], leaders: list[Edge]) -> Flowchart:
    """A numeral goes into the node that it names."""
    linked, numerals = {end for edge in edges for end in (edge.source, edge.target)}, set()
    for leader in leaders:
        for name, named in ((leader.target, leader.source), (leader.source, leader.target)):
            is_numeral = nodes[name].shape == "no_box" and _NUMERAL.fullmatch(nodes[name].text)
            if is_numeral and name not in linked and not nodes[named].numeral:
                nodes[named] = replace(nodes[named], numeral=nodes[name].text)
                numerals.add(name)
                break
        else:
            edges.append(leader)
    points = {key for key, node in nodes.items() if node.shape == "point"}
    place = {key: n for n, key in enumerate(key for key in nodes if key not in numerals and key not in points)}
    kept = (edge for edge in _through_points(edges, points) if edge.source in place and edge.target in place)
    return Flowchart(
        tuple(nodes[key] for key in place),
        tuple(dict.fromkeys(replace(edge, source=place[edge.source], target=place[edge.target]) for edge in kept)),
    )


def read_clef_ip(text: str) -> Flowchart:
    """The chart as the recogniser would give it: points and numerals are no nodes. The MT lines are not needed."""
    nodes: dict[int, Node] = {}
    lines: list[tuple[int, Edge, bool]] = []
    marks = set()
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text.lstrip("\ufeff")), 1):
        marks.add(mark := "".join(line.upper().split()[:1]))
        if mark in ("", "MT", "CO", "MN") or mark.startswith("#"):
            continue
        try:
            if mark not in ("NO", "DE", "UE"):
                raise ValueError("a line starts with MT, NO, DE, UE or CO")
            words, label = _fields(line)
            if mark != "NO":
                lines.append((number, _edge(words, label), "wiggly" in words))
                continue
            key, node = _node(words, label)
            if nodes.setdefault(key, node) is not node:
                raise ValueError(f"there is a node {key} already")
        except ValueError as error:
            raise InputError(f"line {number}: {error}") from None
    for number, edge, _ in lines:
        if missing := {edge.source, edge.target}.difference(nodes):
            raise InputError(f"line {number}: there is no node {min(missing)}")
    if not marks & {"MT", "NO"}:
        raise InputError("there is no flowchart in the text: it has no MT or NO line")
    return _joined(nodes, [edge for _, edge, wiggly in lines if not wiggly], [e for _, e, wiggly in lines if wiggly])
