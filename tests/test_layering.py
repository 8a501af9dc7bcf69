"""Includes point one way, as docs/internals/architecture.md says."""

import re

import pytest

from tests.support import ROOT

SUPPORT = ["compiler/support"]
IR = ["compiler/ir", *SUPPORT]
OPS = ["compiler/ops", *IR]
ARITHMETIC = ["compiler/arithmetic", *OPS]
SOURCE = ["compiler/frontend/source", "compiler/frontend/import.h", *IR]
TARGET = ["compiler/target", *OPS]
PASSES = ["passes", "compiler/arithmetic", *TARGET]
LAYER = ["codegen/layer", "codegen/weights", "codegen/text", "codegen/options.h", *TARGET]
KERNELS = ["codegen/kernels", *LAYER]
PLAN = ["codegen/plan", "codegen/select", *KERNELS]
RESULT = ["codegen/write/generated_code.h", *TARGET]
# What each folder may include besides itself. A folder inside one of these has its own rule, or
# that of the nearest one around it.
MAY_INCLUDE = {
    "compiler/support": [],
    "compiler/ir": SUPPORT,
    "compiler/ops": IR,
    "compiler/arithmetic": OPS,
    "compiler/target": OPS,
    "compiler/frontend": OPS,
    "compiler/frontend/source": ["compiler/frontend/import.h", *IR],
    "compiler/onnx": ["compiler/frontend", *OPS],
    "compiler/onnx/file": ["compiler/onnx/onnx.h", *SOURCE],
    "compiler/tflite": ["compiler/frontend", *ARITHMETIC],
    "compiler/tflite/file": SOURCE,
    "compiler/formats": ["compiler/onnx/onnx.h", "compiler/tflite/tflite.h", *SUPPORT],
    "passes": [*ARITHMETIC, *TARGET],
    "passes/rewrite": OPS,
    "passes/rules": ["passes/rewrite", *OPS],
    "codegen": PASSES,
    "codegen/text": IR,
    "codegen/weights": TARGET,
    "codegen/layer": TARGET,
    "codegen/legalize": ["codegen/layer", *PASSES],
    "codegen/kernels": [x for x in LAYER if x != "codegen/options.h"],
    "codegen/select": KERNELS,
    "codegen/plan": ["codegen/select", *KERNELS],
    "codegen/write": ["codegen/packing1", *PLAN],
    "tools/lib/samples": ["compiler/formats", *OPS],
    "tools/lib/harness": [
        "tools/lib/samples",
        "tools/lib/boards/serial_frames.h",
        "codegen/layer/layer.h",
        "codegen/write/runtime.h",
        *RESULT,
    ],
    "tools/lib/inspect": RESULT,
    "tools/lib/tuning": ["tools/lib/harness", "tools/lib/samples", "codegen", *TARGET],
    "tools/lib/quantizer": [
        "tools/lib/harness",
        "tools/lib/samples",
        "codegen",
        "passes",
        "compiler",
    ],
    "tools/cli": ["tools/lib", "codegen", "passes", "compiler"],
}
# The parser looks ops up by name.
KNOW_THE_OPS = {ROOT / "compiler/ir/parser.cpp"}
C_HEADERS = {"math.h", "stddef.h", "stdint.h", "string.h"}
INTRINSICS = {
    "immintrin.h",
    "arm_neon.h",
    "arm_mve.h",
    "arm_acle.h",
    "emmintrin.h",
    "intrin.h",
    "riscv_vector.h",
    "wasm_simd128.h",
}
WHAT_THE_CPU_HAS = {"sys/auxv.h", "sys/sysctl.h"}


def includes(folder):
    """Each file with a header that it includes, and whether that is in quotes."""
    files = [file for file in (ROOT / folder).rglob("*") if file.suffix in (".h", ".cpp")]
    assert files
    for file in files:
        code = re.sub(r'R"(\w*)\(.*?\)\1"', "", file.read_text(), flags=re.DOTALL)
        for mark, header in re.findall(r'^\s*#\s*include\s*([<"])([^>"]+)', code, re.MULTILINE):
            yield file, header, mark == '"'


def rule_for(file):
    return max((x for x in MAY_INCLUDE if file.is_relative_to(ROOT / x)), key=len)


@pytest.mark.parametrize("folder", MAY_INCLUDE)
def test_a_stage_includes_only_what_lies_below_it(folder):
    for file, header, quoted in includes(folder):
        if rule_for(file) == folder and (ROOT / header).exists():
            allowed = OPS if file in KNOW_THE_OPS else [folder, *MAY_INCLUDE[folder]]
            assert any((ROOT / header).is_relative_to(ROOT / x) for x in allowed), (file, header)
        elif quoted:
            assert (ROOT / header).exists(), f"{file} must name {header} from the root"


def test_every_folder_has_its_place():
    folders = {
        str(folder.relative_to(ROOT))
        for top in ("compiler", "codegen", "tools/lib")
        for folder in (ROOT / top).glob("*/")
    }
    # The first reaches into every stage. The second is built for the boards alone.
    assert folders - {*MAY_INCLUDE} == {"codegen/packing1", "tools/lib/boards"}


def test_only_the_instruction_sets_test_the_architecture():
    """But for the way around a compiler's fault, which portable code needs too."""
    for file in (ROOT / "runtime").rglob("*.h"):
        if file.parent.parent != ROOT / "runtime/isa":
            tests = (
                r"^\s*#\s*(?:el)?if(?!.*__clang_major__).*__(?:AVX|SSE|ARM|aarch|arm|x86|riscv).*"
            )
            assert not re.findall(tests, file.read_text(), re.MULTILINE), file


@pytest.mark.parametrize("folder", ["compiler", "passes", "codegen", "tools"])
def test_only_the_frontend_sees_protocol_buffers(folder):
    """No header includes them, since that would pass them on."""
    for file, header, _ in includes(folder):
        if re.match("onnx/|google/", header):
            assert (file.parent, file.suffix) == (ROOT / "compiler/onnx/file", ".cpp"), file


def test_the_runtime_stands_alone():
    for file, header, quoted in includes("runtime"):
        if quoted:
            included = (file.parent / header).resolve()
            assert included.is_file() and included.is_relative_to(ROOT / "runtime"), (file, header)
        elif file.parent.name != "hosted":
            assert header in C_HEADERS | INTRINSICS | WHAT_THE_CPU_HAS, (file, header)
