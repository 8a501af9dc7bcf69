"""Float code on each target, the tools around the boards, and the cost of real models."""

import re
import statistics

import numpy as np
import pytest
from onnx import helper

from tests.codegen.graphs import Graph
from tests.quantized.networks import Network, onnx_meaning, save_data
from tests.support import DIGITS, INGOT, ingot, run, save_model, shared, tool
from tests.targets.machines import ARM, TOOLS, WARNINGS, built_by, figures, on_target


def float_model(path):
    """Reaches every vector primitive."""
    rng = np.random.default_rng(0)
    shapes = {"w0": [11, 5, 3, 3], "w1": [11, 1, 3, 3], "w2": [6, 9], "gain": [9]}
    steps = [
        ("Conv", "x w0", "a", {"pads": [1] * 4}),
        ("HardSwish", "a", "b", {}),
        ("Conv", "b w1", "c", {"group": 11}),
        ("MaxPool", "c", "d", {"kernel_shape": [2, 2]}),
        ("MatMul", "d w2", "e", {}),
        ("LayerNormalization", "e gain", "f", {}),
        ("Softmax", "f", "g", {}),
        ("Log", "g", "Log", {}),
        ("Sqrt", "g", "Sqrt", {}),
        *((op, "x", op, {}) for op in ("Erf", "Tanh", "Elu", "Floor", "Ceil", "Round", "Sign")),
    ]
    nodes = [helper.make_node(op, xs.split(), [y], y, **attrs) for op, xs, y, attrs in steps]
    constants = {name: rng.normal(size=s).astype(np.float32) for name, s in shapes.items()}
    outputs = {y: None for _, _, y, _ in steps if y[0].isupper()}
    return save_model(path, nodes, {"x": [1, 5, 8, 9]}, outputs, constants)


@pytest.mark.parametrize("target", [t for t in TOOLS if t not in ("host", "generic")])
def test_float_kernels(target, tmp_path):
    on_target("verify", float_model(tmp_path / "m.onnx"), target, f"--cxx-flags={WARNINGS}")


def test_helium_floats_under_clang(tmp_path):
    model = float_model(tmp_path / "m.onnx")
    on_target("verify", model, "cortex-m55", *built_by("clang", "cortex-m55"))


def test_strided_words_under_clang_for_helium(tmp_path):
    g = Graph(0)
    x, y = g.input(27, 8, dtype="i32"), g.input(8, 3, dtype="i32")
    g.outputs.append(g.op("matmul", x, y, shape=[27, 3]))
    g.outputs.append(
        g.op("reduce", g.input(2, 64, 5, dtype="i32"), shape=[2, 1, 5], kind="sum", axes=[1])
    )
    g.outputs.append(g.op("neg", g.transpose(g.input(16, 3, dtype="i32"), [1, 0])))
    flags = *built_by("clang", "cortex-m55"), "--cxx-flags=-Os"
    on_target("verify", g.save(tmp_path / "graph.ir"), "cortex-m55", *flags)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_helium_without_floats_is_enough(compiler, tmp_path):
    flags = [*built_by(compiler, "cortex-m55"), f"--cxx-flags=-mcpu=cortex-m55+nomve.fp {WARNINGS}"]
    on_target("verify", DIGITS / "model_int8.onnx", "cortex-m55", *flags, "--keep", tmp_path)
    code = run("arm-none-eabi-objdump", "-d", "-marmv8.1-m.main", tmp_path / "model.elf").stdout
    assert "vmla" in code and not re.search(r"\.f32\s+q", code)


@pytest.mark.parametrize("target", ["host", "aarch64", "cortex-m4", "cortex-m55"])
def test_quantized_weights_of_float_layers_stay_bytes(target, tmp_path):
    net = Network()
    net.inputs["x"] = net.rng.normal(size=[1, 45, 3, 3]).astype(np.float32)
    y = net.node("Relu", net.conv("x", 45, 96, [3, 3], pads=[1] * 4))
    y = net.node("Flatten", net.conv(y, 96, 96, [3, 3], group=96))
    net.outputs += [net.dense(y, 96, 200), net.dense(y, 96, 3, zeros=True)]
    model = net.save(tmp_path)
    save_data(tmp_path, net.inputs.values(), onnx_meaning(model, net.inputs))
    cost = figures(on_target("verify", tmp_path, target, f"--cxx-flags={WARNINGS}"))
    if target.startswith("cortex"):
        weights = 45 * 96 * 9 + 96 * 9 + 96 * 203
        assert cost["flash bytes"] < 1.3 * weights and cost["RAM bytes"] < 10_000


def test_firmware_example(tmp_path):
    for name, package in [*ARM, ("make", "make")]:
        tool(name, package)
    done = run("make", "-C", DIGITS / "firmware", "run", f"INGOT={INGOT}", f"OUT={tmp_path}")
    assert "This is a 2" in done.stderr and "warning: unused" not in done.stderr


