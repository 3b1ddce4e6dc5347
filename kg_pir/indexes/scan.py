"""The L1 scan of a byte matrix: compiled to SIMD instructions, and shared among the cores."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise

import numba
import numpy as np

from kg_pir.settings import cores

# Rows. Fewer are scanned before a second thread has woken.
ROWS_A_THREAD = 50_000


@numba.njit(nogil=True, cache=True)
def _lower(matrix: np.ndarray, rows: np.ndarray | None, example: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(out)):
        row = matrix[i] if rows is None else matrix[rows[i]]
        total = np.int32(0)
        for j in range(len(example)):
            # Numba widens to 64 bits. Narrowed again, this is a pattern that LLVM has one instruction for.
            total = np.int32(total + abs(np.int32(np.int32(row[j]) - np.int32(example[j]))))
        out[i] = min(out[i], total)


@cache
def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores())


def lower_distances(matrix: np.ndarray, rows: np.ndarray | None, example: np.ndarray, out: np.ndarray) -> None:
    """Lowers each value of `out` to the distance between the example and a row: all rows, or those listed."""
    cuts = np.linspace(0, len(out), min(cores(), 1 + len(out) // ROWS_A_THREAD) + 1).astype(int).tolist()
    shares = [
        (matrix[a:b], None, example, out[a:b]) if rows is None else (matrix, rows[a:b], example, out[a:b])
        for a, b in pairwise(cuts)
    ]
    others = [_threads().submit(_lower, *share) for share in shares[1:]]
    _lower(*shares[0])
    for other in others:
        other.result()
