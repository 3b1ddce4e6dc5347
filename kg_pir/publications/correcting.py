"""Applies people's corrections to the figures of a publication."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from kg_pir.model import Box, Correction
from kg_pir.publications.merging import PlacedFigure, PlacedSheet

# Intersection over union. A figure that overlaps a correction's region this much is the one that was meant.
SAME_FIGURE = 0.3
# A figure with this share of its box in a corrected region is a piece of what was meant.
PIECE = 0.8


def _overlap(one: Box, other: Box) -> float:
    both = one.shared_area(other)
    return both / max(1e-9, one.area + other.area - both)


def _targets(figures: Sequence[PlacedFigure], correction: Correction) -> list[PlacedFigure]:
    """For each of its regions, the figure that fits best or else, as after a new segmentation, the pieces of it."""
    here, found = [placed for placed in figures if placed.sheet.key == correction.sheet], list[PlacedFigure]()
    for region in correction.regions:
        best = max(here, key=lambda placed: _overlap(placed.figure.region, region), default=None)
        fit = _overlap(best.figure.region, region) if best else 0
        pieces = [p for p in here if p.figure.region.shared_area(region) >= PIECE * p.figure.region.area]
        found += [best] if best and fit >= SAME_FIGURE else []
        found += pieces if correction.figures and fit < PIECE else []
    return list({placed.anchor: placed for placed in found}.values())


def _recut(
    figures: list[PlacedFigure], targets: list[PlacedFigure], sheet: PlacedSheet, correction: Correction
) -> list[PlacedFigure]:
    """The first new figure takes over what was known of the first old one."""
    numerals = [sign for placed in figures if placed.sheet is sheet for sign in placed.figure.numerals]
    anchor = targets[0].anchor if targets else f"sheet-{sheet.key}-{correction.name}"
    new = []
    for n, figure in enumerate(correction.figures):
        own = tuple(dict.fromkeys(sign for sign in numerals if figure.region.holds(sign.box.centre)))
        figure = replace(figure, numerals=own, label_confidence=float(bool(figure.label)))
        if n or not targets:
            new.append(PlacedFigure("", f"{anchor}-{n + 1}", sheet, figure))
            continue
        old, words = targets[0].figure, "\n".join(filter(None, (placed.figure.words for placed in targets)))
        figure = figure if figure.label else replace(figure, label=old.label, label_confidence=old.label_confidence)
        absorbed = (
            *targets[0].absorbed,
            *(name for placed in targets[1:] for name in (placed.anchor, *placed.absorbed)),
        )
        new.append(replace(targets[0], figure=replace(figure, words=words), absorbed=absorbed))
    place = figures.index(targets[0]) if targets else len(figures)
    return [
        placed
        for placed in (*figures[:place], *new, *figures[place:])
        if placed not in targets or any(placed is p for p in new)
    ]


def corrected(
    figures: list[PlacedFigure], sheets: Iterable[PlacedSheet], corrections: Sequence[Correction]
) -> list[PlacedFigure]:
    """The figures after each correction in turn. One whose figure is gone waits for it to come back."""
    by_key, relabelled = {sheet.key: sheet for sheet in sheets}, list[str]()
    for correction in (correction for correction in corrections if correction.sheet in by_key):
        targets = _targets(figures, correction)
        if correction.figures:
            figures = _recut(figures, targets, by_key[correction.sheet], correction)
        elif targets:
            target = targets[0]
            if correction.kind == "label":
                new = replace(
                    target, figure=replace(target.figure, label=correction.value or None, label_confidence=1.0)
                )
                relabelled.insert(0, target.anchor)
            else:
                new = replace(target, overrides=target.overrides | {correction.kind: correction.value})
            figures = [new if placed is target else placed for placed in figures]
    # Of two figures with one label, the one that a person gave it to last has it in its IRI.
    owners: dict[str | None, str] = {}
    for placed in sorted(
        figures, key=lambda p: relabelled.index(p.anchor) if p.anchor in relabelled else len(relabelled)
    ):
        owners.setdefault(placed.figure.label, placed.anchor)
    return [
        replace(
            placed, key=label if (label := placed.figure.label) and owners[label] == placed.anchor else placed.anchor
        )
        for placed in figures
    ]
