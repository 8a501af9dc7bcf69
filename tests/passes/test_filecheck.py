"""Runs every case in the .ir files below this folder.

A case starts with `// CASE: name`. It goes through the passes of the last `// PASSES:` line, or the
pass that its folder is named after. FileCheck then reads the printed IR, followed by what -v says,
and the reference evaluator must give the same results as before.
"""

import re
from pathlib import Path

import numpy as np
import pytest

from tests.passes.ir_text import assert_same_results, with_data
from tests.support import ingot, run, tool


def cases():
    for file in sorted(Path(__file__).parent.glob("*/*.ir")):
        head, *parts = re.split(r"^// CASE: (.*)\n", file.read_text(), flags=re.MULTILINE)
        for name, text in zip(parts[::2], parts[1::2], strict=True):
            passes = [file.parent.name, *re.findall(r"// PASSES: (.*)", head + text)][-1]
            yield pytest.param(passes, text, id=f"{file.parent.name}/{file.stem}: {name}")


@pytest.mark.parametrize(("passes", "text"), list(cases()))
def test_case(passes, text, tmp_path):
    rng = np.random.default_rng(0)
    file = tmp_path / "case.ir"
    file.write_text(with_data(text, rng))
    done = ingot("opt", file, "--passes", passes, "-v")
    run(tool("FileCheck-19", "llvm-19-tools"), file, input=done.stdout + done.stderr)
    assert_same_results(file, passes, rng)
