"""Writes the benchmark's models, with an input and ONNX Runtime's output, as ONNX test data.

python -m models.benchmark.make FOLDER [NAME...]
"""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
from onnx import numpy_helper
from onnxruntime import quantization

from models.benchmark import sequences, vision

Maker = Callable[[], onnx.ModelProto]
FLOAT_MODELS: dict[str, Maker] = {
    "resnet18": vision.resnet18,
    "mobilenet_v2": vision.mobilenet_v2,
    "mobilenet_v3": vision.mobilenet_v3,
    "transformer": sequences.transformer,
    "lstm": sequences.lstm,
    "log_mel": sequences.log_mel,
}
NAMES = [*FLOAT_MODELS, "resnet18_int8", "mobilenet_v2_int8", "mobilenet_v3_int8"]

# A deep int8 network turns one different rounding into several steps at its output, and a
# logarithm magnifies the error of the weakest band.
TOLERANCES = {"int8": 0.1, "mel": 1e-3}


def samples(model: onnx.ModelProto, count: int) -> Iterator[dict[str, np.ndarray]]:
    (value,) = model.graph.input
    shape = [dim.dim_value for dim in value.type.tensor_type.shape.dim]
    rng = np.random.default_rng(1)
    return ({value.name: rng.normal(size=shape).astype(np.float32)} for _ in range(count))


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, feeds: Iterable[dict[str, np.ndarray]]) -> None:
        self.samples = iter(feeds)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.samples, None)


def make(name: str, parent: Path, models: Mapping[str, Maker] = FLOAT_MODELS) -> Path:
    """Gives the model's folder. One that is complete is left as it is."""
    folder, data = parent / name, parent / name / "test_data_set_0"
    if (folder / "about.json").exists():
        return folder
    data.mkdir(parents=True, exist_ok=True)
    model, path = models[name.removesuffix("_int8")](), folder / "model.onnx"
    onnx.save(model, path)
    if name.endswith("_int8"):
        quantization.quantize_static(path, path, Calibration(samples(model, 4)), per_channel=True)
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    inputs = next(samples(model, 1))
    outputs = ort.InferenceSession(path, options).run(None, inputs)
    for kind, values, arrays in (
        ("input", model.graph.input, list(inputs.values())),
        ("output", model.graph.output, outputs),
    ):
        onnx.save_tensor(numpy_helper.from_array(arrays[0], values[0].name), data / f"{kind}_0.pb")
    tolerance = TOLERANCES.get(name.split("_")[-1], 1e-4)
    (folder / "about.json").write_text(json.dumps({"tolerance": tolerance}))
    return folder


if __name__ == "__main__":
    for chosen in sys.argv[2:] or NAMES:
        print(make(chosen, Path(sys.argv[1])))
