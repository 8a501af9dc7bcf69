"""ingot and its main peers, each ready to be called on one model with bound buffers."""

import ctypes
import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort

from tools.benchmark.case import Case, Tensors, idle_model
from tools.benchmark.native import Native, build_library
from tools.benchmark.timing import Call, Engine, interleaved

# Without this module, OpenVINO reports no usage.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
import openvino as ov  # noqa: E402


def aligned(size: int) -> np.ndarray:
    spacious = np.zeros(size + 64, np.uint8)
    return spacious[-spacious.ctypes.data % 64 :][:size]


def aligned_copy(x: np.ndarray) -> np.ndarray:
    copy = aligned(x.nbytes).view(x.dtype).reshape(x.shape)
    copy[...] = x
    return copy


def macs_by_numbers(layers: Sequence[Any]) -> dict[str, int]:
    macs = {"float": 0, "int8": 0}
    for layer in layers:
        takes_bytes = layer["inputs"] and layer["inputs"][0]["type"] in ("i8", "u8")
        macs["int8" if takes_bytes else "float"] += layer["macs"]
    return macs


def dims_of(report: Any, inputs: Tensors) -> np.ndarray:
    """The context of a model that has nothing but open dimensions in it."""
    sizes = {
        extent: size
        for port in report["inputs"]
        for extent, size in zip(port.get("sizes", []), inputs[port["name"]].shape, strict=False)
    }
    return np.array([sizes[dimension["name"]] for dimension in report["dimensions"]], np.int64)


def ingot_engine(
    case: Case, ingot: Path, native: Native, folder: Path, flags: Sequence[str], threads: int = 1
) -> tuple[Engine, dict[str, int]]:
    """Also gives the model's multiply-accumulates, by the kind of numbers."""
    frozen = {flag.rsplit("=", 1)[0] for flag in case.flags}
    inputs = {name: x for name, x in case.inputs.items() if name not in frozen}
    is_open = any(flag.startswith("--dim=") and ".." in flag for flag in flags)
    shaped = {} if is_open or case.is_lite else inputs
    shapes = [f"--shape={name}={list(x.shape)}" for name, x in shaped.items()]
    command = [str(ingot), "compile", str(case.model), "-q", "-o", str(folder), "--name=net"]
    options = [f"--report={folder / 'net.json'}", f"--threads={threads}", *case.flags, *flags]
    subprocess.run([*command, *shapes, *options], check=True)
    report = json.loads((folder / "net.json").read_text())

    library = build_library(folder / "net.cpp", folder / "net.so", native.flags)
    outputs = [aligned_copy(np.zeros_like(y)) for y in case.expected.values()]
    buffers = [aligned(report["arena_bytes"]), *map(aligned_copy, inputs.values()), *outputs]
    pointers = [buffer.ctypes.data_as(ctypes.c_void_p) for buffer in buffers]
    if is_open:
        assert threads == 1
        pointers.insert(1, dims_of(report, inputs).ctypes.data_as(ctypes.c_void_p))
    if threads > 1:
        pointers.insert(1, ctypes.c_void_p(native.library.pool_context(threads)))
    run, nothing = library.net_run, native.library.nothing
    engine = Engine(lambda: run(*pointers), lambda: outputs, lambda: nothing(*pointers))
    return engine, macs_by_numbers(report["layers"])


def onnxruntime_engine(case: Case) -> Engine:
    """All optimizations, and the faster of its two ways with int8."""
    ort.set_default_logger_severity(4)

    def bound(model: bytes | Path, inputs: Tensors, keep_int8: str) -> tuple[Call, ort.IOBinding]:
        options = ort.SessionOptions()
        options.intra_op_num_threads = 1
        options.add_session_config_entry("session.qdqisint8allowed", keep_int8)
        session = ort.InferenceSession(model, options, ["CPUExecutionProvider"])
        binding = session.io_binding()
        for name, x in inputs.items():
            binding.bind_cpu_input(name, x)
        for output in session.get_outputs():
            binding.bind_output(output.name)
        return lambda: session.run_with_iobinding(binding), binding

    ways = [bound(case.model, case.inputs, keep_int8) for keep_int8 in "01"]
    call, binding = ways[int(np.argmin(interleaved([call for call, _ in ways], rounds=5)))]
    idle, idle_inputs = idle_model(case)
    idle_call, _ = bound(idle, idle_inputs, "0")
    return Engine(call, binding.copy_outputs_to_cpu, lambda: idle_inputs and idle_call())


def openvino_has_bf16() -> bool:
    return "BF16" in ov.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def openvino_engine(case: Case, precision: str) -> Engine:
    """Tuned for latency, with static shapes, and in f32 or bf16 where it is not quantized."""
    core = ov.Core()
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": 1,
        "INFERENCE_PRECISION_HINT": precision,
    }

    def bound(source: bytes | Path, inputs: Tensors) -> ov.InferRequest:
        model = core.read_model(source)
        used = {name: x for name, x in inputs.items() if any(name in i.names for i in model.inputs)}
        model.reshape({name: ov.PartialShape(list(x.shape)) for name, x in used.items()})
        request = core.compile_model(model, "CPU", settings).create_infer_request()
        for name, x in used.items():
            request.set_tensor(name, ov.Tensor(x))
        return request

    request, idle = bound(case.model, case.inputs), bound(*idle_model(case))

    def infer(chosen: ov.InferRequest) -> Call:
        return lambda: chosen.infer(share_outputs=True)

    return Engine(infer(request), lambda: [t.data for t in request.output_tensors], infer(idle))
