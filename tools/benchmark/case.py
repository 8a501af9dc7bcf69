"""A folder of ONNX test data."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

Tensors = dict[str, np.ndarray]


def read_tensors(folder: Path, kind: str) -> Tensors:
    files = sorted(folder.glob(f"{kind}_*.pb"), key=lambda file: int(file.stem.split("_")[1]))
    protos = [onnx.load_tensor(file) for file in files]
    return {proto.name: numpy_helper.to_array(proto).copy() for proto in protos}


class Case:
    def __init__(self, folder: Path) -> None:
        about_file = folder / "about.json"
        about = json.loads(about_file.read_text()) if about_file.exists() else {}
        self.name = folder.name
        self.model = folder / "model.onnx"
        self.tolerance: float = about.get("tolerance", 1e-4)
        self.flags: list[str] = about.get("flags", [])
        self.inputs = read_tensors(folder / "test_data_set_0", "input")
        self.expected = read_tensors(folder / "test_data_set_0", "output")

    def error_of(self, results: Sequence[np.ndarray]) -> float:
        """The worst error, as a share of its output's largest magnitude."""
        errors = []
        for result, expected in zip(results, self.expected.values(), strict=True):
            got, want = (np.ravel(x).astype(np.float64) for x in (result, expected))
            errors.append(np.abs(got - want).max() / max(np.abs(want).max(), 1e-30))
        return float(np.max(errors))
