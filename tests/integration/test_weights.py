"""Weights apart from the source."""

import struct
import zlib

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from tests.compatibility.models import MODELS
from tests.integration.projects import build, compile_to, dense_model, numbers
from tests.support import DIGITS, UNOPTIMIZED, code_of, ingot, run, save_model

LOADER = r"""
#include "net.h"
static unsigned char file[4096] __attribute__((aligned(64)));
static unsigned char arena[NET_ARENA_BYTES + 1] __attribute__((aligned(64)));
int main(int argc, char** argv) {
  unsigned char* blob = file + (argc > 1);
  const int fault = net_check_weights(blob, fread(blob, 1, 4000, stdin));
  if (fault == NET_WEIGHTS_TRUNCATED) return !puts("truncated");
  if (fault == NET_WEIGHTS_CORRUPT) return !puts("corrupt");
  if (fault == NET_WEIGHTS_FOR_OTHER_CODE) return !puts("other");
  if (fault == NET_WEIGHTS_MISALIGNED) return !puts("misaligned");
  if (fault == NET_WEIGHTS_UNKNOWN_VERSION) return !puts("version");
  net_context context = {0};
  context.weights = blob;
  float x[4] = {1, 2, 3, 4}, y[8];
  if (fault || net_run(arena, &context, x, y)) return 1;
  for (int i = 0; i < 8; ++i) printf("%.9g ", y[i]);
}
"""


def test_a_blob_is_checked_and_can_be_updated(tmp_path):
    def blob_of(name, **model):
        w = dense_model(tmp_path / f"{name}.onnx", **model)
        compile_to(tmp_path / name, tmp_path / f"{name}.onnx", "--weights", "blob")
        return w, (tmp_path / name / "net.weights").read_bytes()

    (w, blob), (new_w, update) = blob_of("first"), blob_of("retrained", seed=1)
    program = build(tmp_path / "first", LOADER, [tmp_path / "first/net.cpp"])

    def load(data, *arguments):
        (tmp_path / "given").write_bytes(data)
        with open(tmp_path / "given") as given:
            return run(program, *arguments, stdin=given).stdout.strip()

    magic, version, packing, _, size = struct.unpack("<8sIIQQ", blob[:32])
    assert (magic, version, packing, size) == (b"INGOTWTS", 2, 2, len(blob))
    assert zlib.crc32(blob[:-4]).to_bytes(4, "little") == blob[-4:]
    for weights, data in [(w, blob), (new_w, update), (w, blob + b"\xff" * 9)]:
        np.testing.assert_allclose(numbers(load(data)), np.maximum([1, 2, 3, 4] @ weights, 0), 1e-5)
    assert {load(blob[:size]) for size in [0, 31, 32, len(blob) - 1]} == {"truncated"}
    flipped = [load(blob[:i] + bytes([blob[i] ^ 4]) + blob[i + 1 :]) for i in range(len(blob))]
    assert flipped == ["corrupt"] * 8 + ["version"] * 8 + ["other"] * 16 + ["corrupt"] * (
        len(blob) - 32
    )
    assert load(blob_of("tanh", activation="Tanh")[1]) == "other"
    assert load(blob, "shifted") == "misaligned"


def branching_model(path):
    def branch(seed):
        w = np.random.default_rng(seed).normal(size=(4, 4)).astype(np.float32)
        result = helper.make_tensor_value_info(f"r{seed}", TensorProto.FLOAT, [1, 4])
        node = helper.make_node("MatMul", ["x", f"w{seed}"], [result.name])
        return helper.make_graph(
            [node], "b", [], [result], [numpy_helper.from_array(w, f"w{seed}")]
        )

    nodes = [
        helper.make_node("ReduceSum", ["x"], ["sum"], keepdims=0),
        helper.make_node("Greater", ["sum", "zero"], ["positive"]),
        helper.make_node("If", ["positive"], ["y"], then_branch=branch(1), else_branch=branch(2)),
    ]
    return save_model(path, nodes, {"x": [1, 4]}, {"y": [1, 4]}, {"zero": np.float32(0)})


