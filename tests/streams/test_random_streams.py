"""Streams of random networks against the whole model: ONNX Runtime's floats, ingot's integers."""

import os

import numpy as np
import pytest

from tests.onnx.native import build, generate
from tests.onnx.random_graph import session_of
from tests.streams.sequences import Sequence
from tests.support import assert_close, evaluate, ingot, tool
from tests.targets.machines import TOOLS

BATCHES = int(os.environ.get("INGOT_STREAM_BATCHES", "2"))
MODELS, LENGTH = 12, 216
PLANS = [[], [], ["--optimize=ram"], ["--steps", "--step-cycles=50"]]
TARGETS = ["host", "generic", "x86-64-v3"]


def whole_model(net, path, x):
    if net.quantized:
        passes = "--passes=canonicalize,lower-quantized"
        return evaluate(path, [x], path.parent, passes, f"--dim=T={x.shape[net.axis]}")[0]
    return session_of(net.model).run(None, {"x": x})[0]


def streamed(net, folder, name, *flags):
    path = net.save(folder / f"{name}.onnx")
    flags = [f"--stream=x={net.axis}", *flags, *net.pick(*PLANS)]
    model = generate(path, folder, name, *flags)
    if factor := net.pick(0, 0, 2, 3):
        step = f"--stream-step={factor * model.macro('STREAM_STEP')}"
        model = generate(path, folder, name, *flags, step)
    return net, path, model


def calls(net, model, x):
    step = model.macro("STREAM_STEP")
    if model.state:
        model.reset()
    starts = range(0, x.shape[net.axis] - step + 1, step)
    return [model(x.take(range(start, start + step), net.axis))[0] for start in starts]


def part(x, axis, start, end):
    return x.take(range(start, end), axis)


@pytest.mark.parametrize("quantized", [False, True])
@pytest.mark.parametrize("batch", range(BATCHES))
def test_outputs_along_the_axis_are_right_from_their_first_position(batch, quantized, tmp_path):
    target = f"--target={TARGETS[batch % len(TARGETS)]}"
    cases = [
        streamed(Sequence([batch, k], quantized).grow(k % 5 + 1), tmp_path, f"m{k}", target)
        for k in range(MODELS)
    ]
    build([model for _, _, model in cases])
    for net, path, model in cases:
        x = net.inputs(2 * LENGTH)
        got = np.concatenate(calls(net, model, part(x, net.axis, 0, LENGTH)), net.axis)
        delay, step = model.macro("OUTPUT_0_STREAM_DELAY"), model.outputs[0].shape[net.axis]
        assert model.macro("STREAM_WARM_UP") == -(-delay // step), path
        got = part(got, net.axis, delay, got.shape[net.axis])
        assert got.size, path
        want = part(whole_model(net, path, x), net.axis, 0, got.shape[net.axis])
        print(path, model.flags)
        assert_close([got], [want], 0 if quantized else 1e-4)


@pytest.mark.parametrize("quantized", [False, True])
@pytest.mark.parametrize("batch", range(BATCHES))
def test_other_outputs_are_those_of_the_latest_window(batch, quantized, tmp_path):
    cases, target = [], f"--target={TARGETS[batch % len(TARGETS)]}"
    for k in range(MODELS):
        net = Sequence([batch, k, 1], quantized)
        net.pads = False
        net.conv()
        net.pads = k % 3 == 0
        net.length = net.pick(100, 101, 127)
        net.grow(k % 3).summarize()
        cases.append(streamed(net, tmp_path, f"m{k}", target, f"--dim=T={net.length}"))
    build([model for _, _, model in cases])
    for net, path, model in cases:
        x, step = net.inputs(LENGTH), model.macro("STREAM_STEP")
        results, first = calls(net, model, x), -(-net.length // step) - 1
        assert model.macro("STREAM_WARM_UP") <= first, path
        for call in (first, first + 1, len(results) - 1):
            window = part(x, net.axis, (call + 1) * step - net.length, (call + 1) * step)
            print(path, model.flags, call)
            assert_close(
                [results[call]], [whole_model(net, path, window)], 0 if quantized else 1e-4
            )


@pytest.mark.parametrize("quantized", [False, True])
@pytest.mark.parametrize("target", ["cortex-m4", "cortex-m55", "aarch64+dotprod"])
@pytest.mark.parametrize("batch", range(BATCHES // 2))
def test_kernels_of_other_machines_read_rings(batch, target, quantized, tmp_path):
    for program in TOOLS[target]:
        tool(*program)
    net = Sequence([batch, 2], quantized, width=batch % 3 * 2)
    net.conv(), net.residual(), net.branches(), net.pool(), net.residual()
    step = f"--stream-step={net.stride * (1 + batch % 2)}"
    path = net.save(tmp_path / "net.onnx")
    ingot("verify", path, f"--stream=x={net.axis}", "--dim=T=216", step, "--target", target)


@pytest.mark.parametrize("quantized", [False, True])
@pytest.mark.parametrize("batch", range(BATCHES))
def test_a_slice_that_is_pushed_back_changes_no_result(batch, quantized, tmp_path):
    for k in range(2 * MODELS):
        net = Sequence([batch, k, 3], quantized).grow(k % 5 + 1)
        start, end, step = net.pick((-1, 999, 1), (0, 1, 1), (1, 999, 3), (-3, 999, 1), (0, 3, 2))
        net.x = net.cut(net.x, start, end, step=step)
        path, x = net.save(tmp_path / f"m{k}.onnx"), net.inputs(LENGTH)
        got = evaluate(path, [x], tmp_path, "--passes=all", f"--dim=T={LENGTH}")
        print(path)
        assert_close(got, [whole_model(net, path, x)], 0 if quantized else 1e-4)
