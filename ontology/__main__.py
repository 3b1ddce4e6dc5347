"""Writes the reference of the ontology: uv run python -m kg_pir.ontology > docs/ontology.md"""

from collections.abc import Iterator
from typing import Any

import pyoxigraph as ox

from kg_pir.graph import ontology
from kg_pir.graph.access import subjects_of, values_of
from kg_pir.graph.vocabulary import OWL, PIR, RDF, RDFS, SKOS, short

LANGUAGES = ("en", "de", "fr")


def _row(graph: ox.Store, term: Any, links: dict[str, ox.NamedNode]) -> str:
    def texts(predicate: ox.NamedNode) -> dict[str, str]:
        return {text.language: text.value for text in values_of(graph, term, predicate)}

    labels, definitions = texts(RDFS.label), texts(SKOS.definition)
    related = (
        ", ".join(sorted(f"`{short(other)}`" for other in values_of(graph, term, link))) for link in links.values()
    )
    return (
        f"| `{short(term)}` | "
        + " | ".join([*related, *(f"*{labels[own]}*: {definitions[own]}" for own in LANGUAGES)])
        + " |"
    )


def reference() -> Iterator[str]:
    graph = ox.Store()
    ontology.install(graph)
    figures = set(map(ox.NamedNode, ontology.Hierarchy(graph).parents))
    properties = {
        term for kind in (OWL.ObjectProperty, OWL.DatatypeProperty) for term in subjects_of(graph, RDF.type, kind)
    }
    sections: dict[str, tuple[Any, dict[str, ox.NamedNode]]] = {
        "Classes of figures": (figures, {"Under": RDFS.subClassOf}),
        "Other classes": (set(subjects_of(graph, RDF.type, OWL.Class)) - figures, {}),
        "Properties": (properties, {"Of": RDFS.domain, "Value": RDFS.range}),
        "Annotations": (subjects_of(graph, RDF.type, OWL.AnnotationProperty), {}),
        "Steps": (subjects_of(graph, RDF.type, PIR.Step), {"States": PIR.states}),
    }
    yield (
        "# Ontology reference\n\nGenerated from [ontology/](../ontology) by `uv run python -m kg_pir.ontology > "
        "docs/ontology.md`."
    )
    for title, (terms, links) in sections.items():
        columns = ["Term", *links, "English", "German", "French"]
        yield f"\n## {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}"
        yield from (_row(graph, term, links) for term in sorted(terms, key=short))


if __name__ == "__main__":
    print(*reference(), sep="\n")
