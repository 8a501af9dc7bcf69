"""Wrong files, malformed graphs and the options that bind inputs."""

import numpy as np
import onnx
import pytest
from onnx import helper

from tests.onnx.random_graph import model_of
from tests.onnx.texts import floats, parse, refusal, save
from tests.support import DIGITS, assert_close, evaluate, ingot

FILES = {
    "the file is empty": b"",
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n",
    "an HTML page": b"\n<!DOCTYPE html><html></html>",
    ".ort format": b"\x14\0\0\0ORTM" + bytes(40),
    "a PyTorch checkpoint": b"PK\3\4" + bytes(26) + b"archive/data.pkl",
    "a Keras model": b"PK\3\4" + bytes(26) + b"model.weights.h5",
    "HDF5": b"\x89HDF\r\n\x1a\n",
    "a gzip archive": b"\x1f\x8b\x08\0",
    "a tar archive": b"model.onnx".ljust(257, b"\0") + b"ustar",
    "safetensors": b"\x08\1\0\0\0\0\0\0" + b'{"w":{}}',
    "truncated": (DIGITS / "model.onnx").read_bytes()[:3000],
    "not an ONNX model": b"just some words",
}


def graph(nodes, constants=""):
    return f"g (float[1, 2, 4, 4] x) => (float[N] y) {constants} {{ {nodes} }}"


def calling(bodies):
    header = '<domain: "local", opset_import: ["": 18, "local": 1]>'
    return graph("y = local.F0(x)") + "".join(
        f"{header} F{k} (x) => (y) {{ {body} }}" for k, body in enumerate(bodies)
    )


GRAPHS = {
    "is on a cycle": graph("y = Relu(a)  a = Add(x, b)  b = Relu(a)"),
    "uses 'z', which nothing defines": graph("y = Add(x, z)"),
    "defines 'y' a second time": graph("y = Relu(x)  y = Neg(x)"),
    "it has 2 inputs, but takes 1": graph("y = Relu(x, x)"),
    "attribute 'axis' is a float, not an integer": graph("y = Softmax <axis = 1.5> (x)"),
    "did you mean 'alpha'?": graph("y = Elu <alpah = 1.0> (x)"),
    "attribute 'min' does not apply in opset 18": graph("y = Clip <min = 0.0> (x)"),
    "axis 4 is out of range": graph("y = Softmax <axis = 4> (x)"),
    "attribute 'strides' holds 0": graph(
        "y = MaxPool <kernel_shape = [1, 1], strides = [0, 1]> (x)"
    ),
    "negative size": graph("y = Expand(x, s)", "<int64[1] s = {-4}>"),
    "over the limit": graph("y = ConstantOfShape(s)", "<int64[2] s = {4294967296, 4294967296}>"),
    "takes 12 bytes, but it has 8": graph("y = Add(x, c)", "<float[3] c = {1, 2}>"),
    "declared as f32, but computed as i64": graph("y = Shape(x)"),
    "calls a recursive function": calling(["y = local.F1(x)", "y = local.F0(x)"]),
    "nest deeper than the limit": calling(
        [*(f"y = local.F{k + 1}(x)" for k in range(80)), "y = Neg(x)"]
    ),
    "1,000,000 nodes": calling(
        [*(f"a = local.F{k}(x)  y = local.F{k}(a)" for k in range(1, 50)), "y = Neg(x)"]
    ),
    "newest that ingot knows is 27": parse(graph("y = Relu(x)"), opset=28),
}


@pytest.mark.parametrize("message", FILES)
def test_a_wrong_file_is_named_for_what_it_is(message, tmp_path):
    (tmp_path / "model.onnx").write_bytes(FILES[message])
    assert message in refusal(tmp_path / "model.onnx", tmp_path)


def test_a_folder_is_not_a_model(tmp_path):
    assert "this is a folder" in refusal(tmp_path, tmp_path)


def test_a_saved_model_is_told_from_a_damaged_one(tmp_path):
    (tmp_path / "saved_model.pb").write_bytes(b"\x08\x01\x12\x02\x0a\x00")
    for path in [tmp_path, tmp_path / "saved_model.pb"]:
        assert "tf2onnx.convert --saved-model" in refusal(path, tmp_path)


@pytest.mark.parametrize("message", GRAPHS)
def test_a_malformed_graph_is_refused(message, tmp_path):
    assert message in refusal(GRAPHS[message], tmp_path)


