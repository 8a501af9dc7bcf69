"""Large graphs need little stack and memory. The benchmark measures their time."""

import json

import pytest

from tests.support import INGOT, ingot, run, tool
from tools.benchmark import large_models
from tools.benchmark.scale import STACK_BYTES


@pytest.mark.slow
@pytest.mark.parametrize("graph", large_models.GRAPHS)
def test_many_nodes(graph, tmp_path):
    model = large_models.with_nodes(tmp_path / "net.onnx", 15_000, graph)
    limits = [tool("prlimit", "util-linux"), f"--stack={STACK_BYTES}", f"--as={512 << 20}"]
    run(*limits, INGOT, "compile", model, "-o", tmp_path, "--report", tmp_path / "net.json")
    report = json.loads((tmp_path / "net.json").read_text())
    assert len(report["layers"]) > (0 if graph == "movement" else 400)
    assert report["arena_bytes"] <= 1.5 * report["live_bytes"]


@pytest.mark.slow
def test_a_graph_too_wide_to_search_is_packed_correctly(tmp_path):
    model = large_models.with_nodes(tmp_path / "net.onnx", 3_600, "wide")
    ingot("verify", model, "--target=generic", "--cxx-flags=-O0")
