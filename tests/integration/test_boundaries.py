"""Inputs and outputs as a sensor has them, against ONNX Runtime on the model as it was."""

import json
import re

import numpy as np
import pytest
from onnx import helper

from tests.integration.projects import original
from tests.support import assert_close, evaluate, ingot, save_model

SHAPE = [1, 3, 6, 5]
IN_SCALE, OUT_SCALE = np.float32(1 / 64), np.float32(1 / 4)


def convolution(path, quantized, pad=1):
    w = np.random.default_rng(0).integers(-100, 100, (4, 3, 3, 3))
    constants = {"w": (w / 128).astype(np.float32)}
    nodes = [helper.make_node("Conv", ["x", "w"], ["y"], "conv", pads=[pad] * 4)]
    if quantized:
        constants = {"q": w.astype(np.int8), "ws": np.float32(1 / 128), "xs": IN_SCALE}
        constants |= {"xz": np.int8(-3), "ys": OUT_SCALE, "yz": np.int8(5)}
        nodes = [
            helper.make_node("QuantizeLinear", ["x", "xs", "xz"], ["xq"]),
            helper.make_node("DequantizeLinear", ["xq", "xs", "xz"], ["xr"]),
            helper.make_node("DequantizeLinear", ["q", "ws"], ["w"]),
            helper.make_node("Conv", ["xr", "w"], ["c"], "conv", pads=[pad] * 4),
            helper.make_node("QuantizeLinear", ["c", "ys", "yz"], ["yq"]),
            helper.make_node("DequantizeLinear", ["yq", "ys", "yz"], ["yr"]),
            helper.make_node("Flatten", ["yr"], ["y"]),
        ]
    return save_model(path, nodes, {"x": SHAPE}, {"y": None}, constants)


def layers_of(model, *flags):
    ingot("inspect", model, "--report", model.with_suffix(".json"), *flags)
    return json.loads(model.with_suffix(".json").read_text())["layers"]


def test_integers_in_and_out(tmp_path):
    model = convolution(tmp_path / "net.onnx", quantized=True)
    flags = ["--integer-io", "--channels-last", "x"]
    q = np.random.default_rng(0).integers(-128, 128, SHAPE).astype(np.int8)
    (y,) = evaluate(model, [q.transpose(0, 2, 3, 1)], tmp_path, *flags)
    assert y.dtype == np.int8
    assert_close([(y - np.float32(5)) * OUT_SCALE], original(model, {"x": (q + 3.0) * IN_SCALE}), 0)

    layers = layers_of(model, *flags)
    assert "conv" in layers[0]["nodes"]
    assert {t["type"] for layer in layers for t in layer["inputs"] + layer["outputs"]} == {"i8"}
    ingot("compile", model, "-o", tmp_path, *flags)
    macros = dict(re.findall(r"#define NET_(\w+) (.*)", (tmp_path / "net.h").read_text()))
    assert (macros["X_SCALE"], macros["INPUT_0_ZERO_POINT"]) == ("0.015625f", "(-3)")
    assert (macros["OUTPUT_0_SCALE"], macros["Y_ZERO_POINT"]) == ("0.25f", "5")
    assert macros["X_SHAPE"] == "{1, 6, 5, 3}"


@pytest.mark.parametrize("mean", [[100], [120, 110, 100]])
def test_bytes_into_a_quantized_channels_last_input(tmp_path, mean):
    model, lean = convolution(tmp_path / "net.onnx", quantized=True), tmp_path / "lean.ir"
    ingot("opt", model, "--integer-io", "--channels-last", "x", "-o", lean)
    image = np.random.default_rng(0).integers(0, 256, (1, 6, 5, 3)).astype(np.uint8)
    (y,) = evaluate(lean, [image], tmp_path, "--uint8-image", f"x={','.join(map(str, mean))}/32")
    expected = original(model, {"x": ((image - np.float32(mean)) / 32).transpose(0, 3, 1, 2)})
    assert_close([(y - np.float32(5)) * OUT_SCALE], expected, 0)


@pytest.mark.parametrize(
    ("flags", "status", "complaint"),
    [
        (["--channels-last", "z"], 1, "--channels-last: the model has no input 'z'"),
        (["--uint8-image", "x=1,2/3"], 1, "gives 2 numbers for the channels"),
        (["--uint8-image", "x=1/0"], 2, "a deviation cannot be 0"),
        (["--uint8-image", "x=1,2/3,4,5"], 2, "as many means as deviations"),
        (["--uint8-image", "x=128"], 2, "write MEAN/DEVIATION"),
        (["--channels-last", "x", "--state", "y=x"], 1, "'x' is state"),
        (["--integer-io"], 0, "'x' stays float"),
    ],
)
def test_what_cannot_be_done_is_said(tmp_path, flags, status, complaint):
    model = convolution(tmp_path / "net.onnx", quantized=False)
    assert complaint in ingot("inspect", model, *flags, status=status).stderr
