"""The vocabulary and the Figure hierarchy, as Turtle files."""
