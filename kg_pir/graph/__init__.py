"""The model as RDF; the store and the ontology."""