def test_one_run_gives_every_blocker_and_nothing_that_follows_from_them(tmp_path):
    model = """g (float[1, 3, height, width] images, float[4] v, int64[1] shape)
        => (float[N] y, float[N] z) {
        a = com.acme.RoiPool(images)
        b = Relu(a)
        c = DepthToSpace <blocksize = 2, mode = "RCD"> (b)
        y = Frobnicate(c)
        z = Reshape(v, shape)
    }"""
    message = refusal(model, tmp_path)
    assert "5 problems" in message
    for part in [
        "input 'images' has the unbound dimensions 'height' and 'width'",
        "add --shape images=1x3xHEIGHTxWIDTH",
        "node 'a' (RoiPool, domain com.acme) is not a known operator",
        "node 'c' (DepthToSpace): attribute 'mode' is 'RCD'",
        "node 'y' (Frobnicate)",
        "add --const shape=VALUE",
    ]:
        assert part in message


def test_problems_of_one_cause_are_told_once(tmp_path):
    inputs = ", ".join(f"float[1, past, {k + 1}] x{k}" for k in range(30))
    nodes = " ".join(f"y{k} = com.acme.Layer(x{k})" for k in range(30))
    outputs = ", ".join(f"float[N] y{k}" for k in range(30))
    message = refusal(f"g ({inputs}) => ({outputs}) {{ {nodes} }}", tmp_path)
    assert "2 problems" in message and len(message.splitlines()) == 5
    assert "input 'x0' and 29 more have the unbound dimension 'past'" in message
    assert "add --dim past=N" in message
    assert "is not a known operator; the same for 29 more: 'y1', 'y2', 'y3', ..." in message


def test_a_valid_model_is_not_blamed(tmp_path):
    only_input = refusal("g (int64[2] s) => (float[A, B] y) { y = ConstantOfShape(s) }", tmp_path)
    assert "depends on the model's input 's'" in only_input
    assert "--const" not in only_input and "export" not in only_input
    pairs = "g (float[batch, 3] x) => (float[A, B] y) <int64[2] s = {-1, 6}> { y = Reshape(x, s) }"
    assert "check that the model works with 'batch' = 1" in refusal(pairs, tmp_path)


def test_a_deep_graph_in_reverse_order_is_sorted(tmp_path):
    nodes = [helper.make_node("Neg", [f"v{k}"], [f"v{k + 1}"]) for k in range(30_001)]
    model = model_of(nodes[::-1], {"v0": floats(2)}, ["v30001"], {}, 18)
    assert_close(evaluate(save(model, tmp_path), [floats(2)], tmp_path), [-floats(2)])


def test_dimensions_and_constants_bind_inputs(tmp_path):
    model = """g (float[batch, n] x, float[2, batch, n] h, int64[K] shape) => (float[A, B] y) {
        s = Add(x, h)
        y = Reshape(s, shape)
    }"""
    done = ingot("opt", save(model, tmp_path), "--dim", "n=6", "--const", "shape=[3, -1]")
    assert "unbound batch dimension 'batch', taken as 1" in done.stderr
    assert "f32[3, 4]" in done.stdout
    assert "which [3, 1, 6] does not fit" in refusal(model, tmp_path, "--shape", "h=3x1x6")
    assert "did you mean 'shape'?" in refusal(model, tmp_path, "--shape", "shap=2")
    assert "did you mean 'batch'?" in refusal(model, tmp_path, "--dim", "bacth=2")
    assert "neither an integer nor a file" in refusal(model, tmp_path, "--const", "shape=1.5")


def with_external_data(folder, **entries):
    model = parse(graph("y = Mul(x, w)", "<float[4] w = {0, 0, 0, 0}>"))
    tensor = model.graph.initializer[0]
    tensor.ClearField("float_data")
    tensor.data_location = onnx.TensorProto.EXTERNAL
    for key, value in entries.items():
        tensor.external_data.add(key=key, value=str(value))
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    return folder / "model.onnx"


def test_external_data_stays_inside_the_folder(tmp_path):
    folder = tmp_path / "snapshot"
    folder.mkdir()
    (tmp_path / "blob").write_bytes(b"x" + floats(4).tobytes())
    (folder / "link").symlink_to("../blob")
    (folder / "short").write_bytes(bytes(16))
    for message, entries in [
        ("outside the model's folder", {"location": "../blob"}),
        ("outside the model's folder", {"location": tmp_path / "blob"}),
        ("is missing", {"location": "absent"}),
        ("which has only 16", {"location": "short", "offset": 4}),
        ("which has only 16", {"location": "short", "offset": 2**64 - 8}),
        ("is not a size", {"location": "short", "length": -1}),
        ("add --follow-links", {"location": "link", "offset": 1}),
    ]:
        assert message in refusal(with_external_data(folder, **entries), tmp_path)
    x = np.ones((1, 2, 4, 4), np.float32)
    assert_close(evaluate(folder / "model.onnx", [x], tmp_path, "--follow-links"), [x * floats(4)])
