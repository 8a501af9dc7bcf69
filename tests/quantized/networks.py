"""Builds QDQ models, and runs them in ONNX Runtime."""

from dataclasses import dataclass

import numpy as np
import onnx
import onnxruntime as ort
from onnx import helper, numpy_helper


@dataclass
class Quantized:
    name: str
    scale: float
    zero: np.ndarray


class Network:
    """Any number of layers in one model, so that one compile serves them all."""

    def __init__(self, seed=0, dtype=np.int8):
        self.rng = np.random.default_rng(seed)
        self.dtype = dtype
        self.nodes, self.constants, self.inputs, self.outputs = [], [], {}, []

    def constant(self, value, dtype=None):
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name

    def node(self, op, *inputs, **attrs):
        """Quantized inputs are dequantized first."""
        names = [self.real(x) if isinstance(x, Quantized) else x for x in inputs]
        name = f"{op}{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, names, [name], name, **attrs))
        return name

    def parameters(self, x):
        return self.constant(x.scale, np.float32), self.constant(x.zero)

    def real(self, x):
        return self.node("DequantizeLinear", x.name, *self.parameters(x))

    def integers(self, shape, dtype=None):
        limits = np.iinfo(dtype or self.dtype)
        return self.rng.integers(limits.min, limits.max + 1, shape).astype(limits.dtype)

    def zero(self, signed=None):
        signed = self.rng.integers(-40, 40) if signed is None else signed
        return np.asarray(signed + (128 if self.dtype == np.uint8 else 0), self.dtype)

    def input(self, *shape, scale=None):
        name = f"x{len(self.inputs)}"
        self.inputs[name] = self.integers(shape)
        return Quantized(name, scale or self.rng.uniform(0.02, 0.03), self.zero())

    def quantize(self, real, scale=None, zero=None):
        x = Quantized("", scale or self.rng.uniform(0.02, 0.04), self.zero(zero))
        x.name = self.node("QuantizeLinear", real, *self.parameters(x))
        return x

    def output(self, x, scale=None, zero=None):
        x = x if isinstance(x, Quantized) else self.quantize(x, scale, zero)
        self.outputs.append(x.name)
        return x

    def weights(self, values, axis, depth, zeros=False, per_channel=True):
        """Scaled so that a sum of `depth` products is about as large as its inputs."""
        shape = [values.shape[axis]] if per_channel else []
        scales = self.rng.uniform(0.5, 1, shape) / 74 / np.sqrt(depth)
        zero = self.integers(shape, values.dtype) if zeros else np.zeros(shape, values.dtype)
        parameters = self.constant(scales, np.float32), self.constant(zero)
        return self.node("DequantizeLinear", self.constant(values), *parameters, axis=axis)

    def bias(self, *shape):
        values = self.constant(self.rng.integers(-5000, 5000, shape), np.int32)
        return self.node("DequantizeLinear", values, self.constant(1e-4, np.float32))

    def conv(self, x, inputs, outputs, taps, zeros=False, **attrs):
        shape = [outputs, inputs // attrs.get("group", 1), *taps]
        values = self.integers(shape, self.dtype if zeros else np.int8)
        weights = self.weights(values, 0, np.prod(shape[1:]), zeros)
        return self.node("Conv", x, weights, self.bias(outputs), **attrs)

    def dense(self, x, inputs, outputs, **options):
        weights = self.weights(self.integers([inputs, outputs], np.int8), 1, inputs, **options)
        return self.node("Add", self.node("MatMul", x, weights), self.bias(outputs))

    def save(self, folder):
        folder.mkdir(exist_ok=True)
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in self.inputs.items()
        ]
        outputs = [helper.make_empty_tensor_value_info(name) for name in self.outputs]
        graph = helper.make_graph(self.nodes, "test", inputs, outputs, self.constants)
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=10), folder / MODEL)
        return folder / MODEL


class WideNetwork(Network):
    """Its activations have 16 bits, or by chance 8. Scales and zero points are given as for 8."""

    def __init__(self, seed, dtypes):
        super().__init__(seed)
        self.dtypes = dtypes

    def widened(self, x):
        dtype = self.dtypes[self.rng.integers(len(self.dtypes))]
        times = 256 ** (np.dtype(dtype).itemsize - 1)
        zero = (int(x.zero) + 128) * times + np.iinfo(dtype).min
        return Quantized(x.name, x.scale / times, np.asarray(zero, dtype))

    def input(self, *shape, scale=None):
        x = self.widened(super().input(*shape, scale=scale))
        self.inputs[x.name] = self.integers(shape, x.zero.dtype)
        return x

    def quantize(self, real, scale=None, zero=None):
        x = self.widened(Quantized("", scale or self.rng.uniform(0.02, 0.04), self.zero(zero)))
        x.name = self.node("QuantizeLinear", real, *self.parameters(x))
        return x

    def weights(self, values, axis, depth, zeros=False, per_channel=True):
        return super().weights(values, axis, depth, False, per_channel)


WIDTHS = {"i16": [np.int16], "mixed": [np.int8, np.int16], "u16": [np.uint16]}
MODEL = "model.onnx"


def onnx_meaning(model, inputs):
    """With optimizations off, ONNX Runtime computes QDQ groups in float, as they are written."""
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return ort.InferenceSession(str(model), options).run(None, inputs)


def cut_into_layers(model, inputs, scratch):
    """Makes each quantized activation an output, and feeds its readers ONNX Runtime's value."""
    graph = model.graph
    names = [n.output[0] for n in graph.node if n.op_type.startswith(("QuantizeL", "QLinear"))]
    del graph.output[:]
    graph.output.extend(onnx.helper.make_empty_tensor_value_info(name) for name in names)
    onnx.save(model, scratch / "layers.onnx")
    values = onnx_meaning(scratch / "layers.onnx", inputs)
    for name, x in zip(names, values, strict=True):
        dtype = onnx.helper.np_dtype_to_tensor_dtype(x.dtype)
        graph.input.append(onnx.helper.make_tensor_value_info(name + "/fed", dtype, x.shape))
    for node in graph.node:
        node.input[:] = [name + "/fed" if name in names else name for name in node.input]
    onnx.save(model, scratch / "layers.onnx")
    return names, values


def save_data(folder, inputs, outputs):
    data = folder / "test_data_set_0"
    data.mkdir(exist_ok=True)
    for kind, tensors in (("input", inputs), ("output", outputs)):
        for k, x in enumerate(tensors):
            onnx.save_tensor(numpy_helper.from_array(x), data / f"{kind}_{k}.pb")


def assert_within_one_step(names, results, expected):
    for name, got, want in zip(names, results, expected, strict=True):
        assert (got.shape, got.dtype) == (want.shape, want.dtype), name
        assert np.abs(got.astype(int) - want).max() <= 1, name
