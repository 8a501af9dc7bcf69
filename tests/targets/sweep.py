"""Builds and runs layers of random shapes, by target, compiler and flags.

    python -m tests.targets.sweep [--rounds N] [--seed N] [--only TEXT]

A round takes every toolchain at every level of optimization. A failure prints its trial's name,
which `--only` takes.
"""

import argparse
import itertools
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tests.codegen import test_kernels as floats
from tests.codegen.graphs import Graph
from tests.quantized import layers
from tests.quantized.networks import Network, save_data
from tests.support import evaluate
from tests.targets.machines import ONLY_CLANG, TOOLS, TWINS, WARNINGS, built_by, on_target

TARGETS = [x for x in ["x86-64-v3", *TOOLS, "x86-64", "aarch64-any"] if x not in TWINS]
TOOLCHAINS = [
    *(
        (target, "gcc")
        for target in [*TARGETS, "cortex-m3", "cortex-m85"]
        if target not in ONLY_CLANG
    ),
    *((target, "clang") for target in TARGETS),
    *itertools.product(["generic", "x86-64-v3"], ["gcc-7", "clang-8"]),
    ("cortex-m4", "clang-8"),
]
LEVELS = ["-O0", "-Og", "-O1", "-O2", "-O3", "-Os", "-Oz", "-Ofast"]
INSTEAD = {
    ("gcc-7", "-Oz"): "-Os",
    ("clang", "-Ofast"): "-O3 -ffast-math",
    ("clang-8", "-Ofast"): "-O3",  # It lacks the pragmas that turn fast math off.
}
FRAMES = ["-fomit-frame-pointer", "-fno-omit-frame-pointer"]
# How firmware keeps r9 for itself.
PLATFORM_REGISTER = {
    "gcc": ["", "-ffixed-r9", "-fPIC -msingle-pic-base -mpic-register=r9"],
    "clang": ["", "-ffixed-r9"],
}
WITH_ASSEMBLY = ("cortex-m4", "cortex-m55")


def integer_layer(net):
    def between(low, high):
        return int(net.rng.integers(low, high + 1))

    kind, side = between(0, 5), between(1, 13)
    inputs, outputs = between(1, 1 << between(3, 8)), between(1, 40)
    if kind < 2:
        return net.conv(net.input(1, inputs, side, side), inputs, outputs, [1, 1])
    if kind == 2:
        return net.dense(net.input(between(1, 3), 3 * inputs), 3 * inputs, outputs)
    size, taps, attrs = layers.random_window(net)
    x = net.input(1, inputs, *size)
    if kind == 3:
        return net.conv(x, inputs, inputs, taps, group=inputs, **attrs)
    if kind == 4:
        return net.conv(x, inputs, outputs, taps, zeros=between(0, 3) == 0, **attrs)
    y = net.quantize(net.conv(x, inputs, inputs, [1, 1]), 0.03)
    return net.node("Relu", net.node("Add", x, y))


def integer_model(folder, seed):
    net = Network(seed)
    for _ in range(8):
        net.output(integer_layer(net))
    layers.FAMILIES[net.rng.integers(4, len(layers.FAMILIES))](net)
    inputs = net.inputs.values()
    save_data(folder, inputs, evaluate(net.save(folder), inputs, folder, "--passes", "all"))
    return folder


def float_model(folder, seed):
    g = Graph(seed)
    cases = [case for case in floats.CASES if case is not floats.large_conv]
    g.outputs += [g.pick(*cases)(g) for _ in range(4)]
    return g.save(folder / "graph.ir")


@dataclass(frozen=True)
class Trial:
    target: str
    compiler: str
    flags: str
    model: object
    seed: int

    def __str__(self):
        return f"{self.target} {self.compiler} {self.flags} {self.model.__name__} {self.seed}"

    def run(self, folder):
        how = *built_by(self.compiler, self.target), f"--cxx-flags={self.flags} {WARNINGS}"
        on_target("verify", self.model(folder, self.seed), self.target, *how, "--samples=1")


def trials(seed):
    """One round."""
    rng = np.random.default_rng(seed)
    for (target, compiler), level in itertools.product(TOOLCHAINS, LEVELS):
        flags = [INSTEAD.get((compiler, level), level), rng.choice(FRAMES)]
        if target in WITH_ASSEMBLY:
            flags.append(rng.choice(PLATFORM_REGISTER[compiler.split("-")[0]]))
        if target in ("x86-64", "aarch64-any"):
            flags.append(f"-DNET_KERNELS_AT_MOST={rng.integers(1, 5)}")
        model = (
            integer_model
            if rng.random() < (0.75 if target in WITH_ASSEMBLY else 0.4)
            else float_model
        )
        yield Trial(
            target, compiler, " ".join(filter(None, flags)), model, int(rng.integers(1 << 30))
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0, help="of the first round")
    parser.add_argument("--only", default="", help="run the trials whose name holds this")
    options = parser.parse_args()
    rounds = map(trials, range(options.seed, options.seed + options.rounds))
    chosen = [trial for trial in itertools.chain(*rounds) if options.only in str(trial)]
    if not chosen:
        parser.error(f"no trial's name holds '{options.only}'")
    failures = 0
    for trial in chosen:
        with tempfile.TemporaryDirectory() as folder:
            try:
                trial.run(Path(folder))
            except AssertionError as error:
                failures += 1
                print(f"FAILED {trial}\n{error}", flush=True)
    print(f"{len(chosen) - failures} of {len(chosen)} trials passed")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
