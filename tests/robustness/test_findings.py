"""Small forms of what fuzzing and odd files have found."""

import numpy as np
import pytest

from tests.onnx.texts import refusal, save
from tests.support import evaluate, ingot

NESTED_PRODUCTS = """graph(%x : f32[30000, 30000]) {
  %y, %n = loop(i64 2000000000, bool 1, %x) {carried = 1, sliced = 0, capacity = 2000000000}
    region(%i : i64[], %a : f32[30000, 30000]) { %b = matmul(%a, %a) return bool 1, %b }
  return %y
}"""
REFUSED = {
    "sizes holds -9223372036854775808": """graph(%x : f32[8]) {
      %y = slice(%x) {starts = [0], sizes = [-9223372036854775808]} return %y }""",
    "the window [2000000000, 2000000000] is above the limit": """graph(%x : f32[1, 9, 1, 1]) {
      %y = pool(%x) {kind = max, window = [2000000000, 2000000000],
                     pads = [1000000000, 1000000000, 1000000000, 1000000000]} return %y }""",
    "scale is not a number": """graph(%x : i8[1, 2, 2]) {
      %y = pool(%x) {kind = average, window = [2], scale = nan, shift = 1} return %y }""",
    "2^56 multiply-accumulates": NESTED_PRODUCTS,
    "the file is empty": "\n",
}
STAYS_FLOAT = {
    "resize": """graph(%x : i8[2, 2]) {
      %a = dequantize(%x, f32 0.5, i8 0)
      %b = resize(%a, @at, @by) {axis = 1}
      %y = quantize(%b, f32 0.5, i8 0)
      return %y
    }
    @at : i32[1, 2] = [0, 1]
    @by : f32[1, 2] = [0.25, -3e38]""",
    "matmul": """graph(%x : i8[2, 2]) {
      %a = dequantize(%x, f32 0.5, i8 0)
      %w = dequantize(@w, f32 0.5, i8 0)
      %b = matmul(%a, %w, @bias)
      %y = quantize(%b, f32 0.5, i8 0)
      return %y
    }
    @w : i8[2, 2] = [1, 2, 3, 4]
    @bias : f32[2] = [1, nan]""",
}


def saved(text, folder):
    (folder / "model.ir").write_text(text)
    return folder / "model.ir"


@pytest.mark.parametrize("message", REFUSED)
def test_refusals(message, tmp_path):
    assert message in ingot("inspect", saved(REFUSED[message], tmp_path), status=1).stderr


@pytest.mark.parametrize("op", STAYS_FLOAT)
def test_what_integers_cannot_hold_stays_float(op, tmp_path):
    text = ingot("opt", saved(STAYS_FLOAT[op], tmp_path), "--passes=lower-quantized").stdout
    assert "= quantize(" in text and f"= {op}(" in text


@pytest.mark.parametrize(
    ("text", "message"), [("", "the file is empty"), ("```yaml\nversion: 1\n```", "Markdown fence")]
)
def test_target_files(text, message, tmp_path):
    (tmp_path / "target.yaml").write_text(text)
    assert message in ingot("ops", "--target", tmp_path / "target.yaml", status=1).stderr


def test_integers_are_not_scaled_by_nan(tmp_path):
    model = "g (int64[2, 2] x) => (y) { y = Gemm <alpha: float = nan> (x, x) }"
    assert "integers cannot be scaled by nan" in refusal(model, tmp_path)


def test_a_zero_point_beyond_32_bits_is_not_in_the_header(tmp_path):
    text = "graph(%x : u64[2]) { %y = dequantize(%x, f32 1, u64 15000000000000000000) return %y }"
    ingot("compile", saved(text, tmp_path), "-o", tmp_path)
    assert "ZERO_POINT" not in (tmp_path / "model.h").read_text()


@pytest.mark.parametrize("shape", ["1, 1, 2", "1, 1, 2, 1, 1"])
def test_integer_weights_of_another_rank(shape, tmp_path):
    model = f"""g (uint8[1, 1, 3, 3] x) => (y) <uint8[{shape}] w = {{1, 2}}> {{
        y = ConvInteger(x, w) }}"""
    assert "do not fit an input of rank 4" in refusal(model, tmp_path)


def test_the_norm_of_wide_integers_is_exact(tmp_path):
    path = save("g (int64[1] x) => (y) { y = ReduceL2(x) }", tmp_path)
    assert evaluate(path, [np.array([2**24 + 1])], tmp_path)[0].tolist() == [2**24 + 1]
    ingot("verify", path, "--cxx-flags=-O0")


def test_an_input_that_is_named_twice_is_refused(tmp_path):
    path = save("g (float[1] a, float[1] b) => (y) { y = Sub(a, b) }", tmp_path)
    np.save(tmp_path / "p.npy", np.ones(1))
    twice = [f"a={tmp_path}/p.npy"] * 2
    assert "input 'a' is given twice" in ingot("run", path, *twice, status=1).stderr


def test_a_ring_over_the_limit_on_work_is_refused(tmp_path):
    text = """graph(%0 "x" : f32[10, 7, 3]) {
      %1 = pad(%0, f32 0) {after = [5, 5, 0], before = [5, 1, 100003]} return %1 "y" }"""
    done = ingot("inspect", saved(text, tmp_path), "--stream=x=2", status=1)
    assert "over the limit" in done.stderr
