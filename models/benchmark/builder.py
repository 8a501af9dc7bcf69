"""Builds ONNX graphs with seeded weights, spelt as PyTorch's exporter spells them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
import onnx
from onnx import helper, numpy_helper


class Builder:
    def __init__(self, *input_shape: int) -> None:
        self.rng = np.random.default_rng(0)
        self.input = "input"
        self.input_shape = input_shape
        self.nodes: list[onnx.NodeProto] = []
        self.initializers: list[onnx.TensorProto] = []

    def constant(self, value: npt.ArrayLike, dtype: npt.DTypeLike = np.float32) -> str:
        name = f"constant_{len(self.initializers)}"
        self.initializers.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name

    def ints(self, *values: int) -> str:
        return self.constant(values, np.int64)

    def weights(self, shape: Sequence[int], fan_in: float = 100) -> str:
        return self.constant(self.rng.normal(0, fan_in**-0.5, shape))

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"{kind}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name

    def conv(
        self, x: str, inputs: int, outputs: int, taps: int = 1, stride: int = 1, groups: int = 1
    ) -> str:
        shape = (outputs, inputs // groups, taps, taps)
        weights = self.weights(shape, fan_in=shape[1] * taps * taps / 1.5)
        window = {"kernel_shape": [taps] * 2, "strides": [stride] * 2, "pads": [taps // 2] * 4}
        return self.op("Conv", x, weights, self.weights([outputs]), group=groups, **window)

    def linear(self, x: str, inputs: int, outputs: int) -> str:
        product = self.op("MatMul", x, self.weights([inputs, outputs], inputs))
        return self.op("Add", self.weights([outputs]), product)

    def gemm(self, x: str, inputs: int, outputs: int) -> str:
        weights = self.weights([outputs, inputs], inputs)
        return self.op("Gemm", x, weights, self.weights([outputs]), transB=1)

    def model(self, output: str) -> onnx.ModelProto:
        graph = helper.make_graph(
            self.nodes,
            "benchmark",
            [helper.make_tensor_value_info(self.input, onnx.TensorProto.FLOAT, self.input_shape)],
            [helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, None)],
            self.initializers,
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
        return onnx.shape_inference.infer_shapes(model)
