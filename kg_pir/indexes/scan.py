"""The L1 scan of a byte matrix: compiled to SIMD instructions, and shared among the cores."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numba
import numpy as np

from kg_pir.indexes.rows import HEAD
from kg_pir.settings import cores

# Rows in one task. Threads take tasks in turn, so one that wakes late delays nobody.
CHUNK = 1 << 16
_BYTES = numba.types.Array(numba.uint8, 1, "C", readonly=True)
_MATRIX = numba.types.Array(numba.uint8, 2, "C", readonly=True)
_ROWS = numba.types.Array(numba.int64, 1, "C", readonly=True)


@numba.njit(inline="always")
def l1(row: np.ndarray, example: np.ndarray, length: int) -> np.int32:
    total = np.int32(0)
    for j in range(length):
        # Numba widens to 64 bits. Narrowed again, this is a pattern that LLVM has one instruction for.
        total = np.int32(total + abs(np.int32(np.int32(row[j]) - np.int32(example[j]))))
    return total


@numba.njit([(_MATRIX, rows, _BYTES, numba.uint16[::1]) for rows in (_ROWS, numba.none)], nogil=True, cache=True)
def _lower(matrix: np.ndarray, rows: np.ndarray | None, example: np.ndarray, out: np.ndarray) -> None:
    """Lowers each value of `out` to the distance between the example and a row."""
    if len(example) == HEAD:  # with the length known to the compiler, no inner loop is left
        for i in range(len(out)):
            out[i] = min(out[i], l1(matrix[i if rows is None else rows[i]], example, HEAD))
    else:
        for i in range(len(out)):
            out[i] = min(out[i], l1(matrix[i if rows is None else rows[i]], example, len(example)))


@cache
def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores())


def distances(matrix: np.ndarray, rows: np.ndarray | None, examples: Sequence[np.ndarray]) -> np.ndarray:
    """The distance from the nearest example of all rows, or of those listed."""
    out = np.empty(len(matrix if rows is None else rows), np.uint16)
    starts = iter(range(0, len(out), CHUNK))

    def work() -> None:
        for start in starts:
            chunk = slice(start, start + CHUNK)
            out[chunk] = np.iinfo(np.uint16).max
            part, listed = (matrix[chunk], None) if rows is None else (matrix, rows[chunk])
            for example in examples:
                _lower(part, listed, example, out[chunk])

    helpers = [_threads().submit(work) for _ in range(min(cores(), -(-len(out) // CHUNK)) - 1)]
    work()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return out
