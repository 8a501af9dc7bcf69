"""The models to measure, each a folder of ONNX test data."""

import argparse
import json
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from models.benchmark import make
from tools.paths import ROOT, SHARED

Tensors = dict[str, np.ndarray]


def read_tensors(folder: Path, kind: str) -> Tensors:
    files = sorted(folder.glob(f"{kind}_*.pb"), key=lambda file: int(file.stem.split("_")[1]))
    protos = [onnx.load_tensor(file) for file in files]
    return {x.name or str(k): numpy_helper.to_array(x).copy() for k, x in enumerate(protos)}


def error_between(result: np.ndarray, expected: np.ndarray) -> float:
    """As a share of the largest magnitude expected."""
    if result.size != expected.size:
        return math.inf
    got, want = (np.ravel(x).astype(np.float64) for x in (result, expected))
    return float(np.abs(got - want).max() / max(np.abs(want).max(), 1e-30))


class Case:
    def __init__(self, folder: Path) -> None:
        folder = folder.absolute()
        about_file = folder / "about.json"
        about = json.loads(about_file.read_text()) if about_file.exists() else {}
        self.name = folder.name
        self.is_lite = not (folder / "model.onnx").exists()
        self.model = folder / ("model.tflite" if self.is_lite else "model.onnx")
        # The same network for TensorFlow Lite: beside it, or under its name in a collection.
        collection = folder.parent.parent / "tflite"
        places = [folder, collection / folder.name, collection / f"{folder.name}_f32"]
        self.twin = next((file for place in places for file in place.glob("model.tflite")), None)
        self.tolerance: float = about.get("tolerance", 1e-4)
        self.flags: list[str] = about.get("flags", [])
        self.inputs = read_tensors(folder / "test_data_set_0", "input")
        self.expected = read_tensors(folder / "test_data_set_0", "output")

    def error_of(self, results: Sequence[np.ndarray]) -> float:
        pairs = zip(results, self.expected.values(), strict=True)
        return float(np.max([error_between(*pair) for pair in pairs]))


def idle_model(case: Case) -> tuple[bytes, Tensors]:
    """A model with as many inputs and outputs, of one element each."""
    inputs = {f"x{k}": np.zeros(1, np.float32) for k in range(len(case.inputs))}
    outputs = [f"y{k}" for k in range(len(case.expected))]
    nodes = [helper.make_node("Neg", [f"x{k % len(inputs)}"], [y]) for k, y in enumerate(outputs)]
    ins, outs = (
        [helper.make_tensor_value_info(n, TensorProto.FLOAT, [1]) for n in names]
        for names in (inputs, outputs)
    )
    graph = helper.make_graph(nodes, "idle", ins, outs)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    return model.SerializeToString(), inputs


def add_models_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("models", nargs="*", help=f"test-data folders, or of {make.NAMES}")


def folders_of(names: list[str]) -> list[Path]:
    made = ROOT / "build/benchmark"
    if names:
        return [make.make(name, made) if name in make.NAMES else Path(name) for name in names]
    return [*folders_of(make.NAMES), *sorted(SHARED.glob("models/*/"))]
