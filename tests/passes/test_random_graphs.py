"""Seeded graphs, rich in what the passes rewrite, give the same results after any of the passes."""

import math
import os
import random

import numpy as np
import pytest

from tests.passes.ir_text import assert_same_results, with_data

SEEDS = int(os.environ.get("INGOT_TEST_SEEDS", "60"))
MAX_ELEMENTS = 3000


class RandomGraph:
    """Each step takes a value and its shape, and adds ops where it can."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines, self.constants, self.values, self.used = [], [], [], set()
        shapes = [[self.random.choice([1, 2, 4, 6]) for _ in range(rank)] for rank in (4, 4, 3)]
        self.inputs = [(f"%in{k}", shape) for k, shape in enumerate(shapes)]
        self.values += self.inputs
        steps = [getattr(self, name) for name in sorted(dir(self)) if name.startswith("step_")]
        for _ in range(60):
            recent = self.values[-1:] if self.random.random() < 0.85 else self.values
            x, shape = self.random.choice(recent)
            if math.prod(shape) < MAX_ELEMENTS:
                self.random.choice(steps)(x, list(shape))

    def text(self):
        inputs = ", ".join(f"{name} : f32{shape}" for name, shape in self.inputs)
        outputs = ", ".join(name for name, _ in self.values if name not in self.used)
        return "\n".join(
            [f"graph({inputs}) {{", *self.lines, f"return {outputs}", "}", *self.constants]
        )

    def op(self, name, operands, result, /, **attrs):
        value = f"%v{len(self.values)}"
        listed = ", ".join(f"{key} = {attr}" for key, attr in attrs.items())
        self.lines.append(f"{value} = {name}({', '.join(operands)}) {{{listed}}} : f32{result}")
        self.used.update(operands)
        self.values.append((value, result))
        return value

    def constant(self, shape, data="elided", dtype="f32"):
        self.constants.append(f"@c{len(self.constants)} : {dtype}{shape} = {data}")
        return f"@c{len(self.constants) - 1}"

    def axis(self, shape):
        return self.random.randrange(len(shape))

    def divisor(self, number):
        return self.random.choice([d for d in range(1, number + 1) if number % d == 0])

    def step_transpose(self, x, shape):
        perm = self.random.sample(range(len(shape)), len(shape))
        self.op("transpose", [x], [shape[axis] for axis in perm], perm=perm)

    def step_reshape(self, x, shape):
        first = self.axis(shape)
        last = self.random.randint(first + 1, len(shape))
        merged = math.prod(shape[first:last])
        part = self.divisor(merged)
        shape[first:last] = self.random.choice([[merged], [part, merged // part]])
        shape = ([*shape, 1] if len(shape) < 2 else shape) if len(shape) < 6 else [*shape[:4], -1]
        if shape[-1] > 0:
            self.op("reshape", [x], shape, shape=shape)

    def step_shuffle(self, x, shape):
        axis = self.axis(shape)
        part = self.divisor(shape[axis])
        split = [math.prod(shape[:axis]), part, shape[axis] // part, math.prod(shape[axis + 1 :])]
        perm = self.random.choice([[0, 2, 1, 3], [0, 1, 3, 2]])
        x = self.op("reshape", [x], split, shape=split)
        x = self.op("transpose", [x], [split[axis] for axis in perm], perm=perm)
        self.op("reshape", [x], shape, shape=shape)

    def step_slice(self, x, shape):
        axis, starts, steps = self.axis(shape), [0] * len(shape), [1] * len(shape)
        starts[axis], steps[axis] = self.random.randrange(shape[axis]), self.random.choice([1, -2])
        shape[axis] = len(range(shape[axis])[starts[axis] :: steps[axis]])
        self.op("slice", [x], shape, starts=starts, sizes=shape, steps=steps)

    def step_gather(self, x, shape):
        axis = self.axis(shape)
        indices = self.random.sample(range(shape[axis]), shape[axis])
        indices = indices[self.random.randrange(2) % len(indices) :]
        shape[axis] = len(indices)
        self.op("gather", [x, self.constant([len(indices)], indices, "i64")], shape, axis=axis)

    def step_pad(self, x, shape):
        before, after = ([0, 0, *(self.random.randrange(2) for _ in shape[2:])] for _ in range(2))
        padded = [sum(sizes) for sizes in zip(shape, before, after, strict=True)]
        value = f"f32 {self.random.choice([0, 0, 1])}"
        self.op("pad", [x, value], padded, before=before, after=after)

    def step_join(self, x, shape):
        other = self.random.choice([name for name, sizes in self.values if sizes == shape])
        axis = self.axis(shape)
        if self.random.random() < 0.7:
            self.op(self.random.choice(["add", "sub", "max"]), [other, x], shape)
        else:
            shape[axis] *= 2
            self.op("concat", [x, other], shape, axis=axis)

    def step_rejoin(self, x, shape):
        axis = self.axis(shape)
        if shape[axis] < 2:
            return
        half, parts = shape[axis] // 2, []
        for start, size in ((0, half), (half, shape[axis] - half)):
            starts = [start if k == axis else 0 for k in range(len(shape))]
            sizes = [size if k == axis else n for k, n in enumerate(shape)]
            parts.append(self.op("slice", [x], sizes, starts=starts, sizes=sizes))
        for _ in range(2):
            parts.append(self.op("abs", parts[-1:], sizes))
            shape[axis] += size
            self.op("concat", parts, list(shape), axis=axis)

    def step_group_norm(self, x, shape):
        groups = self.divisor(shape[1])
        split = [shape[0], groups, math.prod(shape[1:]) // groups]
        x = self.op("reshape", [x], split, shape=split)
        x = self.op("norm", [x], split, kind="layer", axes=[2], epsilon=0.5)
        x = self.op("reshape", [x], shape, shape=shape)
        self.op("abs", [x], shape)  # Or a mean of it would be all rounding.

    def step_depth_to_space(self, x, shape):
        if len(shape) == 4 and shape[1] % 4 == 0:
            wide = [shape[0], shape[1] // 4, shape[2] * 2, shape[3] * 2]
            self.op("depth_to_space", [x], wide, block=2, mode=self.random.choice(["dcr", "crd"]))

    def step_affine(self, x, shape):
        axis = self.random.choice([1, len(shape) - 1, self.axis(shape)])
        along = [size if k == axis else 1 for k, size in enumerate(shape)]
        for name in self.random.choices(["mul", "add", "sub"], k=2):
            operand = self.random.choice([self.constant(along), self.constant(along), "f32 0.5"])
            x = self.op(name, [x, operand], shape)

    def step_activation(self, x, shape):
        self.op(self.random.choice(["relu", "neg", "abs"]), [x], shape)

    def step_reduce(self, x, shape):
        axis = self.axis(shape)
        reduced = [1 if k == axis else size for k, size in enumerate(shape)]
        y = self.op("reduce", [x], reduced, kind=self.random.choice(["mean", "max"]), axes=[axis])
        if self.random.random() < 0.5:
            y = self.op("broadcast", [y], shape, shape=shape)
        self.op("add", [x, y], shape)

    def step_conv(self, x, shape):
        if len(shape) not in (3, 4):
            return
        groups = self.random.choice([1, self.divisor(shape[1])])
        channels = groups * self.random.choice([1, 2, 3])
        taps = [self.random.randint(1, min(size, 2)) for size in shape[2:]]
        pad = self.random.randrange(2)
        sizes = [size + 2 * pad - tap + 1 for size, tap in zip(shape[2:], taps, strict=True)]
        weights = self.constant([channels, shape[1] // groups, *taps])
        pads = [pad] * 2 * len(taps)
        self.op("conv", [x, weights], [shape[0], channels, *sizes], groups=groups, pads=pads)

    def step_pool(self, x, shape):
        if len(shape) in (3, 4):
            window = [self.random.choice([min(size, 2), size]) for size in shape[2:]]
            sizes = [size - tap + 1 for size, tap in zip(shape[2:], window, strict=True)]
            kind = self.random.choice(["max", "average"])
            self.op("pool", [x], shape[:2] + sizes, kind=kind, window=window)

    def step_matmul(self, x, shape):
        size = self.random.choice([1, 3, 4])
        if self.random.random() < 0.7:
            self.op("matmul", [x, self.constant([shape[-1], size])], [*shape[:-1], size])
        else:
            weights = self.constant([1] * (len(shape) - 2) + [size, shape[-2]])
            self.op("matmul", [weights, x], [*shape[:-2], size, shape[-1]])


@pytest.mark.parametrize("seed", range(SEEDS))
def test_results_are_kept(seed, tmp_path):
    rng = np.random.default_rng(seed)
    file = tmp_path / "graph.ir"
    file.write_text(with_data(RandomGraph(seed).text(), rng))
    some = random.Random(seed).choices(["canonicalize", "layout", "fold", "fuse"], k=3)
    for passes in ("all", ",".join(some)):
        assert_same_results(file, passes, rng, tolerance=1e-4)
