"""Generated code in builds without CMake: Make, static libraries, a linked runtime, Arduino."""

import json
import os
import re
import shutil

import numpy as np
import pytest
from onnx import helper

from tests.integration.projects import (
    build,
    run_sketch,
)
from tests.support import run, save_model, tool


def test_the_makefile(project):
    run("make")
    assert "This is a 2" in run("build/example", "sample.txt").stdout
    run("make", "--question")


def test_a_build_that_cannot_work_is_told_why(project):
    run("ingot", "compile", "model.onnx", "-o", ".", "--target", "x86-64-v3")
    errors = run("g++", "-std=c++14", "-E", "model.cpp", status=1).stderr
    assert "-std=c++17" in errors and "-mavx2 -mfma" in errors


def test_output_is_the_same_anywhere(project, tmp_path):
    flags = ["--weights", "incbin", "--emit-selftest", "--runtime", "link"]
    run("ingot", "compile", "model_int8.onnx", "-o", "a", "--report", "a/r.json", *flags)
    elsewhere = {"cwd": tmp_path, "env": {**os.environ, "LC_ALL": "C.UTF-8", "TZ": "Asia/Tokyo"}}
    model = project / "model_int8.onnx"
    run("ingot", "compile", model, "-o", "b", "--report", "b/r.json", *flags, **elsewhere)
    run("diff", "-r", "a", tmp_path / "b")


def test_an_aarch64_library_links_plainly_and_holds_only_its_kernels(project):
    cross = tool("aarch64-linux-gnu-g++", "g++-aarch64-linux-gnu").removesuffix("g++")
    run("ingot", "compile", "model.onnx", "-o", ".", "--name", "digits", "--target", "aarch64")
    run(cross + "g++", "-std=c++17", "-O1", "-c", "digits.cpp")
    run(cross + "ar", "rcs", "libdigits.a", "digits.o")
    run(cross + "gcc", "-static", "example.c", "-L.", "-ldigits", "-lm", "-o", "example")
    assert "This is a 2" in run(tool("qemu-aarch64", "qemu-user"), "example", "sample.txt").stdout

    symbols = run(cross + "nm", "-C", "libdigits.a").stdout
    for text in [symbols, (project / "digits.cpp").read_text()]:
        assert "softmax" in text
        assert not re.search("winograd|convInt8|depthwiseInt8|roiAlign|topK", text)


def test_linked_models_share_kernels_and_give_the_same_bytes(project, prefix):
    main = r"""#include "a.h"
      #include "b.h"
      static unsigned char arena[A_ARENA_BYTES] __attribute__((aligned(64)));
      int main(void) {
        float x[64], y[20];
        for (int i = 0; i < 64; ++i) x[i] = i % 11;
        if (a_run(arena, x, y) || b_run(arena, x, y + 10)) return 1;
        for (int i = 0; i < 20; ++i) printf("%a ", y[i]);
      }"""
    results, kernels = {}, {}
    for runtime in ["embed", "link"]:
        for name in "ab":
            flags = ["--name", name, "--target", "generic", "--runtime", runtime]
            run("ingot", "compile", "model_int8.onnx", "-o", ".", *flags)
        program = build(project, main, ["a.cpp", "b.cpp"], f"-I{prefix}/include/ingot")
        results[runtime] = run(program).stdout
        kernels[runtime] = run("nm", "-C", program).stdout.count("::convInt8<")
    assert results["link"] == results["embed"]
    assert kernels["embed"] == 2 * kernels["link"] > 0

    other = shutil.copytree(prefix / "include/ingot", project / "other")
    (other / "ingot_runtime_version.h").write_text("#define INGOT_RUNTIME_VERSION 0\n")
    assert "another version" in run("g++", "-E", "-Iother", "a.cpp", status=1).stderr


def test_arduino_builds_the_example_sketch(project):
    flags = ["--name", "digits", "--package", "arduino", "--emit-selftest", "-o", "libraries"]
    run("ingot", "compile", "model_int8.onnx", "--target", "cortex-m4", *flags)
    assert json.loads((project / "libraries/digits/library.json").read_text())["name"] == "digits"
    assert run_sketch(project, "digits") == "self-test passed\nstatus 0, microseconds 0\n"


@pytest.mark.parametrize(
    "flags",
    [
        ["--fast-ram=2K", "--dim=rows=8"],
        ["--dim=rows=4..8"],
        ["--dim=rows=8", "--channels-last=x", "--by-rows=x"],
    ],
)
def test_the_sketch_supplies_what_the_context_needs(flags, project):
    nodes = [helper.make_node("Conv", [x, "w"], [y]) for x, y in [("x", "h"), ("h", "y")]]
    weights = {"w": np.ones((3, 3, 2, 2), np.float32)}
    save_model(project / "net.onnx", nodes, {"x": [1, 3, "rows", 8]}, {"y": None}, weights)
    how = "--target=cortex-m4", "--package=arduino", "-o", "libraries"
    run("ingot", "compile", "net.onnx", *how, *flags)
    assert run_sketch(project, "net") == "status 0, microseconds 0\n"
    sketch = (project / "libraries/net/examples/Run/Run.ino").read_text()
    assert ("context.fast_arena = " in sketch) == ("--fast-ram=2K" in flags)
