"""Families of single quantized layers. Each function adds its family to a Network."""

import numpy as np

from tests.quantized.networks import Quantized


def random_window(net, rank=2):
    pick = net.rng.integers
    taps, dilations = pick(1, 5, rank), pick(1, 3, rank)
    size = (taps - 1) * dilations + pick(1, 8, rank)
    attrs = {"strides": pick(1, 4, rank), "dilations": dilations, "pads": pick(0, 3, 2 * rank)}
    return size.tolist(), taps.tolist(), {name: x.tolist() for name, x in attrs.items()}


def convolutions(net):
    for inputs, outputs, group in [(1, 5, 1), (3, 16, 1), (13, 27, 1), (6, 9, 3), (4, 8, 4)]:
        size, taps, attrs = random_window(net)
        x = net.input(net.rng.integers(1, 3), inputs, *size)
        net.output(net.conv(x, inputs, outputs, taps, group=group, **attrs))
    net.output(net.conv(net.input(1, 8, 5, 3), 8, 18, [1, 1]))
    net.output(net.conv(net.input(1, 32, 5, 5), 32, 8, [1, 1], strides=[2, 2]))
    net.output(net.conv(net.input(1, 3, 9, 9), 3, 8, [3, 3], strides=[2, 2]))
    net.output(net.conv(net.input(1, 52, 4, 4), 52, 6, [3, 3], zeros=True, pads=[1] * 4))
    net.output(net.conv(net.input(2, 8, 5, 32), 8, 16, [3, 3], pads=[1] * 4))
    net.output(net.conv(net.input(1, 12, 28), 12, 9, [5], zeros=True))
    net.output(net.conv(net.input(2, 5, 11), 5, 7, [3], pads=[2, 0]))


def winograd(net):
    """Wide enough for Winograd to be chosen, with every kind of remainder."""
    net.output(net.conv(net.input(2, 37, 9, 12), 37, 43, [3, 3], pads=[1, 2, 0, 1]))
    net.output(net.conv(net.input(1, 32, 13, 14), 32, 16, [3, 3], zeros=True))
    x = net.input(1, 48, 8, 7)
    y = net.quantize(net.conv(x, 48, 48, [3, 3], pads=[1] * 4), 0.03)
    net.output(net.node("Relu", net.node("Add", x, y)), scale=0.04)


