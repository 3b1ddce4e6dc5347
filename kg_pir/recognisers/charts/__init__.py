"""A flowchart or a block diagram, from its picture."""
