"""Expands an atom label, such as NH, CO2Et, (H3C)2N or OR1, into atoms and bonds.

A condensed formula leaves its bonds to the reader, who finds them by valence: each item either hangs on the last
atom of the chain, continues the chain, or waits for the next atom. The reading with the fewest oddities wins.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from kg_pir.recognisers.molecules.abbreviations import GROUPS, LINKERS, METALS, VALENCES, VARIABLE

# Longer labels are names or sentences. With the bound on steps, this keeps the search short whatever is written.
LONGEST_LABEL, MOST_ITEMS, MOST_STEPS = 48, 90, 4000
# What oddities cost, in the unit of the doubt about a sign: the natural logarithm of the odds against them.
UNUSUAL, UNSTATED_HYDROGEN, PEROXIDE, BACKWARDS, MISPLACED, VARIABLE_COST, RARE_ELEMENT = (
    0.1,
    2.5,
    2.0,
    0.2,
    0.6,
    1.5,
    2.0,
)
_COMMON = {"H", "C", "N", "O", "S", "P", "F", "Cl", "Br", "I", "B", "Si", "Sn", "Na", "K", "Li"}
_NAMES = sorted([*GROUPS, *LINKERS, *VALENCES], key=len, reverse=True)
_ALKYL = re.compile(r"n?C(\d+)([HF])(\d+)|([HF])(\d+)C(\d+)")
_PREFIX = re.compile(r"\b(n|i|s|t|c|p|iso|sec|tert)-|(?<=[A-Z])(n|i|s|t)-|-(?=[nit]$)|\((n|i|t)\)")
_COUNT = re.compile(r"[2-9]|1\d|")
_SIGNS = {"+": 1, "-": -1}


@dataclass(frozen=True)
class Item:
    """An element, a group as SMILES, a variable, a bracketed branch or a written bond."""

    kind: str
    name: str
    valences: tuple[int, ...]
    place: int  # of its first sign in the label
    charge: int = 0
    cost: float = 0
    branch: Expansion | None = None


class Link(NamedTuple):
    """A drawn bond that ends at a label."""

    order: int
    place: int  # of the sign that it points at


@dataclass(frozen=True)
class Expansion:
    items: tuple[Item, ...]
    bonds: tuple[tuple[int, int, int], ...]  # from the tail of one item to the head of another, with the order
    ends: tuple[tuple[int, bool], ...]  # for each link, its item and whether it is at that item's tail
    cost: float


def _chain(match: re.Match[str]) -> tuple[str, int] | None:
    """The SMILES and the valence of CnH2n+1, CnH2n or their fluorides."""
    carbons, element, others = (match[1], match[2], match[3]) if match[1] else (match[6], match[4], match[5])
    valence = 2 * int(carbons) + 2 - int(others)
    if valence not in (1, 2) or not 1 < int(carbons) <= 40:
        return None
    if element == "H":
        return "C" * int(carbons), valence
    return ("C(F)(F)" * int(carbons) + "F", 1) if valence == 1 else None


def _heads(text: str, at: int) -> Iterator[tuple[list[Item], int]]:
    """The ways to read what starts at a place, each with the place where it ends."""
    if text[at] in "([":
        depth = 0
        for end in range(at, len(text)):
            depth += (text[end] in "([") - (text[end] in ")]")
            if not depth:
                inner = text[at + 1 : end]
                if branch := expand(inner, (Link(1, len(inner) * inner.startswith(("H3", "H2"))),)):
                    yield [Item("branch", inner, (1,), at, cost=branch.cost, branch=branch)], end + 1
                for items in islice(_spellings(inner.removeprefix("=")), 2):
                    yield [replace(item, place=at) for item in items], end + 1
                return
    if text[at] in "-=≡":
        yield [Item("bond", text[at], ("-=≡".index(text[at]) + 1,), at)], at + 1
    if (match := _ALKYL.match(text, at)) and (chain := _chain(match)):
        yield [Item("group", chain[0], (chain[1],), at)], match.end()
    for name in _NAMES:
        if text.startswith(name, at) and not (name == "O2N" and text[at - 1 : at].isalpha()):
            if name in VALENCES:
                item = Item("element", name, VALENCES[name], at, cost=RARE_ELEMENT * (name not in _COMMON))
            else:
                item = Item("group", GROUPS.get(name) or LINKERS[name], (1 + (name in LINKERS),), at)
            yield [item], at + len(name)
    if match := VARIABLE.match(text, at):
        cost = VARIABLE_COST * (0.3 if text[at] in "RX" else 1)
        yield [Item("variable", match[0], (1, 2), at, cost=cost)], match.end()


def _spellings(text: str, at: int = 0) -> Iterator[list[Item]]:
    """The ways to cut a label into items, with the counts multiplied out."""
    if at == len(text):
        yield []
        return
    for head, end in _heads(text, at):
        count = _COUNT.match(text, end)[0]  # type: ignore[index]
        items, end = head * int(count or 1), end + len(count)
        if items and text[end : end + 1] in _SIGNS and (text[end] == "+" or end + 1 == len(text)):
            # The sign follows the hydrogens of its atom.
            n = max((n for n, item in enumerate(items) if item.name != "H"), default=-1)
            items.append(
                Item("charge", "", (), end, _SIGNS[text[end]]) if n < 0 else _charged(items.pop(), _SIGNS[text[end]])
            )
            end += 1
        rests = 0
        for rest in _spellings(text, end):
            rests += 1
            yield items + rest
        if not rests and text[at] in "([":  # or nested brackets would be tried in every combination
            return


def _charged(item: Item, charge: int) -> Item:
    shift = -1 if item.name == "C" or item.valences == (1,) else -charge if item.name == "B" else charge
    return replace(item, charge=charge, valences=tuple(v + shift for v in item.valences))


def _settled(items: list[Item]) -> list[Item]:
    """With a charge that follows hydrogens moved to their atom."""
    kept: list[Item] = []
    for item in items:
        if item.kind != "charge":
            kept.append(item)
        elif heavy := [n for n, other in enumerate(kept) if other.name != "H"]:
            kept[heavy[-1]] = _charged(kept[heavy[-1]], item.charge)
    return kept


class _Step(NamedTuple):
    at: int = 0  # the next item
    first: int = -1
    last: int = -1  # the chain's last atom so far
    free: int = 0  # its valences that are left
    waiting: tuple[int, ...] = ()
    bonds: tuple[tuple[int, int, int], ...] = ()
    cost: float = 0


def _slack(item: Item, free: int) -> float:
    """The cost of leaving valences to hydrogens that are not written."""
    return 0 if not free else UNSTATED_HYDROGEN * free if item.kind == "element" else float("inf")


def _following(items: list[Item], step: _Step, entering: int, pinned: dict[int, int]) -> Iterator[_Step]:
    n, item = step.at, items[step.at]
    ahead = step._replace(at=n + 1)
    if item.kind == "bond":
        if step.free == item.valences[0] and not step.waiting:
            yield ahead
        return
    ends = n not in pinned and (item.valences[0] == 1 or item.name in ("O", "S", "N"))
    if ends and step.last >= 0 and not step.waiting and step.free >= (order := item.valences[0]):
        yield ahead._replace(free=step.free - order, bonds=(*step.bonds, (step.last, n, order)))
    splits_count = n > 0 and items[n - 1] == item and not step.waiting  # the three of H3 go to one atom
    if ends and item.valences[0] < 3 and item.name != "S" and n + 1 < len(items) and not splits_count:
        yield ahead._replace(
            waiting=(*step.waiting, n), cost=step.cost + UNUSUAL * (step.last >= 0 or item.name == "O")
        )
    hung = tuple((n, other, items[other].valences[0]) for other in step.waiting)
    for rank, valence in enumerate(item.valences):
        room = valence - pinned.get(n, 0) - sum(order for *_, order in hung)
        joined = ahead._replace(last=n, waiting=(), bonds=step.bonds + hung, cost=step.cost + rank * UNUSUAL / 4)
        if step.last < 0:
            if room >= entering:
                yield joined._replace(first=n, free=room - entering)
            continue
        before = items[step.last]
        for order in range(1, min(step.free, room, 3 if item.kind == before.kind == "element" else 1) + 1):
            odd = _slack(before, step.free - order) + PEROXIDE * (item.name == before.name == "O")
            bonds = (*joined.bonds, (step.last, n, order))
            yield joined._replace(free=room - order, bonds=bonds, cost=joined.cost + odd + 3 * UNUSUAL * (order - 1))


def _bonded(items: list[Item], links: tuple[Link, ...], roles: list[int]) -> Expansion | None:
    """The best reading in which each link enters the chain (role -1), leaves it (-2) or ends at the item given."""
    pinned: dict[int, int] = {}
    for link, role in zip(links, roles, strict=True):
        pinned[role] = pinned.get(role, 0) + link.order
    best, bound, stack = None, 3 * UNSTATED_HYDROGEN, [_Step()]
    for _ in range(MOST_STEPS):
        if not stack:
            break
        step = stack.pop()
        if step.cost >= bound:
            continue
        if step.at < len(items):
            stack += reversed(list(_following(items, step, pinned.get(-1, 0), pinned)))
        elif step.last >= 0 and not step.waiting and (free := step.free - pinned.get(-2, 0)) >= 0:
            cost = step.cost + _slack(items[step.last], free)
            if cost < bound:
                best, bound = step, cost
    if not best:
        return None
    ends = tuple((best.first, False) if role == -1 else (best.last if role == -2 else role, True) for role in roles)
    return Expansion(tuple(items), best.bonds, ends, bound + sum(item.cost for item in items))


def _arrangements(items: list[Item], links: tuple[Link, ...]) -> Iterator[tuple[list[Item], list[int], float]]:
    """The items in the order to read them, the links' roles, and what that choice costs."""
    places = [item.place for item in items]
    backbone = [n for n, item in enumerate(items) if max(item.valences, default=0) > 1] or [0]
    if len(links) == 1:
        at_end = links[0].place > places[0] and links[0].place >= places[(len(places) + 1) // 2 - 1]
        yield items, [-1], MISPLACED * at_end
        yield items, [-2], MISPLACED * (not at_end)
        yield items[::-1], [-1], MISPLACED * (not at_end) + BACKWARDS
    nearest = [max((n for n in backbone if places[n] <= link.place), default=backbone[0]) for link in links]
    last = max(places[n] for n in backbone)
    roles = [-1 if n == backbone[0] else -2 if places[n] == last else n for n in nearest]
    yield items, roles, MISPLACED * (len(links) == 1) / (3 if roles and roles[0] >= 0 else 1)
    if len(links) > 1:
        order = sorted(range(len(links)), key=lambda k: links[k].place)
        yield items, [-1 if k == order[0] else -2 if k == order[-1] else n for k, n in enumerate(nearest)], UNUSUAL
        yield items, [-1] * len(links), MISPLACED
        yield items, [-2] * len(links), MISPLACED


def _alone(text: str, links: tuple[Link, ...]) -> Expansion | None:
    """One atom, whose hydrogens may go unwritten, or one variable. Either takes any bonds that fit."""
    name, used = text.rstrip("+-"), sum(link.order for link in links)
    if name in VALENCES:
        item = Item("element", name, VALENCES[name], 0, cost=RARE_ELEMENT * (name not in _COMMON))
        if text != name:
            item = _charged(item, _SIGNS[text[-1]])
        elif used == 4 and name in ("N", "B"):
            item = replace(_charged(item, 1 if name == "N" else -1), cost=UNSTATED_HYDROGEN / 2)
        if used > max(item.valences):
            return None
        unstated = min(valence for valence in item.valences if valence >= used) - used
        cost = item.cost + min(unstated, 2) * (0.7 if name in ("N", "O", "S") and used < 3 else UNSTATED_HYDROGEN / 2)
    elif name in METALS:
        item, cost = Item("element", name, (used,), 0), 2 * RARE_ELEMENT
    elif VARIABLE.fullmatch(text):
        item, cost = Item("variable", text, (used,), 0), VARIABLE_COST * (0.3 if text[0] in "RX" else 1)
    else:
        return None
    return Expansion((item,), (), ((0, False),) * len(links), cost)


@lru_cache(maxsize=4096)
def expand(label: str, links: tuple[Link, ...]) -> Expansion | None:
    """None if the label is no formula, or none that these bonds can end at."""
    text = _PREFIX.sub(lambda match: match[1] or match[2] or match[3] or "", label)
    if len(text) > 1 and text[0] in _SIGNS:  # as in -O and +H3N, whose charge belongs to the first atom
        text = re.sub(r"^([+-])((?:H\d?)?[A-Z][a-z]?\d?)", r"\2\1", text)
        if re.search("-.", text):
            return _reversed_anion(text, links)
    if not 0 < len(text) <= LONGEST_LABEL or text.count("(") + text.count("[") > 6:
        return None
    found = [alone] if (alone := _alone(text, links)) else []
    for spelling in islice(_spellings(text), 0 if alone else 6):
        if 0 < len(items := _settled(spelling)) <= MOST_ITEMS:
            for ordered, roles, cost in _arrangements(items, links):
                if expansion := _bonded(ordered, links, roles):
                    found.append(replace(expansion, cost=expansion.cost + cost))
    return min(found, key=lambda expansion: expansion.cost, default=None)


def _reversed_anion(text: str, links: tuple[Link, ...]) -> Expansion | None:
    """O2-C and O-OC are CO2- and COO-, read from the right."""
    atoms = re.findall(r"[A-Z][a-z]?\d?", text)
    return expand("".join(atoms[::-1]) + "-", tuple(Link(link.order, 0) for link in links))
