"""The Python interface: a store in a folder, and one on a server."""
