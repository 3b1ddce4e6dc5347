"""Which step of which release made each of the machine's statements about a document."""

from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from typing import Any

from pyoxigraph import Literal, Quad, Store

from kg_pir import weights
from kg_pir.graph.access import set_values, values_of
from kg_pir.graph.terms import minted
from kg_pir.graph.vocabulary import OWL, PIR, PROV, PROVENANCE, RDF


@cache
def release() -> str:
    return version("kg-pir")


@cache
def classifier_version() -> str:
    return f"{release()}+{weights.digest('classes')}"


def record_step(graph: Store, base: str, document: Any, step: str, versions: Iterable[str]) -> None:
    """Says that these versions of a step, and no others, made that step's statements about the document."""
    start, runs = minted(base, "step", step).value + "/", {minted(base, "step", step, name): name for name in versions}
    present = set(values_of(graph, document, PROV.wasGeneratedBy, PROVENANCE))
    if (wanted := {run for run in present if not run.value.startswith(start)} | runs.keys()) != present:
        set_values(graph, document, PROV.wasGeneratedBy, wanted, PROVENANCE)
        for run, name in runs.items():
            facts = ((RDF.type, PROV.Activity), (PIR.step, PIR[step]), (OWL.versionInfo, Literal(name)))
            graph.extend(Quad(run, predicate, value, PROVENANCE) for predicate, value in facts)
