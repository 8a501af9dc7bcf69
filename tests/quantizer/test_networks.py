"""Networks of each kind become all integer, and stay close to their float selves."""

import numpy as np
import onnx
import pytest
from onnx import helper

from tests.quantizer.models import FloatModel, assert_quantized_well, quantize, worst_decibels
from tests.support import UNOPTIMIZED, ingot

# With the least signal-to-noise ratio that is asked of each.
widths = pytest.mark.parametrize(
    ("flags", "least"), [([], 22), (["--activation-bits=16"], 32), (["--weight-bits=4"], 10)]
)


@widths
def test_convolutions(flags, least, tmp_path):
    m = FloatModel(image=["batch", 9, 9, 3])
    x = m.op("Transpose", "image", perm=[0, 3, 1, 2])
    x = m.op("Conv", x, m.weights(8, 3, 3, 3), auto_pad="SAME_LOWER", strides=[2, 2])
    x = m.op("Relu", m.op("BatchNormalization", x, *m.rng.uniform(0.5, 1.5, (4, 8))))
    y = m.op("HardSwish", m.op("Conv", x, m.weights(8, 1, 3, 3), group=8, pads=[1] * 4))
    gate = m.op("Sigmoid", m.op("Conv", m.op("GlobalAveragePool", y), m.weights(8, 8, 1, 1)))
    x = m.op("Clip", m.op("Add", x, m.op("Mul", y, gate)), 0.0, 6.0)
    x = m.op("Concat", m.op("MaxPool", x, kernel_shape=[3, 3], pads=[1] * 4), y, axis=1)
    wide = m.op("ConvTranspose", x, m.weights(16, 2, 2, 2), strides=[2, 2])
    scores = m.op("Gemm", m.op("Flatten", x), m.weights(5, 400), m.weights(5), transB=1, alpha=0.5)
    assert_quantized_well(m.save(tmp_path, scores, wide), tmp_path, *flags, least=least)


def spelled_out_norm(m, x):
    centered = m.op("Sub", x, m.op("ReduceMean", x, [-1]))
    variance = m.op("ReduceMean", m.op("Pow", centered, 2.0), [-1])
    unit = m.op("Div", centered, m.op("Sqrt", m.op("Add", variance, 1e-5)))
    return m.op("Add", m.op("Mul", unit, m.rng.uniform(0.5, 1.5, 16)), m.weights(16) / 4)


@widths
def test_a_transformer(flags, least, tmp_path):
    m = FloatModel(x=[1, 6, 16])
    x = m.op("Add", "x", m.weights(6, 16))
    y = m.op("LayerNormalization", x, m.rng.uniform(0.5, 1.5, 16), m.weights(16) / 4)
    q, k, v = (
        m.op("Transpose", m.op("Reshape", m.dense(y, 16, 16), [1, 6, 2, 8]), perm=perm)
        for perm in ([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3])
    )
    causal = np.triu(np.full((6, 6), np.finfo(np.float32).min), 1)
    scores = m.op("Add", m.op("Div", m.op("MatMul", q, k), 8**0.5), causal)
    y = m.op("Transpose", m.op("MatMul", m.op("Softmax", scores), v), perm=[0, 2, 1, 3])
    x = m.op("Add", x, m.dense(m.op("Reshape", y, [1, 6, 16]), 16, 16))
    y = m.dense(spelled_out_norm(m, x), 16, 32)
    gelu = m.op("Mul", m.op("Mul", y, 0.5), m.op("Add", m.op("Erf", m.op("Div", y, 2**0.5)), 1.0))
    m.save(tmp_path, m.op("Add", x, m.dense(gelu, 32, 16)))
    assert_quantized_well(m, tmp_path, *flags, least=least)
    ingot("verify", tmp_path / "quantized.onnx", UNOPTIMIZED)


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize(
    ("kind", "attrs", "has_state"),
    [
        ("LSTM", {}, True),
        ("LSTM", {"direction": "bidirectional"}, False),
        ("GRU", {"direction": "bidirectional", "linear_before_reset": 1}, True),
        ("GRU", {"direction": "reverse"}, False),
        ("RNN", {"activations": ["Relu"]}, False),
    ],
)
def test_recurrent_layers(kind, attrs, has_state, bits, tmp_path):
    ways, rows = (
        1 + (attrs.get("direction") == "bidirectional"),
        {"LSTM": 48, "GRU": 36, "RNN": 12}[kind],
    )
    states = ["h", "c"][: 1 + (kind == "LSTM")]
    m = FloatModel(x=[7, 2, 10], **{name: [ways, 2, 12] for name in states if has_state})
    weights = [m.weights(ways, rows, depth, depth=2 * depth) for depth in (10, 12)]
    operands = "x", *weights, m.weights(ways, 2 * rows), *(["", *states] if has_state else [])
    outputs = m.op(kind, *operands, outputs=1 + len(states), hidden_size=12, **attrs)
    m.save(tmp_path, *outputs)
    assert_quantized_well(m, tmp_path, f"--activation-bits={bits}", least={8: 24, 16: 36}[bits])
    ingot("verify", tmp_path / "quantized.onnx", UNOPTIMIZED)


