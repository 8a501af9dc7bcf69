"""What `ingot quantize` takes, chooses, reports and refuses."""

import json
import re

import numpy as np
import onnx
import pytest

from tests.onnx.texts import save
from tests.quantizer.models import (
    FloatModel,
    in_onnx_runtime,
    perceptron,
    quantize,
    summary_of,
    worst_decibels,
)
from tests.support import DIGITS, ingot, shared
from tests.targets.machines import on_target


def widths_of(folder):
    layers = summary_of(folder)["layers"]
    return {x["node"]: (x["weight_bits"], x["activation_bits"]) for x in layers}


def test_the_same_samples_give_the_same_file_however_they_are_saved(tmp_path):
    x = perceptron(tmp_path).samples(40)["x"]
    np.save(tmp_path / "plain.npy", x[:, 0])
    np.save(tmp_path / "odd.npy", np.asfortranarray(x.astype(">f8")))
    np.savez_compressed(tmp_path / "unnamed.npz", x)
    (tmp_path / "each").mkdir()
    (tmp_path / "each/notes.txt").write_text("no sample")
    for k, sample in enumerate(x):
        np.save(tmp_path / f"each/{k}.npy", sample[0] if k % 2 else sample)
    files = set()
    for data in ("plain.npy", "odd.npy", "unnamed.npz", "each", "plain.npy"):
        quantize(tmp_path, data=data)
        files.add((tmp_path / "quantized.onnx").read_bytes())
    assert len(files) == 1


def test_samples_may_differ_in_length(tmp_path):
    m = FloatModel(x=[1, "length", 8])
    m.save(tmp_path, m.dense("x", 8, 4))
    (tmp_path / "each").mkdir()
    for k in range(40):
        np.save(tmp_path / f"each/{k}.npy", m.rng.normal(size=(3 + k % 5, 8)))
    assert "measured on 40 samples" in quantize(tmp_path, data="each").stdout
    assert worst_decibels(tmp_path, {"x": m.rng.normal(size=(4, 1, 9, 8)).astype("f4")}) > 30


@pytest.mark.parametrize("runner", ["evaluator", "compiler"])
def test_state_is_calibrated_over_sequences(runner, tmp_path):
    m = FloatModel(x=[1, 4], total=[1, 4])
    total = m.op("Add", "total", m.op("Abs", "x"), name="next")
    m.save(tmp_path, m.dense(total, 4, 3), total)
    np.save(tmp_path / "steps.npy", m.rng.normal(size=(3, 50, 4)))
    quantize(tmp_path, "--state=next=total", f"--run-with={runner}", data="steps.npy")
    assert summary_of(tmp_path)["samples"] == 150
    late = {"x": m.samples(8)["x"], "total": np.full((8, 1, 4), 30, np.float32)}
    assert worst_decibels(tmp_path, late) > 30
    table = ingot("inspect", tmp_path / "quantized.onnx", "--state=next=total", "--opaque-state")
    assert re.search(r"state +total +i8", table.stdout)


def test_layers_can_be_pinned(tmp_path):
    perceptron(tmp_path)
    quantize(tmp_path, "--weight-bits=4", "--layer=fc1=w8,A16", "--layer=fc3=float")
    assert widths_of(tmp_path) == {"fc1": (8, 16), "fc2": (4, 8)}


def test_a_flash_limit_narrows_the_layers_that_matter_least(tmp_path):
    m = FloatModel(x=[1, 128])
    loud, quiet = (m.op("Tanh", m.dense("x", 128, 128, name)) for name in ("loud", "quiet"))
    m.save(tmp_path, m.op("Add", loud, m.op("Mul", quiet, 0.05)))
    done = quantize(tmp_path, "--flash-limit=32K")
    assert (widths_of(tmp_path)["loud"], widths_of(tmp_path)["quiet"]) == ((8, 8), (4, 8))
    figures = on_target("verify", tmp_path / "quantized.onnx", "cortex-m4").stdout
    flash = re.search(r"flash bytes +([\d,]+)", figures)[1]
    assert (
        f"flash on cortex-m4: {flash} bytes" in done.stdout and int(flash.replace(",", "")) <= 32768
    )
    refusal = quantize(tmp_path, "--flash-limit=9K", out="none.onnx", status=1).stderr
    assert "--flash-limit cannot be met" in refusal and not (tmp_path / "none.onnx").exists()


