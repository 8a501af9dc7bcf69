"""The adapter for NNAPI, against a stand-in for the library."""

import os

import numpy as np
import pytest

from tests.hand_off.test_hand_off import handed_off, small_mobilenet_with_data
from tests.quantized.networks import Network
from tests.support import ROOT, ingot, run, shared
from tests.targets.machines import WARNINGS

HERE, ADAPTERS = ROOT / "tests/hand_off", ROOT / "runtime/adapters"
LINKED = f"--cxx-flags=-O0 {WARNINGS} '-I{HERE}' '{ADAPTERS}/nnapi.c' -ldl"
DEPTHWISE_CONV_2D = "4"


@pytest.fixture(scope="session")
def device(tmp_path_factory):
    """The environment of a program that finds the stand-in."""
    folder = tmp_path_factory.mktemp("nnapi")
    library = ["-shared", "-fPIC", "-o", folder / "libneuralnetworks.so"]
    run(
        "g++",
        "-std=c++17",
        "-O2",
        "-Wall",
        "-Werror",
        f"-I{HERE}",
        HERE / "nnapi_stand_in.cpp",
        *library,
    )
    return {**os.environ, "LD_LIBRARY_PATH": str(folder)}


def target(folder, base="generic"):
    text = (ADAPTERS / "nnapi.yaml").read_text().replace("aarch64-any", base)
    (folder / "nnapi.yaml").write_text(text)
    return "--target", folder / "nnapi.yaml"


@pytest.mark.parametrize("flags", ["", "--fallback --weights=blob"])
@pytest.mark.parametrize(("dtype", "tolerance"), [("f32", 1e-5), ("i8", 0.01)])
def test_neighbouring_layers_go_over_as_graphs(device, tmp_path, dtype, tolerance, flags):
    model = small_mobilenet_with_data(tmp_path, dtype)
    how = *target(tmp_path, "x86-64" if flags else "generic"), *flags.split()
    ingot("verify", tmp_path, *how, LINKED, "--tolerance", tolerance, env=device)
    summary = ingot("compile", model, "-o", tmp_path, *how).stdout
    assert handed_off(summary) == {"nnapi_graph": 6}
    assert "(a dilation is 2, and max_dilation is 1): 'grouped'" in summary


@pytest.mark.parametrize("rounding", ["onnx", "tflite"])
def test_groups_dilation_and_odd_bounds(device, tmp_path, rounding):
    net = Network()
    x = net.quantize(net.conv(net.input(2, 8, 9, 7), 8, 12, [3, 2], group=2, pads=[1, 0, 2, 1]))
    y = net.conv(x, 12, 12, [3, 3], group=12, dilations=[1, 2], pads=[1, 2, 1, 2])
    y = net.quantize(net.node("Clip", y, *(net.constant(np.float32(v)) for v in (-0.4, 0.9))))
    net.output(net.conv(net.quantize(net.node("Add", x, y)), 12, 5, [2, 3], strides=[2, 1]))
    net.output(y)
    model = net.save(tmp_path)
    how = *target(tmp_path), "--rounding", rounding
    ingot("verify", model, *how, LINKED, "--tolerance=0.02", env=device)
    assert handed_off(ingot("compile", model, "-o", tmp_path, *how).stdout) == {"nnapi_graph": 4}
    assert (tmp_path / "model.cpp").read_text().count("nnapi_graph_run(") == 1


@pytest.mark.slow
def test_mobilenet_v3(device, tmp_path):
    ingot("verify", shared("models/mobilenet_v3_small_int8"), *target(tmp_path), LINKED, env=device)


REPORTER = r"""
#include <stdio.h>
#include "net.h"
#include "nnapi.h"
static _Alignas(NET_ARENA_ALIGN) unsigned char memory[NET_SELFTEST_BYTES];
int main(void) {
  net_context context = {0};
  const int set_up = net_setup(&context);
  const char* why = context.refusal == INGOT_NNAPI_MISSING          ? "missing"
                    : context.refusal == INGOT_NNAPI_NO_ACCELERATOR ? "no-accelerator"
                    : context.refusal == INGOT_NNAPI_UNSUPPORTED    ? "unsupported"
                                                                    : "-";
  printf("%d %d %s %s ", set_up, context.refused_count, why,
         context.refused ? context.refused : "-");
  printf("%d", net_selftest(memory, &context));
  net_teardown(&context);
}
"""


@pytest.mark.parametrize(
    ("flag", "said"),
    [
        (
            "--fallback=off",
            ["3 1 missing stem 3", "3 1 no-accelerator stem 3", "3 1 unsupported dw 3"],
        ),
        ("--fallback", ["0 3 missing stem 0", "0 3 no-accelerator stem 0", "0 1 unsupported dw 0"]),
    ],
)
def test_set_up_says_what_was_refused(device, tmp_path, flag, said):
    model = small_mobilenet_with_data(tmp_path, "f32")
    ingot(
        "compile", model, "-o", tmp_path, "--name=net", "--emit-selftest", *target(tmp_path), flag
    )
    (tmp_path / "main.c").write_text(REPORTER)
    strict = (
        "-Wall",
        "-Wextra",
        "-Werror",
        "-fsanitize=address,undefined",
        f"-I{HERE}",
        f"-I{ADAPTERS}",
    )
    run("g++", "-std=c++17", *strict, "-c", "net.cpp", cwd=tmp_path)
    run(
        "gcc",
        "-std=c11",
        *strict,
        "main.c",
        ADAPTERS / "nnapi.c",
        "net.o",
        "-ldl",
        "-lm",
        cwd=tmp_path,
    )
    devices = [
        None,
        device | {"NNAPI_CPU_ONLY": "1"},
        device | {"NNAPI_REFUSE": DEPTHWISE_CONV_2D},
        device,
    ]
    assert [run(tmp_path / "a.out", env=each).stdout for each in devices] == [*said, "0 0 - - 0"]


def test_fallback_and_sums_need_graphs(tmp_path):
    model = small_mobilenet_with_data(tmp_path, "f32")
    assert "takes: graphs" in ingot("compile", model, "-o", tmp_path, "--fallback", status=1).stderr
    flags = target(tmp_path)
    flags[1].write_text(flags[1].read_text().replace("graphs", "layers"))
    assert "'add' needs" in ingot("compile", model, "-o", tmp_path, *flags, status=1).stderr
