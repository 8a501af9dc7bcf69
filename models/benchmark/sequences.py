"""Networks over tokens and sound."""

import numpy as np
import onnx

from models.benchmark.builder import Builder


def attention(b: Builder, x: str, tokens: int, width: int, heads: int) -> str:
    def projected(*perm: int) -> str:
        by_head = b.op("Reshape", b.linear(x, width, width), b.ints(1, tokens, heads, -1))
        return b.op("Transpose", by_head, perm=perm)

    scores = b.op("MatMul", projected(0, 2, 1, 3), projected(0, 2, 3, 1))
    shares = b.op("Softmax", b.op("Div", scores, b.constant((width // heads) ** 0.5)))
    mixed = b.op("Transpose", b.op("MatMul", shares, projected(0, 2, 1, 3)), perm=[0, 2, 1, 3])
    return b.linear(b.op("Reshape", mixed, b.ints(1, tokens, width)), width, width)


def gelu(b: Builder, x: str) -> str:
    gate = b.op("Add", b.op("Erf", b.op("Div", x, b.constant(2**0.5))), b.constant(1))
    return b.op("Mul", b.op("Mul", x, gate), b.constant(0.5))


def transformer(tokens: int = 128, width: int = 256, heads: int = 4) -> onnx.ModelProto:
    """Four encoder layers."""
    b = Builder(1, tokens, width)

    def add_and_norm(x: str, y: str) -> str:
        scale = b.constant(b.rng.uniform(0.5, 1.5, width))
        return b.op("LayerNormalization", b.op("Add", x, y), scale, b.weights([width]))

    x = b.input
    for _ in range(4):
        x = add_and_norm(x, attention(b, x, tokens, width, heads))
        x = add_and_norm(x, b.linear(gelu(b, b.linear(x, width, 4 * width)), 4 * width, width))
    return b.model(x)


def lstm(frames: int = 100, features: int = 40, hidden: int = 128) -> onnx.ModelProto:
    """Two layers, and a classifier on every frame."""
    b = Builder(frames, 1, features)
    x = b.input
    for inputs in (features, hidden):
        weights = [b.weights([1, 4 * hidden, size], size) for size in (inputs, hidden)]
        y = b.op("LSTM", x, *weights, b.weights([1, 8 * hidden]), hidden_size=hidden)
        x = b.op("Squeeze", y, b.ints(1))
    return b.model(b.linear(x, hidden, 32))


def log_mel(frame: int = 400, bands: int = 64, rate: int = 16000) -> onnx.ModelProto:
    """One second of sound, in frames 10 ms apart."""
    b = Builder(1, rate)
    padded = b.op("Pad", b.input, b.ints(0, frame // 2, 0, frame // 2), mode="reflect")
    window = b.constant(np.hanning(frame + 1)[:-1])
    hop, length = b.constant(rate // 100, np.int64), b.constant(frame, np.int64)
    spectrum = b.op("STFT", b.op("Unsqueeze", padded, b.ints(2)), hop, window, length, onesided=1)
    power = b.op("ReduceSum", b.op("Pow", spectrum, b.constant(2)), b.ints(-1), keepdims=0)
    mels = 2595 * np.log10(1 + np.linspace(0, rate / 2, frame // 2 + 1) / 700)
    centres, step = np.linspace(0, mels[-1], bands + 2, retstep=True)
    triangles = np.maximum(0, 1 - abs(mels[:, None] - centres[1:-1]) / step)
    energy = b.op("MatMul", power, b.constant(triangles))
    return b.model(b.op("Log", b.op("Add", energy, b.constant(1e-6))))
