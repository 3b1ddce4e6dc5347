"""The layout of the rows that indexes write and compiled searches read. It loads without Numba."""

from kg_pir.descriptors.versions import STROKES

# Components: one cache line. A scan is bound by memory, and these few, chosen for their spread, rule out most rows.
HEAD = 64
# Strokes of one figure.
MOST = int(STROKES.parameters["most"])
# A stroke's row has its kind, its share of the figure in 255ths, and its centre. The features follow, so scaled that
# two strokes have nothing in common at an L1 distance of UNLIKE.
KIND, SHARE, X, Y, FEATURES, LENGTH = 0, 1, 2, 3, 4, 20
UNLIKE = 200
# Steps of a stroke's centre to the figure's radius.
STEPS = 50
