"""One file for many processors: each variant's results, the choice among them, and the weights."""

import re

import pytest

from tests.codegen import test_kernels as floats
from tests.codegen.graphs import Graph
from tests.quantized import layers
from tests.support import DIGITS, ingot, report_of, run, shared, tool
from tests.targets.machines import WARNINGS, built_by
from tests.targets.test_integer_kernels import ALL, TILES, case

# Processors that QEMU can be, and the kernels that each must get.
PROCESSORS = {
    "x86-64": {"qemu64": 1, "Nehalem": 1, "SandyBridge": 1, "Haswell,-xsave": 1, "Haswell": 2},
    "aarch64-any": {"cortex-a53": 1, "neoverse-n1": 2, "max": 3},
}
# One build serves all: the program runs once for each variant, and each run's output is compared.
EACH_VARIANT = """#!/bin/sh
cat > "$1.in"
for kernels in 1 2 3 4; do KERNELS=$kernels {emulator} "$1" < "$1.in" > "$1.$kernels" || exit; done
for kernels in 2 3 4; do cmp "$1.1" "$1.$kernels" >&2 || exit; done
cat "$1.1"
"""
LIMIT = '#include <stdlib.h>\n#define NET_KERNELS_AT_MOST atoi(getenv("KERNELS"))\n'


def architecture(target):
    return "x86_64" if target == "x86-64" else "aarch64"


def verify_integers(folder, target, *flags):
    emulator = "" if target == "x86-64" else tool("qemu-aarch64", "qemu-user")
    script = EACH_VARIANT.format(emulator=emulator)
    (folder / "each.sh").write_text(script)
    (folder / "limit.h").write_text(LIMIT)
    how = (
        f"--cxx-flags=-O0 {WARNINGS} -include '{folder}/limit.h'",
        f"--runner=sh '{folder}/each.sh'",
    )
    ingot("verify", folder, "--target", target, *how, *flags)


def verify_floats(model, target, variant, *flags):
    how = f"--cxx-flags=-O0 {WARNINGS} -DNET_KERNELS_AT_MOST={variant}"
    ingot("verify", model, "--target", target, how, *flags)


@pytest.mark.parametrize("target", PROCESSORS)
@pytest.mark.parametrize(
    ("families", "widths", "flags"),
    [
        (ALL, None, ""),
        (TILES, "mixed", "--threads=2"),
        (TILES, None, "--weights=blob --scales=blob --optimize=ram"),
    ],
    ids=["all", "mixed", "blob"],
)
def test_every_variant_gives_the_same_bytes(target, families, widths, flags, tmp_path):
    families = [x for x in families if x is not layers.winograd]
    verify_integers(case(tmp_path, families, 40, widths), target, *flags.split())


@pytest.mark.parametrize("variant", [1, 2, 4])
def test_floats_are_read_from_shared_panels(variant, tmp_path):
    g = Graph(variant)
    g.outputs += [
        make(g) for make in floats.CASES for _ in range(2) if make is not floats.large_conv
    ]
    verify_floats(g.save(tmp_path / "graph.ir"), "x86-64", variant, "--samples=1")


@pytest.mark.slow
@pytest.mark.parametrize("variant", [1, 2, 4])
@pytest.mark.parametrize("folder", ["integers/mlp_int4_blocks", "models/kws_f32"])
def test_real_models_run_on_every_variant(folder, variant):
    verify_floats(shared(folder), "x86-64", variant, *built_by("clang", "x86-64"))


CHOOSER = r"""
#include <stdio.h>
#include "net.h"
static _Alignas(NET_ARENA_ALIGN) unsigned char arena[NET_ARENA_BYTES + 1];
int main(void) {
  if (!net_supported()) return puts("unsupported") < 0;
  static float image[64], scores[10];
#ifdef NET_KERNELS_AT_MOST
  net_context context = {0};
  return net_run(arena, &context, image, scores) || printf("%d\n", context.kernels) < 0;
#else
  return net_run(arena, image, scores) || puts("supported") < 0;
#endif
}
"""


