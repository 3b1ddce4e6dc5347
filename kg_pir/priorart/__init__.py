"""Prior-art search: ranking the candidates for an application, the evidence for each, and a map of them."""

from typing import Any

from kg_pir.graph.vocabulary import PIR


def _prior_art_search(search: Any, context: Any) -> Any:
    from kg_pir.priorart.pattern import PriorArtSearch  # it loads SciPy

    return PriorArtSearch(search, context)


# What this package adds to SPARQL.
PATTERNS = {str(PIR.priorArt): _prior_art_search}