def test_a_least_snr_widens_the_activations_that_need_it(tmp_path):
    m = FloatModel(x=[1, 16], y=[1, 16])
    # The sum is small beside its terms.
    big = m.op("Mul", "y", 40.0, name="big")
    small = m.op("Sub", m.op("Add", m.dense("x", 16, 16), big, name="sum"), big)
    m.save(tmp_path, m.dense(m.op("Tanh", small), 16, 4, "last"), count=200)
    quantize(tmp_path)
    assert worst_decibels(tmp_path, m.samples(32)) < 20
    quantize(tmp_path, "--min-snr=26dB")
    assert summary_of(tmp_path)["outputs"][0]["snr_db"] >= 26
    assert (widths_of(tmp_path)["sum"], widths_of(tmp_path)["last"]) == ((0, 16), (8, 8))
    assert "--min-snr cannot be met" in quantize(tmp_path, "--min-snr=90", status=1).stderr


def test_the_report_has_errors_and_accuracy_and_the_page_has_the_report(tmp_path):
    test = perceptron(tmp_path).samples(50)
    labels = in_onnx_runtime(tmp_path / "float.onnx", test)[0].argmax(-1).ravel()
    labels[:10] = (labels[:10] + 1) % 8
    np.save(tmp_path / "test.npy", test["x"])
    np.save(tmp_path / "labels.npy", labels)
    flags = "--test", tmp_path / "test.npy", "--labels", tmp_path / "labels.npy"
    table = quantize(tmp_path, *flags).stdout
    assert "accuracy: 80.00% in float" in table and re.search(r"dB +8 +8 +MatMul +fc2", table)
    summary = summary_of(tmp_path)
    assert summary["outputs"][0]["snr_db"] == pytest.approx(worst_decibels(tmp_path, test), abs=1)
    ingot("inspect", tmp_path / "quantized.onnx", "--html", tmp_path / "page.html")
    shown = re.search(r"const report = (.*);\n", (tmp_path / "page.html").read_text())[1]
    assert json.loads(shown)["quantization"] == summary


def with_nan(x):
    x[7, 0, 3] = np.nan
    return x


@pytest.mark.parametrize(
    ("spoil", "status", "message"),
    [
        (lambda x: x[..., :20], 1, r"have the shape \[40, 1, 20\], but it takes \[batch, 24\]"),
        (with_nan, 1, "sample 7 of input 'x' holds a NaN"),
        (np.ones_like, 1, "the samples are constant"),
        (lambda x: x[:0], 1, "there are no samples"),
        (lambda x: x[:3], 0, "with only 3 samples"),
        (lambda x: x[[0] * 40], 0, "input 'x' is the same in every sample"),
    ],
)
def test_bad_samples_get_a_message(spoil, status, message, tmp_path):
    np.save(tmp_path / "bad.npy", spoil(perceptron(tmp_path).samples(40)["x"]))
    assert re.search(message, quantize(tmp_path, data="bad.npy", status=status).stderr)
    assert (tmp_path / "quantized.onnx").exists() == (status == 0)


