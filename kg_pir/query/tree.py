"""A query as the planner sees it, and the way back to text.

Terms are strings in SPARQL's syntax, with IRIs written in full. Blank nodes have become variables.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

# Starts the name of each variable that the user did not write.
HIDDEN = "?kgpir_"
# Gives a blank node of the store, which no statement can name, from its label.
BLANK_NODE = "urn:kg-pir:blank-node"
type Group = tuple[Element, ...]
type Expression = tuple[str | Group, ...]  # its tokens, and the group of each EXISTS


def is_variable(term: object) -> bool:
    return isinstance(term, str) and term[0] == "?"


@dataclass(frozen=True)
class Triple:
    subject: str
    predicate: str  # a variable, an IRI, or a path in brackets
    object: str

    def __str__(self) -> str:
        return f"{self.subject} {self.predicate} {self.object} ."


@dataclass(frozen=True, eq=False)
class Search:
    """A search pattern, such as (?figure ?score) pir:similarTo (example k)."""

    predicate: str
    outputs: tuple[str, ...]
    arguments: tuple[str, ...]


@dataclass(frozen=True)
class Filter:
    expression: Expression

    def __str__(self) -> str:
        return f"FILTER {written(self.expression)}"


@dataclass(frozen=True)
class Bind:
    expression: Expression
    variable: str

    def __str__(self) -> str:
        return f"BIND({written(self.expression)} AS {self.variable})"


@dataclass(frozen=True)
class Table:
    """VALUES. Those that the planner makes may hold blank nodes."""

    variables: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]

    @property
    def is_complete(self) -> bool:
        """Whether every row binds every variable."""
        return all("UNDEF" not in row for row in self.rows)

    def __str__(self) -> str:
        if any(term[0] == "_" for row in self.rows for term in row):
            return "{ " + " UNION ".join(map(self._with_blank_nodes, self.rows)) + " }"
        return f"VALUES ({' '.join(self.variables)}) {{ {' '.join('(' + ' '.join(row) + ')' for row in self.rows)} }}"

    def _with_blank_nodes(self, row: tuple[str, ...]) -> str:
        values = (f'<{BLANK_NODE}>("{term[2:]}")' if term[0] == "_" else term for term in row)
        return (
            "{ "
            + " ".join(f"BIND({value} AS {name})" for name, value in zip(self.variables, values, strict=True))
            + " }"
        )


@dataclass(frozen=True)
class Nested:
    """OPTIONAL, MINUS, LATERAL or GRAPH with its group or, with no keyword, one group or a union of several."""

    keyword: str
    groups: tuple[Group, ...]

    def __str__(self) -> str:
        return f"{self.keyword} {' UNION '.join(map(braced, self.groups))}".lstrip()


@dataclass(frozen=True)
class Service:
    """Another engine's part of the query, which is left as it was written."""

    text: str
    variables: frozenset[str]

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Select:
    """A query of any form, or a subquery."""

    head: str  # SELECT with its DISTINCT, or the whole of what comes before FROM in another form
    projection: tuple[str | Bind, ...] | None  # empty for *, and None in other forms
    where: Group
    dataset: str = ""
    grouping: Expression = ()  # GROUP BY and HAVING
    order: tuple[tuple[bool, Expression], ...] = ()  # whether each key is descending, and the key
    limit: int | None = None
    offset: int = 0
    values: Table | None = None
    star: frozenset[str] = field(default_factory=frozenset)  # what * stands for

    def __str__(self) -> str:
        pieces = [self.head]
        if self.projection is not None:
            pieces += map(projected, self.projection or sorted(self.star) or "*")
        pieces += [self.dataset, "WHERE", braced(self.where), written(self.grouping), "ORDER BY" * bool(self.order)]
        pieces += [f"{'DESC' if descending else 'ASC'}({written(key)})" for descending, key in self.order]
        pieces += [f"LIMIT {self.limit}" * (self.limit is not None), f"OFFSET {self.offset}" * bool(self.offset)]
        return " ".join(filter(None, [*pieces, str(self.values or "")]))


type Element = Triple | Search | Filter | Bind | Table | Nested | Service | Select


def projected(item: str | Bind) -> str:
    return item if isinstance(item, str) else f"({written(item.expression)} AS {item.variable})"


def written(expression: Expression) -> str:
    return " ".join(piece if isinstance(piece, str) else braced(piece) for piece in expression)


def braced(group: Iterable[Element]) -> str:
    return "{ " + "\n".join(map(str, group)) + " }"


def bound_by(element: Element) -> set[str]:
    """The variables that an element may bind."""
    terms: Iterable[str] = ()
    match element:
        case Triple():
            terms = element.subject, element.predicate, element.object
        case Search():
            terms = element.outputs
        case Bind():
            terms = [element.variable]
        case Table() | Service():
            terms = element.variables
        case Nested() if element.keyword != "MINUS":
            terms = [
                *element.keyword.split(),
                *(name for group in element.groups for inner in group for name in bound_by(inner)),
            ]
        case Select():
            terms = [item if isinstance(item, str) else item.variable for item in element.projection or element.star]
    return set(filter(is_variable, terms))


def leaves(node: object) -> Iterator[str]:
    """Every term and token in an element or an expression, however deep."""
    match node:
        case str():
            yield node
        case tuple():
            for piece in node:
                yield from leaves(piece)
        case Filter():
            yield from leaves(node.expression)
        case Bind():
            yield from leaves((*node.expression, node.variable))
        case Nested():
            yield from leaves((*node.keyword.split(), *node.groups))
        case Select():
            yield from leaves((node.where, node.grouping, *(key for _, key in node.order)))
            for item in node.projection or ():
                yield from leaves(item)
        case Service():
            yield from ("SERVICE", *node.variables)
        case Search():
            yield from (*node.outputs, *node.arguments)
        case Triple() | Table():
            yield from bound_by(node)


def mentioned(node: Element | Expression) -> set[str]:
    return set(filter(is_variable, leaves(node)))


def is_repeatable(node: Element | Expression) -> bool:
    """Whether evaluating it twice gives the same answer, and costs nobody else anything."""
    return not any(
        re.fullmatch("(?i)RAND|UUID|STRUUID|BNODE|NOW|SERVICE|SAMPLE|GROUP_CONCAT", leaf) for leaf in leaves(node)
    )
