"""Figures that are made of letters: tables, program listings, sequences, formulae and single signs."""

from itertools import pairwise

import numpy as np

from training.drawn.pen import GREEK, ITALIC, MONOSPACED, Pen

CODE = (
    "for (i = 0; i < {}; i++) {{", "if ({} != NULL) {{", "{} = get_{}({}, {});", "return {};", "}}", "}}", "else",
    "/* {} {} {} {} */", "int {}_{} = 0;", '<{} name="{}">', "</{}>", "while {} > {} do", "", "{}.{}[{}] += {};",
)  # fmt: skip
RESIDUES = "Ala Arg Asn Asp Cys Gln Glu Gly His Ile Leu Lys Met Phe Pro Ser Thr Trp Tyr Val"


def table(pen: Pen) -> None:
    columns, pitch = pen.randint(2, 8), pen.size * pen.uniform(1.5, 3)
    xs = 40 + np.cumsum([0, *(pen.uniform(110, 1500 / columns) for _ in range(columns))])
    ys = 40 + pitch * np.arange(pen.randint(4, int(1500 / pitch)))
    ruled = pen.chance(0.7)
    for y in ys if ruled else ys[[0, 1, -1]]:
        pen.line((xs[0], y), (xs[-1], y))
    for x in xs if ruled else ():
        pen.line((x, ys[0]), (x, ys[-1]))
    for left, right in pairwise(xs):
        worded, places = pen.chance(0.4), pen.randint(0, 3)
        for y in ys[:-1]:
            number = f"{pen.uniform(0, 300):.{places}f}"
            words = pen.words(1 + (right - left > 14 * pen.size))
            pen.text(words if worded or y == ys[0] else number, (left + right) / 2, y + pitch / 2)


def listing(pen: Pen) -> None:
    face, numbered, depth = pen.choice((MONOSPACED, pen.face)), pen.chance(0.3), 0
    count = pen.randint(8, int(1100 / pen.size))
    for n in range(count):
        line = pen.choice(CODE).format(*pen.words(4).lower().split())
        depth = min(5, max(0, depth + pen.choice((-1, 0, 0, 1))))
        pen.text(f"{n + 1:<4}" * numbered + "    " * depth + line, 60, 60 + n * pen.size * 1.3, "lm", face)
    if pen.chance(0.3):
        pen.draw.rectangle((30, 30, 36 * pen.size, 70 + count * pen.size * 1.3), None, 0, pen.width)


def sequence(pen: Pen) -> None:
    letters, size = pen.choice(("ACGT", "acgt", "ACDEFGHIKLMNPQRSTVWY", "ACDEGKLSV---")), pen.randint(22, 32)
    run, translated, gap = pen.choice((3, 10, 10, 60)), pen.chance(0.25), pen.choice((2, 3, 5, 99))
    for n in range(pen.randint(4, int(1000 / size))):
        runs = ["".join(pen.choices(letters, k=3 if translated else run)) for _ in range(60 // (run + 1) or 1)]
        runs = pen.choices(RESIDUES.split(), k=len(runs)) if translated and n % 2 else runs
        pen.text(
            f"{60 * n + 1:>5} {' '.join(runs)}", 40, 40 + (n + n // gap * 0.8) * size * 1.15, "lm", MONOSPACED, size
        )


def _term(pen: Pen, x: float, y: float, size: float, depth: int) -> float:
    """Writes a term, and gives where it ends."""
    kind = pen.choice(("name", "name", "index", "fraction", "sum", "bracket")[: 6 if depth else 3])
    if kind == "fraction":
        end = max(_expression(pen, x + 6, y + side * size * 0.7, size, 0, 2) for side in (-1, 1))
        pen.draw.line((x, y, end + 6, y), 0, 2)
        return end + 12
    if kind == "sum":
        pen.text("i=1", x, y + size * 1.2, "lm", ITALIC, size / 2)
        return _term(pen, x + pen.text(pen.choice("∑∫∏"), x, y, "lm", GREEK, 1.7 * size), y, size, 0)
    if kind == "bracket":
        x = _expression(pen, x + pen.text("(", x, y, "lm", GREEK, 1.5 * size), y, size, depth - 1, 3)
        return x + pen.text(")", x, y, "lm", GREEK, 1.5 * size)
    greek = pen.chance(0.3)
    x += pen.text(pen.choice("αβθλσπ" if greek else "xyfnkRTPAd"), x, y, "lm", GREEK if greek else ITALIC, size)
    if kind == "index":
        x += pen.text(pen.choice(("2", "i", "max")), x, y + pen.choice((-1, 1)) * size / 3, "lm", ITALIC, size * 0.6)
    return x


def _expression(pen: Pen, x: float, y: float, size: float, depth: int, most: int) -> float:
    for n in range(pen.randint(1, most)):
        x += pen.text(f" {pen.choice('+−×')} ", x, y, "lm", GREEK, size) if n else 0
        x = _term(pen, x, y, size, depth)
    return x


def formula(pen: Pen) -> None:
    size = pen.randint(32, 50)
    for y in range(150, 150 + pen.choice((1, 1, 1, 2, 4)) * 4 * size, 4 * size):
        x = _term(pen, 40, y, size, 0)
        _expression(pen, x + pen.text(" = ", x, y, "lm", GREEK, size), y, size, 2, 5)


def symbol(pen: Pen) -> None:
    face, signs = pen.choice(((GREEK, "αβΩΣ∂∇⊗⊕≈≡⇒⇔∞∀∃♣♦♥"), (ITALIC, "&§¶£¥@ÆßQRðþ"), (pen.face, "©®±½µ¤ÅÑ#")))
    pen.text(pen.choice(signs), 800, 800, face=face, size=pen.randint(40, 130))
