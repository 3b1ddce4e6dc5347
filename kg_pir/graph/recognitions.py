"""What the recognisers made of a figure, as RDF; and a flowchart from that RDF, as people have left it."""

from collections.abc import Callable, Iterator
from typing import Any

from pyoxigraph import Literal, NamedNode, Quad

from kg_pir.graph.terms import decimal_literal, region_literal
from kg_pir.graph.vocabulary import PIR, RDF
from kg_pir.model import Box, Edge, Flowchart, Molecule, Node, Recognition, Stroke
from kg_pir.notation.numbers import natural_order

# The properties that lead from a figure to what was recognised in it.
PIECES = (PIR.node, PIR.edge, PIR.molecule, PIR.stroke)

Facts = list[tuple[NamedNode, Any]]


def _place(box: Box | None) -> Literal | None:
    return region_literal(box) if box else None


def _molecule(molecule: Molecule) -> Facts:
    return [
        (RDF.type, PIR.Molecule),
        (RDF.type, PIR.MarkushStructure if molecule.r_groups else None),
        (PIR.smiles, molecule.smiles),
        (PIR.inchi, molecule.inchi),
        (PIR.inchiKey, molecule.inchi_key),
        (PIR.confidence, decimal_literal(molecule.confidence)),
        (PIR.place, _place(molecule.box)),
        *((PIR.rGroup, name) for name in molecule.r_groups),
    ]


def _stroke(stroke: Stroke) -> Facts:
    return [
        (RDF.type, PIR.Stroke),
        (PIR.strokeType, stroke.kind),
        (PIR.points, " ".join(f"{x:.1f},{y:.1f}" for x, y in stroke.points)),
        (PIR.lineConfidence, decimal_literal(stroke.line)),
        (PIR.circleConfidence, decimal_literal(stroke.circle)),
        (PIR.polygonConfidence, decimal_literal(stroke.polygon)),
    ]


def statements_of(figure: NamedNode, recognition: Recognition, words: Callable[[str], Literal]) -> Iterator[Quad]:
    """`words` makes a literal in the document's language."""

    def piece(kind: str, *positions: int) -> NamedNode:
        return NamedNode(f"{figure.value}/{kind}/{'-'.join(str(position + 1) for position in positions)}")

    said: list[tuple[NamedNode, Facts]] = []

    def add(kind: str, positions: tuple[int, ...], facts: Facts) -> None:
        said.extend([(figure, [(PIR[kind], piece(kind, *positions))]), (piece(kind, *positions), facts)])

    said.append((figure, [(PIR.structureStatus, recognition.structure), (PIR.molfile, recognition.molfile)]))
    chart = recognition.chart or Flowchart(())
    for n, node in enumerate(chart.nodes):
        written = [(PIR.text, node.text and words(node.text)), (PIR.numeral, node.numeral)]
        add("node", (n,), [(RDF.type, PIR.Node), (PIR.shape, node.shape), (PIR.place, _place(node.box)), *written])
    for edge in chart.edges:
        source, target = piece("node", edge.source), piece("node", edge.target)
        said.append((source, [(PIR.next if edge.directed else PIR.linkedTo, target)]))
        said.append((target, [(PIR.linkedTo, None if edge.directed else source)]))
        if edge.text:
            ends = [(PIR["from"], source), (PIR.to, target)]
            add("edge", (edge.source, edge.target), [(RDF.type, PIR.Edge), (PIR.text, words(edge.text)), *ends])
    for n, molecule in enumerate(recognition.molecules):
        add("molecule", (n,), _molecule(molecule))
    for n, stroke in enumerate(recognition.strokes):
        add("stroke", (n,), _stroke(stroke))
    for subject, facts in said:
        for predicate, value in facts:
            if value not in (None, ""):
                yield Quad(subject, predicate, Literal(value) if isinstance(value, str) else value)


def chart_of(figure: str, values: Callable[[str, NamedNode], list[str]]) -> tuple[list[str], Flowchart]:
    """The IRIs of a figure's nodes, and its chart. `values` gives those of a subject's property, as plain text."""

    def one(subject: str, predicate: NamedNode) -> str:
        return " ".join(sorted(map(str, values(subject, predicate))))

    names = sorted(values(figure, PIR.node), key=natural_order)
    place = {name: n for n, name in enumerate(names)}
    labels = {(one(edge, PIR["from"]), one(edge, PIR.to)): one(edge, PIR.text) for edge in values(figure, PIR.edge)}
    edges = []
    for name in names:
        for other in sorted(place.keys() & values(name, PIR.next), key=place.__getitem__):
            edges.append(Edge(place[name], place[other], labels.get((name, other), "")))
        for other in sorted(place.keys() & values(name, PIR.linkedTo), key=place.__getitem__):
            if place[name] <= place[other] or name not in values(other, PIR.linkedTo):
                label = labels.get((name, other)) or labels.get((other, name), "")
                edges.append(Edge(place[name], place[other], label, directed=False))
    nodes = (Node(one(name, PIR.shape) or "no_box", one(name, PIR.text), one(name, PIR.numeral)) for name in names)
    return names, Flowchart(tuple(nodes), tuple(edges))
