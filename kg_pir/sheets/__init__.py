"""Pages to upright figures, labels and numerals."""
