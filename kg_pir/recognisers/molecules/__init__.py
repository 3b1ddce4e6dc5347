"""Molecules, from the pictures of their structures."""
