"""Leaving a size open changes no result, also in the corners of an operator."""

import numpy as np
import pytest

from tests.onnx.texts import floats, parse, refusal, save
from tests.support import assert_close, evaluate, ingot

RESIZE = """g (float[n, 1, 4, 4] x) => (y)
    <float[4] roi = {0.25, 0.25, 0.75, 0.75}, float[2] scales = {%s}> {
    y = Resize <mode = "linear", axes = [2, 3], coordinate_transformation_mode = "%s">
        (x, roi, scales)
}"""
POOL = """g (float[1, 1, n] x) => (y) {
    y = AveragePool <kernel_shape = [3], strides = [2], auto_pad = "SAME_UPPER",
                     count_include_pad = 1, ceil_mode = 1> (x)
}"""
LARGE_NUMBER = """g (float[n] x) => (y)
    <int64[1] large = {6510615553911029767}, int64 one = {1}> {
    shape = Shape(x)  both = Concat <axis = 0> (shape, large)  first = Gather(both, one)
    end = Add(first, one)  y = Range(first, end, one)
}"""
SQUEEZE = "g (float[n, 3] x) => (y) { rows = Squeeze(x)  y = Softmax <axis = 0> (rows) }"
CASES = {
    "a resize that keeps the shape": (RESIZE % ("1.2, 1.2", "half_pixel"), (2, 1, 4, 4), 2),
    "aligned corners": (RESIZE % ("1.4, 1.4", "align_corners"), (2, 1, 4, 4), 2),
    "a crop": (RESIZE % ("1, 1", "tf_crop_and_resize"), (2, 1, 4, 4), 2),
    "counted padding": (POOL, (1, 1, 5), 5),
    "a squeeze": (SQUEEZE, (2, 3), 2),
}


@pytest.mark.parametrize("name", CASES)
def test_the_result_is_that_of_the_fixed_size(name, tmp_path):
    text, shape, size = CASES[name]
    path, lengths = save(parse(text, 19), tmp_path), "--resize-lengths=rounded"
    fixed = evaluate(path, [floats(*shape)], tmp_path, lengths)
    assert_close(evaluate(path, [floats(*shape)], tmp_path, lengths, "--dim=n=2..8"), fixed)
    ingot("verify", path, lengths, f"--dim=n=2..{size + 1}", "--cxx-flags=-O0")


def test_an_average_counts_automatic_padding(tmp_path):
    path, ones = save(parse(POOL, 19), tmp_path), np.ones((1, 1, 5), np.float32)
    expected = np.float32([[[2 / 3, 1, 2 / 3]]])
    assert_close(evaluate(path, [ones], tmp_path, "--dim=n=4..8"), [expected])


def test_a_squeeze_whose_rank_would_change_is_refused(tmp_path):
    assert "the size n of axis 0 may be 1" in refusal(SQUEEZE, tmp_path, "--dim=n=1..2")


def test_no_number_is_mistaken_for_a_size(tmp_path):
    path = save(LARGE_NUMBER, tmp_path)
    rows = evaluate(path, [floats(2)], tmp_path, "--dim=n=1..2", "--capacity=1")[0]
    assert rows.tolist() == [6510615553911029767]
