"""What users ask, as SPARQL, and the answers as plain values."""
