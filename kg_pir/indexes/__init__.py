"""Caches of the graph, which can be rebuilt from it at any time."""
