"""Runs models on ONNX Runtime, with 8-bit products."""

from pathlib import Path
from typing import Any

import numpy as np

# Seven bits, since processors without VNNI would overflow on eight.
LARGEST_WEIGHT = 63


def session(model: Path | bytes) -> Any:
    """ONNX Runtime's, for a graph or its file."""
    import onnxruntime  # only the processes that run a model need it

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # there is a process or a thread for each core already
    options.enable_mem_pattern = False  # hardly two lines or texts have the same length
    return onnxruntime.InferenceSession(model, options)


def quantised(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The weights, steps and zeros that DynamicQuantizeMatMul takes, of a matrix with a row for each output."""
    steps = np.abs(matrix).max(axis=1) / LARGEST_WEIGHT + 1e-12
    return np.round(matrix.T / steps).astype(np.int8, order="C"), steps, np.zeros(len(steps), np.int8)