def test_other_mistakes_are_named(tmp_path):
    def refusal(*flags, status=1, **options):
        return quantize(tmp_path, *flags, status=status, **options).stderr

    x = perceptron(tmp_path).samples(40)["x"]
    whole = (tmp_path / "samples.npz").read_bytes()
    (tmp_path / "cut.npz").write_bytes(whole[:-40])
    (tmp_path / "changed.npz").write_bytes(whole[:900] + b"!!" + whole[902:])
    np.savez(tmp_path / "others.npz", a=x, b=x)
    np.savez(tmp_path / "labelled.npz", x=x, labels=np.zeros(7, int))
    assert all("truncated or damaged" in refusal(data=f"{x}.npz") for x in ("cut", "changed"))
    assert "no samples for input 'x'" in refusal(data="others.npz")
    assert "7 labels for 40 samples" in refusal(data="labelled.npz")
    assert "neither a .npy nor a .npz" in refusal(data="float.onnx")
    assert "no layer 'fc7'" in refusal("--layer=fc7=w4")
    assert "no output 'h'" in refusal("--state=h=x")
    assert "needs a microcontroller" in refusal("--flash-limit=1M", "--target=generic", status=2)
    original = (tmp_path / "float.onnx").read_bytes()
    assert refusal(out="float.onnx") and (tmp_path / "float.onnx").read_bytes() == original
    (tmp_path / "float.onnx").write_bytes((DIGITS / "model_int8.onnx").read_bytes())
    assert "quantized already" in refusal()


@pytest.mark.slow
@pytest.mark.parametrize(("bits", "points"), [(8, 0.7), (4, 3)])
@pytest.mark.parametrize("name", ["cifar10", "keywords"])
def test_trained_models_keep_their_accuracy(name, bits, points, tmp_path):
    folder = shared(f"data/{name}")
    about, test = json.loads((folder / "about.json").read_text()), np.load(folder / "test.npz")
    (tmp_path / "float.onnx").write_bytes(shared(about["model"] + "/model.onnx").read_bytes())
    flags = f"--weight-bits={bits}", "--test", folder / "test.npz"
    assert quantize(tmp_path, *flags, data=folder / "calibration.npy").stderr == ""
    samples = {"input_1": test["inputs"][:, None].astype(np.float32)}
    theirs = in_onnx_runtime(tmp_path / "quantized.onnx", samples)[0].argmax(-1).ravel()
    for accuracy in (np.mean(theirs == test["labels"]), summary_of(tmp_path)["accuracy"]["after"]):
        assert accuracy >= about["float_accuracy"] - points / 100


def test_labels_are_compared_with_an_output_that_is_the_class(tmp_path):
    m = FloatModel(x=[1, 8])
    scores = m.dense("x", 8, 3)
    m.save(tmp_path, m.op("ArgMax", scores, axis=1, keepdims=0), scores, count=50)
    model = onnx.load(tmp_path / "float.onnx")
    model.graph.output[0].type.tensor_type.elem_type = onnx.TensorProto.INT64
    onnx.save(model, tmp_path / "float.onnx")
    labels = in_onnx_runtime(tmp_path / "float.onnx", np.load(tmp_path / "samples.npz"))[0].ravel()
    labels[:10] = (labels[:10] + 1) % 3
    np.save(tmp_path / "labels.npy", labels)
    assert "accuracy: 80.00%" in quantize(tmp_path, "--labels", tmp_path / "labels.npy").stdout


def test_labels_need_a_score_for_each_class(tmp_path):
    perceptron(tmp_path, widths=(8, 1))
    np.save(tmp_path / "labels.npy", np.zeros(64, int))
    done = quantize(tmp_path, "--labels", tmp_path / "labels.npy", status=1)
    assert "has only 1 element" in done.stderr


def test_samples_that_an_integer_input_cannot_hold_are_refused(tmp_path):
    text = """g (uint8[1, 2] x) => (y) <float[2, 1] w = {1, 2}> {
        real = Cast <to = 1> (x)  y = MatMul(real, w) }"""
    save(text, tmp_path, "float")
    np.save(tmp_path / "wide.npy", np.arange(200, 280).reshape(40, 2))
    assert "u8, which cannot hold" in quantize(tmp_path, data="wide.npy", status=1).stderr
