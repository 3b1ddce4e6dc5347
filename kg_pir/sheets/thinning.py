"""Guo and Hall's rule for thinning ink to lines of one pixel."""

import numpy as np

# Rows down and columns across to a pixel's eight neighbours, clockwise from the one above. Each is a bit of a pattern.
DOWN, ACROSS = np.array([-1, -1, 0, 1, 1, 1, 0, -1]), np.array([0, 1, 1, 1, 0, -1, -1, -1])
# For each pattern, which neighbours are ink.
RING = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(bool)


def _removable(ring: np.ndarray) -> np.ndarray:
    sides, corners = ring[:, 0::2], ring[:, 1::2]
    onward = corners | np.roll(sides, -1, axis=1)
    neighbours = np.minimum((sides | corners).sum(axis=1), onward.sum(axis=1))
    sheltered = (ring[:, 4] | ring[:, 5] | ~ring[:, 7]) & ring[:, 6]
    return ((~sides & onward).sum(axis=1) == 1) & (neighbours >= 2) & (neighbours <= 3) & ~sheltered


# For each of two passes, which alternate, the patterns in which a pixel goes.
REMOVABLE = np.array([_removable(np.roll(RING, half_turn, axis=1)) for half_turn in (0, 4)])
