"""Every on/off option, in both directions and in each spelling."""

import shutil

import numpy as np
import onnx
import pytest
from onnx import helper

from tests.compatibility.interface import commands, options_of
from tests.support import ROOT, ingot, run, save_model

ON, OFF = ["1", "On", "TRUE", "yEs"], ["0", "oFF", "False", "NO"]
# A command in which the switch makes a difference, and what shows that it is on.
SWITCHES = {
    "--core": ("ops", "bias_add"),
    "--dump-constants": ("opt model.onnx", "hex"),
    "--emit-selftest": ("compile model.onnx -o out", "model_selftest"),
    "--fallback": ("compile model.onnx -o out --target npu.yaml", "--fallback"),
    "--follow-links": ("opt linked/model.onnx", "return"),
    "--half-cache": ("inspect cache.onnx --dim n=0..4 --state y=past", "f16[n, 2]"),
    "--half-weights": ("compile halves.onnx -o out --target cortex-m4", "at<uint16_t>(weights"),
    "--hooks": ("compile model.onnx -o out", "MODEL_LAYER_COUNT"),
    "--integer-io": ("compile model_int8.onnx -o out", "int8_t* scores"),
    "--layers": ("verify model.onnx --cxx false --keep out", "_LAYER_COUNT"),
    "--opaque-state": ("compile cache.onnx -o out --dim n=0..4 --state y=past", "--opaque-state"),
    "--round-activations": ("inspect blocks.onnx", "rounded block"),
    "--stack-bound": ("compile model.onnx -o out --target cortex-m4", "at most"),
    "--steps": ("compile model.onnx -o out", "model_step"),
    "--verbose": ("verify model.onnx --cxx false --keep out", "false -std=c++17"),
    "--winograd": ("inspect floats.onnx --target x86-64-v3", "winograd"),
    "--quiet": ("compile model.onnx -o out", None),
}


def save_models(project):
    w = np.random.default_rng(0).normal(size=(32, 32, 3, 3)).astype(np.float32)
    for name, weights in [("floats", w), ("halves", np.float32(np.float16(w[:2])))]:
        conv = [helper.make_node("Conv", ["x", "w"], ["y"])]
        save_model(f"{name}.onnx", conv, {"x": [1, 32, 34, 34]}, {"y": None}, {"w": weights})
    append = [helper.make_node("Concat", ["past", "x"], ["y"], axis=0)]
    append.append(helper.make_node("Neg", ["y"], ["z"]))
    save_model("cache.onnx", append, {"past": ["n", 2], "x": [1, 2]}, {"y": None, "z": None})
    blocks = {"codes": np.arange(64, dtype=np.int8).reshape(32, 2), "scales": w[0, 0, :2, :2]}
    product = [helper.make_node("DequantizeLinear", [*blocks], ["w"], axis=0, block_size=16)]
    product.append(helper.make_node("MatMul", ["x", "w"], ["y"]))
    save_model("blocks.onnx", product, {"x": [1, 32]}, {"y": None}, blocks, opset=21)
    accelerator = "{name: npu, takes: graphs, ops: {op: fully_connected, types: f32}}"
    (project / "npu.yaml").write_text(f"version: 1\nbase: generic\naccelerator: {accelerator}")
    (project / "linked").mkdir()
    external = {"save_as_external_data": True, "location": "data"}
    onnx.save(onnx.load("model.onnx"), "linked/model.onnx", **external)
    (project / "linked/data").symlink_to((project / "linked/data").rename(project / "data"))


def test_no_switch_is_left_out():
    found = {name for command in commands() for name, value in options_of(command) if not value}
    assert found - {"-h", "--help", "-q", "-v"} == set(SWITCHES)


@pytest.mark.parametrize("switch", SWITCHES)
def test_a_switch_goes_both_ways(project, switch):
    save_models(project)
    command, sign = SWITCHES[switch]

    def is_on(option):
        shutil.rmtree("out", ignore_errors=True)
        done = ingot(*command.split(), option, status=None)
        texts = [done.stdout, done.stderr, *(f.read_text() for f in project.glob("out/*.*"))]
        return sign in "".join(texts) if sign else done.stdout == ""

    assert is_on(switch)
    assert [is_on(f"{switch}={word}") for word in ON + OFF] == [word in ON for word in ON + OFF]
    ingot(*command.split(), f"{switch}=maybe", status=2)


def test_the_cmake_switch_goes_both_ways(tmp_path):
    for word in [word for pair in zip(ON, OFF, strict=True) for word in pair]:
        run("cmake", "-S", ROOT, "-B", tmp_path, "-G", "Ninja", f"-DINGOT_TESTS={word}")
        assert ("ingot_tests" in (tmp_path / "build.ninja").read_text()) == (word in ON)
