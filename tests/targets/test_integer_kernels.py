"""Generated int8 code gives the reference evaluator's bytes, however it is built and run."""

import re
from pathlib import Path

import numpy as np
import pytest

from tests.quantized import layers
from tests.quantized.networks import WIDTHS, Network, WideNetwork, onnx_meaning, save_data
from tests.support import SANITIZED, UNOPTIMIZED, evaluate, ingot, run, tool
from tests.targets.machines import TOOLS, TWINS, WARNINGS, built_by, on_target

# The families whose kernels hold assembly.
TILES = [layers.depthwise, layers.fully_connected, layers.residuals, layers.four_bit_weights]
TILES.append(layers.narrow_weights)
ALL = layers.FAMILIES + layers.SINCE_PACKING_2
# With 16 bits these have nothing of their own but their size.
WIDE = [x for x in ALL if x not in (layers.winograd, layers.wide_layers)]


def case(folder, families, seed, widths=None, flags=()):
    net = Network(seed, np.uint8 if seed % 4 == 3 else np.int8)
    if widths:
        net = WideNetwork(seed, WIDTHS[widths])
    for family in families:
        family(net)
    inputs = net.inputs.values()
    expected = evaluate(net.save(folder), inputs, folder, "--passes", "all", *flags)
    save_data(folder, inputs, expected)
    return folder


def assert_no_float_arithmetic(image):
    symbols = run("arm-none-eabi-nm", image).stdout
    assert "net_run" in symbols
    assert not [s for s in symbols.split() if s.startswith(("__aeabi_f", "__aeabi_d"))]


@pytest.mark.parametrize(("seed", "target"), list(enumerate(TOOLS)))
def test_every_target_gives_the_same_bytes(seed, target, tmp_path):
    folder = case(tmp_path, TILES if target in TWINS else ALL, seed)
    level = "-O1" if target in ("generic", "cortex-m0plus", "rv32imc") else "-O2"  # No assembly.
    on_target("verify", folder, target, f"--cxx-flags={level} {WARNINGS}", "--keep", tmp_path)
    if target == "cortex-m0plus":
        assert_no_float_arithmetic(tmp_path / "model.elf")


@pytest.mark.parametrize("widths", ["i16", "mixed"])
@pytest.mark.parametrize("target", [x for x in TOOLS if x not in TWINS])
def test_every_target_gives_the_same_bytes_with_16_bits(target, widths, tmp_path):
    folder = case(tmp_path, WIDE, len(target), widths)
    level = "-O2" if target in ("cortex-m4", "cortex-m55") else "-O1"
    on_target("verify", folder, target, f"--cxx-flags={level} {WARNINGS}", "--keep", tmp_path)
    if target == "cortex-m0plus":
        assert_no_float_arithmetic(tmp_path / "model.elf")


@pytest.mark.parametrize("flags", ["--optimize=ram", "--weights=blob --scales=blob", "--threads=3"])
def test_16_bits_stay_within_their_buffers_under_other_plans(flags, tmp_path):
    how = "--cxx", tool("clang++-19", "clang-19"), f"{SANITIZED} {WARNINGS}"
    ingot("verify", case(tmp_path, WIDE, len(flags), "mixed"), *flags.split(), *how)


@pytest.mark.parametrize("widths", [None, "i16"])
@pytest.mark.parametrize("target", ["cortex-m4", "cortex-m55"])
@pytest.mark.parametrize(
    ("compiler", "flags"),
    [
        ("gcc", "-O0"),
        ("gcc", "-Os -fno-omit-frame-pointer -ffixed-r9"),
        ("gcc", "-Og -fPIC -msingle-pic-base -mpic-register=r9"),
        ("clang", "-O2 -fno-omit-frame-pointer -ffixed-r9"),
        ("clang", "-Oz"),
    ],
)
def test_assembly_builds_in_other_ways(target, widths, compiler, flags, tmp_path):
    how = *built_by(compiler, target), f"--cxx-flags={flags} {WARNINGS}", "--keep", tmp_path
    on_target("verify", case(tmp_path, TILES, 20, widths), target, *how)
    if "-ffixed-r9" in flags:
        code = run("arm-none-eabi-objdump", "-d", tmp_path / "net.cpp.o").stdout
        # Those are Helium's widening loads and narrowing stores, which take r0 to r7 only.
        code = re.sub(r"\t(ldc|stc).*", "", code)
        assert "r8" in code and not re.search(r"\br9\b", code)


def test_a_detectors_heads_assemble_for_the_m4(tmp_path):
    def heads(net):
        for inputs, outputs, side in [(80, 21, 13), (96, 27, 10), (128, 75, 5), (48, 255, 7)]:
            net.output(net.conv(net.input(1, inputs, side, side), inputs, outputs, [1, 1]))

    on_target("verify", case(tmp_path, [heads], 0), "cortex-m4")


def test_kernels_stay_within_their_buffers(tmp_path):
    flags = f"{SANITIZED} {WARNINGS}"
    folder = case(tmp_path, ALL, 21)
    ingot("verify", folder, "--cxx", tool("clang++-19", "clang-19"), flags)


