"""What the passes must do to real exports."""

import re

import pytest

from tests.support import assert_close, evaluate, ingot, numbered, shared

CHANNELS_LAST = ["ad_f32", "kws_f32", "resnet8_f32", "vww_f32", "magika", "basic_pitch"]
CHANNELS_FIRST = [
    "mnist",
    "ultraface_rfb320",
    "yunet",
    "fastestdet",
    "ppocr_cls",
    "mobilenet_v3_small_f32",
]


def final_ops(name, scratch):
    folder = shared(f"models/{name}")
    inputs = numbered(folder / "test_data_set_0", "input")
    ingot("run", folder / "model.onnx", *inputs, "--passes", "all", "--dump-ir", scratch)
    return re.findall(r"^ *%\d+ = (\w+)\(", max(scratch.glob("*.ir")).read_text(), re.MULTILINE)


@pytest.mark.parametrize("name", CHANNELS_LAST)
def test_a_channels_last_export_has_no_transposes(name, tmp_path):
    ops = final_ops(name, tmp_path)
    assert "fused" in ops
    assert "transpose" not in ops


@pytest.mark.parametrize("name", CHANNELS_FIRST)
def test_no_transposes_between_convolutions(name, tmp_path):
    ops = final_ops(name, tmp_path)
    convolutions = [k for k, op in enumerate(ops) if op == "conv"]
    assert "transpose" not in ops[convolutions[0] : convolutions[-1]]
    assert "bias_add" not in ops


@pytest.mark.parametrize("name", [*CHANNELS_LAST, *CHANNELS_FIRST, "go1_policy"])
def test_results_are_kept(name, tmp_path):
    folder = shared(f"models/{name}")
    arguments = folder / "model.onnx", numbered(folder / "test_data_set_0", "input"), tmp_path
    assert_close(evaluate(*arguments, "--passes", "all"), evaluate(*arguments), tolerance=3e-5)
