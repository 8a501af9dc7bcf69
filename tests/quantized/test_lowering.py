"""The integer ops that `lower-quantized` makes, against what ONNX says the model means."""

import re

import numpy as np
import onnx
import pytest

from tests.quantized.layers import FAMILIES, SINCE_PACKING_2, norms
from tests.quantized.networks import (
    WIDTHS,
    Network,
    WideNetwork,
    assert_within_one_step,
    cut_into_layers,
    onnx_meaning,
    save_data,
)
from tests.support import evaluate, ingot, numbered, read_tensor, shared
from tests.targets.machines import on_target


def lowered(net, folder):
    model = net.save(folder)
    return evaluate(model, net.inputs.values(), folder, "--passes", "all")


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
@pytest.mark.parametrize("family", FAMILIES + SINCE_PACKING_2)
def test_layers_become_integer_within_one_step(family, dtype, tmp_path):
    net = Network(1, dtype)
    for _ in range(4):
        family(net)
    model = net.save(tmp_path)
    # A norm that is spelled out has to be raised first.
    for passes in ("all", "canonicalize," * (family is norms) + "lower-quantized"):
        done = ingot("opt", model, "--passes", passes)
        assert "f32" not in done.stdout and done.stderr == ""
    assert_within_one_step(net.outputs, lowered(net, tmp_path), onnx_meaning(model, net.inputs))


@pytest.mark.parametrize("widths", WIDTHS)
@pytest.mark.parametrize("family", FAMILIES + SINCE_PACKING_2)
def test_layers_of_16_bits_become_integer_within_one_step(family, widths, tmp_path):
    net = WideNetwork(2, WIDTHS[widths])
    for _ in range(3):
        family(net)
    model = net.save(tmp_path)
    done = ingot("opt", model, "--passes", "all")
    assert "f32" not in done.stdout and done.stderr == ""
    names, values = cut_into_layers(onnx.load(model), net.inputs, tmp_path)
    inputs = [*net.inputs.values(), *values]
    results = evaluate(tmp_path / "layers.onnx", inputs, tmp_path, "--passes", "all")
    assert_within_one_step(names, results, values)


def test_residual_add_fuses_and_keeps_its_rounding(tmp_path):
    net = Network()
    x = net.input(1, 8, 4, 4)
    net.output(net.node("Add", net.quantize(net.conv(x, 8, 8, [1, 1])), x))
    text = ingot("opt", net.save(tmp_path), "--passes", "all").stdout
    assert re.search(r"region.*\n.*= conv\(.*\n.*= requantize\(.*\n.*= scaled_add\(", text)


@pytest.mark.parametrize("target", ["host", "cortex-m4", "cortex-m55"])
def test_an_add_of_scales_1_to_2_rounds_its_ties_to_even(target, tmp_path):
    net = Network()
    a, b = net.input(1, 8, 4, 5, scale=1 / 32), net.input(1, 8, 4, 5, scale=1 / 64)
    net.output(net.node("Add", a, b), 1 / 16, -20)
    net.output(net.node("Sub", a, b), 1 / 16, 5)
    save_data(tmp_path, net.inputs.values(), onnx_meaning(net.save(tmp_path), net.inputs))
    on_target("verify", tmp_path, target, "--tolerance=0")


def test_a_layer_whose_result_is_added_twice_keeps_both_adds(tmp_path):
    net = Network()
    x = net.input(1, 8, 4, 4)
    y = net.quantize(net.conv(x, 8, 8, [1, 1]), 0.03)
    net.output(net.node("Add", net.quantize(net.node("Add", y, x), 0.05), y), 0.08)
    save_data(tmp_path, net.inputs.values(), onnx_meaning(net.save(tmp_path), net.inputs))
    ingot("verify", tmp_path, "--tolerance", 0.01)


def test_a_channel_shuffle_with_a_quantize_at_each_step_goes_into_the_weights(tmp_path):
    net = Network()
    x = net.quantize(net.conv(net.input(1, 4, 3, 5), 4, 8, [1, 1]), 0.03, 0)
    x = net.quantize(net.node("Reshape", x, net.constant([1, 2, 4, 3, 5])), 0.03, 0)
    x = net.quantize(net.node("Transpose", x, perm=[0, 2, 1, 3, 4]), 0.03, 0)
    x = net.quantize(net.node("Reshape", x, net.constant([1, 8, 3, 5])), 0.03, 0)
    net.output(net.conv(x, 8, 8, [1, 1]), 0.05)
    model = net.save(tmp_path)
    text = ingot("opt", model, "--passes", "all").stdout
    assert text.count("= transpose(") == 2 and "reshape" not in text and "gather" not in text
    assert_within_one_step(net.outputs, lowered(net, tmp_path), onnx_meaning(model, net.inputs))


