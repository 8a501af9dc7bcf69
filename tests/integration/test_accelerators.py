"""Hand-off to an accelerator, together with the other ways of building a model in."""

import pytest

from tests.integration.projects import SELF_TEST, build, run_sketch
from tests.support import ingot, run

TARGET = "version: 1\nbase: %s\naccelerator: {name: npu, ops: [{op: fully_connected, types: f32}]}"
ACCELERATOR = """
int npu_fully_connected_f32_setup(const ingot_layer* layer, void** handle) {
  *handle = (void*)layer;
  return 0;
}
int npu_fully_connected_f32_run(const ingot_layer* layer, void* handle, const float* x, float* y) {
  const float* w = (const float*)layer->weights;
  for (int o = 0; o < layer->output_channels; ++o) {
    float sum = ((const float*)layer->bias)[o];
    for (int i = 0; i < layer->input_channels; ++i) sum += *w++ * x[i];
    y[o] = sum < layer->output_min ? layer->output_min : sum;
  }
  return handle != layer;
}
void npu_fully_connected_f32_teardown(const ingot_layer* layer, void* handle) {
  (void)layer, (void)handle;
}
"""
CHECK = r"""
#include "net.h"
static int check(void* memory) {
  net_context context = {0};
#ifdef NET_WEIGHTS_BYTES
  static unsigned char blob[NET_WEIGHTS_BYTES] __attribute__((aligned(NET_WEIGHTS_ALIGN)));
  if (net_check_weights(blob, fread(blob, 1, sizeof blob, fopen("net.weights", "rb")))) return -1;
  context.weights = blob;
#endif
  if (net_setup(&context)) return -1;
  const int status = net_selftest(memory, &context);
  net_teardown(&context);
  return status;
}
"""
MAIN = CHECK + ACCELERATOR + SELF_TEST % "check(memory)"


@pytest.mark.parametrize(
    "flags",
    [
        "--weights incbin",
        "--runtime link",
        "--weights blob",
        "--weights blob --runtime link --steps",
    ],
)
def test_the_self_test_passes_through_the_accelerator(project, prefix, flags):
    (project / "npu.yaml").write_text(TARGET % "generic")
    options = ["--name", "net", "--target", "npu.yaml", "--emit-selftest", *flags.split()]
    summary = ingot("compile", "model.onnx", "-o", ".", *options).stdout
    assert "2 layers in npu_fully_connected_f32" in summary
    for main, outcome in [(MAIN, "same\n"), (MAIN.replace("sum +=", "sum -="), "differs\n")]:
        assert run(build(project, main, ["net.cpp"], f"-I{prefix}/include/ingot")).stdout == outcome


def test_cmake_takes_a_target_file(project):
    target = project / "my npu.yaml"
    target.write_text(TARGET % "generic")
    (project / "main.c").write_text("#include <stdio.h>\n#include <string.h>\n" + MAIN)
    (project / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(app C)\nfind_package(ingot 0.0.1 REQUIRED)\n"
        'ingot_add_model(net MODEL model.onnx TARGET "my npu.yaml" OPTIONS --emit-selftest)\n'
        "add_executable(app main.c)\ntarget_link_libraries(app net)\n"
    )
    run("cmake", "-B", "build", "-G", "Ninja")
    run("cmake", "--build", "build")
    assert run("build/app").stdout == "same\n"

    target.write_text(TARGET % "x86-64-v3")
    commands = run("cmake", "--build", "build", "--verbose").stdout
    assert "ingot compile" in commands.replace('"', "") and "-mavx2" in commands
    target.write_text(TARGET % "generic" + "\nlimits: {flash: 1K}")
    assert "limit on flash" in run("cmake", "--build", "build", status=1).stdout


def test_the_arduino_sketch_sets_the_accelerator_up(project):
    (project / "npu.yaml").write_text(TARGET % "cortex-m4")
    flags = ["--name", "net", "--package", "arduino", "--emit-selftest", "--target", "npu.yaml"]
    ingot("compile", "model.onnx", "-o", "libraries", *flags)
    (project / "libraries/net/src/npu.cpp").write_text('#include "net.h"\n' + ACCELERATOR)
    assert run_sketch(project, "net") == "self-test passed\nstatus 0, microseconds 0\n"
