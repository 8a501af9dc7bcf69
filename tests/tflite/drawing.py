"""A graph of random layers, each with inputs and outputs of its own."""

import numpy as np

from tools.converters.tflite_file import Graph

QUANTIZED = "int8", "uint8", "int16"
# By operator: what adds one to a Drawing, and the types in which each reference is asked.
CASES = {}


def case(operators, both="", litert="", micro=""):
    def register(draw):
        for op in operators.split():
            types = {"tflite": f"{both} {litert}", "tflite-micro": f"{both} {micro}"}
            CASES.setdefault(op, []).append((draw, {k: v.split() for k, v in types.items()}))
        return draw

    return register


class Drawing(Graph):
    """`type` is that of the layer being drawn. "hybrid" is float32 with int8 weights, for which
    `dequantizes` gives floats: ingot does not round such a layer's input, as LiteRT does."""

    def __init__(self, seed, rounding="tflite", dequantizes=False):
        super().__init__()
        self.dequantizes = dequantizes
        self.rng, self.is_micro = np.random.default_rng(seed), rounding == "tflite-micro"
        self.op = self.type = None

    def draw(self, op, type, how):
        self.op, self.type = op, type
        how(self)

    @property
    def is_quantized(self):
        return self.type in QUANTIZED

    @property
    def dtype(self):
        return np.dtype("float32" if self.type == "hybrid" else self.type)

    def count(self, least, most):
        return int(self.rng.integers(least, most + 1))

    def choice(self, *options):
        return options[self.count(0, len(options) - 1)]

    def flag(self):
        return self.choice(False, True)

    def shape(self, least=1, most=4, largest=6):
        return [self.count(1, largest) for _ in range(self.count(least, most))]

    def about(self, size, spread=2):
        return size * spread ** self.rng.uniform(-1, 1)

    def scaling(self, size, dtype=None):
        """A scale and a zero point for numbers of about this size."""
        limits = np.iinfo(dtype or self.dtype)
        if limits.bits > 8:
            return self.about(size) / limits.max, 0
        zero = self.choice(limits.min, limits.min + 128, self.count(limits.min, limits.max))
        return self.about(size) / 128, zero

    def numbers(self, shape, dtype):
        if dtype.kind == "f":
            return self.rng.normal(size=shape).astype(dtype)
        if dtype.kind == "b":
            return np.asarray(self.rng.random(shape) < 0.5)
        low, high = (np.iinfo(dtype).min, np.iinfo(dtype).max) if dtype.itemsize < 4 else (-20, 20)
        return self.rng.integers(low, high + 1, shape).astype(dtype)

    def x(self, shape=None, size=None, like=None, least=None, make=None):
        """An input, or with `make` a constant. `least` is in steps above zero, for integers."""
        data = self.numbers(self.shape() if shape is None else shape, self.dtype)
        how = self.scaling(size or self.about(2, 4)) if self.is_quantized else (None, 0)
        how = (like.scale, like.zero) if like else how
        if least is not None and self.is_quantized:
            how = how[0], min(how[1], np.iinfo(self.dtype).max - 100)
            data = np.maximum(data, how[1] + least).astype(self.dtype)
        elif least is not None:
            data = np.asarray(np.abs(data) + self.dtype.type(least))
        return (make or self.input)(np.asarray(data), *how)

    def size_of(self, x):
        return (
            float(np.max(x.scale)) * 2 ** (8 * x.dtype.itemsize - 1) if x.scale is not None else 1
        )

    def y(self, shape, size=1):
        return self.tensor(self.dtype, shape, *(self.scaling(size) if self.is_quantized else ()))

    def weights(self, shape, axis=None, dtype=None):
        """With an axis, they may have a scale for each of its positions."""
        if self.type == "float32" or (self.type == "hybrid" and len(shape) == 1):
            return self.constant(self.numbers(shape, self.dtype) / 2)
        if self.type == "uint8":
            data = self.numbers(shape, self.dtype)
            return self.constant(data, self.about(1 / 128), self.count(90, 160))
        most = np.iinfo(dtype := dtype if dtype and self.is_quantized else "int8").max
        data = self.rng.integers(-most, most + 1, shape).astype(dtype)
        channels = shape[axis] if axis is not None and self.count(0, 3) else 1
        scales = [self.about(1 / most) for _ in range(channels)]
        if self.type == "hybrid" and self.dequantizes:
            return self.constant(
                (data.swapaxes(axis or 0, -1) * np.float32(scales)).swapaxes(axis or 0, -1)
            )
        return self.constant(data, scales, axis=axis or 0)

    def bias(self, count, x, weights):
        if not self.is_quantized:
            return self.constant(self.numbers([count], self.dtype))
        data = self.rng.integers(-128, 128, count) * 2 ** (8 * x.dtype.itemsize - 1)
        return self.constant(data.astype(f"int{32 * x.dtype.itemsize}"), x.scale * weights.scale)

    def activation(self):
        return {"fused_activation_function": self.choice(0, 0, 1, 2, 3)}

    def finish(self, inputs, outputs, *options, **fields):
        """Adds the layer's own operator, whose outputs are then the graph's."""
        self.add(self.op, inputs, outputs, *options, **fields)
        self.show(*(outputs if isinstance(outputs, list) else [outputs]))

    def show(self, *outputs):
        for y in outputs:
            y.table.name = f"{self.op} {self.type} {y.index}"
        self.give(*outputs)
