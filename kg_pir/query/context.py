"""What planning one statement needs: the data, a way to ask Oxigraph small questions, and a record of the steps."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import pyoxigraph as ox

from kg_pir.graph.vocabulary import DEFAULT, PREFIXES
from kg_pir.indexes.view import View
from kg_pir.query.functions import Functions
from kg_pir.query.tree import Element, Group, Nested, Triple, braced


@dataclass
class Context:
    view: View
    functions: Functions
    options: dict[str, Any] = field(default_factory=dict)  # for Oxigraph: the base, and the protocol's dataset
    prologue: str = ""
    dataset: str = ""  # the FROM clauses
    patterns: Mapping[str, Callable[..., Any]] = field(default_factory=dict)  # those of the request
    steps: list[tuple[str, float]] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)  # what the asker should know of the answer
    _clock: float = field(default_factory=time.perf_counter)

    @property
    def on_default_graph(self) -> bool:
        """The indexes describe the default graph, and prove nothing of any other dataset."""
        return not self.dataset and "default_graph" not in self.options

    def note(self, step: str) -> None:
        """Records a step that has just ended, with its milliseconds."""
        now = time.perf_counter()
        self.steps.append((step, round(1000 * (now - self._clock), 3)))
        self._clock = now

    def notice(self, message: str) -> None:
        if message not in self.notices:
            self.notices.append(message)
            self.note(message)

    def run(self, statement: str) -> Any:
        return self.view.graph.query(
            statement, prefixes=PREFIXES, custom_functions=self.functions.table, **self.options
        )

    def select(self, projection: str, group: Iterable[Element], tail: str = "") -> Iterator[ox.QuerySolution]:
        for row in self.run(f"{self.prologue}\nSELECT {projection} {self.dataset} {braced(group)} {tail}"):
            self.functions.raise_any_error()
            yield row
        self.functions.raise_any_error()

    def values(self, variable: str, group: Group, most: int) -> list[Any]:
        """The distinct values of a variable, up to `most`."""
        match group:
            case (Nested("", ((Triple(subject, predicate, _),),)),) if (
                subject[0] == predicate[0] == "<" and self.on_default_graph
            ):
                # The usual way to name an example, for which a query would cost several times as much.
                quads = self.view.graph.quads_for_pattern(
                    self.constant(subject), self.constant(predicate), None, DEFAULT
                )
                return [quad.object for quad in islice(quads, most)]
        return [row[0] for row in self.select(f"DISTINCT {variable}", group, f"LIMIT {most}")]

    def count(self, group: Iterable[Element], most: int) -> int:
        """The number of solutions, up to `most`. No term is looked up for it."""
        counted = (
            f"{self.prologue}\nSELECT (COUNT(*) AS ?n) {self.dataset} {{ SELECT ?none {braced(group)} LIMIT {most} }}"
        )
        return sum(int(row[0].value) for row in self.run(counted))

    def constant(self, term: str) -> Any:
        if term[0] == "<":
            return ox.NamedNode(term[1:-1])
        if plain := re.fullmatch(r'"([^"\\]*)"|([0-9]{1,9})', term):
            return ox.Literal(int(plain[2]) if plain[2] else plain[1])
        return next(self.run(f"SELECT * {{ VALUES ?term {{ {term} }} }}"))[0]
