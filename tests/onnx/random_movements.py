"""Each function adds a node that moves or selects elements to a RandomGraph."""

import numpy as np

from tests.onnx.random_graph import maker


@maker
def rearrangement(g):
    x = g.tensor(1, 5)
    g.add("Transpose", x, perm=g.maybe(g.rng.permutation(x.rank).tolist()))
    g.add("Flatten", g.tensor(), axis=g.number(-1, 1))
    x = g.tensor(2)
    g.add("Reshape", x, g.choice([0, -1], [-1, x.shape[-1] or 1], [x.shape[1], 1, -1]))
    g.add_with_list("Unsqueeze", x, "axes", [g.axis(x.rank + 1)], 13)
    g.add("Squeeze", g.tensor())


@maker
def repetition(g):
    x = g.tensor(1, 3)
    g.add("Tile", x, g.numbers(x.rank, 1 - g.empty, 3))
    g.add("Expand", x, [2, *(g.choice(size, 1) if size != 1 else 3 for size in x.shape)])
    x = g.input(g.values([2, 8, 2 * g.number(1, 3), 4]))
    g.add("DepthToSpace", x, blocksize=2, mode=g.maybe("CRD"))
    g.add("SpaceToDepth", x, blocksize=2)


@maker
def slicing(g):
    x = g.tensor()
    axes = g.axes(x.rank)
    starts = [g.choice(g.number(-10, 10), 0, -1) for _ in axes]
    ends = [g.choice(g.number(-10, 10), 2**40, -(2**63)) for _ in axes]
    if g.opset < 10:
        g.add("Slice", x, starts=starts, ends=ends, axes=axes)
    else:
        g.add("Slice", x, starts, ends, axes, g.maybe([g.choice(1, 2, 3, -1, -2) for _ in axes]))
    axis = g.axis(x.rank)
    cut = g.number(0, x.shape[axis])
    g.add_with_list("Split", x, "split", [cut, x.shape[axis] - cut], 13, axis=axis, outputs=2)
    other = list(x.shape)
    other[axis] = g.number(0, 3)
    g.add("Concat", x, g.weights(*other), x, axis=axis)


@maker
def padding(g):
    x = g.tensor()
    mode = g.choice("constant", "reflect", "edge", "wrap" if g.opset >= 19 else "edge")
    if mode == "constant":
        pads = [g.number(-((size - 1) // 2) if size else 0, 2) for size in x.shape * 2]
    else:
        pads = [g.number(0, min(max(size - 1, 0), 2)) for size in x.shape * 2]
    if g.opset < 11:
        g.add("Pad", x, pads=pads, mode=mode, value=g.maybe(1.5))
    else:
        g.add("Pad", x, pads, g.maybe(g.weights()), mode=mode)
    g.add("Trilu", g.tensor(2), g.maybe(g.either(np.array(g.number(-3, 3)))), upper=g.number(0, 1))


def indices(g, size, shape):
    return np.asarray(g.rng.integers(-size if g.opset >= 11 else 0, max(size, 1), shape))


@maker
def gathering(g):
    x = g.tensor()
    axis = g.axis(x.rank)
    if x.shape[axis] == 0:
        return
    chosen = indices(g, x.shape[axis], g.shape(g.number(0, 2)))
    g.add("Gather", x, g.either(chosen.astype(g.choice(np.int32, np.int64))), axis=axis)
    shape = [g.number(min(size, 1), size) for size in x.shape]
    chosen = g.either(indices(g, x.shape[axis], shape))
    g.add("GatherElements", x, chosen, axis=axis)
    reduction = g.choice("add", "mul", "max", "min") if g.opset >= 18 else None
    g.add("ScatterElements", x, chosen, g.weights(*shape), axis=axis, reduction=reduction)


@maker
def tuples(g):
    x = g.tensor(2)
    batch = g.number(0, 1)
    sizes = x.shape[batch : g.number(batch + 1, x.rank)]
    shape = [*x.shape[:batch], *g.numbers(g.number(0, 2), 1, 3)]
    if 0 in x.shape[: batch + len(sizes)]:
        return
    chosen = g.either(np.stack([indices(g, size, shape) for size in sizes], -1))
    g.add("GatherND", x, chosen, batch_dims=batch or None)
    if not batch:
        g.add(
            "ScatterND",
            x,
            chosen,
            g.weights(*shape, *x.shape[len(sizes) :]),
            reduction=g.maybe("add"),
        )
    g.add(
        "OneHot",
        g.input(indices(g, 6, shape or [2])),
        np.array(5),
        g.values(2),
        axis=g.choice(0, -1),
    )


@maker
def selection(g):
    x = g.input(g.values(g.shape(g.number(1, 3))).round() + 0)
    axis = g.maybe(g.axis(x.rank))
    length = x.value.size if axis is None else x.shape[axis]
    g.add("NonZero", x)
    g.add("Compress", x, g.either(g.values(max(length - 1, 0)) > 0), axis=axis)
    if x.value.size:
        g.add("Unique", x, axis=axis, sorted=g.number(0, 1), outputs=4)
    g.leave_unused(3)
