"""Rebuilds RapidOCR's recognition model for lower lines and 8-bit products, which each about halve its time."""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from kg_pir.runtime.inference import quantised

# Weights. A smaller product takes little time, and is left exact.
LARGE = 15_000


def _set_height(graph: Any, height: int) -> None:
    """Only the last pooling step depends on it: it folds the rows that are left into one."""
    for node in graph.node:
        for attribute in node.attribute:
            if node.op_type == "AveragePool" and attribute.name in ("kernel_shape", "strides"):
                attribute.ints[0] = height // 16
    del graph.value_info[:]
    graph.input[0].type.tensor_type.shape.dim[2].dim_value = height


def _quantise(graph: Any) -> None:
    """The convolutions that widen and narrow each block are products of matrices, once the channels come last."""
    constants = {tensor.name: tensor for tensor in graph.initializer}
    given_nodes, nodes, skipped = list(graph.node), [], None
    for node, following in zip(given_nodes, [*given_nodes[1:], None], strict=True):
        shape = (
            tuple(constants[node.input[1]].dims)
            if node.op_type in ("Conv", "MatMul") and node.input[1] in constants
            else ()
        )
        is_pointwise = shape[2:] == (1, 1) and max(shape[:2]) <= 2 * min(shape[:2])
        is_alphabet = len(shape) == 2 and shape[1] > LARGE
        if node is skipped:
            continue
        if not ((is_pointwise and np.prod(shape) > LARGE) or is_alphabet):
            nodes.append(node)
            continue
        skipped, name = following, node.output[0]
        assert following and following.op_type == "Add"
        matrix, bias = (numpy_helper.to_array(constants.pop(one.input[1])) for one in (node, following))
        arrays = [*quantised(matrix[:, :, 0, 0] if is_pointwise else matrix.T), bias.ravel()]
        constants |= {f"{name}/{n}": numpy_helper.from_array(array, f"{name}/{n}") for n, array in enumerate(arrays)}
        given, taken = (f"{name}/in", f"{name}/out") if is_pointwise else (node.input[0], following.output[0])
        inputs = [given, *(f"{name}/{n}" for n in range(len(arrays)))]
        nodes += [
            *[helper.make_node("Transpose", node.input[:1], [given], perm=[0, 2, 3, 1])] * is_pointwise,
            helper.make_node("DynamicQuantizeMatMul", inputs, [taken], domain="com.microsoft"),
            *[helper.make_node("Transpose", [taken], following.output, perm=[0, 3, 1, 2])] * is_pointwise,
        ]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, list(constants.values())))


def rebuilt(file: str, height: int) -> bytes:
    model = onnx.load(file)
    _set_height(model.graph, height)
    _quantise(model.graph)
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    return model.SerializeToString()