def test_a_recurrent_layer_with_its_batch_first(tmp_path):
    """ONNX Runtime lacks that layout. The quantizer holds its own form against the original."""
    m = FloatModel(x=[2, 5, 6], h=[2, 1, 4])
    operands = "x", m.weights(1, 12, 6), m.weights(1, 12, 4), "", "", "h"
    m.save(tmp_path, *m.op("GRU", *operands, outputs=2, hidden_size=4, layout=1))
    assert quantize(tmp_path).stderr == ""
    onnx.checker.check_model(tmp_path / "quantized.onnx", full_check=True)


@pytest.mark.parametrize("bits", [8, 16])
def test_an_old_opset_is_raised(bits, tmp_path):
    m = FloatModel(opset=9, x=[1, 4, 6, 6])
    x = m.op("Conv", m.op("Pad", "x", pads=[0, 0, 1, 1] * 2), m.weights(8, 4, 3, 3))
    x = m.op("Upsample", m.op("Clip", x, min=-1.0, max=2.0), [1.0, 1.0, 2.0, 2.0])
    first, second = m.op(
        "Split", m.op("Slice", x, starts=[1], ends=[9], axes=[2]), outputs=2, axis=1
    )
    means = m.op("ReduceMean", m.op("Dropout", second, ratio=0.3), axes=[2, 3])
    outputs = m.op("Softmax", first, axis=2), m.op("Squeeze", means, axes=[2, 3])
    assert_quantized_well(
        m.save(tmp_path, *outputs), tmp_path, f"--activation-bits={bits}", least=22
    )


def test_functions_computed_weights_and_shared_weights(tmp_path):
    m = FloatModel(x=[1, 12])
    leak = helper.make_node("LeakyRelu", ["product"], ["y"])
    leak.attribute.append(helper.make_attribute_ref("alpha", onnx.AttributeProto.FLOAT))
    body = [helper.make_node("MatMul", ["x", "w"], ["product"]), leak]
    opsets = [helper.make_opsetid("", 18)]
    layer = helper.make_function("own", "Layer", ["x", "w"], ["y"], body, opsets, ["alpha"])
    x, weights = "x", m.op("Transpose", m.weights(12, 12))
    for alpha in (0.1, 0.3):
        x = m.op("Layer", x, weights, domain="own", alpha=alpha)
    assert_quantized_well(m.save(tmp_path, x, functions=[layer]), tmp_path, least=25)
    constants = onnx.load(tmp_path / "quantized.onnx").graph.initializer
    assert [x.data_type for x in constants if len(x.dims) == 2] == [onnx.TensorProto.INT8]


def test_a_softmax_whose_results_are_all_small_runs_in_onnx_runtime(tmp_path):
    m = FloatModel(x=[1, 12])
    m.save(tmp_path, m.op("Softmax", m.op("Mul", m.dense("x", 12, 3), 0.05)))
    assert_quantized_well(m, tmp_path, least=35)


def test_an_op_without_an_integer_form_is_named_and_stays_float(tmp_path):
    m = FloatModel(x=[1, 12])
    m.save(tmp_path, m.dense(m.op("LogSoftmax", m.dense("x", 12, 8), name="odd"), 8, 4))
    assert "stays float" in (notes := quantize(tmp_path).stderr) and "'odd'" in notes
    assert worst_decibels(tmp_path, m.samples(16)) > 25


def test_channels_of_very_different_ranges_are_equalized(tmp_path):
    m, sizes = FloatModel(x=[1, 4, 6, 6]), np.geomspace(1, 300, 8).reshape(8, 1, 1, 1)
    x = m.op("Relu", m.op("Conv", "x", m.weights(8, 4, 1, 1) * sizes))
    m.save(tmp_path, m.op("Conv", x, m.weights(8, 1, 3, 3) / sizes, group=8))
    # With one scale for the channels as they are, the narrow ones would be all zeros.
    assert_quantized_well(m, tmp_path, least=28)


def test_rounding_makes_up_for_its_errors_where_inputs_are_related(tmp_path):
    m = FloatModel(x=[1, 64])
    weights, mixing = m.weights(64, 32), m.rng.normal(size=(4, 64))
    m.save(tmp_path, m.op("MatMul", "x", weights))
    x = (m.rng.normal(size=(1100, 1, 4)) @ mixing + 3).astype(np.float32)
    np.save(tmp_path / "related.npy", x[100:])
    quantize(tmp_path, "--weight-bits=4", "--activation-bits=16", data="related.npy")
    steps = np.abs(weights).max(0) / 7
    exact, nearest = x[:100] @ weights, x[:100] @ (np.round(weights / steps) * steps)
    plain = 10 * np.log10(np.sum(exact**2) / np.sum((exact - nearest) ** 2))
    assert worst_decibels(tmp_path, {"x": x[:100]}) > plain + 10
