"""Under the sanitizers: the unit tests, and the same mutations of valid files on every run."""

import os
import re

import pytest

from tests.fuzz.seeds import write_seeds
from tests.support import ROOT, run, tool

pytestmark = pytest.mark.slow
MUTATIONS_OF_A_SEED = {"onnx": 8, "tflite": 6, "ir": 6, "target": 300, "npy": 200}


def sanitized(program):
    return tool(ROOT / "build-sanitize/bin" / program, "it with tools/build_sanitized.sh")


def test_the_unit_tests():
    assert "[  PASSED  ]" in run(sanitized("ingot_tests"), "--gtest_brief=1").stdout


def test_every_mutation_is_compiled_or_refused(tmp_path):
    program = sanitized("ingot_mutate")
    for reader, seeds in write_seeds(tmp_path, breadth=1).items():
        count, last = MUTATIONS_OF_A_SEED[reader], tmp_path / f"last.{reader}"
        done = run(
            program, reader, count, last, *seeds, status=None, env=os.environ | {"TMPDIR": tmp_path}
        )
        assert done.returncode == 0, f"the culprit is {last}\n{done.stderr[:4000]}"
        taken, refused = map(int, re.findall(r"\d+", done.stdout))
        # Otherwise the mutations would not reach the writer, or not the checks.
        assert min(taken, refused) > count * len(seeds) / 10
