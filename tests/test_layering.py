"""Includes point one way, as docs/architecture.md says."""

import re

import pytest

from tests.support import ROOT

MAY_INCLUDE = {
    "compiler": {"compiler"},
    "passes": {"compiler", "passes"},
    "codegen": {"compiler", "codegen"},
}
C_HEADERS = {"math.h", "stddef.h", "stdint.h", "string.h"}
INTRINSICS = {"immintrin.h", "arm_neon.h", "arm_mve.h", "arm_acle.h"}


def includes(folder):
    """Each file with a header that it includes, and whether that is in quotes."""
    files = [file for file in (ROOT / folder).rglob("*") if file.suffix in (".h", ".cpp")]
    assert files
    for file in files:
        for mark, header in re.findall(r'^#include ([<"])([^>"]+)', file.read_text(), re.MULTILINE):
            yield file, header, mark == '"'


@pytest.mark.parametrize("folder", MAY_INCLUDE)
def test_a_stage_includes_only_what_lies_below_it(folder):
    own = [(file, header) for file, header, quoted in includes(folder) if quoted]
    assert [pair for pair in own if pair[1].split("/")[0] not in MAY_INCLUDE[folder]] == []


@pytest.mark.parametrize("folder", [*MAY_INCLUDE, "tools"])
def test_only_the_frontend_sees_protocol_buffers(folder):
    users = {
        file.parent for file, header, _ in includes(folder) if re.match("onnx/|google/", header)
    }
    assert users <= {ROOT / "compiler/onnx"}


def test_the_runtime_stands_alone():
    for file, header, quoted in includes("runtime"):
        if quoted:
            included = (file.parent / header).resolve()
            assert included.is_file() and included.is_relative_to(ROOT / "runtime"), (file, header)
        elif file.parent.name != "hosted":
            assert header in C_HEADERS | INTRINSICS, (file, header)
