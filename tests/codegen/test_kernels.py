"""Each float kernel against the reference evaluator, on seeded odd shapes."""

import numpy as np
import pytest

from tests.codegen.graphs import Graph
from tests.support import UNOPTIMIZED, ingot
from tests.targets.machines import on_target

CHANNELS = (1, 2, 3, 5, 8, 11, 16, 19, 24, 33)


def image(g, channels, most=13):
    sizes = [g.between(1, most) for _ in range(g.pick(1, 2, 2, 2))]
    return g.input(g.pick(1, 1, 2), *sizes, channels)


def with_epilogue(g, x):
    choice = g.between(0, 4)
    if choice == 0:
        return g.op("relu", g.op("add", x, g.input(*x.shape)))
    if choice == 1:
        return g.op("mul", x, g.input(*[g.pick(1, size) for size in x.shape]))
    return g.op("hard_swish", x) if choice == 2 else x


def dense_conv(g):
    groups = g.pick(1, 1, 1, 2, 3)
    x = image(g, groups * g.pick(*CHANNELS[:7]))
    window = g.random_window(x.shape[1:-1], overhang=1)
    weights = g.pick(None, None, None, g.input)
    return with_epilogue(g, g.conv(x, groups * g.pick(*CHANNELS), window, groups, weights))


def grouped_conv(g):
    """In groups narrower than a vector, and in groups that are wide enough for Winograd."""
    width, groups = g.pick(2, 4, 4, 8, 16, 24), g.pick(2, 3, 5, 8)
    if width < 16:
        x = image(g, width * groups, most=17)
        window = g.random_window(x.shape[1:-1], g.pick(3, 3, 9), overhang=1)
    else:
        x = g.input(1, g.between(14, 25), g.between(14, 25), width * groups)
        window = {"taps": [3, 3], "strides": [1, 1], "dilations": [1, 1], "pads": [1] * 4}
    return with_epilogue(g, g.conv(x, width * groups, window, groups))


def planes_to_pixels(g):
    return g.transpose(g.input(g.between(1, 2), g.between(2, 4), g.between(64, 99)), [0, 2, 1])


def short_softmax(g):
    return g.op("softmax", g.input(g.between(1, 23), g.pick(2, 2, 4, 3, 16, 21, 49)), axis=1)


def attention(g):
    queries, keys = g.pick(1, 5, 14, 49, 61, 130), g.pick(1, 3, 16, 49, 70)
    depth, width = g.pick(1, 5, 16, 40), g.pick(1, 7, 32, 40)
    batch = [g.between(1, 3) for _ in range(g.between(0, 2))]
    query, key, value = (
        operand(g, [*(g.pick(1, size, size) if k else size for size in batch), *matrix])
        for k, matrix in enumerate([(queries, depth), (depth, keys), (keys, width)])
    )
    masks = [g.between(0, 1) for _ in range(g.between(0, 3))]
    terms = [
        g.pick(g.input, g.weights)(*(g.pick(1, size) for size in [*batch, queries, keys]))
        for _ in masks
    ]
    shape = [*batch, queries, width]
    y = g.op("attention", query, key, value, *terms, shape=shape, scale=0.3, masks=masks)
    return g.transpose(y, g.rng.permutation(len(shape)).tolist())


def planar_conv(g):
    x = g.transpose(g.input(1, g.between(1, 4), g.between(3, 20), g.between(3, 20)), [0, 2, 3, 1])
    return g.conv(x, g.pick(*CHANNELS), g.random_window(x.shape[1:-1]))


def large_conv(g):
    """Large enough for the kernels that transform or block their input."""
    taps = g.pick([3, 3], [3, 3], [3], [1, 3], [3, 1])
    x = g.input(g.pick(1, 2), *(g.between(20, 40) for _ in taps), g.pick(35, 48))
    window = {
        "taps": taps,
        "strides": [g.pick(1, 2) if size == 1 else 1 for size in taps],
        "dilations": [g.pick(1, 1, 2, 3) for _ in taps],
        "pads": [g.between(0, 2) for _ in 2 * taps],
    }
    return with_epilogue(g, g.conv(x, g.pick(43, 64), window))


def depthwise_conv(g):
    channels = g.pick(*CHANNELS)
    x = image(g, channels, most=25)
    window = g.random_window(x.shape[1:-1], g.pick(3, 5, 9), overhang=1)
    return with_epilogue(g, g.conv(x, channels * g.pick(1, 1, 1, 2), window, channels))


def pool(g):
    x = image(g, g.pick(*CHANNELS), most=25)
    window = g.random_window(x.shape[1:-1], g.pick(3, 9))
    if g.pick(True, False):
        return with_epilogue(g, g.pool(x, "max", window))
    return g.pool(x, "average", window, counted_pads=[g.between(0, p) for p in window["pads"]])


def operand(g, shape):
    """An input of this shape, perhaps seen through a transpose."""
    perm = g.pick(range(len(shape)), g.rng.permutation(len(shape)).tolist())
    return g.transpose(g.input(*[shape[axis] for axis in np.argsort(perm)]), perm)


