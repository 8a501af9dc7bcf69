"""Any two features work together, or are refused with a reason."""

import itertools
import random

import pytest

from tests.support import KNOCKS, UNOPTIMIZED, ingot

FEATURES = [
    "--dim=length=1..40",
    "--stream=signal=2",
    "--threads=2",
    "--step-cycles=500",
    "--io=arena",
    "--optimize=ram",
    "--optimize=flash",
    "--ram-limit=6K",
    "--fast-ram=300",
    "--fast-weights=.rodata.fast=600",
    "--weights=incbin",
    "--weights=blob",
    "--weights=blob --scales=blob",
    "--packing=1",
    "--integer-io",
    "--rounding=tflite",
    "--opaque-state",
    "--layers",
    "--max-rank=3",
    "--last-position=knock",
    "--target=generic",
    "--target=x86-64",
    "--target=cortex-m4",
    "--target=wasm32",
    "--target=graphs.yaml --fallback --cxx-flags=refusing.c",
]
GRAPHS = """version: 1
base: host
accelerator: {name: npu, takes: graphs, ops: {op: conv, types: [f32, i8]}}
"""
REFUSING = """extern "C" int npu_graph_setup() { return 1; }
extern "C" int npu_graph_run() { return 1; }
extern "C" void npu_graph_teardown() {}
"""
BREAKS = ("internal error", "generated code", "differs", "FAILED")


def options_of(feature):
    return {flag.split("=")[0] for flag in feature.split()}


PAIRS = [
    pair
    for pair in itertools.combinations(FEATURES, 2)
    if options_of(pair[0]).isdisjoint(options_of(pair[1]))
]


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    small = tmp_path_factory.mktemp("knocks") / "int8.onnx"
    ingot("quantize", KNOCKS / "model.onnx", "--data", KNOCKS / "samples.npy", "-o", small)
    return KNOCKS / "model.onnx", small


@pytest.mark.slow
@pytest.mark.parametrize("feature", FEATURES[:-1])
def test_with_each_later_feature(feature, models, tmp_path):
    (tmp_path / "graphs.yaml").write_text(GRAPHS)
    (tmp_path / "refusing.c").write_text(REFUSING)
    worked = []
    for pair in (pair for pair in [(feature,), *PAIRS] if pair[0] == feature):
        flags = " ".join(pair).split()
        needs_integers = {"--integer-io", "--scales", "--rounding"} & options_of(" ".join(pair))
        model = models[1] if needs_integers else random.Random(str(pair)).choice(models)
        flags += [] if "--dim" in options_of(" ".join(pair)) else ["--dim=length=32"]
        done = ingot("verify", model, *flags, UNOPTIMIZED, cwd=tmp_path, status=None)
        worked.append(done.returncode == 0)
        refused = done.returncode in (1, 2) and "error: " in done.stderr
        assert worked[-1] or (refused and not any(x in done.stderr for x in BREAKS)), (
            model,
            flags,
            done.stderr,
        )
    assert worked[0], "alone it must work"
