"""Each function adds a node that computes, with random attributes, to a RandomGraph."""

import numpy as np

from tests.onnx.random_graph import maker


def broadcastable(g, shape):
    return [g.choice(size, size, 1) for size in shape[g.number(0, len(shape)) :]]


@maker
def smooth_unary(g):
    names = (
        "Abs Neg Relu Sigmoid Tanh Erf Softplus Softsign Selu HardSwish Mish Gelu Sin Atan Asinh"
    )
    g.add(g.choice(*names.split()), g.tensor(0))
    g.add(g.choice("LeakyRelu", "Elu", "Celu", "HardSigmoid"), g.tensor(0), alpha=g.maybe(0.3))


@maker
def jumping_unary(g):
    g.add(
        g.choice("Floor", "Ceil", "Round", "Sign", "Shrink", "ThresholdedRelu", "Hardmax"),
        g.fresh(),
    )
    g.add("Cast", g.fresh(0), to=g.choice(1, 3, 5, 6, 7, 9, 10, 11))


@maker
def binary(g):
    x = g.tensor(0)
    operands = [x, g.weights(*broadcastable(g, x.shape))]
    g.add(g.choice("Add", "Sub", "Mul", "Min", "Max", "Mean", "Sum"), *operands[:: g.choice(1, -1)])
    g.add("PRelu", *operands)


@maker
def comparison(g):
    x = g.fresh()
    y = g.values(broadcastable(g, x.shape))
    g.add(g.choice("Less", "Greater", "LessOrEqual", "GreaterOrEqual", "Equal"), x, g.either(y))
    g.add("Where", g.either(g.values(broadcastable(g, x.shape)) > 0), x, y)
    divisor = np.where(np.abs(y) < 0.5, 2, y).astype(y.dtype)
    g.add("Mod", x, divisor, fmod=g.number(0, 1))
    g.add("Div", x, g.either(divisor))


@maker
def clip(g):
    low, high = (g.maybe(np.array(bound, g.dtype)) for bound in (-1, 2))
    if g.opset < 11:
        g.add("Clip", g.tensor(), min=g.maybe(-0.5), max=g.maybe(0.7))
    else:
        g.add("Clip", g.tensor(), low, high)


def window(g, rank, pool=False):
    taps = g.numbers(rank, 1, 3)
    attributes = {"kernel_shape": taps, "strides": g.maybe(g.numbers(rank, 1, 3))}
    attributes["auto_pad"] = g.choice(None, None, None, "VALID", "SAME_UPPER", "SAME_LOWER")
    if attributes["auto_pad"] is None:
        attributes["pads"] = [g.number(0, size - 1 if pool else 3) for size in taps * 2]
        attributes["dilations"] = g.maybe(g.numbers(rank, 1, 2))
    elif attributes["strides"]:
        # With a stride above the window, ONNX Runtime pads by a negative amount.
        attributes["strides"] = list(map(min, attributes["strides"], taps))
    return attributes


def holds_window(x, attributes):
    dilations = attributes.get("dilations") or [1] * (x.rank - 2)
    spans = [(t - 1) * d + 1 for t, d in zip(attributes["kernel_shape"], dilations, strict=True)]
    return all(size >= span for size, span in zip(x.shape[2:], spans, strict=True))


def image(g, low=3, high=5):
    """Only the batch may be empty: ONNX Runtime hangs on an empty spatial axis."""
    x = g.tensor(low, high)
    return x if 0 not in x.shape[1:] else g.input(g.values([0, *(n or 4 for n in x.shape[1:])]))


def groups_of(g, channels):
    return g.choice(1, *(n for n in range(1, channels + 1) if channels % n == 0))