def matmul(g):
    m, k, n = g.pick(1, 1, 2, 7, 13, 30), g.pick(*CHANNELS, 70), g.pick(*CHANNELS, 70, 129)
    batch = [g.between(1, 3) for _ in range(g.between(0, 2))]
    right_shape = g.pick([k, n], [*(g.pick(1, size) for size in batch), k, n])
    right = g.weights(*right_shape) if g.pick(True, False) else operand(g, right_shape)
    y = g.op("matmul", operand(g, [*batch, m, k]), right, shape=[*batch, m, n])
    return with_epilogue(g, g.op("bias_add", y, g.pick(g.weights, g.input)(n), axis=len(batch) + 1))


def tensor_and_axes(g, dtype="f32"):
    shape = [g.pick(1, 2, 3, 7) for _ in range(g.between(0, 3))]
    shape.insert(g.between(0, len(shape)), g.pick(5, 8, 37, 70, 150))
    axes = sorted(g.rng.choice(len(shape), g.between(1, len(shape)), replace=False).tolist())
    return g.input(*shape, dtype=dtype), axes


def reduced(x, axes):
    return [1 if axis in axes else size for axis, size in enumerate(x.shape)]


def reduction(g):
    x, axes = tensor_and_axes(g, g.pick("f32", "f32", "f32", "i32"))
    if g.between(0, 4) == 0:
        attrs = {"kind": g.pick("max", "min"), "axis": axes[0], "last": g.pick(0, 1)}
        return g.op("arg_reduce", x, shape=reduced(x, axes[:1]), dtype="i64", attrs=attrs)
    kind = g.pick("sum", "mean", "max", "min")
    return g.op("reduce", g.op("abs", x), shape=reduced(x, axes), kind=kind, axes=axes)


def softmax_or_norm(g):
    x, axes = tensor_and_axes(g)
    if g.pick(True, False):
        return g.op("softmax", x, axis=axes[0], log=g.pick(0, 1))
    y = g.op("norm", x, kind=g.pick("layer", "rms", "l2"), axes=axes, epsilon=0.01)
    return with_epilogue(g, y)


def group_norm(g):
    groups, size, last = g.pick(1, 2, 5), g.pick(1, 3, 8, 11), g.pick(1, 1, 1, 0)
    pixels = [g.pick(1, 4, 13) for _ in range(g.between(1, 2))]
    shape = [*pixels, groups * size] if last else [groups * size, *pixels]
    x = g.op("exp", g.input(g.between(1, 2), *shape))
    return with_epilogue(g, g.op("group_norm", x, groups=groups, epsilon=0.01, channels_last=last))


def padded_integer_conv(g):
    """Of a rank, or with weights, that the integer kernels do not take."""
    sizes = [3] * g.pick(2, 3, 3)
    x, weights = g.input(1, *sizes, 2, dtype="i8"), g.input(3, 2, *[2] * len(sizes), dtype="i8")
    attrs = {"pads": [1] * len(sizes) + [0] * len(sizes), "pad_value": -7, "channels_last": 1}
    return g.op("conv", x, weights, shape=[1, *sizes, 3], dtype="i32", attrs=attrs)


def upsampling(g):
    x = g.input(*[g.pick(1, 2, 3, 9) for _ in range(4)], dtype=g.pick("f32", "i8"))
    for axis in g.rng.permutation(4)[: g.between(2, 3)].tolist():
        indices = np.arange(x.shape[axis]).repeat(g.between(2, 3))
        shape = [len(indices) if i == axis else n for i, n in enumerate(x.shape)]
        x = g.op("gather", x, g.constant(indices, "i64"), shape=shape, axis=axis)
    return x


