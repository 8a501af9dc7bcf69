"""LiteRT, ncnn and MNN. They count only where they take a model and give the right result.

Their converters and loaders can crash, so each first tries the model in a process of its own:
    python -m tools.benchmark.mobile_engines PEER CASE FOLDER
"""

import importlib.util
import re
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

from tools.benchmark.case import Case, Tensors, error_between, idle_model
from tools.benchmark.timing import Call, Engine
from tools.paths import ROOT

Bound = tuple[Call, Callable[[], Sequence[np.ndarray]]]
VERDICT = "verdict.txt"
LONGEST_TRY_SECONDS = 300


def convert_for_ncnn(model: Path, inputs: Tensors) -> None:
    # The package's Python part needs PyTorch, and its program does not.
    package = importlib.util.find_spec("pnnx")
    assert package and package.origin
    program = Path(package.origin).with_name("pnnx")
    shapes = ",".join(str(list(x.shape)).replace(" ", "") for x in inputs.values())
    command = [str(program), model.name, f"inputshape={shapes}", "fp16=0"]
    subprocess.run(command, cwd=model.parent, check=True)


def bind_ncnn(model: Path, inputs: Tensors, outputs: Sequence[str]) -> Bound:
    import ncnn

    net = ncnn.Net()
    net.opt.num_threads = 1
    net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = False
    net.opt.use_bf16_packed = net.opt.use_bf16_storage = False
    files = [str(model.with_suffix(suffix)) for suffix in (".ncnn.param", ".ncnn.bin")]
    if net.load_param(files[0]) or net.load_model(files[1]):
        raise RuntimeError("ncnn cannot load the model")
    # Only the example that the converter writes says which axis it took for the batch.
    example = model.with_name(f"{model.stem}_ncnn.py").read_text()
    batches = dict(re.findall(r'ex\.input\("(\w+)".*batch_index=(\d+)', example))
    feeds = {}
    for k, x in enumerate(inputs.values()):
        if (name := f"in{k}") in net.input_names():
            batch = {"batch_index": int(batches[name])} if name in batches else {}
            feeds[name] = ncnn.Mat(x, **batch).clone()
    names = [f"out{k}" for k in range(len(outputs))]

    def call() -> list[object]:
        with net.create_extractor() as extractor:
            for name, x in feeds.items():
                extractor.input(name, x)
            return [extractor.extract(name)[1] for name in names]

    return call, lambda: [np.array(y) for y in call()]


def convert_for_mnn(model: Path, inputs: Tensors) -> None:
    # The converter itself. Its wrapper, MNN.tools, installs a package and reports usage.
    import _tools

    files = ["--modelFile", str(model), "--MNNModel", str(model.with_suffix(".mnn"))]
    _tools.mnnconvert(["mnnconvert", "-f", "ONNX", *files, "--keepInputFormat=1"])


def bind_mnn(model: Path, inputs: Tensors, outputs: Sequence[str]) -> Bound:
    import MNN

    interpreter = MNN.Interpreter(str(model.with_suffix(".mnn")))
    session = interpreter.createSession({"numThread": 1})
    ports = interpreter.getSessionInputAll(session)
    for name, port in ports.items():
        interpreter.resizeTensor(port, inputs[name].shape)
    interpreter.resizeSession(session)
    feeds = [
        (port, MNN.Tensor(x.shape, port.getDataType(), x, port.getDimensionType()))
        for port, x in ((port, inputs[name]) for name, port in ports.items())
    ]

    def call() -> None:
        # A run may use the memory of its inputs again.
        for port, x in feeds:
            port.copyFrom(x)
        interpreter.runSession(session)

    def result(name: str) -> np.ndarray:
        y = interpreter.getSessionOutput(session, name)
        copy = MNN.Tensor(y.getShape(), y.getDataType(), y.getDimensionType())
        y.copyToHostTensor(copy)
        return np.array(copy.getNumpyData())

    return call, lambda: [result(name) for name in outputs]