@maker
def convolution(g):
    x = image(g)
    attributes, groups = window(g, x.rank - 2), groups_of(g, x.shape[1])
    filters = groups * g.number(1, 3)
    weights = g.weights(filters, x.shape[1] // groups, *attributes["kernel_shape"])
    g.add("Conv", x, weights, g.maybe(g.weights(filters)), group=groups, **attributes)


@maker
def transposed_convolution(g):
    x = image(g)
    attributes, groups = window(g, x.rank - 2, pool=True), groups_of(g, x.shape[1])
    strides, filters = attributes["strides"] or [1] * (x.rank - 2), g.number(1, 3)
    if attributes["auto_pad"] is None:
        attributes["output_padding"] = [g.number(0, stride - 1) for stride in strides]
    if attributes["auto_pad"] is None and g.number(0, 3) == 0:
        del attributes["pads"]
        attributes["output_shape"] = [
            (n - 1) * s + 1 for n, s in zip(x.shape[2:], strides, strict=True)
        ]
    weights = g.weights(x.shape[1], filters, *attributes["kernel_shape"])
    g.add(
        "ConvTranspose",
        x,
        weights,
        g.maybe(g.weights(filters * groups)),
        group=groups,
        **attributes,
    )


@maker
def pooling(g):
    op = g.choice("MaxPool", "AveragePool", "LpPool", "indices")
    x = g.fresh(3, 5) if op == "indices" and not g.empty else image(g)
    attributes = window(g, x.rank - 2, pool=True) | {"ceil_mode": g.maybe(1)}
    if op == "AveragePool":
        attributes["count_include_pad"] = g.number(0, 1)
    if op == "indices":
        op, attributes = "MaxPool", attributes | {"outputs": 2, "storage_order": g.number(0, 1)}
    if holds_window(x, attributes):
        g.add(op, x, **attributes)
    g.add(g.choice("GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool"), image(g))


@maker
def resize(g):
    x, mode = image(g, 4, 4), g.choice("nearest", "linear", "cubic")
    scales = np.array([1, 1, g.choice(0.5, 0.75, 1.5, 2), g.choice(0.6, 1.25, 3)], np.float32)
    if tuple((x.shape * scales).astype(int)) == x.shape:  # ONNX Runtime would ignore the scales.
        return None
    if g.opset < 11:
        return g.add(
            "Upsample" if g.opset < 10 else "Resize", x, scales, mode=g.choice("nearest", "linear")
        )
    places = g.choice(
        "half_pixel",
        "half_pixel_symmetric",
        "pytorch_half_pixel",
        "asymmetric",
        "align_corners",
        "tf_crop_and_resize",
    )
    # The centre is then an exact tie, which ONNX Runtime breaks by its rounding errors.
    if places == "half_pixel_symmetric" and (g.opset < 19 or mode == "nearest"):
        places = "half_pixel"
    attributes = {"mode": mode, "coordinate_transformation_mode": places}
    if mode == "nearest":
        attributes["nearest_mode"] = g.choice(
            "floor", "ceil", "round_prefer_floor", "round_prefer_ceil"
        )
    elif mode == "cubic":
        attributes |= {"exclude_outside": g.number(0, 1), "cubic_coeff_a": g.maybe(-0.5)}
    sizes = [*x.shape[:2], x.shape[2] + g.number(1, 5), g.number(2, 12)]
    roi = np.array([0, 0, 0.13, -0.21, 1, 1, 0.83, 1.17] if "crop" in places else [], np.float32)
    # Where a scale gives a fractional length, ONNX Runtime aligns corners unlike ONNX's tests.
    if places in ("align_corners", "tf_crop_and_resize") or g.number(0, 1):
        return g.add("Resize", x, roi, np.zeros(0, np.float32), sizes, **attributes)
    return g.add("Resize", x, roi, scales, **attributes) if min(x.shape[2:]) > 2 else None


@maker
def matrix_products(g):
    x = g.tensor()
    batch = broadcastable(g, x.shape[:-2])
    g.add("MatMul", x, g.weights(*g.choice([x.shape[-1]], [*batch, x.shape[-1], g.number(1, 9)])))
    a, flip_a, flip_b = g.tensor(2, 2), g.number(0, 1), g.number(0, 1)
    (rows, depth), columns = a.shape[:: -1 if flip_a else 1], g.number(1, 9)
    b = g.weights(*(depth, columns)[:: -1 if flip_b else 1])
    bias = g.weights(*broadcastable(g, (rows, columns)))
    g.add(
        "Gemm",
        a,
        b,
        g.maybe(bias),
        transA=flip_a,
        transB=flip_b,
        alpha=g.maybe(0.5),
        beta=g.maybe(2.0),
    )


@maker
def einsum(g):
    sizes = dict(zip("abcde", g.shape(5), strict=True))
    terms = [
        "".join(g.rng.choice(list(sizes), g.number(1, 3), replace=False))
        for _ in range(g.number(1, 3))
    ]
    result = "".join(c for c in g.rng.permutation(sorted(set("".join(terms)))) if g.number(0, 1))
    operands = [g.input(g.values([sizes[c] for c in term])) for term in terms]
    g.add(
        "Einsum", *operands, equation=",".join(terms) + g.choice("", f"->{result}", f"->{result}")
    )


@maker
def reductions(g):
    op = "Reduce" + g.choice("Sum", "Mean", "Max", "Min", "L1", "L2", "SumSquare")
    op = g.choice(op, op, op, "ReduceLogSumExp") if g.dtype.kind == "f" else op
    x = g.fresh() if op in ("ReduceSum", "ReduceMean") else g.tensor()
    # ONNX Runtime mishandles negative axes of an empty tensor.
    axes = [axis % x.rank if g.empty else axis for axis in g.axes(x.rank)]
    if x.value.size or op != "ReduceMean":
        g.add_with_list(
            op,
            x,
            "axes",
            g.maybe(axes),
            13 if op == "ReduceSum" else 18,
            keepdims=g.number(0, 1),
        )
    x = g.fresh()
    if x.value.size:
        g.add(
            g.choice("ArgMax", "ArgMin"),
            x,
            axis=g.axis(x.rank),
            keepdims=g.number(0, 1),
            select_last_index=g.maybe(1),
        )


@maker
def along_an_axis(g):
    x = g.tensor()
    g.add(g.choice("Softmax", "LogSoftmax"), x, axis=g.axis(x.rank))
    g.add("CumSum", x, np.array(g.axis(x.rank)), exclusive=g.number(0, 1), reverse=g.number(0, 1))
    x = g.fresh()
    axis = g.axis(x.rank)
    if x.value.size == 0:  # ONNX Runtime divides by zero.
        return
    g.add("TopK", x, [g.number(0, x.shape[axis])], axis=axis, largest=g.maybe(0), outputs=2)
    g.add("LpNormalization", x, axis=axis, p=g.number(1, 2))


@maker
def normalization(g):
    x = g.tensor(3, 5)
    per_channel = [g.weights(x.shape[1]) for _ in range(3)]
    g.add(
        "BatchNormalization",
        x,
        *per_channel,
        np.abs(g.values(x.shape[1])) + 1,
        epsilon=g.maybe(0.1),
    )
    g.add("InstanceNormalization", x, *per_channel[:2], epsilon=0.1)
    g.add("LRN", x, size=g.choice(1, 3, 5), alpha=0.2, beta=g.maybe(0.5))
    axis = g.axis(x.rank)
    scale, bias = g.weights(*x.shape[axis:]), g.maybe(g.weights(*x.shape[axis:]))
    if g.opset >= 17:
        g.add("LayerNormalization", x, scale, bias, axis=axis, epsilon=0.1, outputs=g.choice(1, 3))


@maker
def recurrence(g):
    op, gates, functions = g.choice(("RNN", 1, 1), ("GRU", 3, 2), ("LSTM", 4, 3))
    x, hidden, way = g.tensor(3, 3), g.number(1, 9), g.choice("forward", "reverse", "bidirectional")
    (steps, batch, width), count = x.shape, 1 + (way == "bidirectional")
    if x.value.size == 0:
        return
    operands = [g.either(g.values((count, gates * hidden, size)) / 3) for size in (width, hidden)]
    operands.append(g.maybe(g.weights(count, 2 * gates * hidden)))
    operands.append(g.maybe(g.either(np.array(g.numbers(batch, 1, steps), np.int32))))
    operands.append(g.maybe(g.weights(count, batch, hidden)))
    attributes = {"hidden_size": hidden, "direction": way, "clip": g.maybe(1.5)}
    attributes["activations"] = g.maybe(
        [g.choice("Sigmoid", "Tanh", "Softsign") for _ in range(functions * count)]
    )
    if op == "GRU":
        attributes["linear_before_reset"] = g.number(0, 1)
    if op == "LSTM":
        operands += [
            g.maybe(g.weights(count, batch, hidden)),
            g.maybe(g.weights(count, 3 * hidden)),
        ]
        attributes["input_forget"] = g.maybe(1)
    g.add(op, x, *operands, outputs=2 + (op == "LSTM"), **attributes)


@maker
def sampling(g):
    x = g.tensor(4, 5)
    if min(x.shape[2:]) < 2 or x.value.size == 0:
        return
    grid = g.input(g.values([x.shape[0], *g.numbers(x.rank - 2, 1, 4), x.rank - 2]))
    mode = g.choice("linear", "nearest", "cubic")
    g.add(
        "GridSample",
        x,
        grid,
        mode=mode if g.opset >= 20 or mode == "nearest" else "bi" + mode,
        padding_mode=g.choice("zeros", "border", "reflection"),
        align_corners=g.number(0, 1),
    )
    boxes = np.abs(g.values((3, 2, 2)) * 3).cumsum(1).reshape(3, 4).astype(g.dtype)
    g.add(
        "RoiAlign",
        x,
        g.input(boxes),
        g.either(np.array(g.numbers(3, 0, x.shape[0] - 1))),
        mode=g.choice("avg", "max"),
        output_height=2,
        output_width=3,
        sampling_ratio=g.number(0, 2),
        spatial_scale=g.maybe(0.7),
        coordinate_transformation_mode=g.maybe("output_half_pixel"),
    )
