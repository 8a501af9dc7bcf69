"""Several memories, images that come by rows, and the least flash."""

import re

import numpy as np
import pytest
from onnx import helper

from models.benchmark import make, vision
from models.benchmark.builder import Builder
from tests.onnx.native import STRICT
from tests.support import DIGITS, evaluate, ingot, report_of, run, save_model, shared, tool
from tests.targets.machines import TOOLS

TARGET_FILE = """version: 1
base: {base}
memories:
  - {{name: psram, holds: tensors, size: 1M}}
  - {{name: DTCM, holds: [tensors, weights], size: {fast}, speed: 8, section: .rodata.dtcm}}
  - {{name: sram, holds: tensors, size: 8K, speed: 4}}
  - {{name: flash, holds: weights, size: {flash}}}
"""


def small_mobilenet(size=48):
    b = Builder(1, 3, size, size)
    x = vision.activated(b, b.conv(b.input, 3, 16, 3, 2), "Relu6")
    x, channels = vision.inverted_residual(b, x, (16, 16, 8), 1), 8
    for width, stride in [(8, 2), (8, 1), (16, 2), (16, 1), (24, 2), (56, 2)]:
        x, channels = vision.inverted_residual(b, x, (channels, 6 * channels, width), stride), width
    return b.model(b.gemm(vision.pooled(b, x), channels, 100))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return (
        make.make("net_int8", tmp_path_factory.mktemp("model"), {"net": small_mobilenet})
        / "model.onnx"
    )


def target_file(folder, base="cortex-m4", fast="12K", flash="1M"):
    (folder / "board.yaml").write_text(TARGET_FILE.format(base=base, fast=fast, flash=flash))
    return folder / "board.yaml"


def needs(target):
    for program in TOOLS[target]:
        tool(*program)
    return f"--target={target}"


def figure(name, said):
    return int(re.search(rf"{name} +([\d,]+)", said)[1].replace(",", ""))


def test_each_memory_gets_no_more_than_it_holds(model, tmp_path):
    report = report_of(model, tmp_path, "--target", target_file(tmp_path), "--name=net")
    use = {m["name"]: m for m in report["memories"]}
    assert 0 < use["dtcm"]["arena_bytes"] <= 12288 - use["dtcm"]["weight_bytes"]
    assert use["sram"]["arena_bytes"] <= 8192
    assert use["psram"]["arena_bytes"] == report["arena_bytes"]
    for block in report["arena"]:
        start = use[block["memory"]]["arena_start"]
        assert (
            start <= block["offset"] <= start + use[block["memory"]]["arena_bytes"] - block["bytes"]
        )
    header = (tmp_path / "net.h").read_text()
    assert f"#define NET_MEMORY_DTCM_ARENA_BYTES {use['dtcm']['arena_bytes']}\n" in header
    assert "void* dtcm_arena;" in header
    assert "psram_arena" not in header


@pytest.mark.parametrize("flags", [[], ["--io=arena", "--layers"], ["--steps", "--optimize=ram"]])
def test_several_memories_change_no_byte(model, flags, tmp_path):
    ingot("verify", model, "--target", target_file(tmp_path, "generic"), *flags)


def test_the_busiest_weights_go_to_the_fast_section(model, tmp_path):
    flags = needs("cortex-m4"), "--fast-weights=.fast=8K", "--name=net"
    layers = [x for x in report_of(model, tmp_path, *flags)["layers"] if x["macs"]]
    fast = [x for x in layers if x["weight_memory"] == "fast_weights"]
    assert sum(x["macs"] for x in fast) > 0.6 * sum(x["macs"] for x in layers)
    cpu = "-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-std=c++17", "-O2"
    run("arm-none-eabi-g++", *cpu, "-c", "net.cpp", cwd=tmp_path)
    size = figure(r"\.fast", run("arm-none-eabi-size", "-A", tmp_path / "net.o").stdout)
    assert 7000 < size <= 8192


