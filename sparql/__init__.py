"""Named, commented queries."""
