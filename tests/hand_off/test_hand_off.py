"""Layers that run outside ingot: on an accelerator, in XNNPACK, or as the user's own operator."""

import re

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper
from onnxruntime import quantization

from models.benchmark.make import Calibration
from tests.quantized.networks import Network, onnx_meaning, save_data
from tests.support import DIGITS, ROOT, ingot, run, save_model, shared, tool

XNNPACK = ["--target", ROOT / "runtime/adapters/xnnpack.yaml"]
XNNPACK += [f"--cxx-flags=-O0 '{ROOT}/runtime/adapters/xnnpack.c' -lXNNPACK"]
SAMPLE = {"x": np.random.default_rng(1).normal(0.3, 1, [1, 3, 21, 16]).astype(np.float32)}


@pytest.fixture
def xnnpack():
    if run("c++", "-print-file-name=libXNNPACK.so").stdout.strip() == "libXNNPACK.so":
        tool("libXNNPACK.so", "libxnnpack-dev")


def small_mobilenet(path):
    rng, nodes = np.random.default_rng(0), []
    constants = {"zero": np.float32(0), "six": np.float32(6)}

    def op(kind, *inputs, name=None, **attrs):
        name = name or f"v{len(nodes)}"
        nodes.append(helper.make_node(kind, inputs, [name], name, **attrs))
        return name

    def weights(*shape):
        name = f"w{len(constants)}"
        constants[name] = rng.normal(0, np.prod(shape[1:]) ** -0.5, shape).astype(np.float32)
        return name

    def conv(x, *shape, **attrs):
        return op("Conv", x, weights(*shape), weights(shape[0]), **attrs)

    x = op("Relu", conv("x", 8, 3, 3, 2, name="stem", strides=[2, 1], pads=[0, 1, 2, 0]))
    y = op("Clip", conv(x, 24, 8, 1, 1, name="expand"), "zero", "six")
    y = op("HardSwish", conv(y, 24, 1, 3, 3, name="dw", group=24, pads=[1] * 4))
    x = op("Add", x, conv(y, 8, 24, 1, 1, name="project"))
    x = conv(x, 12, 4, 3, 3, name="grouped", group=2, dilations=[1, 2])
    x = op("Flatten", op("GlobalAveragePool", x))
    op("Gemm", x, weights(10, 12), weights(10), name="y", transB=1)
    return save_model(path, nodes, {"x": SAMPLE["x"].shape}, {"y": [1, 10]}, constants)


def small_mobilenet_with_data(folder, dtype):
    model = small_mobilenet(folder / "model.onnx")
    if dtype == "i8":
        quantization.quantize_static(model, model, Calibration([SAMPLE]), per_channel=True)
        expected = onnx_meaning(model, SAMPLE)
    else:
        expected = onnxruntime.InferenceSession(model).run(None, SAMPLE)
    save_data(folder, SAMPLE.values(), expected)
    return model


def handed_off(summary):
    return {name: int(n) for n, name in re.findall(r"(\d+) layers? in (\w+_\w+):", summary)}


@pytest.mark.parametrize(("dtype", "tolerance"), [("f32", 1e-5), ("i8", 0.01)])
def test_xnnpack_runs_every_kind_of_layer(xnnpack, tmp_path, dtype, tolerance):
    model = small_mobilenet_with_data(tmp_path, dtype)
    ingot("verify", tmp_path, *XNNPACK, "--tolerance", tolerance)
    summary = ingot("compile", model, "-o", tmp_path, *XNNPACK[:2]).stdout
    assert handed_off(summary) == {"xnnpack_graph": 7}
    assert (tmp_path / "model.cpp").read_text().count("xnnpack_graph_run(") == 3

    by_layers = [*XNNPACK, "--packing=1"]
    ingot("verify", tmp_path, *by_layers, "--tolerance", tolerance)
    summary = ingot("compile", model, "-o", tmp_path, *XNNPACK[:2], "--packing=1").stdout
    counts = {"conv": 4, "depthwise": 1, "fully_connected": 1}
    assert handed_off(summary) == {f"xnnpack_{kind}_{dtype}": n for kind, n in counts.items()}


