"""TensorFlow Lite models of any size, for measuring how the compiler scales."""

from pathlib import Path

import numpy as np

from tools.converters.tflite_file import Graph, Tensor

SCALES = {"float32": None, "int8": 0.05}


class Maker:
    def __init__(self, dtype: str, shape: list[int]) -> None:
        self.graph, self.rng = Graph(), np.random.default_rng(0)
        self.x = self.graph.input(np.zeros(shape, dtype), SCALES[dtype])

    def conv(self, x: Tensor, taps: int) -> Tensor:
        g, channels = self.graph, x.shape[-1]
        shape = (channels, taps, taps, channels)
        if x.scale is None:
            weights = g.constant(self.rng.random(shape, np.float32) - np.float32(0.5))
            bias = g.constant(self.rng.random(channels, np.float32))
        else:
            scales = self.rng.uniform(0.001, 0.002, channels)
            weights = g.constant(self.rng.integers(-127, 128, shape, np.int8), scales)
            bias = g.constant(self.rng.integers(-99, 99, channels, np.int32), scales * x.scale)
        return g.add("CONV_2D", [x, weights, bias], g.like(x), "Conv2D", stride_h=1, stride_w=1)

    def save(self, path: Path, output: Tensor) -> Path:
        self.graph.give(output)
        path.write_bytes(self.graph.packed())
        return path


def with_nodes(path: Path, nodes: int, dtype: str) -> Path:
    """Residual blocks of two convolutions."""
    m = Maker(dtype, [1, 4, 8, 8])
    x = m.x
    for _ in range(nodes // 3):
        x = m.graph.add("ADD", [m.conv(m.conv(x, 3), 1), x], m.graph.like(x), "Add")
    return m.save(path, x)


def with_weights(path: Path, megabytes: int) -> Path:
    """Ten float convolutions."""
    m = Maker("float32", [1, 14, 14, round((megabytes * 1e6 / 4 / 10 / 9) ** 0.5)])
    x = m.x
    for _ in range(10):
        x = m.conv(x, 3)
    return m.save(path, x)
