"""The work on pages and pictures that `pipeline.py` shares out, on this machine or on a cluster."""