def wide_layers(net):
    """Enough channels and pixels for several vectors, blocks and chunks, with remainders."""
    net.output(net.conv(net.input(1, 70, 23, 21), 70, 150, [1, 1]))
    net.output(net.conv(net.input(1, 1024, 2, 3), 1024, 17, [2, 2], pads=[1, 0, 0, 0]))
    net.output(net.conv(net.input(2, 48, 15, 30), 48, 96, [3, 3], group=2, strides=[2, 1]))
    net.output(net.conv(net.input(1, 24, 7, 7), 24, 24, [3, 3], group=6, pads=[1] * 4))
    net.output(net.conv(net.input(2, 160, 300), 160, 20, [3], dilations=[100], pads=[200, 0]))
    net.output(net.conv(net.input(1, 3, 20, 11), 3, 20, [5, 5], zeros=True, strides=[2, 2]))
    for channels, size, taps, stride in [(200, 41, 5, 1), (24, 9, 5, 2), (72, 6, 7, 1)]:
        attrs = {"group": channels, "pads": [taps // 2] * 4, "strides": [stride] * 2}
        x = net.input(1, channels, 5, size)
        net.output(net.conv(x, channels, channels, [taps, taps], **attrs))


def depthwise(net):
    for channels in (3, 8, 21, 40):
        size, taps, attrs = random_window(net)
        x = net.input(net.rng.integers(1, 3), channels, *size)
        zeros = channels == 21
        net.output(net.conv(x, channels, channels, taps, zeros, group=channels, **attrs))
    y = net.conv(net.input(1, 132, 4, 5), 132, 132, [3, 3], group=132, pads=[1] * 4)
    net.output(net.node("Relu", y))


def fully_connected(net):
    net.output(net.dense(net.input(1, 131), 131, 75))
    net.output(net.dense(net.input(2, 7, 16), 16, 3, zeros=True, per_channel=False))
    bounds = net.constant(-0.5, np.float32), net.constant(1, np.float32)
    net.output(net.node("Clip", net.dense(net.input(3, 1), 1, 9), *bounds))
    # An output step finer than a sum's, which takes a shift.
    net.output(net.dense(net.input(5, 2, scale=40.0), 2, 4), scale=0.3)
    values = net.integers([6, 10], np.int8)
    net.output(net.node("Gemm", net.input(2, 10), net.weights(values, 0, 10), transB=1))


def rearranged_layers(net):
    y = net.node("Transpose", net.conv(net.input(1, 4, 5, 5), 4, 6, [3, 3]), perm=[0, 2, 3, 1])
    net.output(net.node("Add", y, net.bias(6)))
    scales = net.constant(net.rng.uniform(-2, 2, [6, 1, 1]), np.float32)
    net.output(net.node("Mul", net.conv(net.input(1, 4, 3, 3), 4, 6, [1, 1]), scales))
    statistics = [net.constant(net.rng.uniform(0.5, 2, 5), np.float32) for _ in range(4)]
    net.output(net.node("Relu", net.node("BatchNormalization", net.input(1, 5, 3, 4), *statistics)))
    weights = net.weights(net.integers([5, 3, 3, 3], np.int8), 1, 12)
    x = net.input(1, 5, 4, 3)
    net.output(net.node("ConvTranspose", x, weights, net.bias(3), strides=[2, 2], pads=[1] * 4))
    x = net.input(1, 3, 4, 4)
    padded = net.node("Pad", x, net.constant([0, 0, 1, 2, 0, 0, 2, 1]))
    net.output(net.conv(padded, 3, 4, [3, 3]))


def residuals(net):
    """The add is no coarser than its convolution, so a step there is at most a step here."""
    for channels, group in [(16, 1), (11, 1), (13, 13)]:
        x = net.input(1, channels, 4, 5)
        y = net.quantize(net.conv(x, channels, channels, [3, 3], group=group, pads=[1] * 4), 0.03)
        net.output(net.node("Relu", net.node("Add", x, y)), scale=0.04)


def arithmetic(net):
    shapes = [(2, 19, 3), (2, 19, 3)], [(2, 3, 4, 9), (2, 1, 1, 9)], [(5, 1), (1, 7)]
    for first, second in shapes:
        net.output(net.node("Add", net.input(*first), net.input(*second)))
        net.output(net.node("Mul", net.input(*second), net.input(*first)))
    net.output(net.node("Sub", net.input(37), net.input(37)))
    offsets = Quantized(net.constant(net.integers([6])), 0.01, net.zero())
    net.output(net.node("Add", net.input(4, 6), offsets))


def tables(net):
    for op in ("HardSwish", "HardSigmoid", "Sigmoid", "Tanh", "Gelu", "LeakyRelu", "Identity"):
        net.output(net.node(op, net.input(257)), scale=0.01)
    x = net.input(3, 50)
    net.output(net.node("Mul", x, net.node("Tanh", net.node("Softplus", x))))


def movement(net):
    net.output(net.node("Concat", net.input(2, 3, 4), net.input(2, 5, 4), axis=1))
    fill = net.constant(0.7, np.float32)
    net.output(net.node("Pad", net.input(3, 4), net.constant([1, 0, 2, 3]), fill))
    scales = net.constant([1, 1, 2, 3], np.float32)
    net.output(net.node("Resize", net.input(1, 3, 4, 2), "", scales))


def pools(net):
    for channels, op, attrs in [
        (3, "MaxPool", {"pads": [1, 0, 1, 1]}),
        (37, "MaxPool", {"strides": [2, 1]}),
        (9, "AveragePool", {"pads": [1, 1, 0, 1]}),
        (8, "AveragePool", {"pads": [1, 1, 0, 1], "count_include_pad": 1}),
        (5, "AveragePool", {"pads": [1] * 4, "count_include_pad": 1, "ceil_mode": 1}),
    ]:
        attrs = {"strides": [2, 2], "kernel_shape": [3, 2], **attrs}
        net.output(net.node(op, net.input(2, channels, 6, 5), **attrs))
    net.output(net.node("GlobalAveragePool", net.input(1, 45, 7, 7)), scale=0.01)
    net.output(net.node("ReduceMean", net.input(3, 4, 5), net.constant([0, 2])))


def resizes(net):
    for mode, scales in [("linear", [2, 2]), ("linear", [1, 1.7]), ("cubic", [1.5, 0.8])]:
        factors = net.constant([1, 1, *scales], np.float32)
        net.output(net.node("Resize", net.input(2, 11, 4, 5), "", factors, mode=mode), scale=0.04)


def softmaxes(net):
    net.output(net.node("Softmax", net.input(3, 12, scale=0.1)), 1 / 256, -128)
    net.output(net.node("Softmax", net.input(4, 150, scale=0.2)), 1 / 256, -128)
    net.output(net.node("Softmax", net.input(2, 64, scale=0.01)), 1e-4, -90)
    net.output(net.node("Softmax", net.input(2, 5, 3), axis=1), 0.003, -100)


def products_of_activations(net):
    for left, right in [((2, 3, 7, 12), (2, 3, 12, 9)), ((5, 33), (33, 70)), ((2, 1, 5), (5, 1))]:
        net.output(net.node("MatMul", net.input(*left), net.input(*right)), scale=0.3)
    keys = net.node("Transpose", net.input(6, 2, 8), perm=[1, 2, 0])
    queries = net.node("Transpose", net.input(4, 2, 8), perm=[1, 0, 2])
    net.output(net.node("MatMul", queries, keys), scale=0.2)


def norms(net):
    for shape in [(3, 48), (2, 2, 5), (1, 301)]:
        gain, bias = (net.constant(net.rng.uniform(-2, 2, shape[-1]), np.float32) for _ in range(2))
        net.output(net.node("LayerNormalization", net.input(*shape), gain, bias))
    x = net.real(net.input(4, 19))
    mean = net.node("ReduceMean", net.node("Mul", x, x), net.constant([-1]))
    root = net.node("Sqrt", net.node("Add", mean, net.constant(1e-3, np.float32)))
    net.output(net.node("Div", x, root))
    x = net.real(net.input(2, 7, 3))
    length = net.node("ReduceL2", x, net.constant([1]))
    net.output(
        net.node("Div", x, net.node("Max", length, net.constant(1e-12, np.float32))), 0.01, 0
    )


def four_bit_weights(net):
    def weights(shape, axis, low):
        values = net.rng.integers(low, low + 16, shape).astype(np.int8)
        return net.weights(values, axis, values.size / shape[axis] / 200)

    for rows, inputs, outputs, low in [(1, 131, 7, -8), (5, 64, 18, -15), (2, 43, 3, 0)]:
        net.output(net.node("MatMul", net.input(rows, inputs), weights([inputs, outputs], 1, low)))
    x = net.input(1, 14, 4, 5)
    net.output(net.node("Conv", x, weights([10, 7, 3, 3], 0, -8), group=2, pads=[1] * 4))


def separate_biases(net):
    """ONNX Runtime's quantizer puts a quantize between a MatMul and its Add."""
    for rows, channels in [(3, 21), (1, 16)]:
        weights = net.weights(net.integers([20, channels], np.int8), 1, 20)
        y = net.quantize(net.node("MatMul", net.input(2, rows, 20), weights), 0.02)
        bias = Quantized(net.constant(net.integers([channels])), 0.004, net.zero())
        net.output(net.node("Add", y, bias), scale=0.03)


def narrow_weights(net):
    """Quantizers leave out -128, and such weights can be folded."""
    for shape, axis, size in [
        ([9, 6, 3, 3], 0, (1, 6, 5, 5)),
        ([70, 6], 1, (1, 70)),
        ([21, 2], 1, (3, 21)),
    ]:
        weights = net.weights(np.maximum(net.integers(shape, np.int8), -127), axis, 50)
        net.output(net.node(["Conv", "MatMul"][axis], net.input(*size), weights))


# Release 0.1.0 left these in float, or gave them no kernel of their own.
SINCE_PACKING_2 = [
    products_of_activations,
    norms,
    four_bit_weights,
    separate_biases,
    narrow_weights,
]
FAMILIES = [
    convolutions,
    winograd,
    wide_layers,
    depthwise,
    fully_connected,
    rearranged_layers,
    residuals,
    arithmetic,
    tables,
    movement,
    pools,
    resizes,
    softmaxes,
]
