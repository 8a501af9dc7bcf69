"""Weights apart from the source, the self-test, and the hooks."""

import struct
import zlib

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from tests.integration.projects import build, dense_model, numbers
from tests.support import DIGITS, ingot, run, save_model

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
  net_context context = {0};
  context.weights = blob;
  float x[4] = {1, 2, 3, 4}, y[8];
  if (fault || net_run(arena, &context, x, y)) return 1;
  for (int i = 0; i < 8; ++i) printf("%.9g ", y[i]);
}
"""


def compile_to(folder, model, *flags):
    ingot("compile", model, "-o", folder, "--name", "net", "--target", "generic", *flags)
    return folder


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

    magic, version, _, size = struct.unpack("<8sQQQ", blob[:32])
    assert (magic, version, size) == (b"INGOTWTS", 1, len(blob))
    assert zlib.crc32(blob[:-4]).to_bytes(4, "little") == blob[-4:]
    for weights, data in [(w, blob), (new_w, update), (w, blob + b"\xff" * 9)]:
        np.testing.assert_allclose(numbers(load(data)), np.maximum([1, 2, 3, 4] @ weights, 0), 1e-5)
    assert {load(blob[:size]) for size in [0, 31, 32, len(blob) - 1]} == {"truncated"}
    flipped = [load(blob[:i] + bytes([blob[i] ^ 4]) + blob[i + 1 :]) for i in range(len(blob))]
    assert flipped == ["corrupt"] * 8 + ["other"] * 24 + ["corrupt"] * (len(blob) - 32)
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


SELF_TEST = r"""
#include "net.h"
static unsigned char memory[NET_SELFTEST_BYTES] __attribute__((aligned(NET_ARENA_ALIGN)));
int main(void) {
  memset(memory, 0xA5, sizeof memory);
  const int status = %s;
  puts(status == 0 ? "same" : status == NET_SELFTEST_MISMATCH ? "differs" : "fault");
}
"""


@pytest.mark.parametrize(
    ("model", "flags"), [("model.onnx", []), ("model_int8.onnx", ["--integer-io", "--io", "arena"])]
)
def test_the_self_test_notices_wrong_weights(tmp_path, model, flags):
    compile_to(tmp_path, DIGITS / model, "--emit-selftest", "--weights", "incbin", *flags)

    def outcome():
        return run(build(tmp_path, SELF_TEST % "net_selftest(memory)", [tmp_path / "net.cpp"]))

    assert outcome().stdout == "same\n"
    weights = (tmp_path / "net.cpp.bin").read_bytes()
    (tmp_path / "net.cpp.bin").write_bytes(weights[:512] + bytes(3000) + weights[3512:])
    assert outcome().stdout == "differs\n"


def test_the_self_test_has_its_own_state_and_takes_files(tmp_path):
    nodes = [helper.make_node("Add", ["x", "h"], ["next"]), helper.make_node("Neg", ["h"], ["y"])]
    model = save_model(tmp_path / "m.onnx", nodes, {"x": [3], "h": [3]}, {"y": [3], "next": [3]})
    np.save(tmp_path / "x.npy", np.float32([1, np.inf, np.nan]))
    inputs = ["--selftest-input", tmp_path / "x.npy"] * 2
    compile_to(tmp_path, model, "--state", "next=h", *inputs)
    main = SELF_TEST % "net_selftest(memory, &(net_context){NULL})"
    assert run(build(tmp_path, main, [tmp_path / "net.cpp"])).stdout == "same\n"


def test_hooks_name_each_layer_and_are_free_when_unset(tmp_path):
    model = onnx.load(DIGITS / "model.onnx")
    next(node for node in model.graph.node if node.name == "hidden").name = 'a "b"\n??/ é1'
    onnx.save(model, tmp_path / "m.onnx")
    code = []
    for switch in ["off", "on"]:
        compile_to(tmp_path, tmp_path / "m.onnx", f"--hooks={switch}")
        code.append(run("g++", "-std=c++17", "-O1", "-S", "-o-", tmp_path / "net.cpp").stdout)
    instructions = [[line for line in text.split("\n") if ".L" not in line] for text in code]
    assert instructions[0] == instructions[1]

    (tmp_path / "hooks.h").write_text(
        'extern "C" void began(int);\n#define NET_LAYER_BEGIN(index) began(index)\n'
    )
    main = r"""#include "net.h"
      static const char* names[NET_LAYER_COUNT] = NET_LAYER_NAMES;
      static unsigned char arena[NET_ARENA_BYTES] __attribute__((aligned(64)));
      void began(int index) { printf("%s|", names[index]); }
      int main(void) { float x[64] = {0}, y[10]; return net_run(arena, x, y); }"""
    program = build(tmp_path, main, [tmp_path / "net.cpp"], '-DNET_HOOKS_HEADER="hooks.h"')
    hidden, *rest = run(program).stdout.split("|")[-4:]
    assert 'a "b"\n??/ é1' in hidden
    assert rest == ["output", "softmax", ""]


@pytest.mark.parametrize(
    ("option", "sign"),
    [
        ("--hooks", "NET_LAYER_COUNT"),
        ("--emit-selftest", "net_selftest"),
        ("--integer-io", "int8_t* scores"),
    ],
)
def test_switches_go_both_ways(tmp_path, option, sign):
    for word in ["1", "On", "TRUE", "yes", "0", "oFF", "False", "NO"]:
        compile_to(tmp_path, DIGITS / "model_int8.onnx", f"{option}={word}")
        wanted = word.lower() in ["1", "on", "true", "yes"]
        assert (sign in (tmp_path / "net.h").read_text()) == wanted