@pytest.mark.parametrize("storage", ["incbin", "blob"])
def test_weights_in_a_file_verify(tmp_path, storage):
    model = branching_model(tmp_path / "if.onnx")
    ingot("verify", model, "--weights", storage, "--samples", 6, "--keep", tmp_path / "a b")
    ingot("verify", DIGITS / "model_int8.onnx", "--weights", storage, "--target", "cortex-m4")


def test_included_weights_change_the_source(tmp_path):
    texts = set()
    for seed in range(2):
        dense_model(tmp_path / "net.onnx", seed)
        compile_to(tmp_path, tmp_path / "net.onnx", "--weights", "incbin")
        texts.add((tmp_path / "net.cpp").read_text())
    assert len(texts) == 2


def blob_for(folder, model, *flags):
    """The blob, and the source without its comments."""
    ingot("compile", model, "-o", folder, "--name", "net", "--weights", "blob", *flags)
    return (folder / "net.weights").read_bytes(), code_of(folder / "net.cpp")


def arrays_of(blob):
    return blob[88:-4]


each_kind = pytest.mark.parametrize("kind", ["float", "int8", "wide"])
each_target = pytest.mark.parametrize("target", ["x86-64-v3", "x86-64-v4", "aarch64", "cortex-m4"])


@each_kind
@each_target
def test_a_header_stands_for_one_order_of_the_weights(tmp_path, kind, target):
    model, _ = MODELS[kind](tmp_path / "m.onnx")
    plain, _ = blob_for(tmp_path, model, "--target", target)
    for flags in ["--hooks", "--runtime link", "--emit-selftest", "--io arena"]:
        assert blob_for(tmp_path, model, "--target", target, *flags.split())[0] == plain
    blobs = [plain]
    for flags in ["--optimize ram", "--winograd=off", "--disable-pass fuse", "--threads 2"]:
        blobs.append(blob_for(tmp_path, model, "--target", target, *flags.split())[0])
    headers, orders = {blob[:32] for blob in blobs}, {arrays_of(blob) for blob in blobs}
    assert len(headers) == len(orders) > 1


@each_kind
@each_target
def test_any_plan_can_match_the_blob_of_any_other(tmp_path, kind, target):
    model, _ = MODELS[kind](tmp_path / "m.onnx")
    plans = [[], ["--optimize=ram"], ["--threads=2"]]
    for stored_plan in [*plans[:2], ["--winograd=off"]]:
        stored, _ = blob_for(tmp_path / "old", model, "--target", target, *stored_plan)
        for plan in plans:
            match = ["--target", target, "--match-weights", tmp_path / "old/net.weights", *plan]
            assert blob_for(tmp_path / "new", model, *match)[0] == stored


@each_kind
@pytest.mark.parametrize("plan", ["--optimize=ram", "--threads=2"])
def test_code_that_matches_another_plans_blob_is_right(tmp_path, kind, plan):
    model, _ = MODELS[kind](tmp_path / "m.onnx")
    blob_for(tmp_path, model)
    match = ["--weights=blob", "--match-weights", tmp_path / "net.weights"]
    ingot("verify", model, *match, plan, UNOPTIMIZED)


def test_a_refusal_names_the_first_layer_that_differs(tmp_path):
    def model_with(middle):
        names = ["x", "a", "b", "y"]
        shapes = [(4, 8), (8, middle), (middle, 3)]
        nodes, weights = [], {}
        for k, shape in enumerate(shapes):
            weights[f"w{k}"] = np.random.default_rng(k).normal(size=shape).astype(np.float32)
            nodes.append(helper.make_node("MatMul", [names[k], f"w{k}"], [f"p{k}"], f"dense{k}"))
            nodes.append(helper.make_node("Tanh", [f"p{k}"], [names[k + 1]]))
        return save_model(tmp_path / "m.onnx", nodes, {"x": [1, 4]}, {"y": [1, 3]}, weights)

    blob_for(tmp_path, model_with(5))
    match = ["--weights=blob", "--match-weights", tmp_path / "net.weights"]
    message = ingot("compile", model_with(6), "-o", tmp_path / "new", *match, status=1).stderr
    assert "dense1" in message and "dense0" not in message and "dense2" not in message