def answers(target, machine, processors, folder, compiler="gcc"):
    ingot("compile", DIGITS / "model_int8.onnx", "-o", folder, "--name=net", "--target", target)
    (folder / "main.c").write_text(CHOOSER)
    triple = "arm-linux-gnueabihf" if machine == "arm" else f"{machine}-linux-gnu"
    cc = (
        [tool("clang-19", "clang-19"), f"--target={triple}"]
        if compiler == "clang"
        else [tool(f"{triple}-gcc", f"g++-{triple}")]
    )
    run(
        *cc,
        "-std=c++17",
        "-O2",
        *ingot("targets", "--flags", target).stdout.split(),
        "-c",
        "net.cpp",
        cwd=folder,
    )
    run(*cc, "-static", "main.c", "net.o", "-lm", "-o", "main", cwd=folder)
    qemu = tool(f"qemu-{machine}", "qemu-user")
    return [run(qemu, "-cpu", cpu, folder / "main").stdout.strip() for cpu in processors]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("target", PROCESSORS)
def test_older_processors_get_kernels_that_they_can_run(target, compiler, tmp_path):
    chosen = answers(target, architecture(target), PROCESSORS[target], tmp_path, compiler)
    assert chosen == [str(kernels) for kernels in PROCESSORS[target].values()]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize(
    ("target", "machine", "lacking", "having"),
    [
        ("x86-64-v3", "x86_64", ["qemu64", "SandyBridge", "Haswell,-xsave"], ["Haswell"]),
        ("x86-64-v4", "x86_64", ["qemu64", "Haswell"], []),
        ("aarch64+dotprod", "aarch64", ["cortex-a53"], ["neoverse-n1"]),
        ("aarch64+i8mm", "aarch64", ["neoverse-n1"], ["max"]),
        ("armv7-neon", "arm", ["cortex-a9,neon=off"], ["cortex-a9"]),
        ("generic", "x86_64", [], ["qemu64"]),
    ],
)
def test_a_single_target_says_where_it_runs(target, machine, lacking, having, compiler, tmp_path):
    said = answers(target, machine, lacking + having, tmp_path, compiler)
    assert said == ["unsupported"] * len(lacking) + ["supported"] * len(having)


@pytest.mark.parametrize(
    ("target", "best"), [("x86-64", "x86-64-v4"), ("aarch64-any", "aarch64+i8mm")]
)
@pytest.mark.parametrize("name", ["resnet8_f32", "kws_int8"])
def test_there_is_one_copy_of_the_weights(target, best, name, tmp_path):
    def sizes(*flags):
        report_of(shared(f"models/{name}/model.onnx"), tmp_path, "--name=net", *flags)
        return re.findall(
            r"extern const unsigned char weights\d+\[(\d+)", (tmp_path / "net.cpp").read_text()
        )

    assert sizes("--target", target) == sizes("--target", best, "--winograd=off") != []


@pytest.mark.parametrize(
    "flag", ["--io=arena", "--steps", "--runtime=link", "--fast-ram=1K", "--packing=1"]
)
def test_what_needs_one_plan_is_refused(flag, tmp_path):
    done = ingot(
        "compile", DIGITS / "model.onnx", "-o", tmp_path, "--target=x86-64", flag, status=1
    )
    assert "the target x86-64" in done.stderr


@pytest.mark.parametrize("bits", [128, 256, 1024])
def test_risc_v_code_runs_at_any_vector_length(bits, tmp_path):
    qemu = f"{tool('qemu-riscv64', 'qemu-user')} -cpu rv64,v=true,vext_spec=v1.0,vlen={bits}"
    ingot("verify", case(tmp_path, TILES, bits), "--target=rv64gcv", "--runner", qemu)
    ingot("verify", DIGITS, "--target=rv64gcv", "--runner", qemu)
