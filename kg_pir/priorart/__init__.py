"""Prior-art search: ranking the candidates for an application, the evidence for each, and a map of them."""

from kg_pir.graph.vocabulary import PIR
from kg_pir.runtime.processes import Deferred

# What this package adds to SPARQL.
PATTERNS = {str(PIR.priorArt): Deferred("priorart.pattern", "PriorArtSearch")}
