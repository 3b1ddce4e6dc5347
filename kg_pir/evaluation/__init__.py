"""Measures searches against a relevance file."""
