"""ingot and its peers, each ready to be called on one model with bound buffers."""

import ctypes
import os
import re
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime as ort
from onnx import TensorProto, helper

from tools.benchmark.case import Case, Tensors
from tools.benchmark.timing import Call, interleaved

# Without this module, OpenVINO reports no usage.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
import openvino as ov  # noqa: E402

ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Engine:
    call: Call
    results: Callable[[], Sequence[np.ndarray]]
    overhead: Call  # The same call into a model that does nothing.


def build_library(sources: Sequence[Path], library: Path) -> ctypes.CDLL:
    flags = ["-std=c++17", "-O2", "-march=native", "-shared", "-fPIC", "-pthread"]
    includes = [f"-I{ROOT / 'runtime'}"]
    compiler = os.environ.get("CXX", "g++")
    subprocess.run([compiler, *flags, *includes, *sources, "-o", library], check=True)
    return ctypes.CDLL(str(library))


def aligned(size: int) -> np.ndarray:
    spacious = np.zeros(size + 64, np.uint8)
    return spacious[-spacious.ctypes.data % 64 :][:size]


def aligned_copy(x: np.ndarray) -> np.ndarray:
    copy = aligned(x.nbytes).view(x.dtype).reshape(x.shape)
    copy[...] = x
    return copy


def ingot_engine(
    case: Case, ingot: Path, folder: Path, native: ctypes.CDLL, threads: int, flags: Sequence[str]
) -> tuple[Engine, int]:
    """Also gives the model's multiply-accumulates."""
    frozen = {flag.rsplit("=", 1)[0] for flag in case.flags}
    inputs = {name: x for name, x in case.inputs.items() if name not in frozen}
    shapes = [f"--shape={name}={list(x.shape)}" for name, x in inputs.items()]
    command = [str(ingot), "compile", str(case.model), "-o", str(folder), "--name=net", *shapes]
    summary = subprocess.check_output(
        [*command, f"--threads={threads}", *case.flags, *flags], text=True
    )

    def figure(name: str) -> int:
        return int(re.findall(rf"^{name} +([\d,]+)", summary, re.MULTILINE)[0].replace(",", ""))

    library = build_library([folder / "net.cpp"], folder / "net.so")
    outputs = [aligned_copy(np.zeros_like(y)) for y in case.expected.values()]
    buffers = [aligned(figure("arena")), *map(aligned_copy, inputs.values()), *outputs]
    pointers = [buffer.ctypes.data_as(ctypes.c_void_p) for buffer in buffers]
    if threads > 1:
        native.pool_context.restype = ctypes.c_void_p
        pointers.insert(1, ctypes.c_void_p(native.pool_context(threads)))
    run, nothing = library.net_run, native.nothing
    return Engine(lambda: run(*pointers), lambda: outputs, lambda: nothing(*pointers)), figure(
        "MACs"
    )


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


def openvino_engine(case: Case) -> Engine:
    """Tuned for latency, with static shapes, and in float32 where the model is not quantized."""
    core = ov.Core()
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": 1,
        "INFERENCE_PRECISION_HINT": "f32",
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