@pytest.mark.parametrize(
    ("body", "accepted"),
    [
        ("%y = matmul(%x, @w)", True),
        ("%p = matmul(%x, @column) %y = bias_add(%p, @one) {axis = 1}", True),
        ("%y = mul(%x, @row)", True),
        ("%y = mul(%x, f32 VALUE)", False),
        ("%y = mul(%x, @same)", False),
        ("%p = matmul(%x, %x) %y = bias_add(%p, @pair) {axis = 1}", False),
        ("%y = gather(%x, @places) {axis = 1}", False),
    ],
)
def test_a_blob_is_accepted_exactly_where_the_code_is_the_same(tmp_path, body, accepted):
    text = f"""graph(%x : f32[2, 2]) {{ {body} return %y }}
      @w : f32[2, 2] = [0.1, 0.2, 0.3, VALUE]  @column : f32[2, 1] = [0.1, VALUE]
      @one : f32[1] = [VALUE]  @row : f32[1, 2] = [0.1, VALUE]  @same : f32[2, 2] = splat VALUE
      @pair : f32[2] = splat VALUE  @places : i64[3] = [1, PLACE, 0]"""
    made = []
    for value, place in [("1.3", "0"), ("2.7", "1")]:
        (tmp_path / "m.ir").write_text(text.replace("VALUE", value).replace("PLACE", place))
        made.append(blob_for(tmp_path, tmp_path / "m.ir"))
    (first, first_code), (second, second_code) = made
    assert (first[:32] == second[:32]) == (first_code == second_code) == accepted


def test_a_section_for_a_blob_gets_a_note(tmp_path):
    dense_model(tmp_path / "m.onnx")
    command = ["compile", tmp_path / "m.onnx", "-o", tmp_path, "--weights-section=.qspi"]
    assert "does not place a blob" in ingot(*command, "--weights=blob").stderr
    assert not ingot(*command).stderr


def test_a_build_can_insist_on_a_stored_blob(tmp_path):
    model, stored = tmp_path / "m.onnx", tmp_path / "stored.weights"
    dense_model(model)
    blob, _ = blob_for(tmp_path / "first", model)
    command = ["compile", model, "-o", tmp_path / "out", "--match-weights", stored]
    assert "needs --weights blob" in ingot(*command, status=2).stderr
    command += ["--weights", "blob"]
    dense_model(model, activation="Tanh")
    for data, complaint in [
        (blob, "for other code"),
        (blob[:20], "truncated"),
        (blob[:-1], "truncated"),
        (blob[:-9] + b"123456789", "corrupt"),
        (blob[:24] + bytes(8), "corrupt"),
        (b"", "not a file of weights"),
    ]:
        stored.write_bytes(data)
        assert complaint in ingot(*command, status=1).stderr
        assert not (tmp_path / "out").exists()
    dense_model(model, seed=1)
    stored.write_bytes(blob + b"\xff" * 9)
    ingot(*command)


def test_a_blob_for_another_first_state_is_refused(tmp_path):
    rng = np.random.default_rng(0)

    def compiled(name, first, *flags, status=0):
        node = helper.make_node("RNN", ["x", "w", "r", "", "", "h"], ["y"], hidden_size=4)
        shapes = {"w": (1, 4, 3), "r": (1, 4, 4)}
        weights = {k: rng.random(shape).astype("f4") for k, shape in shapes.items()}
        weights["h"] = np.float32([[first]])
        path = save_model(tmp_path / f"{name}.onnx", [node], {"x": [6, 1, 3]}, {"y": None}, weights)
        how = "--stream=x=0", "--weights=blob"
        return ingot("compile", path, "-o", tmp_path, *how, *flags, status=status)

    stored = "--match-weights", tmp_path / "stored.weights"
    compiled("stored", [1, 2, 3, 4])
    compiled("retrained", [1, 2, 3, 4], *stored)
    message = compiled("moved", [1, 2, 3, 5], *stored, status=1).stderr
    assert "the first value of a state" in message
