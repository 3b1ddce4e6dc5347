"""Random flowcharts as graphs, and variants of them such as a relative of a patent, or OCR, would give."""

import random
from dataclasses import replace

from kg_pir.model import Edge, Flowchart, Node
from training.drawn.pen import NOUNS, VERBS

_NOUNS, _VERBS = NOUNS.split(), VERBS.split()
_LINKS = ("from the", "to the", "of", "based on", "with a", "and")
_STATES = ("valid", "ready", "empty", "above limit", "available", "changed")
_STEPS = ("rectangle",) * 9 + ("parallelogram", "double_rectangle", "cylinder")


def _step(dice: random.Random, wordy: int) -> str:
    phrases = [" ".join(dice.sample(_NOUNS, dice.randint(1, 2))) for _ in range(dice.randint(1, wordy))]
    return f"{dice.choice(_VERBS)} " + "".join(f"{part} {dice.choice(_LINKS)} " for part in phrases[1:]) + phrases[0]


def procedure(dice: random.Random, count: int) -> tuple[Flowchart, int]:
    """A chart, and how many of its first nodes form its main line. Each later one is a detour from a decision."""
    wordy, decides, plain = dice.randint(1, 4), dice.choice((0, 0.3, 0.3, 0.5)), dice.random() < 0.6
    yes, no = dice.choice((("YES", "NO"), ("Yes", "No"), ("Y", "N")))
    nodes = [Node("rectangle" if plain else dice.choice(_STEPS), _step(dice, wordy)) for _ in range(count)]
    if dice.random() < 0.6:
        nodes[0], nodes[-1] = Node("oval", "start"), Node("oval", dice.choice(("end", "return")))
    if dice.random() < 0.2:
        nodes[dice.choice((0, -1))] = dice.choice(
            (Node("circle", "A"), Node("circle", "B"), Node("no_box", "main loop"))
        )
    edges = []
    for n in range(count - 1):
        asks = n > 0 and dice.random() < decides
        edges.append(Edge(n, n + 1, yes * asks))
        if not asks:
            continue
        nodes[n] = Node("diamond", f"{' '.join(dice.sample(_NOUNS, 2))} {dice.choice(_STATES)}?")
        target = dice.choice([other for other in range(1, count) if other != n + 1])
        if target != n and dice.random() < 0.4:
            edges += [Edge(n, len(nodes), no), Edge(len(nodes), target)]
            nodes.append(Node("rectangle", _step(dice, 1)))
        else:
            edges.append(Edge(n, target, no))
    return Flowchart(tuple(nodes), tuple(edges)), count


def _reworded(text: str, dice: random.Random, share: float) -> str:
    words = [dice.choice(_NOUNS) if dice.random() < share else word for word in text.split()]
    words = [word + "ing" if word in _VERBS and dice.random() < 0.5 else word for word in words]
    return "".join(dice.choice("il1O0e ") if dice.random() < share / 5 else sign for sign in " ".join(words))


def variant(chart: Flowchart, dice: random.Random, share: float) -> Flowchart:
    """With that share of its words changed, half as many steps dropped and added, misread letters, and a new order."""
    nodes = {n: replace(node, text=_reworded(node.text, dice, share)) for n, node in enumerate(chart.nodes)}
    links = {(edge.source, edge.target) for edge in chart.edges}
    for n in range(len(chart.nodes)):
        before, after = [a for a, b in links if b == n != a], [b for a, b in links if a == n != b]
        if dice.random() < share / 2 and len(nodes) > 3:
            del nodes[n]
            links = {link for link in links if n not in link} | {(a, b) for a in before for b in after}
        elif dice.random() < share / 2 and after:
            nodes[~n] = Node("rectangle", _step(dice, 2))
            links = links - {(n, min(after))} | {(n, ~n), (~n, min(after))}
    order = dice.sample(sorted(nodes), len(nodes))
    return Flowchart(
        tuple(nodes[n] for n in order), tuple(Edge(order.index(a), order.index(b)) for a, b in sorted(links))
    )
