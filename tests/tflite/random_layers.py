"""Random uses of the operators that sum: products, pools, norms, reductions and resizing."""

import numpy as np

from tests.tflite.drawing import case

ALL = "float32 int8 int16"
SAME, VALID = 0, 1


def channels(g):
    return g.choice(g.count(1, 5), g.count(6, 35), 8, 16, 32)


def window(g, taps, dilates=True):
    """The options, the input's spatial sizes, and the result's."""
    options, sizes, results = {"padding": g.choice(SAME, VALID)}, [], []
    for axis, count in zip("dhw"[-len(taps) :], taps, strict=True):
        stride = options[f"stride_{axis}"] = g.choice(1, 1, 2, 3)
        dilation = g.choice(1, 1, 1, 2) if dilates else 1
        options |= {f"dilation_{axis}_factor": dilation} if dilates else {}
        reach = (count - 1) * dilation
        sizes.append(reach + g.count(1, 18 // len(taps)))
        results.append(-((reach * options["padding"] - sizes[-1]) // stride))
    return options, sizes, results


def sum_size(g, x, weights, count):
    return g.size_of(x) * g.size_of(weights) * count**0.5 * g.choice(1, 1, 1, 1 / 64)


@case("CONV_2D DEPTHWISE_CONV_2D", ALL, litert="uint8 hybrid")
def conv(g):
    taps = g.choice([1, 1], [3, 3], [3, 3], g.shape(2, 2, 5))
    options, sizes, results = window(g, taps)
    x = g.x([g.choice(1, 1, 2), *sizes, depth := channels(g)])
    if g.op == "CONV_2D":
        groups = 2 if depth % 2 == 0 and not g.is_micro and g.count(0, 5) == 0 else 1
        weights = g.weights([count := groups * channels(g), *taps, depth // groups], 0)
    else:
        options["depth_multiplier"], depth = g.choice(1, 1, 1, 2), 1
        weights = g.weights([1, *taps, count := x.shape[-1] * options["depth_multiplier"]], 3)
    y = g.y([x.shape[0], *results, count], sum_size(g, x, weights, depth * np.prod(taps)))
    name = "Conv2D" if g.op == "CONV_2D" else "DepthwiseConv2D"
    g.finish([x, weights, g.bias(count, x, weights)], y, name, **options, **g.activation())


@case("TRANSPOSE_CONV", ALL, litert="uint8 hybrid")
def transposed_conv(g):
    taps, count = g.shape(2, 2), channels(g)
    options, results, sizes = window(g, taps, dilates=False)
    x = g.x([1, *sizes, depth := channels(g)])
    weights = g.weights([count, *taps, depth], 0)
    y = g.y([1, *results, count], sum_size(g, x, weights, 2 * depth))
    inputs = [y.shape, weights, x, g.bias(count, x, weights)][: g.count(3, 4)]
    g.finish(inputs, y, "TransposeConv", **options, **g.activation())


@case("CONV_3D CONV_3D_TRANSPOSE", litert="float32")
def conv_3d(g):
    taps, few, many = g.shape(3, 3, 3), g.count(1, 4), g.count(1, 9)
    options, sizes, results = window(g, taps)
    weights = g.weights([*taps, few, many])
    if g.op == "CONV_3D":
        inputs = [g.x([1, *sizes, few]), weights, g.bias(many, None, weights)]
    else:
        inputs = [[1, *sizes, few], weights, g.x([1, *results, many]), g.bias(few, None, weights)]
    g.finish(inputs, g.y([]), "Conv3D", **options, **g.activation())


@case("FULLY_CONNECTED", ALL, litert="uint8 hybrid")
def fully_connected(g):
    x = g.x([*g.shape(1, 2, 4), depth := g.choice(channels(g), g.count(40, 300))])
    weights = g.weights([count := channels(g), depth], 0 if g.type in ("int8", "hybrid") else None)
    keeps = g.flag()
    rows = x.shape[:-1] if keeps else [int(np.prod(x.shape[:-1]))]
    y = g.y([*rows, count], sum_size(g, x, weights, depth))
    bias = g.choice(None, *2 * [g.bias(count, x, weights)])
    g.finish([x, weights, bias], y, "FullyConnected", keep_num_dims=keeps, **g.activation())


@case("BATCH_MATMUL", ALL)
def batch_matmul(g):
    batch, (rows, depth, columns) = g.shape(0, 2, 3), g.shape(3, 3, 12)
    adjoint = {"adj_x": g.flag(), "adj_y": g.flag()}
    x = g.x([*batch, *([depth, rows] if adjoint["adj_x"] else [rows, depth])])
    shape = [*g.choice(batch, []), *([columns, depth] if adjoint["adj_y"] else [depth, columns])]
    other = g.x(shape, make=g.choice(g.input, g.constant))
    y = g.y([*batch, rows, columns], g.size_of(x) * g.size_of(other) * depth**0.5)
    g.finish([x, other], y, "BatchMatMul", **adjoint)


@case("AVERAGE_POOL_2D MAX_POOL_2D", ALL, litert="uint8")
@case("L2_POOL_2D", "float32")
def pool(g):
    options, sizes, results = window(g, taps := g.shape(2, 2, 5), dilates=False)
    if g.count(0, 3) == 0:
        taps, results, options["padding"] = sizes, [1, 1], VALID
    x = g.x([g.choice(1, 1, 2), *sizes, channels(g)])
    options |= {"filter_height": taps[0], "filter_width": taps[1], **g.activation()}
    g.finish([x], g.like(x, [x.shape[0], *results, x.shape[-1]]), "Pool2D", **options)


@case("MEAN", ALL, litert="uint8")
@case("SUM", "float32", litert="uint8 int32", micro="int8 int16")
@case("REDUCE_MAX", "float32 int8", litert="uint8 int16")
@case("REDUCE_MIN", "float32 int8", litert="uint8 int16")
@case("REDUCE_PROD", litert="float32")
@case("REDUCE_ALL REDUCE_ANY", litert="bool")
def reduction(g):
    x = g.x(g.choice(g.shape(), [1, *g.shape(2, 2, 8), channels(g)]))
    if g.op == "REDUCE_PROD":
        x.data = 1 + x.data / 8
    rank, keeps = len(x.shape), g.flag()
    axes = [1, 2] if rank == 4 and g.flag() else sorted({g.count(0, rank - 1) for _ in range(2)})
    shape = list(np.zeros(x.shape).sum(tuple(axes), keepdims=keeps).shape)
    size = g.size_of(x) * (4 if g.op == "SUM" else 1)
    y = g.y(shape, size) if g.op in ("MEAN", "SUM") and g.count(0, 3) else g.like(x, shape)
    g.finish([x, axes], y, "Reducer", keep_dims=keeps)


@case("CUMSUM", "float32", litert="int32", micro="int8")
def cumsum(g):
    x = g.x()
    y, axis = g.y(x.shape, 3 * g.size_of(x)), g.count(0, len(x.shape) - 1)
    g.finish([x, axis], y, "Cumsum", exclusive=g.flag(), reverse=g.flag())


@case("SOFTMAX", ALL, litert="uint8")
def softmax(g):
    x = g.x([*g.shape(1, 2), g.choice(2, 10, g.count(1, 100))], g.about(8, 4))
    how = {"int8": (1 / 256, -128), "uint8": (1 / 256, 0), "int16": (1 / 32768, 0)}.get(g.type, ())
    y = g.tensor(g.dtype, x.shape, *how)
    if g.type == "int8" and g.count(0, 4) == 0:
        y = g.tensor("int16", x.shape, 1 / 65536, -32768)
    g.finish([x], y, "Softmax", beta=g.choice(1.0, 1.0, g.about(1)))


@case("LOG_SOFTMAX L2_NORMALIZATION", "float32 int8", litert="uint8")
def normalization(g):
    x = g.x([g.count(1, 5), g.count(2, 40)], g.about(4))
    scale, zero = (1 / 16, 127) if g.op == "LOG_SOFTMAX" else (1 / 128, 0)
    how = (scale, zero + 128 * (g.type == "uint8")) if g.is_quantized else ()
    g.finish([x], g.tensor(g.dtype, x.shape, *how), "L2Norm" if "L2" in g.op else None)


@case("LOCAL_RESPONSE_NORMALIZATION", litert="float32")
def local_response(g):
    """The window covers all: the reference's lacks its last element. See test_files.py."""
    x = g.x(g.shape(4, 4))
    fields = {"radius": 6, "bias": g.about(1), "alpha": g.about(1), "beta": 0.75}
    g.finish([x], g.like(x), "LocalResponseNormalization", **fields)


@case("RESIZE_BILINEAR", "float32 int8", litert="uint8 int16")
@case("RESIZE_NEAREST_NEIGHBOR", ALL, litert="uint8")
def resize(g):
    x = g.x([1, *g.shape(2, 2, 9), channels(g)])
    sizes = g.choice([2 * size for size in x.shape[1:3]], g.shape(2, 2, 20))
    how = g.choice({}, {"align_corners": True}, {"half_pixel_centers": not g.is_micro})
    y = g.like(x, [1, *sizes, x.shape[-1]])
    g.finish([x, sizes], y, g.op.title().replace("_", ""), **how)
