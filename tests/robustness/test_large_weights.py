"""The compiler holds large weights about once, and lets go of none that it still needs."""

import numpy as np
import onnx
import pytest
from onnx import helper

from tests.support import INGOT, assert_close, evaluate, run, save_model, tool
from tools.benchmark import large_models


def peak_bytes(model):
    command = [INGOT, "compile", model, "-o", model.parent, "--weights=incbin", "-q"]
    return int(run(tool("time", "time"), "-f", "%M", *command).stderr) * 1024


@pytest.mark.parametrize("external", [False, True])
@pytest.mark.parametrize("layer", ["conv", "gemm"])
def test_weights_are_held_less_than_twice(layer, external, tmp_path):
    model = large_models.with_weights(tmp_path / "net.onnx", 100, layer)
    size = model.stat().st_size
    onnx.save(onnx.load(model), model, save_as_external_data=external)
    assert peak_bytes(model) < 2 * size


def test_one_matrix_is_held_less_than_three_times(tmp_path):
    model = large_models.with_weights(tmp_path / "net.onnx", 60, "matrix")
    assert peak_bytes(model) < 3 * model.stat().st_size


def branch_that_reads(name):
    output = helper.make_tensor_value_info("picked", onnx.TensorProto.FLOAT, None)
    node = helper.make_node("MatMul", ["first", name], ["picked"])
    return helper.make_graph([node], "branch", [], [output])


# Each reads `weights` once more, after a Gemm has made its own copy of them.
LATER_READS = {
    "directly": [helper.make_node("MatMul", ["first", "weights"], ["y"])],
    "by another name": [helper.make_node("MatMul", ["first", "same"], ["y"])],
    "from a sequence": [
        helper.make_node("SequenceAt", ["listed", "zero"], ["taken"]),
        helper.make_node("MatMul", ["first", "taken"], ["y"]),
    ],
    "in a branch": [
        helper.make_node("ReduceMax", ["x"], ["most"], keepdims=0),
        helper.make_node("Cast", ["most"], ["any"], to=onnx.TensorProto.BOOL),
        helper.make_node(
            "If",
            ["any"],
            ["y"],
            then_branch=branch_that_reads("weights"),
            else_branch=branch_that_reads("same"),
        ),
    ],
}


@pytest.mark.parametrize("how", LATER_READS)
def test_large_weights_stay_while_something_reads_them(how, tmp_path):
    rng = np.random.default_rng(0)
    x, weights = rng.random((1, 600), np.float32), rng.random((600, 600), np.float32)
    nodes = [
        helper.make_node("Identity", ["weights"], ["same"]),
        helper.make_node("SequenceConstruct", ["weights"], ["listed"]),
        helper.make_node("Gemm", ["x", "weights"], ["first"], transB=1),
        *LATER_READS[how],
    ]
    constants = {"weights": weights, "zero": np.array(0)}
    model = save_model(tmp_path / "net.onnx", nodes, {"x": [1, 600]}, {"y": [1, 600]}, constants)
    assert_close(evaluate(model, [x], tmp_path, "--passes=all"), [x @ weights.T @ weights])


def test_large_weights_are_read_again_for_a_second_import(tmp_path):
    """The first one finds that it needs `shape` as a constant."""
    rng = np.random.default_rng(0)
    x, weights = rng.random((1, 600), np.float32), rng.random((600, 600), np.float32)
    nodes = [
        helper.make_node("Gemm", ["x", "weights"], ["first"], transB=1),
        helper.make_node("Reshape", ["first", "shape"], ["y"]),
    ]
    path = tmp_path / "net.onnx"
    model = onnx.load(save_model(path, nodes, {"x": [1, 600]}, {"y": None}, {"weights": weights}))
    model.graph.input.append(helper.make_tensor_value_info("shape", onnx.TensorProto.INT64, [2]))
    onnx.save(model, path)
    results = evaluate(path, [x, np.array([20, 30])], tmp_path)
    assert_close(results, [(x @ weights.T).reshape(20, 30)])
