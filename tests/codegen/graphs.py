"""Builds IR text with seeded constants, for tests of generated code against the reference."""

from dataclasses import dataclass

import numpy as np

from tests.support import ingot

NUMPY = {"f32": "f4", "i8": "i1", "u8": "u1", "i32": "i4", "i64": "i8"}


@dataclass(frozen=True)
class Value:
    name: str
    shape: tuple
    dtype: str = "f32"

    def __str__(self):
        return self.name

    @property
    def type(self):
        return f"{self.dtype}{list(self.shape)}"


class Graph:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.inputs, self.lines, self.constants, self.outputs = [], [], [], []

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def between(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def input(self, *shape, dtype="f32"):
        self.inputs.append(Value(f"%in{len(self.inputs)}", shape, dtype))
        return self.inputs[-1]

    def constant(self, array, dtype="f32"):
        value = Value(f"@c{len(self.constants)}", np.shape(array), dtype)
        data = np.asarray(array, NUMPY[dtype]).tobytes().hex()
        self.constants.append(f'{value} : {value.type} = hex "{data}"')
        return value

    def weights(self, *shape, scale=1.0):
        return self.constant(self.rng.normal(0, scale, shape))

    def op(self, name, *operands, shape=None, dtype=None, attrs=None, **more):
        first = operands[0]
        shape = first.shape if shape is None else tuple(int(size) for size in shape)
        result = Value(f"%v{len(self.lines)}", shape, dtype or first.dtype)
        listed = ", ".join(f"{key} = {value}" for key, value in ((attrs or {}) | more).items())
        arguments = ", ".join(map(str, operands))
        self.lines.append(f"{result} = {name}({arguments}) {{{listed}}} : {result.type}")
        return result

    def reshape(self, x, *shape):
        return self.op("reshape", x, shape=shape, attrs={"shape": list(shape)})

    def transpose(self, x, perm):
        return self.op("transpose", x, shape=[x.shape[axis] for axis in perm], perm=list(perm))

    def concat(self, parts, axis):
        shape = list(parts[0].shape)
        shape[axis] = sum(part.shape[axis] for part in parts)
        return self.op("concat", *parts, shape=shape, axis=axis)

    def windowed(self, name, x, *more, taps, channels, strides, dilations, pads, **attrs):
        rank = len(taps)
        sizes = [
            (size + pads[i] + pads[i + rank] - (taps[i] - 1) * dilations[i] - 1) // strides[i] + 1
            for i, size in enumerate(x.shape[1:-1])
        ]
        attrs |= {"strides": strides, "dilations": dilations, "pads": pads, "channels_last": 1}
        return self.op(name, x, *more, shape=[x.shape[0], *sizes, channels], attrs=attrs)

    def conv(self, x, channels, window, groups=1, weights=None):
        shape = (channels, x.shape[-1] // groups, *window["taps"])
        w = weights(*shape) if weights else self.weights(*shape, scale=np.prod(shape[1:]) ** -0.5)
        y = self.windowed("conv", x, w, channels=channels, groups=groups, **window)
        return self.op("bias_add", y, self.weights(channels), axis=len(y.shape) - 1)

    def pool(self, x, kind, window, **attrs):
        attrs |= {"kind": kind, "window": window["taps"]}
        return self.windowed("pool", x, channels=x.shape[-1], **window, **attrs)

    def random_window(self, sizes, most_taps=5, overhang=0):
        """Fits `sizes`. With no overhang, no window lies wholly in the padding."""
        axes = []
        for size in sizes:
            while True:
                taps, dilation = self.between(1, most_taps), self.pick(1, 1, 1, 2, 3)
                span = (taps - 1) * dilation + 1
                pads = [self.between(0, span - 1 + overhang) for _ in "ab"]
                if size + sum(pads) >= span and (overhang or size >= dilation):
                    break
            axes.append((taps, self.pick(1, 1, 2, 3), dilation, *pads))
        taps, strides, dilations, before, after = map(list, zip(*axes, strict=True))
        return {"taps": taps, "strides": strides, "dilations": dilations, "pads": before + after}

    def save(self, path):
        inputs = ", ".join(f"{x} : {x.type}" for x in self.inputs)
        body = [*self.lines, f"return {', '.join(map(str, self.outputs))}"]
        path.write_text("\n".join([f"graph({inputs}) {{", *body, "}", *self.constants, ""]))
        return path

    def verify(self, folder, *flags):
        return ingot("verify", self.save(folder / "graph.ir"), "--tolerance", "2e-5", *flags)
