"""Fits the weights in kg_pir/weights. docs/likeness.md says how to run it."""
