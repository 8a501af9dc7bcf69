"""Small float models, and what the quantizer's tests do with them."""

import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
from onnx import helper, numpy_helper

from tests.support import evaluate, ingot


class FloatModel:
    """`inputs` maps names to shapes. Each node is named as its first output."""

    def __init__(self, opset=18, **inputs):
        self.rng = np.random.default_rng(0)
        self.opset, self.inputs, self.nodes, self.constants = opset, inputs, [], []

    def op(self, kind, *operands, name=None, outputs=1, **attrs):
        names = [x if isinstance(x, str) else self.constant(x) for x in operands]
        name = name or f"{kind}{len(self.nodes)}"
        results = [name, *(f"{name}_{k}" for k in range(1, outputs))]
        self.nodes.append(helper.make_node(kind, names, results, name, **attrs))
        return name if outputs == 1 else results

    def constant(self, value):
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def weights(self, *shape, depth=None):
        return self.rng.normal(size=shape) / np.sqrt(depth or np.prod(shape[1:]))

    def dense(self, x, inputs, outputs, name=None):
        product = self.op("MatMul", x, self.weights(inputs, outputs, depth=inputs), name=name)
        return self.op("Add", product, self.weights(outputs) / 4)

    def samples(self, count):
        sizes = {k: [n if isinstance(n, int) else 1 for n in s] for k, s in self.inputs.items()}
        return {k: self.rng.normal(size=[count, *s]).astype(np.float32) for k, s in sizes.items()}

    def save(self, folder, *outputs, count=64, functions=()):
        """Writes float.onnx, and samples.npz beside it."""
        inputs = [helper.make_tensor_value_info(k, 1, s) for k, s in self.inputs.items()]
        results = [helper.make_tensor_value_info(name, 1, None) for name in outputs]
        graph = helper.make_graph(self.nodes, "test", inputs, results, self.constants)
        opsets = [helper.make_opsetid("", self.opset)]
        opsets += [helper.make_opsetid(function.domain, 1) for function in functions]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=10, functions=functions)
        onnx.save(onnx.shape_inference.infer_shapes(model), folder / "float.onnx")
        np.savez(folder / "samples.npz", **self.samples(count))
        return self


def perceptron(folder, widths=(24, 64, 64, 8)):
    model, x = FloatModel(x=["batch", widths[0]]), "x"
    for k in range(1, len(widths)):
        x = model.dense(model.op("Relu", x) if k > 1 else x, *widths[k - 1 : k + 1], name=f"fc{k}")
    return model.save(folder, x)


def quantize(folder, *flags, data="samples.npz", out="quantized.onnx", **options):
    arguments = folder / "float.onnx", "--data", folder / data, "-o", folder / out
    return ingot("quantize", *arguments, *flags, **options)


def summary_of(folder):
    entries = {x.key: x.value for x in onnx.load(folder / "quantized.onnx").metadata_props}
    return json.loads(entries["ingot.quantization"])


def in_onnx_runtime(path, samples):
    """Each output, for all the samples."""
    options = ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    # Without VNNI, its integer products saturate.
    if "vnni" not in Path("/proc/cpuinfo").read_text():
        options.add_session_config_entry("session.disable_quant_qdq", "1")
    session = ort.InferenceSession(str(path), options)
    feeds = [dict(zip(samples, row, strict=True)) for row in zip(*samples.values(), strict=True)]
    return [np.stack(ys) for ys in zip(*(session.run(None, feed) for feed in feeds), strict=True)]


def decibels(exact, got):
    return 10 * np.log10(np.sum(exact**2) / np.sum((exact - got) ** 2))


def worst_decibels(folder, samples):
    exact, got = (in_onnx_runtime(folder / f"{x}.onnx", samples) for x in ("float", "quantized"))
    return min(map(decibels, exact, got))


def assert_quantized_well(model, folder, *flags, least):
    """The file is valid, all integer for ingot, and close on new samples in both runtimes."""
    assert quantize(folder, *flags).stderr == ""
    path, samples = folder / "quantized.onnx", model.samples(16)
    onnx.checker.check_model(path, full_check=True)
    done = ingot("opt", path, "--passes", "all")
    assert "float" not in done.stderr
    for line in done.stdout.splitlines():
        assert not any(f"= {op}(" in line and ": f32" in line for op in FLOAT_WORK), line
    assert worst_decibels(folder, samples) > least
    own = evaluate(path, [x[0] for x in samples.values()], folder, "--passes", "all")
    for exact, got in zip(in_onnx_runtime(folder / "float.onnx", samples), own, strict=True):
        assert np.mean((exact[0] - got) ** 2) < np.mean(exact**2) * 10 ** ((5 - least) / 10)


FLOAT_WORK = "conv", "matmul", "add", "mul", "bias_add", "norm", "softmax", "tanh", "sigmoid"
