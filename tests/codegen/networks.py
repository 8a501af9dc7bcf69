"""Random convolutional networks with branches, for tests of the planner."""

from tests.codegen.graphs import Graph


def same_window(g, rank):
    taps = [g.pick(1, 3, 3, 5) for _ in range(rank)]
    before = [g.between(0, size - 1) for size in taps]
    after = [size - 1 - pad for size, pad in zip(taps, before, strict=True)]
    return {"taps": taps, "strides": [1] * rank, "dilations": [1] * rank, "pads": before + after}


def block(g, x):
    channels, sizes = x.shape[-1], x.shape[1:-1]
    same = same_window(g, len(sizes))
    choice = g.between(0, 7)
    if choice == 0:
        return g.conv(x, g.pick(3, 8, 12), g.random_window(sizes, 3))
    if choice == 1:
        return g.conv(x, channels, g.random_window(sizes, 3), groups=channels)
    if choice == 2:
        return g.pool(x, g.pick("max", "average"), g.random_window(sizes, 3))
    if choice == 3:
        wide = g.op("relu", g.conv(x, 16, same))
        return g.op("add", x, g.conv(wide, channels, same_window(g, len(sizes))))
    if choice == 4:
        return g.concat([g.pick(x, g.conv(x, 4, same)), g.conv(x, 5, same)], len(sizes) + 1)
    if choice == 5:
        return g.op("mul", x, g.op("sigmoid", global_pool(g, x)))
    if choice == 6:
        return g.op("add", g.op("tanh", x), g.conv(x, channels, same, groups=channels))
    return g.op("matmul", x, g.weights(channels, 6, scale=0.3), shape=[*x.shape[:-1], 6])


def global_pool(g, x):
    axes = list(range(1, len(x.shape) - 1))
    return g.op("reduce", x, shape=[1, *[1] * len(axes), x.shape[-1]], kind="mean", axes=axes)


def random_network(seed):
    g = Graph(seed)
    x = g.input(1, g.between(40, 70), *g.pick([], [1], [7], [12], [12]), g.pick(1, 3, 8))
    for _ in range(6):
        x = block(g, x)
        if g.between(0, 7) == 0:
            g.outputs.append(x)
    g.outputs.append(g.pick(x, global_pool(g, x)))
    return g