def test_what_stays_float_is_named_with_its_reason(tmp_path):
    net = Network()
    norm = net.node("LogSoftmax", net.input(2, 9))
    weights = net.constant(np.eye(3), np.float32)
    product = net.node("MatMul", net.input(2, 3), weights)
    coarse = net.node("Add", net.input(5, scale=1e3), net.input(5))
    for y in (norm, product, coarse):
        net.output(y)
    notes = ingot("opt", net.save(tmp_path), "--passes", "all").stderr
    assert f"there is no integer softmax for these operands: '{norm}'" in notes
    assert re.search(f"no constant 8-bit weights.*: '{product}'", notes)
    assert f"its scales are too far apart: '{coarse}'" in notes


def test_sums_that_could_overflow_stay_float(tmp_path):
    net = Network()
    depth = 70_000
    weights = net.weights(np.full([depth, 1], 127, np.int8), 1, depth)
    net.output(net.node("MatMul", net.input(1, depth), weights))
    assert "could overflow 32 bits" in ingot("opt", net.save(tmp_path), "--passes", "all").stderr


def pruned_network(seed, expose):
    """Half of each layer's channels have no weights, and a quarter of its inputs go unread."""
    net = Network(seed)

    def layer(x, inputs, outputs, taps, group=1):
        values = net.integers([outputs, inputs // group, taps, taps], np.int8)
        if group == 1:
            values[net.rng.permutation(outputs)[: outputs * 3 // 4]] = 0
            values[:, net.rng.permutation(inputs)[: inputs // 4]] = 0
        weights = net.weights(values, 0, values[0].size / 4)
        y = net.node("Conv", x, weights, net.bias(outputs), group=group, pads=[taps // 2] * 4)
        y = net.quantize(net.node("Relu", y), zero=-128)
        return net.output(y) if expose else y

    x = layer(layer(net.input(1, 4, 6, 6), 4, 64, 3), 64, 64, 3, group=64)
    x = layer(net.quantize(net.node("HardSwish", x)), 64, 64, 1)
    x = net.quantize(net.node("Add", x, layer(layer(x, 64, 32, 3), 32, 64, 1)))
    gate = layer(net.quantize(net.node("GlobalAveragePool", x)), 64, 64, 1)
    x = net.quantize(net.node("Mul", x, gate))
    net.output(layer(net.quantize(net.node("MaxPool", x, kernel_shape=[2, 2])), 64, 40, 1))
    return net


@pytest.mark.parametrize("seed", range(6))
def test_dropping_dead_channels_changes_no_byte(seed, tmp_path):
    """A layer that is also an output keeps all its channels."""
    net, whole = pruned_network(seed, False), pruned_network(seed, True)
    said = ingot("opt", net.save(tmp_path), "--passes", "all", "-v").stderr
    assert int(re.search(r"dropped (\d+) constant or unused", said)[1]) >= 32
    result = lowered(net, tmp_path)[-1]
    assert len(np.unique(result)) > 8
    np.testing.assert_array_equal(result, lowered(whole, tmp_path / "whole")[-1])


@pytest.mark.parametrize(
    "name",
    [
        "ad_int8",
        "kws_int8",
        "micro_kws_qoperator",
        "mobilenet_v3_large_int8",
        "mobilenet_v3_small_int8",
        "resnet8_int8",
        "vww_int8",
        "wakeword_int8",
    ],
)
def test_each_layer_of_a_real_model_is_within_one_step(name, tmp_path):
    folder = shared(f"models/{name}")
    assert "stays float" not in ingot("opt", folder / "model.onnx", "--passes", "all").stderr
    model = onnx.load(folder / "model.onnx")
    x = read_tensor(numbered(folder / "test_data_set_0", "input")[0])
    names, values = cut_into_layers(model, {model.graph.input[0].name: x}, tmp_path)
    results = evaluate(tmp_path / "layers.onnx", [x, *values], tmp_path, "--passes", "all")
    assert_within_one_step(names, results, values)


def test_a_channels_last_bias_survives_layout(tmp_path):
    model = shared("cases/nhwc_conv_bias_int8/model.onnx")
    ingot("compile", model, "-o", tmp_path, "--dump-ir", tmp_path)
    *_, last = sorted(tmp_path.glob("*.ir"))
    after_layout = next(tmp_path.glob("*-layout.ir")).read_text()
    (bias,) = re.findall(r"= bias_add\(%\d+, (@[\w.]+)\)", after_layout)
    assert f"{bias} : i32[16]" in after_layout and "transpose" not in last.read_text()
