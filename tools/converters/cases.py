"""Checks ingot on a converted model, against LiteRT's reference kernels."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from tools.paths import INGOT


def check(folder: Path, model: bytes, samples: Sequence[Sequence[np.ndarray]]) -> bool:
    """The samples are consecutive calls. Those for a quantized input are real numbers."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.tflite").write_bytes(model)
    litert = Interpreter(
        model_content=model, experimental_op_resolver_type=OpResolverType.BUILTIN_REF
    )
    litert.allocate_tensors()
    for number, sample in enumerate(samples):
        data = folder / f"test_data_set_{number}"
        data.mkdir(exist_ok=True)
        for k, (port, x) in enumerate(zip(litert.get_input_details(), sample, strict=True)):
            scale, zero = port["quantization"]
            if scale:
                limits = np.iinfo(port["dtype"])
                x = np.clip(np.round(x / scale + zero), limits.min, limits.max)
            litert.set_tensor(port["index"], x.astype(port["dtype"]))
            np.save(data / f"input_{k}.npy", x.astype(port["dtype"]))
        litert.invoke()
        for k, port in enumerate(litert.get_output_details()):
            np.save(data / f"output_{k}.npy", litert.get_tensor(port["index"]))
    # The converter leaves some layers in floats, whose last bits can move an int16 by a step.
    flags = ["--tolerance=1e-3"] if folder.name.endswith("int16") else []
    done = subprocess.run([INGOT, "verify", folder, *flags], capture_output=True, text=True)
    print(
        folder.name,
        "ok" if done.returncode == 0 else f"FAILED\n{done.stdout}{done.stderr}",
        flush=True,
    )
    return done.returncode == 0
