"""Quantizes model.onnx to int8 with ONNX Runtime, and writes model_int8.onnx beside it."""

from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization
from sklearn.datasets import load_digits

HERE = Path(__file__).parent


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, model: Path) -> None:
        image = onnx.load(model).graph.input[0]
        shape = [max(d.dim_value, 1) for d in image.type.tensor_type.shape.dim]
        rows = load_digits().data[:300].astype(np.float32)
        self.samples = iter({image.name: row.reshape(shape)} for row in rows)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.samples, None)


if __name__ == "__main__":
    source = HERE / "model.onnx"
    quantization.quantize_static(
        source, HERE / "model_int8.onnx", Calibration(source), per_channel=True
    )
