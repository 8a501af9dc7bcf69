"""The Python module, over the program under test."""

import ingot
import numpy as np
import onnxruntime
import pytest
from onnx import helper

from tests.onnx.texts import save
from tests.support import DIGITS, INGOT, KNOCKS, assert_close, save_model


@pytest.fixture(autouse=True)
def program(monkeypatch):
    monkeypatch.setenv("INGOT", str(INGOT))


def test_compile_and_inspect_give_the_report(tmp_path):
    options = {"target": "cortex-m4", "ram_limit": "4K", "steps": True, "choices": None}
    report = ingot.compile(DIGITS / "model.onnx", tmp_path, **options)
    assert "model_step" in (tmp_path / "model.h").read_text()
    assert report == ingot.inspect(DIGITS / "model.onnx", **options) and report["macs"] == 4736


def test_open_sizes_follow_the_arrays():
    model = ingot.load(KNOCKS / "model.onnx", dim={"length": "1..300"})
    session = onnxruntime.InferenceSession(KNOCKS / "model.onnx")
    for length in (1, 37, 300):
        x = np.random.default_rng(length).normal(size=(1, 1, length)).astype(np.float32)
        assert_close(
            [model(x)["knock"], model(signal=x.tolist())["knock"]],
            session.run(None, {"signal": x}) * 2,
        )
    with pytest.raises(ingot.Error, match="'length' must be from 1 to 300, not 301"):
        model(np.zeros((1, 1, 301)))
    with pytest.raises(ingot.Error, match=r"must have the shape \(1, 1, 5\), not \(1, 2, 5\)"):
        model(np.zeros((1, 2, 5)))
    with pytest.raises(ingot.Error, match=r"takes the inputs \['signal'\]"):
        model(sound=np.zeros((1, 1, 5)))


def test_a_quantized_stream_gives_the_bytes_of_the_whole(tmp_path):
    samples, small = np.load(KNOCKS / "samples.npy"), tmp_path / "small.onnx"
    assert "dB" in ingot.quantize(
        KNOCKS / "model.onnx", {"signal": samples}, small, test=samples[:40]
    )
    whole = ingot.load(small, shape={"signal": (1, 1, 128)})(samples[:1])["knock"]
    stream = ingot.load(small, stream={"signal": 2}, stream_step=16)
    for _ in range(2):
        parts = [stream(x)["knock"] for x in np.split(samples[:1], 8, axis=2)]
        np.testing.assert_array_equal(np.concatenate(parts, axis=2), whole)
        stream.reset()


def test_each_model_has_a_state_of_its_own_that_grows(tmp_path):
    nodes = [
        helper.make_node("Concat", ["past", "x"], ["next"], axis=0),
        helper.make_node("Neg", ["next"], ["y"]),
    ]
    path = save_model(
        tmp_path / "m.onnx", nodes, {"past": ["kept"], "x": ["n"]}, {"next": None, "y": None}
    )
    first, second = (
        ingot.load(path, dim=["kept=0..4", "n=1..3"], state={"next": "past"}) for _ in range(2)
    )
    assert first([1, 2])["y"].tolist() == [-1, -2]
    assert second([7])["y"].tolist() == [-7]
    assert first([3, 4, 5])["y"].tolist() == [-1, -2, -3, -4, -5]
    with pytest.raises(ingot.Error, match="a size is out of range"):
        first([6])


def test_integers_must_fit_their_type(tmp_path):
    ingot.quantize(KNOCKS / "model.onnx", KNOCKS / "samples.npy", tmp_path / "small.onnx")
    model = ingot.load(tmp_path / "small.onnx", integer_io=True, dim={"length": 8})
    assert model(np.zeros((1, 1, 8), int))["knock"].dtype == np.int8
    for value in (300, 0.5, np.nan):
        with pytest.raises(ingot.Error, match="int8, which cannot hold"):
            model(np.full((1, 1, 8), value))


def test_errors_have_the_programs_words(tmp_path):
    with pytest.raises(ingot.Error, match="unbound dimension"):
        ingot.inspect(KNOCKS / "model.onnx")
    with pytest.raises(ingot.Error, match="--ram-limt"):
        ingot.inspect(DIGITS / "model.onnx", ram_limt=1)
    with pytest.raises(ingot.Error, match="this machine's kind"):
        ingot.load(DIGITS / "model.onnx", target="cortex-m4")


def test_a_float_that_numpy_lacks_is_given_as_bits(tmp_path):
    model = ingot.load(save("g (bfloat16[1] x) => (y) { y = Cast <to = 1> (x) }", tmp_path))
    assert model(np.uint16([0x4000]))["y"].tolist() == [2]
    with pytest.raises(ingot.Error, match="bit patterns"):
        model([2.0])