def moved(g, x):
    rank = len(x.shape)
    axis = g.between(0, rank - 1)
    choice = g.between(0, 6)
    if choice == 0:
        return g.transpose(x, g.rng.permutation(rank).tolist())
    if choice == 1:
        return g.reshape(x, *g.rng.permutation(x.shape).tolist())
    if choice == 2:
        return g.concat([x, g.pick(x, g.op("neg", x), g.input(*x.shape, dtype=x.dtype))], axis)
    if choice == 3:
        steps = [g.pick(1, 1, 2, -1) for _ in x.shape]
        kept = [
            range(size)[g.between(0, size // 3) :][::s]
            for size, s in zip(x.shape, steps, strict=True)
        ]
        sizes = [len(r) for r in kept]
        return g.op("slice", x, shape=sizes, starts=[r[0] for r in kept], sizes=sizes, steps=steps)
    if choice == 4:
        before, after = ([g.pick(0, 0, 1, 4) for _ in x.shape] for _ in "ab")
        shape = np.add(x.shape, before) + after
        if g.pick(True, False):
            return g.op("pad", x, f"{x.dtype} 3", shape=shape, before=before, after=after)
        mode = g.pick("reflect", "edge", "wrap")
        return g.op("pad", x, shape=shape, before=before, after=after, mode=mode)
    if choice == 5:
        size = x.shape[axis]
        indices = g.pick(g.rng.integers(-size, size, g.between(1, 20)), np.arange(size).repeat(2))
        shape = [len(indices) if i == axis else n for i, n in enumerate(x.shape)]
        return g.op("gather", x, g.constant(indices, "i64"), shape=shape, axis=axis)
    return g.op("add", x, g.input(*[g.pick(1, size) for size in x.shape], dtype=x.dtype))


def movements(g):
    shape = [g.pick(1, 2, 3, 9, 17) for _ in range(g.between(1, 3))]
    x = g.input(*shape, dtype=g.pick("f32", "f32", "i8", "i64"))
    for _ in range(g.between(2, 5)):
        x = moved(g, x)
        if g.between(0, 5) == 0:
            g.outputs.append(x)
    return x


def resize(g):
    x, (axis, *_) = tensor_and_axes(g)
    table = (g.between(1, 20), g.between(1, 4))
    indices = g.constant(g.rng.integers(0, x.shape[axis], table), "i64")
    shape = [table[0] if i == axis else size for i, size in enumerate(x.shape)]
    return g.op("resize", x, indices, g.weights(*table), shape=shape, axis=axis)


CASES = {
    dense_conv: 20,
    grouped_conv: 10,
    planes_to_pixels: 4,
    short_softmax: 8,
    attention: 10,
    planar_conv: 4,
    large_conv: 8,
    depthwise_conv: 12,
    pool: 10,
    matmul: 24,
    reduction: 30,
    softmax_or_norm: 20,
    group_norm: 10,
    upsampling: 6,
    padded_integer_conv: 3,
    movements: 40,
    resize: 6,
}


# The passes that move and merge ops stay off, so that the kernels meet these very shapes.
AS_WRITTEN = [f"--disable-pass={name}" for name in ("canonicalize", "layout", "fold")]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.__name__)
def test_kernel_matches_reference(case, tmp_path):
    g = Graph([*case.__name__.encode(), *b"host"])
    for _ in range(CASES[case]):
        g.outputs.append(case(g))
    assert "verified" in g.verify(tmp_path, *AS_WRITTEN, "--cxx-flags=-O1").stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    "target", ["generic", "x86-64-v3", "aarch64", "cortex-m55", "armv7-neon", "wasm32", "rv64gcv"]
)
def test_kernels_match_the_reference_on_other_vectors(target, tmp_path):
    g = Graph([*target.encode()])
    for case, count in CASES.items():
        g.outputs += [case(g) for _ in range(count if target == "generic" else -(-count // 4))]
    # Unoptimized, Helium would give way to its portable twins.
    level = "--cxx-flags=-O1" if target == "cortex-m55" else UNOPTIMIZED
    on_target("verify", g.save(tmp_path / "graph.ir"), target, *AS_WRITTEN, "--samples=1", level)


def test_winograd_with_each_count_of_taps(tmp_path):
    g = Graph(8)
    shapes = [[5], [4], [5, 5], [4, 4], [3, 5], [5, 1]]
    for k, taps in enumerate(shapes):
        rank = len(taps)
        window = {"taps": taps, "strides": [1] * rank, "dilations": [1 + k % 2] * rank}
        pads = [taps[0] - 1, *[0] * (rank - 1), *(count // 2 for count in taps)]
        x = g.input(1, *([301] if rank == 1 else [23, 21]), 67)
        g.outputs.append(g.conv(x, 75, window | {"pads": pads}))
    assert "verified" in g.verify(tmp_path).stdout
    assert ingot("inspect", tmp_path / "graph.ir").stdout.count("winograd") == len(shapes)


@pytest.mark.parametrize("target", ["host", "generic"])
def test_chains_that_mix_floats_with_other_types(target, tmp_path):
    g = Graph(7)
    for rows, columns in [(3, 21), (5, 1), (2, 8)]:
        sums, x = g.input(rows, columns, dtype="i32"), g.input(rows, columns)
        offset = g.op("add", sums, g.constant(g.rng.integers(-9, 9, (1, columns)), "i32"))
        y = g.op("gelu", g.op("mul", g.op("cast", offset, dtype="f32", to="f32"), x))
        turned = g.transpose(g.input(columns, rows, dtype="i8"), [1, 0])
        low = g.op("less", turned, g.input(rows, 1, dtype="i8"), dtype="bool")
        both = g.op("and", low, g.op("less", y, x, dtype="bool"))
        g.outputs.append(g.op("select", both, y, g.op("neg", x), dtype="f32"))
        g.outputs.append(g.op("less", g.op("abs", x), g.input(rows, 1), dtype="bool"))
        g.outputs.append(g.op("cast", g.op("floor", g.op("add", x, x)), dtype="i64", to="i64"))
    flags = "--cxx-flags=-O0 -Wall -Wextra -Wconversion -Werror -fsanitize=address"
    assert "verified" in g.verify(tmp_path, "--target", target, flags).stdout
    ingot("compile", tmp_path / "graph.ir", "-o", tmp_path, "--name=net")
    assert "scalar::gelu" not in (tmp_path / "net.cpp").read_text()
