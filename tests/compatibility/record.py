"""Stores what this version of ingot writes and offers, in a folder named after the version.

Run `python -m tests.compatibility.record` just before a release. The folder of a released version
is never changed again: later versions are tested against it.
"""

import io
import shutil
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime

from tests.compatibility.interface import (
    HERE,
    compile_linked,
    compile_variants,
    current_interface,
    report_of,
)
from tests.compatibility.models import MODELS
from tests.support import KNOCKS, assert_close, evaluate, ingot

TARGETS = ["generic", "x86-64-v3", "x86-64-v4", "aarch64", "aarch64+dotprod"]
TARGETS += ["aarch64+i8mm", "armv7-neon", "wasm32", "cortex-m0plus", "cortex-m4", "cortex-m55"]
FEWER_TARGETS = {"others": ["generic"], "tables": ["generic"]}
FEWER_TARGETS |= {"wide": ["x86-64-v3"], "int8_wide": ["x86-64-v3"]}
TARGET_FILE = """version: 1
description: Uses every key
base: cortex-m55
limits: {max_rank: 4, types: [f32, i8], ram: 256K, flash: 1M}
memories:
  - {name: dtcm, holds: [tensors, weights], size: 96K, speed: 8, section: .dtcm_data}
  - {name: flash, holds: weights, size: 2M}
accelerator:
  name: npu
  takes: graphs
  ops:
    - {op: conv, types: [i8], max_kernel: 3, max_stride: 2, max_dilation: 1, max_groups: 1}
    - {op: depthwise, types: [f32, i8], max_channels: 512, min_macs: 1000}
    - {op: fully_connected, types: [i8], channel_multiple: 8}
"""


def record_model(name, folder, scratch):
    """Writes its IR as imported and after the passes, and gives tensors for each."""
    model, feeds = MODELS[name](scratch / f"{name}.onnx")
    inputs = list(feeds.values())
    if not name.startswith("int8"):
        expected = onnxruntime.InferenceSession(model).run(None, feeds)
        assert_close(evaluate(model, inputs, scratch), expected)
    tensors = {}
    for stem, passes in [(name, ""), (f"{name}-lowered", "all")]:
        ir = folder / f"{stem}.ir"
        ingot("opt", model, f"--passes={passes},", "--target", "generic", "-o", ir)
        tensors |= {f"{stem}/input_{k}": x for k, x in enumerate(inputs)}
        tensors |= {f"{stem}/output_{k}": y for k, y in enumerate(evaluate(ir, inputs, scratch))}
    return tensors


def record_open_sizes(folder, generated):
    """Version 2 of IR text."""
    inputs = [np.load(KNOCKS / "samples.npy")[:1, :, 50:100]]
    [expected] = onnxruntime.InferenceSession(KNOCKS / "model.onnx").run(
        None, {"signal": inputs[0]}
    )
    ingot(
        "opt", KNOCKS / "model.onnx", "--dim=length=1..64", "--passes=all", "-o", folder / "open.ir"
    )
    (generated / "open").mkdir()
    [result] = evaluate(folder / "open.ir", inputs, generated.parent)
    assert_close([result], [expected])
    np.save(generated / "open/input_0", inputs[0])
    np.save(generated / "open/output_0", result)


def record_results_of_commands(folder, scratch):
    samples = KNOCKS / "samples.npy"
    ingot("quantize", KNOCKS / "model.onnx", "--data", samples, "-o", folder / "quantized.onnx")
    ingot(
        "tune", folder / "float.ir", "--target=generic", "--trials=4", "-o", folder / "choices.json"
    )
    for target in ["x86-64", "aarch64-any"]:
        for model in ["float", "int8"]:
            blob = compile_variants(folder / f"{model}.ir", target, scratch / "blobs")
            (folder / f"{model}.{target}.weights").write_bytes(blob)


def write_archive(path, folder):
    with tarfile.open(path, "w:xz") as archive:
        for file in sorted(file for file in folder.rglob("*") if file.is_file()):
            entry = tarfile.TarInfo(str(file.relative_to(folder)))
            entry.size = file.stat().st_size
            archive.addfile(entry, io.BytesIO(file.read_bytes()))


def record(folder, scratch):
    generated = scratch / "generated"
    for name in MODELS:
        for key, tensor in record_model(name, folder, scratch).items():
            (generated / key).parent.mkdir(parents=True, exist_ok=True)
            np.save(generated / key, tensor)
        for target in FEWER_TARGETS.get(name, TARGETS):
            compile_linked(folder / f"{name}.ir", target, generated / name / target)
    record_open_sizes(folder, generated)
    record_results_of_commands(folder, scratch)
    write_archive(folder / "generated.tar.xz", generated)
    (folder / "target.yaml").write_text(TARGET_FILE)
    limits = ingot("ops", "--target", folder / "target.yaml").stdout.split("\n\n")[-1]
    (folder / "target.txt").write_text(limits)
    (folder / "report.json").write_text(report_of(folder / "int8.ir", scratch))
    (folder / "interface.txt").write_text("".join(f"{x}\n" for x in current_interface(scratch)))


if __name__ == "__main__":
    own = HERE / ingot("--version").stdout.split()[1]
    shutil.rmtree(own, ignore_errors=True)
    own.mkdir()
    with tempfile.TemporaryDirectory() as temporary:
        record(own, Path(temporary))
