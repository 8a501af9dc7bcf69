"""What the tests of a user's project share."""

import numpy as np
from onnx import helper

from tests.support import run, save_model, tool

WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wdouble-promotion", "-Werror"]


def dense_model(path, seed=0, units=8, activation="Relu"):
    """Saves y = activation(x @ w) for an x of four numbers, and gives w."""
    w = np.random.default_rng(seed).normal(size=(4, units)).astype(np.float32)
    nodes = [helper.make_node("MatMul", ["x", "w"], ["h"], "dense")]
    nodes.append(helper.make_node(activation, ["h"], ["y"], "activation"))
    save_model(path, nodes, {"x": [1, 4]}, {"y": [1, units]}, {"w": w})
    return w


def build(folder, main, sources, *flags):
    """Builds generated sources as C++ and `main` as C99, and links them as C."""
    (folder / "main.c").write_text("#include <stdio.h>\n#include <string.h>\n" + main)
    objects = [folder / f"{k}.o" for k in range(len(sources))]
    for source, made in zip(sources, objects, strict=True):
        run(tool("g++", "g++"), "-std=c++17", "-O1", *WARNINGS, *flags, "-c", source, "-o", made)
    program = folder / "program"
    run("gcc", "-std=c99", "-Wall", "-Werror", folder / "main.c", *objects, "-lm", "-o", program)
    return program


def numbers(text):
    return np.array(text.split(), np.float32)
