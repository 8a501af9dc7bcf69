#!/usr/bin/env python3
"""Downloads Xenova/all-MiniLM-L6-v2, and checks it with `ingot verify` beside ONNX Runtime.

    check_minilm.py FOLDER

Needs huggingface_hub, which the tests do not install.
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download

LENGTH = 32
# "This is an example sentence", between BERT's markers.
TOKENS = [101, 2023, 2003, 2019, 2742, 6251, 102]


def write_test_data(file: str, folder: Path) -> None:
    data = folder / "test_data_set_0"
    data.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(
        hf_hub_download("Xenova/all-MiniLM-L6-v2", f"onnx/{file}.onnx"), folder / "model.onnx"
    )
    ids = np.array([TOKENS + [0] * (LENGTH - len(TOKENS))])
    feeds = {"input_ids": ids, "attention_mask": np.sign(ids), "token_type_ids": 0 * ids}
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(folder / "model.onnx", options)
    for k, declared in enumerate(session.get_inputs()):
        np.save(data / f"input_{k}.npy", feeds[declared.name])
    np.save(data / "output_0.npy", session.run(None, feeds)[0])


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--ingot", default="build/bin/ingot")
    args = parser.parse_args()
    failures = 0
    for file in ("model", "model_quantized"):
        write_test_data(file, args.folder / file)
        failures += (
            subprocess.run([args.ingot, "verify", args.folder / file], check=False).returncode != 0
        )
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
