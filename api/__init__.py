"""The HTTP interface: the SPARQL Protocol, the Graph Store Protocol, and query images."""