@dataclass
class ConvertingPeer:
    """Reads a file of its own, which it makes from the ONNX model."""

    convert: Callable[[Path, Tensors], None]
    bind: Callable[[Path, Tensors, Sequence[str]], Bound]

    def prepare(self, case: Case, folder: Path) -> None:
        idle, idle_inputs = idle_model(case)
        (folder / "idle.onnx").write_bytes(idle)
        onnx.save(onnx.load(case.model), folder / "model.onnx")
        self.convert(folder / "model.onnx", case.inputs)
        self.convert(folder / "idle.onnx", idle_inputs)

    def load(self, case: Case, folder: Path) -> Engine:
        call, results = self.bind(folder / "model.onnx", case.inputs, list(case.expected))
        outputs = [y.name for y in onnx.load(folder / "idle.onnx").graph.output]
        idle, _ = self.bind(folder / "idle.onnx", idle_model(case)[1], outputs)
        return Engine(call, results, idle)


class LiteRt:
    """Runs the model's twin, with XNNPACK, which is its default."""

    def prepare(self, case: Case, folder: Path) -> None:
        import flatbuffers
        from ai_edge_litert import schema_py_generated as schema

        tensor, graph, model = schema.TensorT(), schema.SubGraphT(), schema.ModelT()
        tensor.shape = [1]
        graph.tensors, graph.inputs, graph.outputs, graph.operators = [tensor], [0], [0], []
        model.version, model.subgraphs, model.buffers = 3, [graph], [schema.BufferT()]
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        (folder / "idle.tflite").write_bytes(builder.Output())

    def load(self, case: Case, folder: Path) -> Engine:
        from ai_edge_litert.interpreter import Interpreter

        twin, idle = (
            Interpreter(str(file), num_threads=1) for file in (case.twin, folder / "idle.tflite")
        )
        twin.allocate_tensors()
        idle.allocate_tensors()
        for port, x in zip(twin.get_input_details(), case.inputs.values(), strict=True):
            channels_first = x.ndim == 4 and x.shape != tuple(port["shape"])
            twin.set_tensor(port["index"], np.moveaxis(x, 1, -1) if channels_first else x)

        def results() -> list[np.ndarray]:
            # Exporters order and name outputs as they please.
            ys = [twin.get_tensor(port["index"]) for port in twin.get_output_details()]
            return [min(ys, key=lambda y: error_between(y, z)) for z in case.expected.values()]

        return Engine(twin.invoke, results, idle.invoke)


PEERS: dict[str, ConvertingPeer | LiteRt] = {
    "LiteRT": LiteRt(),
    "ncnn": ConvertingPeer(convert_for_ncnn, bind_ncnn),
    "MNN": ConvertingPeer(convert_for_mnn, bind_mnn),
}


def engine_or_reason(peer: str, case: Case, folder: Path) -> Engine | str:
    """The reason is empty for a model that was not offered to the peer."""
    if peer == "LiteRT" and not case.twin:
        return ""
    folder.mkdir(parents=True)
    command = [sys.executable, "-m", __name__, peer, str(case.model.parent), str(folder)]
    try:
        subprocess.run(
            command, cwd=ROOT, capture_output=True, check=True, timeout=LONGEST_TRY_SECONDS
        )
    except subprocess.SubprocessError:
        return f"{peer} refuses it"
    # On its own files it counts, though XNNPACK does not give the reference kernels' bytes.
    if not case.is_lite and not float((folder / VERDICT).read_text()) <= case.tolerance:
        return f"{peer} gets it wrong"
    return PEERS[peer].load(case, folder)


def try_out(peer: str, case: Case, folder: Path) -> None:
    PEERS[peer].prepare(case, folder)
    engine = PEERS[peer].load(case, folder)
    for call in (engine.overhead, engine.call, engine.call):
        call()
    (folder / VERDICT).write_text(str(case.error_of(engine.results())))


if __name__ == "__main__":
    try_out(sys.argv[1], Case(Path(sys.argv[2])), Path(sys.argv[3]))
