"""Orders joins. Oxigraph has no statistics, and would scan a million figures to join them with twenty-five."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from kg_pir.query.context import Context
from kg_pir.query.tree import Element, Filter, Group, Nested, Select, Table, Triple, bound_by, is_variable

# Solutions. Counting this far tells a selective pattern from one that is not.
PROBE = 100


def is_pattern(element: Element) -> bool:
    """Whether it can be looked up row by row with the same result as a join: triples, and unions of triples."""
    return isinstance(element, Triple) or (
        isinstance(element, Nested)
        and not element.keyword
        and all(is_pattern(inner) for group in element.groups for inner in group)
    )


def is_anchor(element: Element) -> bool:
    """Whether it holds a constant to start from."""
    return isinstance(element, Table) or (
        isinstance(element, Triple) and not (is_variable(element.subject) and is_variable(element.object))
    )


def connected(elements: Sequence[Element], variables: set[str]) -> list[Element]:
    """The elements that shared variables join to these, each after one that binds a variable of it."""
    ordered, reached = [], set(variables)
    rest = [(element, bound_by(element)) for element in elements]
    while ready := [pair for pair in rest if pair[1] & reached]:
        # Tests come before look-ups, and tables last, since they are joined rather than looked up.
        element, names = pair = min(ready, key=lambda pair: (isinstance(pair[0], Table), len(pair[1] - reached)))
        rest.remove(pair)
        ordered.append(element)
        reached |= names
    return ordered


def binds(element: Element, variable: str) -> bool:
    """Whether a triple or a table binds the variable in every row."""
    return variable in bound_by(element) and (not isinstance(element, Table) or element.is_complete)


def route(start: Element, elements: Sequence[Element], variable: str) -> list[Element] | None:
    """The shortest chain of triples from an element to a variable."""
    chains, seen = deque([[start]]), {id(start)}
    while chains:
        chain = chains.popleft()
        names = {name for name in bound_by(chain[-1]) if binds(chain[-1], name)}
        if variable in names:
            return chain
        for element in elements:
            if isinstance(element, Triple) and id(element) not in seen and names & bound_by(element):
                seen.add(id(element))
                chains.append([*chain, element])
    return None


def looked_up(elements: Iterable[Element]) -> Iterator[Element]:
    return (Nested("LATERAL", ((element,),)) if is_pattern(element) else element for element in elements)


def _start(run: Sequence[Element], context: Context) -> Element:
    if tables := [element for element in run if isinstance(element, Table)]:
        return min(tables, key=lambda table: len(table.rows))
    anchors = list(filter(is_anchor, run)) or run[:1]
    return min(anchors, key=lambda anchor: context.count([anchor], PROBE)) if len(anchors) > 1 else anchors[0]


def _joined(part: Sequence[Element]) -> Group:
    """What comes before a further table is a subquery, or Oxigraph would evaluate it again for each of its rows."""
    group: Group = (part[0],)
    for element in looked_up(part[1:]):
        if isinstance(element, Table) and len(element.rows) > 1:
            group = (Nested("", ((Select("SELECT", (), group, star=frozenset().union(*map(bound_by, group))),),)),)
        group += (element,)
    return group


def _ordered(run: list[Element], bound: set[str], context: Context) -> Iterator[Element]:
    while run:
        part = (
            []
            if any(isinstance(element, Table) and len(element.rows) != 1 for element in run)
            else connected(run, bound)
        )
        if part:
            yield from looked_up(part)
        else:
            start = _start(run, context)
            part = [start, *connected([element for element in run if element is not start], bound_by(start))]
            yield Nested("", (_joined(part),))
        run = [element for element in run if not any(element is done for done in part)]


def arranged(group: Iterable[Element], context: Context) -> Group:
    """The same group, with each run of joins led by its smallest table and looked up from there."""
    out: list[Element] = []
    filters, run, bound = [], list[Element](), set[str]()
    for element in (*group, None):
        if isinstance(element, Filter):
            filters.append(element)
        elif element and (is_pattern(element) or isinstance(element, Table)):
            run.append(element)
        else:
            closing = [element] if element else []
            out += [*_ordered(run, bound, context), *closing]
            bound = bound.union(*map(bound_by, [*run, *closing]))
            run = []
    return (*out, *filters)