@pytest.mark.parametrize(
    ("target", "package"),
    [
        ("cortex-m4", "gcc-arm-none-eabi"),
        ("rv32imc", "gcc-riscv64-unknown-elf"),
        ("aarch64", "g++-aarch64-linux-gnu"),
    ],
)
def test_a_missing_tool_is_named_with_its_package(target, package, tmp_path):
    done = ingot("verify", DIGITS, "--target", target, status=1, env={"PATH": str(tmp_path)})
    assert package in done.stderr


@pytest.mark.parametrize("target", ["cortex-m4", "cortex-m55", "aarch64"])
def test_the_wrong_compiler_is_told_the_flags(target, tmp_path):
    model = DIGITS / "model_int8.onnx"
    ingot("compile", model, "-o", tmp_path, "--name", "net", "--target", target)
    check = ["c++", "-std=c++17", "-fsyntax-only", tmp_path / "net.cpp"]
    assert "or define INGOT_PORTABLE" in run(*check, status=1).stderr
    run(*check, "-DINGOT_PORTABLE")


def test_bench_counts_each_layers_instructions():
    model = DIGITS / "model_int8.onnx"
    table = on_target("bench", model, "rv32imc").stdout
    counts = [int(n.replace(",", "")) for n in re.findall(r"([\d,]+) +[\d.]+%", table)]
    total = figures(on_target("verify", model, "rv32imc"))["instructions"]
    assert len(counts) >= 4 and sum(counts) == pytest.approx(total, rel=0.05)


def test_layers_names_the_first_that_is_off(tmp_path):
    net = Network()
    x = net.quantize(net.dense(net.input(4, 16), 16, 8))
    softmax = net.node("Softmax", x)
    net.output(net.dense(net.quantize(softmax, 1 / 256, -128), 8, 4))
    model = net.save(tmp_path)
    on_target("verify", model, "cortex-m4", "--layers")
    faulty = tmp_path / "compiler_that_breaks_softmax"
    faulty.write_text(
        f'#!/bin/sh\nsed -i "s/? 14 : 6/? 15 : 6/" "{tmp_path}/net.cpp"\nexec c++ "$@"\n'
    )
    faulty.chmod(0o755)
    done = ingot("verify", model, "--layers", "--cxx", faulty, "--keep", tmp_path, status=1)
    assert re.search(f"first layer that is off.*{softmax}", done.stderr)


def test_awkward_channel_counts_stay_cheap_on_the_m4(tmp_path):
    net = Network()
    x, side, macs = net.input(1, 3, 23, 23), 23, 0
    for inputs, outputs, stride in [(3, 13, 1), (13, 21, 2), (21, 37, 1), (37, 19, 2)]:
        y = net.conv(x, inputs, outputs, [3, 3], pads=[1] * 4, strides=[stride] * 2)
        x, side = net.quantize(net.node("Relu", y), zero=-128), -(-side // stride)
        macs += side * side * inputs * outputs * 9
    net.output(x)
    done = on_target("verify", net.save(tmp_path), "cortex-m4")
    assert figures(done)["instructions"] < 1.35 * macs


def test_the_stack_does_not_grow_with_the_layers(tmp_path):
    net = Network()
    x = net.input(1, 8)
    for _ in range(100):
        x = net.quantize(net.dense(x, 8, 8), 0.03, 0)
    net.output(x)
    assert figures(on_target("verify", net.save(tmp_path), "cortex-m4"))["stack bytes"] < 400


# CMSIS-NN's instructions on the M4 and on the M55, and the most flash allowed on the M4.
PEER = {
    "kws_int8": (7_212_600, 1_696_937, 56_000),
    "resnet8_int8": (28_380_320, 4_422_031, 112_000),
    "ad_int8": (573_200, 63_344, 290_000),
    "wakeword_int8": (2_116_160, 387_531, 80_000),
    "vww_int8": (22_579_040, 6_034_875, 110_000),
}
# Release 0.1.0's instructions on each, which a change may raise by 2% at most.
RELEASED = {
    "kws_int8": (3_245_440, 890_219),
    "resnet8_int8": (12_975_760, 2_423_656),
    "ad_int8": (317_080, 43_500),
    "wakeword_int8": (881_480, 190_438),
    "vww_int8": (5_658_840, 1_899_125),
}


@pytest.mark.parametrize(
    ("target", "column", "mean", "least"), [("cortex-m4", 0, 1.8, 1.4), ("cortex-m55", 1, 1.5, 1.1)]
)
def test_mlperf_tiny_budgets(target, column, mean, least):
    ratios = {}
    for name, peer in PEER.items():
        cost = figures(on_target("verify", shared(f"models/{name}"), target))
        ratios[name] = peer[column] / cost["instructions"]
        assert cost["instructions"] <= 1.02 * RELEASED[name][column], name
        assert cost["stack bytes"] < 1000, name
        assert target != "cortex-m4" or cost["flash bytes"] <= peer[2], name
    assert ratios.pop("vww_int8") >= 3
    assert statistics.geometric_mean(ratios.values()) >= mean and min(ratios.values()) >= least


def test_float_budget_on_the_m4():
    cost = figures(on_target("verify", shared("models/resnet8_f32"), "cortex-m4"))
    assert cost["instructions"] < 1.8 * 12_501_632 and cost["stack bytes"] < 1000