@pytest.mark.parametrize("flags", ["x86-64-v3", "x86-64-v3+vnni", "host --packing=1"])
def test_other_plans_for_x86_give_the_same_bytes(flags, tmp_path):
    """Without the instructions of AVX-VNNI, its plan runs on their stand-ins."""
    has_vnni = " avx_vnni" in Path("/proc/cpuinfo").read_text()
    families = [*TILES, layers.winograd, layers.wide_layers, layers.softmaxes]
    folder = case(tmp_path, families, 23, flags=flags.split()[1:])
    build = f"--cxx-flags={WARNINGS}" + ("" if has_vnni else " -mno-avxvnni")
    ingot("verify", folder, "--target", *flags.split(), build)


@pytest.mark.parametrize("target", ["x86-64-v3", "x86-64-v4", "cortex-m4"])
def test_portable_twins_run_another_targets_plan(target, tmp_path):
    folder = case(tmp_path, [*TILES, layers.winograd], 22)
    if target.startswith("x86"):
        ingot("verify", folder, "--target", target, "--cxx-flags=-O0 -DINGOT_PORTABLE -mno-avx2")
    else:
        on_target("verify", folder, target, "--cxx-flags=-O0 -DINGOT_PORTABLE")


@pytest.mark.parametrize("skipped", ["fuse", "layout"])
def test_a_disabled_pass_changes_no_byte(skipped, tmp_path):
    folder = case(tmp_path, [*TILES, layers.resizes], 24)
    ingot("verify", folder, "--disable-pass", skipped, UNOPTIMIZED)


@pytest.mark.parametrize(
    ("target", "flag"),
    [
        ("x86-64-v3", "--threads=3"),
        ("aarch64", "--step-cycles=9000"),
        ("aarch64", "--winograd=off"),
    ],
)
def test_winograd_gives_the_same_bytes_in_parts(target, flag, tmp_path):
    folder = case(tmp_path, [layers.winograd], 26)
    table = ingot("inspect", folder / "model.onnx", "--target", target, flag).stdout
    assert table.count("int8 winograd") == (0 if flag == "--winograd=off" else 3)
    on_target("verify", folder, target, flag, UNOPTIMIZED)


@pytest.mark.parametrize(("inputs", "kernel"), [(224, "4x4"), (232, "2x2")])
def test_large_patches_are_taken_only_where_their_26_bits_hold_the_sums(inputs, kernel, tmp_path):
    net = Network()
    x = net.input(1, inputs, 16, 16)
    net.inputs[x.name][:] = -128
    weights = np.broadcast_to(np.array([-128, 127] * 8, np.int8), [inputs, 3, 3, 16])
    weights = net.weights(weights.transpose(3, 0, 1, 2), 0, inputs * 9)
    net.output(net.node("Conv", x, weights, pads=[1] * 4), scale=8.0)
    model = net.save(tmp_path)
    expected = evaluate(model, net.inputs.values(), tmp_path, "--passes", "all")
    assert len(np.unique(expected[0])) > 3
    save_data(tmp_path, net.inputs.values(), expected)
    assert f"int8 winograd {kernel}" in ingot("inspect", model, "--target=x86-64-v3").stdout
    ingot("verify", tmp_path, "--target=x86-64-v3")


@pytest.mark.parametrize("flags", ["-O2", "-O0 -DINGOT_PORTABLE"])
def test_weights_are_folded_only_where_24_bits_hold_the_sums(flags, tmp_path):
    net = Network()
    for rows, depth, channels in [(5, 516, 6), (1, 516, 7), (1, 13, 2), (3, 517, 4)]:
        x = net.input(rows, depth)
        net.inputs[x.name][0] = -128
        weights = net.rng.choice(np.array([-127, 127], np.int8), [depth, channels])
        weights[:, :2] = [-127, 127]
        net.outputs.append(net.node("MatMulInteger", x.name, net.constant(weights)))
    model = net.save(tmp_path)
    save_data(tmp_path, net.inputs.values(), onnx_meaning(model, net.inputs))
    on_target("verify", tmp_path, "cortex-m4", f"--cxx-flags={flags}", "--keep", tmp_path)
    calls = re.findall(r"convInt8<MatMul\d+, (\w+)>", (tmp_path / "net.cpp").read_text())
    assert sorted(calls) == ["FoldedPanel"] * 3 + ["Panel"]


def test_extreme_products_do_not_saturate(tmp_path):
    net = Network()
    x = net.input(4, 64)
    net.inputs[x.name][:] = [[-128], [127], [-128], [0]]
    weights = np.broadcast_to(np.array([-128, 127] * 8, np.int8), [64, 16])
    net.outputs.append(net.node("MatMulInteger", x.name, net.constant(weights)))
    sums = net.inputs[x.name].astype(np.int32) @ weights.astype(np.int32)
    net.save(tmp_path)
    save_data(tmp_path, net.inputs.values(), [sums])
    for target in ("host", "aarch64", "cortex-m4", "cortex-m55"):
        on_target("verify", tmp_path, target)


@pytest.mark.parametrize("target", ["host", "aarch64", "cortex-m4", "cortex-m55"])
def test_quantize_rounds_to_even_and_saturates(target, tmp_path):
    net = Network()
    net.inputs["x"] = np.append(np.arange(-700, 700) / 8, [1e9, -1e9, 3e4]).astype(np.float32)
    net.output("x", scale=0.5, zero=3)
    net.output("x", scale=0.37, zero=-128)
    save_data(tmp_path, net.inputs.values(), onnx_meaning(net.save(tmp_path), net.inputs))
    on_target("verify", tmp_path, target)
