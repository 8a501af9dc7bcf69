"""Each kind of layer that a stream treats in its own way, and what it refuses."""

import re

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

from tests.onnx.native import Fault, build, generate
from tests.onnx.random_graph import session_of
from tests.streams.sequences import Sequence
from tests.support import (
    INGOT,
    ROOT,
    about,
    assert_close,
    ingot,
    report_of,
    run,
    save_model,
    shared,
    tool,
)
from tests.targets.machines import TOOLS

LENGTH = 24


def sequence(channels=4, quantized=False):
    net = Sequence(0, quantized, width=0)
    net.channels = net.shape[1] = channels
    return net


def causal(net, taps=3, dilation=1):
    pads = ((taps - 1) * dilation, 0)
    net.x = net.convolved(net.x, net.channels, taps, dilation, pads)
    return net


def attend(net, back, ahead=0, masking="add", heads=2):
    distance = np.arange(LENGTH)[None] - np.arange(LENGTH)[:, None]
    seen = (distance >= -back) & (distance <= ahead)
    rows = net.node("Transpose", net.x, perm=[0, 2, 1])

    def projected(perm):
        y = net.node("MatMul", rows, net.weights(net.channels, net.channels))
        return net.node(
            "Transpose", net.node("Reshape", y, net.ints(1, LENGTH, heads, -1)), perm=perm
        )

    scores = net.node("MatMul", projected([0, 2, 1, 3]), projected([0, 2, 3, 1]))
    scores = net.node("Add", net.node("Mul", scores, net.constant(0.5)), net.constant(distance / 8))
    if masking == "add":
        scores = net.node("Add", scores, net.constant(np.where(seen, 0, -1e4)))
    else:
        scores = net.node("Where", net.constant(seen, bool), scores, net.constant(-np.inf))
    y = net.node("MatMul", net.node("Softmax", scores), projected([0, 2, 1, 3]))
    y = net.node("Reshape", net.node("Transpose", y, perm=[0, 1, 3, 2]), net.ints(1, -1, LENGTH))
    net.x = net.node("Add", net.x, y)
    return net


def spectrum(net, mode):
    x = net.node(
        "Pad", net.node("Reshape", net.x, net.ints(1, -1)), net.ints(0, 8, 0, 8), mode=mode
    )
    window = net.constant(np.hanning(16))
    y = net.node("STFT", net.node("Unsqueeze", x, net.ints(2)), net.constant(4, np.int64), window)
    power = net.node("ReduceSumSquare", y, net.ints(3), keepdims=0)
    y = net.node("Log", net.node("Add", power, net.constant(0.01)))
    net.x, net.channels = net.node("Transpose", y, perm=[0, 2, 1]), 9
    return net


