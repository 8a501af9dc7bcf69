"""Models of any size, for measuring how the compiler scales."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

CHANNELS = 8
IMAGE = (1, CHANNELS, 4, 8)
OPEN_IMAGE = (1, CHANNELS, "rows", 8)


class Maker:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.rng = np.random.default_rng(0)

    def node(self, op: str, *inputs: str, **attributes: Any) -> str:
        name = f"/layer.{len(self.nodes)}/{op}"
        self.nodes.append(helper.make_node(op, inputs, [name], name, **attributes))
        return name

    def constant(self, values: Any) -> str:
        self.constants.append(
            numpy_helper.from_array(np.asarray(values), f"weight.{len(self.constants)}")
        )
        return str(self.constants[-1].name)

    def weights(self, *shape: int) -> str:
        return self.constant(self.rng.random(shape, np.float32) - np.float32(0.5))

    def conv(self, x: str, taps: int = 3, channels: int = CHANNELS) -> str:
        weights, bias = self.weights(channels, channels, taps, taps), self.weights(channels)
        return self.node("Conv", x, weights, bias, pads=[taps // 2] * 4)

    def rounded(self, x: str) -> str:
        form = self.constant(np.float32(0.05)), self.constant(np.int8(-3))
        return self.node("DequantizeLinear", self.node("QuantizeLinear", x, *form), *form)

    def save(self, path: Path, shape: Sequence[int | str], outputs: list[str]) -> Path:
        graph = helper.make_graph(
            self.nodes,
            "large",
            [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, shape)],
            [helper.make_empty_tensor_value_info(name) for name in outputs],
            self.constants,
        )
        onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)]), path)
        return path


def in_series(block: Callable[[Maker, str], str]) -> Callable[[Maker, int], list[str]]:
    def build(m: Maker, nodes: int) -> list[str]:
        x = "x"
        while len(m.nodes) < nodes:
            x = block(m, x)
        return [x]

    return build


def residual(m: Maker, x: str) -> str:
    return m.node("Relu", m.node("Add", m.conv(m.node("Relu", m.conv(x))), x))


def quantized(m: Maker, x: str) -> str:
    x = m.rounded(x) if x == "x" else x
    integers = m.rng.integers(-127, 128, (CHANNELS, CHANNELS, 1, 1), np.int8)
    weights = m.node("DequantizeLinear", m.constant(integers), m.constant(np.float32(0.01)))
    return m.rounded(m.node("Add", m.rounded(m.node("Conv", x, weights)), x))


def attention(m: Maker, x: str) -> str:
    normal = m.node("LayerNormalization", x, m.weights(8), m.weights(8))
    q, k, v = (m.node("MatMul", normal, m.weights(8, 8)) for _ in "qkv")
    scores = m.node("Softmax", m.node("MatMul", q, m.node("Transpose", k, perm=[0, 1, 3, 2])))
    return m.node("Add", x, m.node("Reshape", m.node("MatMul", scores, v), m.node("Shape", x)))


def elementwise(m: Maker, x: str) -> str:
    return m.node("Tanh", m.node("Add", m.node("Mul", x, m.weights(8)), "x"))


def heads(m: Maker, nodes: int) -> list[str]:
    return [m.node("Relu", m.conv("x", taps=1)) for _ in range(nodes // 2)]


def wide(m: Maker, nodes: int) -> list[str]:
    """The results of all its branches are alive at once."""
    return [m.node("Sum", *(m.node("Softmax", head) for head in heads(m, nodes * 2 // 3)))]


GRAPHS: dict[str, Callable[[Maker, int], list[str]]] = {
    "chain": in_series(lambda m, x: m.node("Relu", m.conv(x))),
    "residual": in_series(residual),
    "quantized": in_series(quantized),
    "attention": in_series(attention),
    "elementwise": in_series(elementwise),
    "movement": in_series(lambda m, x: m.node("Transpose", x, perm=[0, 2, 3, 1])),
    "wide": wide,
    "joined": lambda m, nodes: [m.node("Concat", *heads(m, nodes), axis=1)],
    "outputs": heads,
}


def with_nodes(path: Path, nodes: int, graph: str, shape: Sequence[int | str] = IMAGE) -> Path:
    m = Maker()
    return m.save(path, shape, GRAPHS[graph](m, nodes))


def with_distinct_layers(path: Path, layers: int) -> Path:
    """Pointwise, 3x3 and depthwise convolutions in turn, no two with the same channels."""
    m, x, channels = Maker(), "x", 16
    for k in range(layers):
        taps, groups = [(1, 1), (3, 1), (3, channels)][k % 3]
        outputs = channels + (groups == 1)
        weights = m.weights(outputs, channels // groups, taps, taps), m.weights(outputs)
        x = m.node("Relu", m.node("Conv", x, *weights, pads=[taps // 2] * 4, group=groups))
        channels = outputs
    return m.save(path, [1, 16, 28, 28], [x])


def with_weights(path: Path, megabytes: int, layer: str) -> Path:
    """Ten layers of `conv` or `gemm`, or with `matrix` a single one."""
    m, x, layers = Maker(), "x", 1 if layer == "matrix" else 10
    size = round((megabytes * 1e6 / 4 / layers / (9 if layer == "conv" else 1)) ** 0.5)
    for _ in range(layers):
        if layer == "conv":
            x = m.conv(x, channels=size)
            x = m.node("BatchNormalization", x, *[m.constant(np.full(size, 2, np.float32))] * 4)
        else:
            x = m.node("Gemm", x, m.weights(size, size), m.weights(size), transB=1)
        x = m.node("Relu", x)
    return m.save(path, [1, size, 14, 14] if layer == "conv" else [1, size], [x])