def test_a_small_fast_ram_makes_layers_run_by_rows(model, tmp_path):
    alone = report_of(model, tmp_path, "--target=cortex-m4")["arena_bytes"]
    report = report_of(model, tmp_path, "--target=cortex-m4", f"--fast-ram={alone // 2}")
    assert report["arena_bytes"] < alone // 8


def test_one_memory_of_each_kind_keeps_the_header(model, tmp_path):
    memories = "[{name: ram, holds: tensors, size: 1M}, {name: flash, holds: weights, size: 1M}]"
    (tmp_path / "one.yaml").write_text(f"version: 1\nbase: cortex-m4\nmemories: {memories}\n")
    names = []
    for target in ("cortex-m4", tmp_path / "one.yaml"):
        ingot("compile", model, "-o", tmp_path, "--name=net", "--target", target)
        names.append(re.findall(r"#define \w+|^int .*", (tmp_path / "net.h").read_text(), re.M))
    assert names[0] == names[1]


def test_weights_that_fit_nowhere_are_refused(model, tmp_path):
    target = target_file(tmp_path, flash="4K")
    said = ingot("compile", model, "-o", tmp_path, "--target", target, status=1).stderr
    assert "no memory has room left" in said


def test_a_channels_first_float_input_is_quantized_by_rows(model, tmp_path):
    report = report_of(model, tmp_path, "--target=cortex-m4", "--optimize=ram")
    assert "copy" not in [layer["kernel"] for layer in report["layers"][:3]]
    assert report["arena_bytes"] < 2 * 48 * 48 * 3
    ingot("verify", model, "--optimize=ram")


CAMERA = ["--channels-last=input", "--uint8-image=input=128/64", "--by-rows=input"]


@pytest.mark.parametrize(
    "flags", [[], ["--pixel-format=input=rgb565"], ["--pixel-format=input=uyvy"]]
)
def test_an_image_by_rows_has_no_frame(model, flags, tmp_path):
    report = report_of(model, tmp_path, "--target=cortex-m4", *CAMERA, *flags)
    first = [block for block in report["arena"] if block["first_layer"] == 0]
    assert first
    assert all(block["bytes"] < 48 * 48 * 2 or block["bytes"] == 24 * 24 * 16 for block in first)
    ingot("verify", model, *CAMERA, *flags, "--threads=2")


def test_rows_are_asked_for_in_order_and_a_missing_one_ends_the_run(model, tmp_path):
    ingot(
        "compile",
        model,
        "-o",
        tmp_path,
        "--name=net",
        "--target=generic",
        *CAMERA,
        "--emit-selftest",
    )
    (tmp_path / "main.cpp").write_text("""#include "net.h"
alignas(NET_ARENA_ALIGN) static unsigned char arena[NET_SELFTEST_BYTES];
static unsigned char line[NET_INPUT_0_ROW_BYTES];
static int next, last = 1000;
static const void* give(void*, int row) { return row == next++ && row <= last ? line : nullptr; }
int main() {
  net_context context = {give, nullptr};
  float scores[NET_OUTPUT_0_ELEMENTS];
  if (net_run(arena, &context, scores) != NET_OK || next != 48) return 1;
  next = 0, last = 20;
  if (net_run(arena, &context, scores) != NET_ROW_MISSING || next != 22) return 2;
  return net_selftest(arena, &context);
}
""")
    run("g++", "-std=c++17", *STRICT.split(), "main.cpp", "net.cpp", cwd=tmp_path)
    run(tmp_path / "a.out")


