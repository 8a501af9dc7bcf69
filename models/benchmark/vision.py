"""Image classifiers at 224x224, with their batch norms folded."""

import onnx

from models.benchmark.builder import Builder


def pooled(b: Builder, x: str) -> str:
    return b.op("Flatten", b.op("GlobalAveragePool", x))


def resnet18() -> onnx.ModelProto:
    b = Builder(1, 3, 224, 224)
    x = b.op("Relu", b.conv(b.input, 3, 64, 7, 2))
    x = b.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    channels = 64
    for width in (64, 64, 128, 128, 256, 256, 512, 512):
        stride = width // channels
        y = b.conv(b.op("Relu", b.conv(x, channels, width, 3, stride)), width, width, 3)
        shortcut = x if stride == 1 else b.conv(x, channels, width, 1, stride)
        x, channels = b.op("Relu", b.op("Add", y, shortcut)), width
    return b.model(b.gemm(pooled(b, x), channels, 1000))


def activated(b: Builder, x: str, activation: str) -> str:
    if activation == "Relu6":
        return b.op("Clip", x, b.constant(0), b.constant(6))
    return b.op(activation, x)


def squeeze_excite(b: Builder, x: str, channels: int, squeezed: int) -> str:
    gate = b.op("Relu", b.conv(b.op("GlobalAveragePool", x), channels, squeezed))
    return b.op("Mul", b.op("HardSigmoid", b.conv(gate, squeezed, channels), alpha=1 / 6), x)


def inverted_residual(
    b: Builder,
    x: str,
    widths: tuple[int, int, int],
    stride: int,
    activation: str = "Relu6",
    taps: int = 3,
    squeezed: int = 0,
) -> str:
    inputs, wide, outputs = widths
    y = x if wide == inputs else activated(b, b.conv(x, inputs, wide), activation)
    y = activated(b, b.conv(y, wide, wide, taps, stride, groups=wide), activation)
    y = b.conv(squeeze_excite(b, y, wide, squeezed) if squeezed else y, wide, outputs)
    return b.op("Add", x, y) if stride == 1 and inputs == outputs else y


def mobilenet_v2() -> onnx.ModelProto:
    b = Builder(1, 3, 224, 224)
    x = activated(b, b.conv(b.input, 3, 32, 3, 2), "Relu6")
    x, channels = inverted_residual(b, x, (32, 32, 16), 1), 16
    stages = [(24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)]
    for width, blocks, stride in stages:
        for block in range(blocks):
            x = inverted_residual(b, x, (channels, 6 * channels, width), 1 if block else stride)
            channels = width
    x = activated(b, b.conv(x, channels, 1280), "Relu6")
    return b.model(b.gemm(pooled(b, x), 1280, 1000))


# Taps, expanded and output channels, stride, activation, and the width of the squeeze-excite.
MOBILENET_V3_LARGE = [
    (3, 16, 16, 1, "Relu", 0),
    (3, 64, 24, 2, "Relu", 0),
    (3, 72, 24, 1, "Relu", 0),
    (5, 72, 40, 2, "Relu", 24),
    (5, 120, 40, 1, "Relu", 32),
    (5, 120, 40, 1, "Relu", 32),
    (3, 240, 80, 2, "HardSwish", 0),
    (3, 200, 80, 1, "HardSwish", 0),
    (3, 184, 80, 1, "HardSwish", 0),
    (3, 184, 80, 1, "HardSwish", 0),
    (3, 480, 112, 1, "HardSwish", 120),
    (3, 672, 112, 1, "HardSwish", 168),
    (5, 672, 160, 2, "HardSwish", 168),
    (5, 960, 160, 1, "HardSwish", 240),
    (5, 960, 160, 1, "HardSwish", 240),
]


def mobilenet_v3() -> onnx.ModelProto:
    b = Builder(1, 3, 224, 224)
    x, channels = b.op("HardSwish", b.conv(b.input, 3, 16, 3, 2)), 16
    for taps, wide, width, stride, activation, squeezed in MOBILENET_V3_LARGE:
        x = inverted_residual(b, x, (channels, wide, width), stride, activation, taps, squeezed)
        channels = width
    x = pooled(b, b.op("HardSwish", b.conv(x, channels, 960)))
    return b.model(b.gemm(b.op("HardSwish", b.gemm(x, 960, 1280)), 1280, 1000))
