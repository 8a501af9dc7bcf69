"""Includes point one way, as docs/architecture.md says."""

import re

import pytest

from tests.support import ROOT

# Each folder's own headers, and those of the folders below it.
SUPPORT = ["compiler/support"]
IR = ["compiler/ir", *SUPPORT]
OPS = ["compiler/ops", *IR]
TARGET = ["compiler/target", *OPS]
MAY_INCLUDE = {
    "compiler/support": SUPPORT,
    "compiler/ir": IR,
    "compiler/ops": OPS,
    "compiler/target": TARGET,
    "compiler/onnx": ["compiler/onnx", *OPS],
    "passes": ["passes", *TARGET],
    "passes/rewrite": ["passes/rewrite", *OPS],
    "passes/rules": ["passes/rules", "passes/rewrite", *OPS],
    "codegen": ["codegen", *TARGET],
}
# The parser looks ops up by name, and the limit on work prices each kind of op.
KNOW_THE_OPS = {ROOT / "compiler/ir/parser.cpp", ROOT / "compiler/ir/work.cpp"}
C_HEADERS = {"math.h", "stddef.h", "stdint.h", "string.h"}
INTRINSICS = {"immintrin.h", "arm_neon.h", "arm_mve.h", "arm_acle.h"}


def includes(folder):
    """Each file with a header that it includes, and whether that is in quotes."""
    files = [file for file in (ROOT / folder).rglob("*") if file.suffix in (".h", ".cpp")]
    assert files
    for file in files:
        code = re.sub(r'R"(\w*)\(.*?\)\1"', "", file.read_text(), flags=re.DOTALL)
        for mark, header in re.findall(r'^\s*#\s*include\s*([<"])([^>"]+)', code, re.MULTILINE):
            yield file, header, mark == '"'


@pytest.mark.parametrize("folder", MAY_INCLUDE)
def test_a_stage_includes_only_what_lies_below_it(folder):
    for file, header, quoted in includes(folder):
        if quoted or (ROOT / header).exists():
            included = (ROOT / header).resolve()
            allowed = OPS if file in KNOW_THE_OPS else MAY_INCLUDE[folder]
            assert any(included.is_relative_to(ROOT / x) for x in allowed), (file, header)


def test_every_folder_of_the_compiler_has_its_place():
    assert {f"compiler/{folder.name}" for folder in (ROOT / "compiler").glob("*/")} <= {
        *MAY_INCLUDE
    }


@pytest.mark.parametrize("folder", ["compiler", "passes", "codegen", "tools"])
def test_only_the_frontend_sees_protocol_buffers(folder):
    """No header includes them, since that would pass them on."""
    for file, header, _ in includes(folder):
        if re.match("onnx/|google/", header):
            assert (file.parent, file.suffix) == (ROOT / "compiler/onnx", ".cpp"), file


def test_the_runtime_stands_alone():
    for file, header, quoted in includes("runtime"):
        if quoted:
            included = (file.parent / header).resolve()
            assert included.is_file() and included.is_relative_to(ROOT / "runtime"), (file, header)
        elif file.parent.name != "hosted":
            assert header in C_HEADERS | INTRINSICS, (file, header)