@pytest.mark.parametrize("name", ["rgb565", "rgb565be", "yuyv", "uyvy"])
@pytest.mark.parametrize("channels", [1, 3])
def test_pixel_formats_follow_their_formulas(name, channels, tmp_path):
    shape = {"x": [1, 16, 16, channels]}, {"y": [1, 16, 16, channels]}
    path = save_model(tmp_path / "net.onnx", [helper.make_node("Identity", ["x"], ["y"])], *shape)
    raw = np.random.default_rng(0).integers(0, 256, (1, 16, 16, 2), np.uint8)
    first, second = np.moveaxis(raw.astype(int), 3, 0)[:: 1 if name in ("rgb565", "yuyv") else -1]
    if name.startswith("rgb"):
        word = first + 256 * second
        want = np.stack([(word >> 11) / 31, (word >> 5 & 63) / 63, (word & 31) / 31], 3) * 255
        gray = want @ [[0.299], [0.587], [0.114]]
    else:
        u, v = (np.repeat(second[..., k::2], 2, 2) - 128 for k in (0, 1))
        want = np.stack([1.402 * v, -0.344136 * u - 0.714136 * v, 1.772 * u], 3) + first[..., None]
        gray = first[..., None]
    flags = "--uint8-image=x=0/1", f"--pixel-format=x={name}"
    (got,) = evaluate(path, [raw], tmp_path, *flags)
    np.testing.assert_allclose(got, gray if channels == 1 else want.clip(0, 255), atol=1.3)
    ingot("verify", path, *flags, "--cxx-flags=-O0")


def test_rows_of_a_channels_first_image_are_refused(model, tmp_path):
    said = ingot("compile", model, "-o", tmp_path, "--by-rows=input", status=1).stderr
    assert "--channels-last" in said


@pytest.mark.parametrize("target", ["cortex-m0plus", "cortex-m4", "cortex-m55"])
def test_least_flash_changes_no_byte(model, target):
    usual, least = (
        figure(
            "flash bytes", ingot("verify", model, needs(target), "--ram-limit=14K", *flags).stdout
        )
        for flags in ([], ["--optimize=flash"])
    )
    assert least < 0.9 * usual


def test_least_flash_takes_streams_and_tensorflow_lites_rounding():
    flags = needs("cortex-m4"), "--optimize=flash"
    ingot("verify", shared("tflite/okay_nabu_stream_int8"), *flags)
    ingot("verify", DIGITS / "model_int8.onnx", "--rounding=tflite", *flags)


@pytest.mark.parametrize("target", ["cortex-m0plus", "cortex-m4", "cortex-m55", "rv32imc"])
def test_the_stack_bound_is_no_less_than_what_is_seen(target, tmp_path):
    said = ingot("verify", DIGITS, needs(target)).stdout
    seen, bound = figure("stack bytes", said), figure("stack bound", said)
    assert seen <= bound < seen + 1024
    report = report_of(DIGITS / "model.onnx", tmp_path, needs(target), "--stack-bound")
    assert report["stack_bound_bytes"] == bound


def test_estimated_cycles_are_a_little_more_than_the_instructions():
    said = ingot("bench", DIGITS / "model_int8.onnx", needs("cortex-m4")).stdout
    instructions = int(re.search(r"total +[\d,]+ +([\d,]+)", said)[1].replace(",", ""))
    assert 1.2 < figure("cycles, estimated", said) / instructions < 1.9


def test_slices_divide_a_recurrent_layer(tmp_path):
    rng = np.random.default_rng(0)
    weights = {name: rng.normal(0, 0.2, (1, 128, 32)).astype(np.float32) for name in "WR"}
    node = helper.make_node("LSTM", ["x", "W", "R"], ["y", "h"], hidden_size=32)
    shapes = {"x": [51, 1, 32]}, {"y": [51, 1, 1, 32], "h": [1, 1, 32]}
    path = save_model(tmp_path / "net.onnx", [node], *shapes, weights)
    report = report_of(path, tmp_path, "--step-cycles=20000", "--target=cortex-m4")
    assert max(layer["estimated_cycles"] for layer in report["layers"]) > 100_000
    assert report["longest_slice_cycles"] < 30_000
    ingot("verify", path, "--step-cycles=1000")