# Refuses the weights that XNNPACK's kernels for Arm get wrong.
PICKY_XNNPACK = """
#include <xnnpack.h>
template <class... Rest>
xnn_status picky(const int8_t* weights, size_t count, Rest... rest) {
  for (size_t i = 0; i < count; ++i) {
    if (weights[i] == -128) return xnn_status_invalid_parameter;
  }
  return xnn_create_convolution2d_nhwc_qc8(rest...);
}
#define PICKY(t, r, b, l, h, w, sy, sx, dy, dx, groups, in, out, a, o, z, s, k, weights, ...)  \\
  picky(weights, h * w * groups * in * out, t, r, b, l, h, w, sy, sx, dy, dx, groups, in, out, \\
        a, o, z, s, k, weights, __VA_ARGS__)
#define xnn_create_convolution2d_nhwc_qc8(...) PICKY(__VA_ARGS__)
"""


def lowest_weights(folder):
    net = Network()
    for inputs, outputs, group in [(32, 16, 1), (6, 4, 2), (16, 16, 16)]:
        x = net.input(2, inputs, 5, 4)
        net.inputs[x.name][..., :2, :] = -128
        values = net.integers([outputs, inputs // group, 3, 3], np.int8)
        values[net.rng.random(values.shape) < 0.5] = -128
        weights = net.weights(values, 0, 100 * values[0].size)
        net.output(net.node("Conv", x, weights, group=group, pads=[1] * 4))
    save_data(folder, net.inputs.values(), onnx_meaning(net.save(folder), net.inputs))
    return folder


def test_xnnpack_is_given_no_weights_that_overflow(xnnpack, tmp_path):
    (tmp_path / "picky.h").write_text(PICKY_XNNPACK)
    flags = f"--cxx-flags=-include '{tmp_path}/picky.h'", "--tolerance=0.02"
    ingot("verify", lowest_weights(tmp_path), *XNNPACK, *flags)
    summary = ingot("compile", tmp_path / "model.onnx", "-o", tmp_path, *XNNPACK[:2]).stdout
    assert handed_off(summary) == {"xnnpack_graph": 3}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mobilenet_v3_small_f32", "mobilenet_v3_small_int8"])
def test_xnnpack_runs_mobilenet_v3(xnnpack, tmp_path, name):
    folder = shared(f"models/{name}")
    ingot("verify", folder, *XNNPACK)
    summary = ingot("compile", folder / "model.onnx", "-o", tmp_path, *XNNPACK[:2]).stdout
    assert sum(handed_off(summary).values()) == 54 + 6  # Its residual sums.


def target_with(tmp_path, *ops):
    text = f"version: 1\nbase: generic\naccelerator: {{name: npu, ops: [{', '.join(ops)}]}}"
    (tmp_path / "npu.yaml").write_text(text)
    return ["--target", tmp_path / "npu.yaml"]


def test_the_summary_says_why_a_layer_stays(tmp_path):
    target = target_with(
        tmp_path,
        "{op: conv, types: f32, max_stride: 1, max_dilation: 1}",
        "{op: depthwise, types: i8}",
    )
    summary = ingot("compile", small_mobilenet(tmp_path / "m.onnx"), "-o", tmp_path, *target).stdout
    for line in [
        "2 layers in npu_conv_f32: 'expand', 'project'",
        "(a stride is 2, and max_stride is 1): 'stem'",
        "(a dilation is 2, and max_dilation is 1): 'grouped'",
        "(it takes no depthwise in f32): 'dw'",
        "(it takes no fully_connected): 'y'",
    ]:
        assert line in summary


FAILING_ACCELERATOR = """
#include <assert.h>
#include "net.h"
static int live, setups_left, run_result;
int npu_fully_connected_f32_setup(const ingot_layer* layer, void** handle) {
  if (setups_left-- == 0) return 7;
  *handle = (void*)layer->name;
  ++live;
  return 0;
}
int npu_fully_connected_f32_run(const ingot_layer* layer, void* handle, const float* x, float* y) {
  assert(handle == layer->name);
  for (int i = 0; i < layer->output_channels; ++i) y[i] = x[0];
  return run_result;
}
void npu_fully_connected_f32_teardown(const ingot_layer* layer, void* handle) {
  assert(handle == layer->name);
  --live;
}
int main(void) {
  static _Alignas(NET_ARENA_ALIGN) char arena[NET_ARENA_BYTES];
  static float image[64], scores[10];
  net_context context;
  setups_left = 1;
  assert(net_setup(&context) == NET_HAND_OFF_FAILED && live == 0);
  assert(net_run(arena, &context, image, scores) == NET_HAND_OFF_FAILED);
  setups_left = 2;
  assert(net_setup(&context) == NET_OK && live == 2);
  assert(net_run(arena, &context, image, scores) == NET_OK);
  run_result = -1;
  assert(net_run(arena, &context, image, scores) == NET_HAND_OFF_FAILED);
  net_teardown(&context);
  net_teardown(&context);
  assert(live == 0);
}
"""
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]


@pytest.mark.parametrize("flags", [[], ["--steps"]])
def test_failures_reach_the_caller_and_a_missing_function_the_linker(tmp_path, flags):
    target = target_with(tmp_path, "{op: fully_connected, types: f32}")
    ingot("compile", DIGITS / "model.onnx", "-o", tmp_path, "--name", "net", *target, *flags)
    (tmp_path / "main.c").write_text(FAILING_ACCELERATOR)
    (tmp_path / "empty.c").write_text("int main(void) { return 0; }\n")
    run("c++", "-std=c++17", *STRICT, "-c", "net.cpp", cwd=tmp_path)
    run("cc", "-std=c11", *STRICT, "main.c", "net.o", "-lm", "-o", "main", cwd=tmp_path)
    run(tmp_path / "main")
    unlinked = run("cc", "empty.c", "net.o", "-lm", cwd=tmp_path, status=1)
    assert "npu_fully_connected_f32_run" in unlinked.stderr


OWN_OPERATOR = """
#include <string.h>
#include "{root}/runtime/hand_off.h"
extern "C" {{
int extern_com_acme_Mix_setup(const ingot_operator* op, void**) {{
  return op->input_count != 3 || op->inputs[1].type || strcmp(op->attributes[0].name, "gain") ||
         strcmp((const char*)op->attributes[1].data, "loud") || op->attributes[2].shape[0] != 0;
}}
int extern_com_acme_Mix_run(const ingot_operator* op, void*, const void* const* in,
                            void* const* out) {{
  const int count = op->outputs[0].shape[0] * op->outputs[0].shape[1];
  const float gain = *(const float*)op->attributes[0].data;
  for (int i = 0; i < count; ++i) {{
    ((float*)out[0])[i] = ((const float*)in[0])[i] * gain + ((const float*)op->inputs[2].data)[i];
  }}
  *(int64_t*)out[1] = count;
  return in[1] != nullptr;
}}
void extern_com_acme_Mix_teardown(const ingot_operator*, void*) {{}}
}}
"""


def test_an_extern_op(tmp_path):
    mix = helper.make_node("Mix", ["t", "", "c"], ["m", "n"], "mix", domain="com.acme", gain=2.5)
    mix.attribute.append(helper.make_attribute("mode", "loud"))
    mix.attribute.append(helper.make_attribute("none", [], attr_type=onnx.AttributeProto.INTS))
    nodes = [
        helper.make_node("Transpose", ["x"], ["t"]),
        mix,
        helper.make_node("Cast", ["n"], ["f"], to=onnx.TensorProto.FLOAT),
        helper.make_node("Add", ["m", "f"], ["y"]),
    ]
    x, c = (np.arange(6, dtype=np.float32).reshape(shape) for shape in ([2, 3], [3, 2]))
    path = save_model(tmp_path / "model.onnx", nodes, {"x": [2, 3]}, {"y": [3, 2]}, {"c": c})
    flag = ["--extern-op", "com.acme.Mix"]
    assert " ".join(flag) in ingot("compile", path, "-o", tmp_path, status=1).stderr
    untyped = ingot("compile", path, "-o", tmp_path, *flag, status=1)
    assert "does not state the type and shape of its output 'm'" in untyped.stderr

    model = onnx.load(path)
    model.graph.value_info.append(helper.make_tensor_value_info("m", 1, [3, 2]))
    model.graph.value_info.append(helper.make_tensor_value_info("n", onnx.TensorProto.INT64, []))
    onnx.save(model, path)
    save_data(tmp_path, [x], [x.T * 2.5 + c + 6])
    (tmp_path / "mix.cpp").write_text(OWN_OPERATOR.format(root=ROOT))
    for storage in ["source", "blob"]:
        own_code = f"--cxx-flags=-Wall -Werror {tmp_path}/mix.cpp"
        ingot("verify", tmp_path, *flag, own_code, "--weights", storage)
    untestable = ingot("compile", path, "-o", tmp_path, *flag, "--emit-selftest", status=1)
    assert "runs only in your code" in untestable.stderr

    text = ingot("opt", path, *flag, "--passes", "all").stdout
    (tmp_path / "model.ir").write_text(text)
    summary = ingot("compile", tmp_path / "model.ir", "-o", tmp_path).stdout
    assert "1 layer in extern_com_acme_Mix: 'mix'" in summary
