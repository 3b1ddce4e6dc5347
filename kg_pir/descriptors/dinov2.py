"""Builds DINOv2-small as an ONNX graph from its published weights, with 8-bit products, so that PyTorch is not
needed."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from kg_pir.descriptors.versions import EMBEDDING
from kg_pir.runtime.inference import quantised
from kg_pir.runtime.pretrained import ModelFile, fetched, kept, verified

WEIGHTS = ModelFile(
    "facebook/dinov2-small", "model.safetensors", "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
)
SIDE, PATCH, WIDTH, HEADS = int(EMBEDDING.parameters["side"]), 14, 384, 6
LAYERS = [int(layer) for layer in str(EMBEDDING.parameters["layers"]).split()]
IMAGENET_MEAN, IMAGENET_DEVIATION = np.array([[[0.485], [0.456], [0.406]], [[0.229], [0.224], [0.225]]], np.float32)


class _Graph:
    def __init__(self, weights: dict[str, np.ndarray]) -> None:
        self._weights = weights
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        from onnx import helper, numpy_helper

        names = [value if isinstance(value, str) else f"{len(self.nodes)}.{n}" for n, value in enumerate(inputs)]
        self.constants += [
            numpy_helper.from_array(np.ascontiguousarray(value), name)
            for name, value in zip(names, inputs, strict=True)
            if not isinstance(value, str)
        ]
        self.nodes.append(helper.make_node(operator, names, [str(len(self.nodes))], **attributes))
        return self.nodes[-1].output[0]

    def _pair(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def normalised(self, x: str, name: str | None) -> str:
        pair = self._pair(name) if name else (np.ones(WIDTH, np.float32),)
        return self.add("LayerNormalization", x, *pair, epsilon=1e-6)

    def _linear(self, x: str, name: str, gain: str | None = None) -> str:
        matrix, bias = self._pair(name)
        if gain:
            matrix, bias = matrix * self._weights[gain][:, None], bias * self._weights[gain]
        return self.add("DynamicQuantizeMatMul", x, *quantised(matrix), bias, domain="com.microsoft")

    def tokens(self, patches: str) -> str:
        """Grey patches to tokens. The three colours and their normalisation are folded into one matrix."""
        matrix, bias = self._pair("embeddings.patch_embeddings.projection")
        matrix = matrix.reshape(WIDTH, 3, -1) / IMAGENET_DEVIATION
        first, grid = np.split(self._weights["embeddings.position_embeddings"][0], [1])
        planes = grid.T.reshape(WIDTH, *[round(len(grid) ** 0.5)] * 2)
        places = [cv2.resize(plane, (SIDE // PATCH,) * 2, interpolation=cv2.INTER_CUBIC).ravel() for plane in planes]
        offsets = np.transpose(places) + bias - (matrix * IMAGENET_MEAN).sum(axis=(1, 2))
        x = self.add("Add", self.add("MatMul", patches, matrix.sum(axis=1).T / 255), offsets)
        return self.add("Concat", self._weights["embeddings.cls_token"] + first, x, axis=1)

    def block(self, x: str, name: str) -> str:
        plain = self.normalised(x, f"{name}.norm1")
        parts = [self._linear(plain, f"{name}.attention.attention.{part}") for part in ("query", "key", "value")]
        attended = self.add("MultiHeadAttention", *parts, num_heads=HEADS, domain="com.microsoft")
        x = self.add("Add", x, self._linear(attended, f"{name}.attention.output.dense", f"{name}.layer_scale1.lambda1"))
        hidden = self.add("Gelu", self._linear(self.normalised(x, f"{name}.norm2"), f"{name}.mlp.fc1"))
        return self.add("Add", x, self._linear(hidden, f"{name}.mlp.fc2", f"{name}.layer_scale2.lambda1"))


def _built(weights: Path) -> bytes:
    """The graph from the patches of one picture to the tokens after each of LAYERS."""
    from onnx import TensorProto, helper
    from safetensors.numpy import load_file

    graph = _Graph(load_file(weights))
    x, outputs = graph.tokens("patches"), []
    for layer in range(1, LAYERS[-1] + 1):
        x = graph.block(x, f"encoder.layer.{layer - 1}")
        if layer in LAYERS:
            outputs.append(graph.normalised(x, "layernorm" if layer == LAYERS[-1] else None))
    given = helper.make_tensor_value_info("patches", TensorProto.FLOAT, [1, (SIDE // PATCH) ** 2, PATCH**2])
    taken = helper.make_tensor_value_info(graph.add("Concat", *outputs, axis=0), TensorProto.FLOAT, None)
    operators = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
    body = helper.make_graph(graph.nodes, "dinov2-small", [given], [taken], graph.constants)
    return helper.make_model(body, opset_imports=operators, ir_version=9).SerializeToString()


def onnx_file(folder: str) -> Path:
    """The graph. `folder` is the setting models."""
    weights = fetched(WEIGHTS, folder)
    return kept(f"dinov2-small-{SIDE}-{'-'.join(map(str, LAYERS))}.onnx", lambda: _built(verified(WEIGHTS, weights)))
