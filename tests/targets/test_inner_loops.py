"""The innermost loop of every tile keeps its sums in registers, under GCC and under Clang."""

import re

import pytest

from tests.codegen.graphs import Graph
from tests.quantized.networks import Network
from tests.support import ingot, run, tool

pytestmark = pytest.mark.slow

X86 = {"gcc": ["g++"], "clang": ["clang++-19"]}
ARM = {"gcc": ["aarch64-linux-gnu-g++"], "clang": ["clang++-19", "--target=aarch64-linux-gnu"]}
TARGETS = {
    "x86-64-v3": (X86, "-mavx2 -mfma"),
    "x86-64-v3+vnni": (X86, "-mavx2 -mfma -mavxvnni"),
    "x86-64-v4": (X86, "-march=x86-64-v4 -mavx512vnni"),
    "aarch64+dotprod": (ARM, "-march=armv8.2-a+dotprod"),
    "aarch64+i8mm": (ARM, "-march=armv8.2-a+dotprod+i8mm"),
}
PRODUCT = re.compile(r"\b(vpdpbusd|vpdpwssd|vpmaddwd|vfmadd\d+ps|sdot|smmla|smlal2?|fmla)\b")
SPILL = re.compile(
    r"%[yz]mm\d+, -?\d*\(%r[sb]p\)|\(%rsp\).*%[yz]mm|\b(ldr|str|ldp|stp)\s+q\d+.*\[sp"
)
RESCALE = re.compile(r"vpmuldq|sqrdmulh")  # A loop with this is one over tiles.
COPY = re.compile(r"vmov\w+\s+%[yz]mm\d+, %[yz]mm\d+|mov\s+v\d+\.16b, v")


def innermost_loops(assembly):
    lines, labels = assembly.splitlines(), {}
    for index, line in enumerate(lines):
        if label := re.match(r"(\.L\w+):", line):
            labels[label[1]] = index
        jump = re.match(r"\s+(?:j(?!mp)\w+|b\.?\w\w|cbn?z)\s.*?(\.L\w+)", line)
        if jump and jump[1] in labels:
            yield lines[labels[jump[1]] : index]
            labels.clear()


def integer_layers(folder):
    net = Network()
    for inputs, outputs, size, taps, group in [
        (256, 192, 12, 1, 1),
        (128, 96, 7, 1, 1),
        (96, 32, 14, 1, 1),
        (64, 64, 6, 2, 1),
        (64, 64, 16, 3, 1),
        (96, 96, 14, 5, 96),
    ]:
        x = net.input(1, inputs, size, size)
        net.output(net.conv(x, inputs, outputs, [taps] * 2, group=group, pads=[taps // 2] * 4))
    return net.save(folder)


def float_layers(folder):
    g = Graph(0)
    for rows, depth, columns in [(48, 128, 192), (49, 96, 96), (196, 64, 32)]:
        weights = g.constant(g.rng.normal(size=(depth, columns)))
        g.outputs.append(g.op("matmul", g.input(rows, depth), weights, shape=[rows, columns]))
    g.save(folder / "floats.ir")
    return folder / "floats.ir"


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("model", [integer_layers, float_layers])
def test_no_tile_spills(model, target, compiler, tmp_path):
    compilers, flags = TARGETS[target]
    program, *options = compilers[compiler]
    storage = ["--name=net", "--weights=blob", "-o", tmp_path]
    ingot("compile", model(tmp_path), "--target", target, *storage)
    options += ["-std=c++17", "-O2", *flags.split()]
    run(tool(program, program), *options, "-S", "net.cpp", cwd=tmp_path)
    tiles = 0
    for loop in innermost_loops((tmp_path / "net.s").read_text()):
        products = sum(map(bool, map(PRODUCT.search, loop)))
        if products >= 6 and not any(map(RESCALE.search, loop)):
            tiles += 1
            assert not any(map(SPILL.search, loop)), "\n".join(loop)
            assert sum(map(bool, map(COPY.search, loop))) <= products // 4, "\n".join(loop)
    assert tiles >= 3
