"""Models as ONNX Runtime's quantizers write them, and its own quantized operators."""

import numpy as np
import pytest
from onnx import helper
from onnxruntime import quantization

from models.benchmark.make import Calibration
from tests.quantized.networks import MODEL, Network, assert_within_one_step, onnx_meaning, save_data
from tests.support import UNOPTIMIZED, assert_close, evaluate, ingot, save_model


def float_model(path):
    rng = np.random.default_rng(0)
    shapes = {"w0": [8, 3, 3, 3], "b0": [8], "w1": [8, 1, 3, 3], "w2": [10, 16], "b2": [10]}
    constants = {n: rng.normal(0.1, 0.3, s).astype(np.float32) for n, s in shapes.items()}
    steps = [
        ("Conv", "x w0 b0", "a", {"pads": [1] * 4}),
        ("LeakyRelu", "a", "b", {}),
        ("Conv", "b w1", "c", {"pads": [1] * 4, "group": 8}),
        ("Sigmoid", "c", "d", {}),
        ("Mul", "b d", "e", {}),
        ("Add", "a e", "f", {}),
        ("Concat", "f c", "g", {"axis": 1}),
        ("AveragePool", "g", "h", {"kernel_shape": [2, 2]}),
        ("GlobalAveragePool", "h", "i", {}),
        ("Flatten", "i", "j", {}),
        ("Gemm", "j w2 b2", "y", {"transB": 1}),
    ]
    nodes = [helper.make_node(op, xs.split(), [y], y, **attrs) for op, xs, y, attrs in steps]
    return save_model(path, nodes, {"x": [1, 3, 9, 9]}, {"y": [1, 10]}, constants)


SAMPLE = {"x": np.random.default_rng(1).normal(0.3, 1, [1, 3, 9, 9]).astype(np.float32)}


def verify(folder, tolerance):
    save_data(folder, SAMPLE.values(), onnx_meaning(folder / "model.onnx", SAMPLE))
    return ingot("verify", folder, "--tolerance", tolerance, UNOPTIMIZED)


@pytest.mark.parametrize(
    ("form", "dtype", "per_channel"),
    [("QDQ", "QInt8", True), ("QDQ", "QUInt8", False), ("QOperator", "QUInt8", False)],
)
def test_static_quantization_stays_integer(form, dtype, per_channel, tmp_path):
    """Per channel its weights are int8, and ONNX Runtime then saturates on x86 in QLinearConv."""
    quantization.quantize_static(
        float_model(tmp_path / "float.onnx"),
        tmp_path / "model.onnx",
        Calibration([SAMPLE]),
        quantization.QuantFormat[form],
        per_channel=per_channel,
        activation_type=quantization.QuantType[dtype],
        weight_type=quantization.QuantType[dtype],
    )
    assert "stays float" not in verify(tmp_path, 2 / 128).stderr


def test_dynamic_quantization_multiplies_integers(tmp_path):
    model = tmp_path / "model.onnx"
    source = float_model(tmp_path / "float.onnx")
    quantization.quantize_dynamic(source, model, weight_type=quantization.QuantType.QUInt8)
    lines = ingot("opt", model, "--passes", "all").stdout.splitlines()
    products = [line for line in lines if "= conv(" in line or "= matmul(" in line]
    assert len(products) == 3 and all(": i32[" in line for line in products)
    assert not any("= lookup(" in line for line in lines)
    verify(tmp_path, 1e-3)


@pytest.mark.parametrize(
    ("direction", "per_channel", "dtype"),
    [("forward", False, "QUInt8"), ("bidirectional", True, "QInt8")],
)
def test_a_dynamically_quantized_lstm(direction, per_channel, dtype, tmp_path):
    """With weights of 7 bits, ONNX Runtime's products do not saturate on x86."""
    rng, count = np.random.default_rng(0), 1 + (direction == "bidirectional")
    shapes = {"w": [count, 24, 5], "r": [count, 24, 6], "b": [count, 48], "p": [count, 18]}
    constants = {n: rng.normal(0, 0.5, s).astype(np.float32) for n, s in shapes.items()}
    inputs = ["x", "w", "r", "b", "", "", "", "p"]
    node = helper.make_node("LSTM", inputs, ["y"], "lstm", hidden_size=6, direction=direction)
    shapes = {"x": [7, 2, 5]}, {"y": [7, count, 2, 6]}
    source, model = (
        save_model(tmp_path / "float.onnx", [node], *shapes, constants),
        tmp_path / MODEL,
    )
    options = {"per_channel": per_channel, "weight_type": quantization.QuantType[dtype]}
    quantization.quantize_dynamic(source, model, reduce_range=True, **options)
    assert b"DynamicQuantizeLSTM" in model.read_bytes()
    sample = {"x": rng.normal(size=[7, 2, 5]).astype(np.float32)}
    save_data(tmp_path, sample.values(), onnx_meaning(model, sample))
    ingot("verify", tmp_path, "--tolerance", 1e-4, UNOPTIMIZED)


def test_microsoft_operators(tmp_path):
    net = Network(dtype=np.uint8)

    def add(op, *inputs, **attrs):
        net.outputs.append(net.node(op, *inputs, domain="com.microsoft", **attrs))

    def operand(*shape):
        x = net.input(*shape)
        return x.name, *net.parameters(x)

    result = net.constant(0.03, np.float32), net.constant(net.zero())
    window = {"kernel_shape": [2, 3], "pads": [1, 0, 0, 1]}
    add("QLinearAveragePool", *operand(1, 5, 6, 3), *result, channels_last=1, **window)
    add("QLinearGlobalAveragePool", *operand(2, 3, 4, 5), *result, channels_last=1)
    probability = net.constant(1 / 256, np.float32), net.constant(0, np.uint8)
    for opset in (11, 13):
        add("QLinearSoftmax", *operand(2, 3, 4), *probability, axis=1, opset=opset)
    condition = net.constant([True, False, True])
    add("QLinearWhere", condition, *operand(2, 3), *operand(2, 3), *result)
    weights = net.constant(net.integers([4, 6])), net.constant(0.002, np.float32), result[1]
    bias = net.constant([900, -50, 0, 4000], np.int32)
    add("QGemm", *operand(6, 2), *weights, bias, *result, transA=1, transB=1, alpha=0.5)
    model = net.save(tmp_path)
    results = evaluate(model, net.inputs.values(), tmp_path, "--passes", "all")
    assert_within_one_step(net.outputs, results, onnx_meaning(model, net.inputs))


def test_fused_dynamic_products(tmp_path):
    net = Network(dtype=np.uint8)
    net.inputs["real"] = net.rng.normal(size=[3, 6]).astype(np.float32)
    x, weights = net.input(3, 6), net.constant(net.integers([6, 4]))
    scale, zero = net.parameters(x)
    scales, zeros = net.constant([1, 2, 3, 4], np.float32), net.constant(net.integers([4]))
    for op, inputs in [
        ("DynamicQuantizeMatMul", ["real", weights, scales, zeros, scales]),
        ("MatMulIntegerToFloat", [x.name, weights, scale, scales, zero, zeros, scales]),
    ]:
        net.outputs.append(net.node(op, *inputs, domain="com.microsoft"))
    model = net.save(tmp_path)
    results = evaluate(model, net.inputs.values(), tmp_path, "--passes", "all")
    assert_close(results, onnx_meaning(model, net.inputs))
