"""Times Xenova/all-MiniLM-L6-v2, compiled once for 1 to 256 tokens, at three lengths."""

import argparse
import shutil
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
from huggingface_hub import hf_hub_download
from onnx import numpy_helper

from tools.benchmark import engines
from tools.benchmark.case import Case
from tools.benchmark.native import Native, cpu_name
from tools.benchmark.timing import interleaved
from tools.paths import INGOT

LENGTHS = (11, 53, 200)
# The quantized model rounds by each tensor's own range, so one step's difference spreads.
TOLERANCES = {"model": 1e-4, "model_quantized": 0.1}


def write_case(model: Path, length: int, folder: Path) -> Case:
    data = folder / "test_data_set_0"
    data.mkdir(parents=True)
    shutil.copyfile(model, folder / "model.onnx")
    ids = np.random.default_rng(length).integers(1000, 20000, (1, length))
    feeds = {"input_ids": ids, "attention_mask": np.sign(ids), "token_type_ids": 0 * ids}
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    (result,) = ort.InferenceSession(model, options).run(None, feeds)
    for k, (name, x) in enumerate(feeds.items()):
        onnx.save_tensor(numpy_helper.from_array(x, name), data / f"input_{k}.pb")
    onnx.save_tensor(numpy_helper.from_array(result, "result"), data / "output_0.pb")
    return Case(folder)


def times_of(case: Case, tolerance: float, native: Native, folder: Path) -> list[float]:
    """Open, fixed, ONNX Runtime and OpenVINO."""
    ours = []
    for name, flags in {"open": ["--dim=sequence_length=1..256"], "fixed": []}.items():
        flags = [*flags, "--weights=incbin"]
        engine, _ = engines.ingot_engine(case, INGOT, native, folder / name, flags)
        engine.call()
        if (error := case.error_of(engine.results())) > tolerance:
            raise SystemExit(f"error: the {name} build is off by {error:.2g}")
        ours.append(engine)
    peers = [engines.onnxruntime_engine(case), engines.openvino_engine(case, "f32")]
    return interleaved([engine.call for engine in ours + peers])


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    print(f"{cpu_name()}\n")
    print("| Model | Tokens | ingot (us) | Over a fixed build | Ratio to the faster peer |")
    print("| --- | --: | --: | --: | --: |")
    for file, tolerance in TOLERANCES.items():
        model = Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", f"onnx/{file}.onnx"))
        for length in LENGTHS:
            with tempfile.TemporaryDirectory() as work:
                folder = Path(work)
                case = write_case(model, length, folder / "case")
                ours, fixed, *peers = times_of(
                    case, tolerance, Native(folder, ["-march=native"]), folder
                )
            ratios = f"{ours / fixed:.2f} | {min(peers) / ours:.2f}"
            print(f"| {file} | {length} | {ours * 1e6:,.0f} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
