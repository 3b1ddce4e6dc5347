"""Figures to descriptors. Each is a module with one function, and a line in `versions.py` and in `describe.py`."""
