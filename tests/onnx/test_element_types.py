"""The types that C++ lacks, beside NumPy's and ml_dtypes' conversions."""

import numpy as np
import pytest
from onnx import helper

from tests.onnx.native import dtype_named
from tests.onnx.random_graph import model_of
from tests.onnx.texts import agrees_with_onnx_runtime, compile_all, floats, save
from tests.support import assert_close, ingot

FLOATS = ["f16", "bf16", "f8e4m3fn", "f8e4m3fnuz", "f8e5m2", "f8e5m2fnuz", "f4e2m1"]


def every_value(name):
    dtype = dtype_named(name)
    count = 16 if name == "f4e2m1" else 256**dtype.itemsize
    return np.arange(count).astype(f"u{dtype.itemsize}").view(dtype)


def around_every_value(name):
    """The values, the ties between them, and the floats next to those."""
    values = every_value(name).astype(np.float32)
    values = np.unique(values[np.isfinite(values)])
    ties = values[:-1] / 2 + values[1:] / 2
    extremes = np.float32([] if name == "f4e2m1" else [np.inf, -np.inf, np.nan, 3.4e38, 1e-45])
    return np.concatenate(
        [values, ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf), extremes]
    )


def cast_model(x, to):
    node = helper.make_node(
        "Cast", ["x"], ["y"], to=helper.np_dtype_to_tensor_dtype(np.dtype(to)), saturate=0
    )
    return model_of([node], {"x": x}, ["y"], {}, 24)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_casts_of_every_small_float(tmp_path):
    casts = {f"from_{name}": (every_value(name), np.float32) for name in [*FLOATS, "f8e8m0"]}
    casts |= {f"to_{name}": (around_every_value(name), dtype_named(name)) for name in FLOATS}
    nudged = around_every_value("f16").astype(np.float64) * (1 + 2.0**-40)
    casts["from_double"] = (nudged, np.float16)
    codes = compile_all({name: cast_model(*cast) for name, cast in casts.items()}, tmp_path)
    for name, (x, to) in casts.items():
        np.testing.assert_array_equal(
            codes[name](x)[0].astype(float), x.astype(to).astype(float), name
        )


def half_layer():
    nodes = [
        helper.make_node("Conv", ["x", "w", "b"], ["c"]),
        helper.make_node("Relu", ["c"], ["y"]),
    ]
    weights = {"w": floats(32, 16, 3, 3).astype(np.float16), "b": floats(32).astype(np.float16)}
    weights["w"][::2] *= np.float16(1e-5)  # Subnormals.
    x = floats(1, 16, 5, 5).astype(np.float16)
    return model_of(nodes, {"x": x}, ["y"], weights, 18), x


def test_float16_weights_stay_half_size(tmp_path):
    model, x = half_layer()
    codes = compile_all({"half": model, "full": model}, tmp_path, {"full": ["--half-weights=off"]})
    codes |= compile_all({"portable": model}, tmp_path, {"portable": ["--target", "generic"]})
    for name, width in {"half": 2, "portable": 2, "full": 4}.items():
        assert f"[{width * 32 * (16 * 9 + 1) + 1}]" in codes[name].source.read_text()
        assert_close(codes[name](x), codes["full"](x), 1e-3)


def test_every_float16_widens_exactly(tmp_path):
    x = np.append(np.arange(65536), [1, 2, 3]).astype(np.uint16).view(np.float16)
    model = model_of([helper.make_node("Cast", ["x"], ["y"], to=1)], {"x": x}, ["y"], {}, 18)
    for target in ("host", "generic"):
        code = compile_all({target: model}, tmp_path, {target: ["--target", target]})[target]
        np.testing.assert_array_equal(code(x)[0], x.astype(np.float32))


@pytest.mark.slow
@pytest.mark.parametrize("target", ["host", "aarch64", "cortex-m4", "cortex-m55", "rv32imc"])
def test_half_size_weights_on_each_target(target, tmp_path):
    ingot("verify", save(half_layer()[0], tmp_path), "--target", target)


def test_doubles_keep_their_precision(tmp_path):
    model = """g (double[2, 3] x, double[3, 3] w)
        => (double[2, 3] y) { p = MatMul(x, w)  y = Softmax(p) }"""
    x, w = floats(2, 3).astype(float) / 3, floats(3, 3).astype(float) / 3
    code = compile_all({"doubles": model}, tmp_path)["doubles"]
    assert_close(code(x, w), agrees_with_onnx_runtime(code, x, w), 1e-14)
