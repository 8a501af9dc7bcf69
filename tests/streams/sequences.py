"""Random networks over a sequence of any length, in floats or with QDQ nodes."""

import numpy as np
import onnx
from onnx import TensorProto, ValueInfoProto, helper, numpy_helper

SCALE = 0.03


class Sequence:
    """Its tensors are [1, channels, ...], with the sequence along `axis` and perhaps a width."""

    def __init__(self, seed, quantized=False, axis=None, width=None, looks_ahead=True):
        self.rng = np.random.default_rng(seed)
        self.quantized, self.looks_ahead = quantized, looks_ahead
        self.width = self.pick(0, 0, 1, 5) if width is None else width
        self.axis = axis or (self.pick(2, 3) if self.width else 2)
        self.nodes, self.constants = [], []
        self.channels = self.pick(1, 3, 8, 20)
        self.shape = [1, self.channels, *self.spatial("T", self.width)]
        self.stride = 1  # A multiple of every stride so far.
        self.pads = True
        self.x = self.settle("x")

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def spatial(self, along, across):
        return [along] if not self.width else [along, across][:: 1 if self.axis == 2 else -1]

    def constant(self, value, dtype=np.float32):
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name

    def ints(self, *values):
        return self.constant(values, np.int64)

    def node(self, op, *inputs, **attrs):
        name = f"{op}{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], name, **attrs))
        return name

    def settle(self, x):
        if not self.quantized:
            return x
        how = self.constant(SCALE), self.constant(self.rng.integers(-20, 20), np.int8)
        return self.node("DequantizeLinear", self.node("QuantizeLinear", x, *how), *how)

    def weights(self, *shape, depth=None):
        size = (depth or np.prod(shape[1:])) ** -0.5
        if not self.quantized:
            return self.constant(self.rng.normal(0, size, shape))
        codes = self.constant(self.rng.integers(-127, 128, shape), np.int8)
        return self.node("DequantizeLinear", codes, self.constant(size / 64))

    def padding(self, span):
        kinds = [(0, 0), (span - 1, 0), (span - 1, 0), (span // 2, (span - 1) // 2)]
        return self.pick(*kinds[: 1 if not self.pads else 4 if self.looks_ahead else 3])

    def window(self, taps, pads, stride=1, across=1):
        self.stride *= stride
        return {
            "kernel_shape": self.spatial(taps, across),
            "strides": self.spatial(stride, 1),
            "pads": self.spatial(pads[0], across // 2) + self.spatial(pads[1], across // 2),
        }

    def some_stride(self):
        return self.pick(1, 1, 1, 2, 3) if self.stride < 4 else 1

    def convolved(self, x, channels, taps, dilation, pads, stride=1, groups=1):
        across = self.pick(1, 3) if self.width > 1 else 1
        weights = self.weights(channels, self.channels // groups, *self.spatial(taps, across))
        if self.pick(True, False) and any(pads):
            amounts = [0, 0, *self.spatial(pads[0], 0), 0, 0, *self.spatial(pads[1], 0)]
            x, pads = self.node("Pad", x, self.ints(*amounts)), (0, 0)
            x = self.settle(x) if self.quantized else x
        attrs = self.window(taps, pads, stride, across)
        y = self.node(
            "Conv", x, weights, dilations=self.spatial(dilation, 1), group=groups, **attrs
        )
        return self.settle(self.node("Relu", y) if self.pick(True, False) else y)

    def conv(self):
        taps, dilation, depthwise = self.pick(1, 2, 3, 5), self.pick(1, 1, 2, 3), self.pick(0, 0, 1)
        channels = self.channels if depthwise else self.pick(2, 8, 17, 32)
        pads = self.padding((taps - 1) * dilation + 1)
        groups = channels if depthwise else 1
        self.x = self.convolved(self.x, channels, taps, dilation, pads, self.some_stride(), groups)
        self.channels = channels

    def residual(self):
        taps, dilation = self.pick(2, 3), self.pick(1, 2, 4)
        span = (taps - 1) * dilation + 1
        pads = self.padding(span)
        y = self.convolved(self.x, self.channels, taps, dilation, pads)
        x = self.x if any(pads) else self.cut(self.x, span - 1, 1 << 30)
        self.x = self.settle(self.node(self.pick("Add", "Add", "Mul"), x, y))

    def cut(self, x, start, end, axis=None, step=1):
        bounds = start, end, axis or self.axis, step
        return self.settle(self.node("Slice", x, *map(self.ints, bounds)))

    def chomp(self):
        y = self.convolved(self.x, self.channels, 3, 1, (2, 2) if self.pads else (0, 0))
        self.x = self.cut(y, 0, -2)

    def pool(self):
        taps = self.pick(2, 3)
        attrs = self.window(taps, self.padding(taps), self.some_stride())
        if self.pick(True, False):
            self.x = self.settle(self.node("MaxPool", self.x, **attrs))
        else:
            self.x = self.settle(self.node("AveragePool", self.x, count_include_pad=1, **attrs))

    def transposed(self):
        stride, channels = self.pick(1, 2, 3), self.pick(3, 8)
        taps = stride + self.pick(0, 1, 2)
        weights = self.weights(self.channels, channels, *self.spatial(taps, 1), depth=self.channels)
        crop = self.pick(0, 1) if taps > stride else 0
        attrs = {"strides": self.spatial(stride, 1), "pads": self.spatial(crop, 0) * 2}
        self.x = self.settle(self.node("ConvTranspose", self.x, weights, **attrs))
        self.channels = channels

    def upsample(self):
        scales = self.constant([1, 1, *self.spatial(2, 1)])
        attrs = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        self.x = self.settle(self.node("Resize", self.x, "", scales, **attrs))

    def branches(self):
        if self.channels < 2 or not self.pads:
            return
        half, whole = self.channels // 2, self.channels
        parts = []
        for first, self.channels in ((0, half), (half, whole - half)):
            taps, x = self.pick(3, 5), self.cut(self.x, first, first + self.channels, 1)
            pads = (taps // 2, taps // 2) if self.pick(False, self.looks_ahead) else (taps - 1, 0)
            parts.append(self.convolved(x, self.channels, taps, 1, pads, groups=self.channels))
        self.x, self.channels = self.settle(self.node("Concat", *parts, axis=1)), whole

    def across_channels(self):
        self.x = self.settle(self.node("Softmax", self.x, axis=1))

    def recurrent(self):
        if self.width or not self.pads:
            return
        kind, hidden = self.pick(("GRU", 3), ("LSTM", 4), ("RNN", 1)), self.pick(4, 9)
        shapes = [(1, kind[1] * hidden, size) for size in (self.channels, hidden)]
        weights = [self.constant(self.rng.normal(0, 0.3, shape)) for shape in shapes]
        bias = self.constant(self.rng.normal(0, 0.5, (1, 2 * kind[1] * hidden)))
        x = self.node("Transpose", self.x, perm=[2, 0, 1])
        y = self.node(
            "Squeeze", self.node(kind[0], x, *weights, bias, hidden_size=hidden), self.ints(1)
        )
        self.x, self.channels = self.settle(self.node("Transpose", y, perm=[1, 2, 0])), hidden

    def grow(self, layers):
        makers = [self.conv] * 4 + [self.residual] * 3 + [self.chomp, self.pool, self.branches]
        makers += [self.transposed, self.upsample, self.across_channels]
        makers += [] if self.quantized else [self.recurrent] * 2
        for _ in range(layers):
            self.pick(*makers)()
        return self

    def summarize(self):
        """Ends with something that has no axis any more."""
        kind = self.pick("ReduceMean", "ReduceMax", "last")
        if kind == "last":
            self.x = self.cut(self.x, -1, 1 << 30)
        else:
            self.x = self.settle(self.node(kind, self.x, self.ints(self.axis)))
        return self

    def inputs(self, length):
        shape = [length if size == "T" else size for size in self.shape]
        return self.rng.normal(0, 1, shape).astype(np.float32)

    def save(self, path):
        x = helper.make_tensor_value_info("x", TensorProto.FLOAT, self.shape)
        nodes = [*self.nodes, helper.make_node("Identity", [self.x], ["y"])]
        graph = helper.make_graph(nodes, "test", [x], [ValueInfoProto(name="y")], self.constants)
        opsets = [helper.make_opsetid("", 18)]
        self.model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
        onnx.save(self.model, path)
        return path