def stream_of(net, folder, *flags, length=LENGTH):
    path = net.save(folder / "net.onnx")
    model = generate(path, folder, "net", "--stream=x=2", f"--dim=T={length}", *flags)
    build([model])
    model.reset()
    x, step = net.inputs(length), model.macro("STREAM_STEP")
    got = np.concatenate([model(part)[0] for part in np.split(x, length // step, 2)], 2)
    want = session_of(net.model).run(None, {"x": x})[0]
    return model, got[..., model.macro("OUTPUT_0_STREAM_DELAY") :], want


def refusal(net, folder, *flags):
    path = net.save(folder / "net.onnx")
    flags = flags or [f"--dim=T={LENGTH}"]
    return ingot("compile", path, "-o", folder, "--stream=x=2", *flags, status=1).stderr


@pytest.mark.parametrize(
    ("back", "ahead", "masking", "step"), [(5, 0, "add", 1), (3, 2, "where", 1), (7, 1, "where", 4)]
)
def test_attention_over_a_band(back, ahead, masking, step, tmp_path):
    net = attend(attend(causal(sequence()), back, ahead, masking), back, ahead, masking)
    model, got, want = stream_of(net, tmp_path, f"--stream-step={step}")
    assert model.macro("OUTPUT_0_STREAM_DELAY") == 2 * ahead
    assert_close([got], [want[..., : LENGTH - 2 * ahead]])


@pytest.mark.parametrize(("mode", "first"), [("constant", 0), ("reflect", 4)])
def test_a_spectrogram_states_when_its_padding_is_past(mode, first, tmp_path):
    model, got, want = stream_of(causal(spectrum(sequence(1), mode)), tmp_path, length=96)
    assert (model.macro("STREAM_STEP"), model.macro("OUTPUT_0_STREAM_DELAY")) == (4, 1)
    assert model.macro("STREAM_WARM_UP") == 1 + first
    assert_close([got[..., first:]], [want[..., first : got.shape[2]]])


def test_a_causal_model_does_each_product_once(tmp_path):
    path = causal(causal(sequence(8), 3, 1), 3, 4).save(tmp_path / "net.onnx")
    report = report_of(path, tmp_path, "--stream=x=-1", "--target=cortex-m4")
    assert (report["macs"], report["stream_warm_up"]) == (2 * 3 * 8 * 8, 0)
    assert report["state_bytes"] == (3 + 9) * 8 * 4 + 2 * 4
    assert not {"unroll", "copy"} & {layer["kernel"] for layer in report["layers"][1:-1]}


def test_a_last_position_takes_only_what_it_reads(tmp_path):
    net = causal(causal(causal(sequence(8), 2, 1), 2, 2), 2, 4)
    net.x = net.cut(net.x, -1, 999)
    path = net.save(tmp_path / "net.onnx")
    assert report_of(path, tmp_path, "--dim=T=100")["macs"] == (4 + 2 + 1) * 2 * 8 * 8
    assert report_of(path, tmp_path, "--dim=T=100", "--stream=x=2")["macs"] == 3 * 2 * 8 * 8


def normalized(net):
    ones = net.constant(np.ones(net.channels))
    net.x = net.node("InstanceNormalization", net.x, ones, ones)


def with_positions(net):
    net.x = net.node("Add", net.x, net.constant(np.arange(LENGTH)))


def backwards(net):
    weights = net.constant(np.ones((1, 4, 4)))
    x = net.node("Transpose", net.x, perm=[2, 0, 1])
    net.x = net.node("RNN", x, weights, weights, hidden_size=4, direction="reverse")


@pytest.mark.parametrize(
    ("add", "node", "reason"),
    [
        (normalized, "InstanceNormalization", "whole of the streamed axis"),
        (with_positions, "Add", "treats its positions differently"),
        (backwards, "RNN", "starts at the end"),
        (lambda net: attend(net, LENGTH), "MatMul", "whole of the sequence"),
    ],
)
def test_what_would_change_the_meaning_is_refused_by_name(add, node, reason, tmp_path):
    net = causal(sequence())
    add(net)
    said = refusal(net, tmp_path)
    assert f"node '{node}" in said
    assert reason in said


def test_reflected_padding_before_a_recurrent_layer_is_refused(tmp_path):
    net = spectrum(sequence(1), "reflect")
    net.recurrent()
    assert "pads with other than a constant" in refusal(net, tmp_path, "--dim=T=96")


def test_a_window_whose_first_layer_pads_is_refused(tmp_path):
    net = causal(sequence())
    net.x = net.node("GlobalAveragePool", net.x)
    assert "depends on where the window starts" in refusal(net, tmp_path)


def test_a_window_needs_its_length(tmp_path):
    net = sequence()
    net.x = net.node("GlobalAveragePool", net.x)
    assert "whose length the model leaves open" in refusal(net, tmp_path, "-q")


def test_a_step_must_fit_the_strides(tmp_path):
    net = sequence()
    net.x = net.convolved(net.x, 4, 3, 1, (0, 0), stride=2)
    assert "a multiple of 2" in refusal(net, tmp_path, "--stream-step=3")


def test_a_recurrent_layer_continues_from_its_own_state(tmp_path):
    rng = np.random.default_rng(0)
    weights = {name: rng.normal(0, 0.4, (1, 12, 4)).astype(np.float32) for name in "WR"}
    node = helper.make_node("GRU", ["x", "W", "R", "", "", "h"], ["y", "next"], hidden_size=4)
    shapes = {"x": [8, 1, 4], "h": [1, 1, 4]}, {"y": [8, 1, 1, 4], "next": [1, 1, 4]}
    path = save_model(tmp_path / "net.onnx", [node], *shapes, weights)
    assert "positions 0 to 7" in ingot("verify", path, "--stream=x=0", "--state=next=h").stdout
    assert "--state" in ingot("verify", path, "--stream=x=0", status=1).stderr


def cached(folder, keeps_window):
    """A convolution on a cache that its author wrote, and a gather that can fail."""
    rng = np.random.default_rng(0)
    constants = {"w": rng.normal(0, 1, (4, 4, 3)).astype(np.float32)}
    constants |= {name: np.array([x]) for name, x in {"one": 1, "end": 99, "axis": 2}.items()}
    cut = ("cache", "kept") if keeps_window else ("joined", "next")
    nodes = [
        helper.make_node("Slice", [cut[0], "one", "end", "axis"], [cut[1]]),
        helper.make_node("Concat", ["kept" if keeps_window else "cache", "x"], ["joined"], axis=2),
    ][:: 1 if keeps_window else -1]
    nodes += [helper.make_node("Identity", ["joined"], ["next"])] * keeps_window
    nodes += [
        helper.make_node("Conv", ["joined", "w"], ["sums"], dilations=[2]),
        helper.make_node("Cast", ["index"], ["whole"], to=TensorProto.INT64),
        helper.make_node("Gather", ["sums", "whole"], ["y"], axis=1),
    ]
    cache = [1, 4, 4 + keeps_window]
    shapes = {"x": [1, 4, 1], "index": [1], "cache": cache}, {"y": [1, 1, 1], "next": cache}
    return save_model(folder / "net.onnx", nodes, *shapes, constants), cache


@pytest.mark.parametrize("keeps_window", [False, True])
def test_an_authors_cache_becomes_a_ring_that_a_failed_call_leaves_alone(keeps_window, tmp_path):
    path, shape = cached(tmp_path, keeps_window)
    plain = generate(path, tmp_path, "plain", "--state=next=cache")
    ring = generate(
        path, tmp_path, "ring", "--state=next=cache", "--opaque-state", "--emit-selftest"
    )
    assert "slotAt" in ring.text
    assert "slotAt" not in plain.text
    build([ring])
    ring.reset()
    session, cache = session_of(onnx.load(path)), np.zeros(shape, np.float32)
    for call, x in enumerate(np.random.default_rng(1).normal(0, 1, (12, 1, 4, 1)).astype("f")):
        index = np.float32([call % 4])
        with pytest.raises(Fault):
            ring(-x, np.float32([9]))
        want, cache = session.run(None, {"x": x, "index": index, "cache": cache})
        assert_close(ring(x, index), [want])


def test_verify_runs_a_bare_model_with_rings_as_consecutive_calls(tmp_path):
    path, _ = cached(tmp_path, keeps_window=False)
    said = ingot("verify", path, "--state=next=cache", "--opaque-state", "--layers").stdout
    assert "10 calls" in said


@pytest.mark.parametrize("name", ["causal_tcn_gru", "tcn_int8_own_caches", "wakeword_int8"])
def test_shared_streams(name):
    folder = shared(f"streams/{name}")
    ingot("verify", folder, *about(folder)["flags"])


def test_the_keyword_spotter_streams_from_samples_to_label():
    model = ROOT / "models/keywords/model.onnx"
    assert "label" in ingot("verify", model, "--stream=samples=1").stdout


def test_the_keyword_firmware_hears_its_recording(tmp_path):
    for program in TOOLS["cortex-m4"]:
        tool(*program)
    folder = ROOT / "models/keywords/firmware"
    done = run("make", "-C", folder, "run", f"INGOT={INGOT}", f"OUT={tmp_path}")
    assert re.findall(r"Heard: (.*)", done.stdout + done.stderr) == ["yes"]
