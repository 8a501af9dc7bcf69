"""Measures `ingot quantize`: accuracy on labelled sets, and error beside ONNX Runtime's quantizer.

Every figure is on samples that no quantizer was calibrated on.
"""

import argparse
import contextlib
import json
import logging
import subprocess
import tempfile
import wave
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from onnxruntime import quantization

from models.benchmark.make import Calibration
from tools.paths import INGOT, SHARED

Floats = NDArray[np.float32]
Feed = dict[str, Floats]
State = tuple[str, str] | None  # The names of an output and an input.


def quantized_by_ingot(model: Path, samples: Floats, out: Path, *flags: str) -> str:
    np.save(out.with_suffix(".npy"), samples)
    command = [INGOT, "quantize", model, "--data", out.with_suffix(".npy"), "-o", out, *flags]
    return subprocess.run(
        list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def calls(model: Path, samples: Floats, state: State = None) -> Iterable[tuple[Feed, Floats]]:
    """What ONNX Runtime is given in each call, and its first output."""
    session = ort.InferenceSession(str(model))
    inputs, outputs = session.get_inputs(), [y.name for y in session.get_outputs()]
    feed = {x.name: np.zeros(x.shape, np.float32) for x in inputs[1:]}
    for sample in samples:
        feed = {**feed, inputs[0].name: sample[None].astype(np.float32)}
        results = session.run(None, feed)
        yield feed, results[0]
        if state:
            feed = {state[1]: results[outputs.index(state[0])]}


def outputs_of(model: Path, samples: Floats, state: State = None) -> Floats:
    return np.concatenate([y for _, y in calls(model, samples, state)])


def decibels(exact: Floats, got: Floats) -> float:
    return float(10 * np.log10(np.sum(exact**2) / np.sum((exact - got) ** 2)))


def accuracies(work: Path) -> None:
    for folder in sorted((SHARED / "data").iterdir()):
        model = SHARED / json.loads((folder / "about.json").read_text())["model"] / "model.onnx"
        test, samples = np.load(folder / "test.npz"), np.load(folder / "calibration.npy")
        for bits in (8, 4):
            flags = f"--weight-bits={bits}", f"--test={folder / 'test.npz'}"
            own = quantized_by_ingot(model, samples, work / "own.onnx", *flags).splitlines()[-1]
            share = np.mean(
                outputs_of(work / "own.onnx", test["inputs"]).argmax(1) == test["labels"]
            )
            print(f"{folder.name}, {bits}-bit weights: {own}, {share:.2%} in ONNX Runtime")


def compare(
    name: str,
    models: tuple[Path, Path],
    sets: tuple[Floats, Floats],
    bits: int,
    state: State = None,
    pins: Sequence[str] = (),
) -> None:
    """Ingot gets the first model, and ONNX Runtime's quantizer the second, in several ways."""
    (model, theirs), (samples, test), out = models, sets, Path(tempfile.gettempdir()) / "out.onnx"
    exact = outputs_of(model, test, state)
    flags = [f"--activation-bits={bits}", *pins, *([f"--state={'='.join(state)}"] if state else [])]
    quantized_by_ingot(model, samples, out, *flags)
    figures = {"ingot": decibels(exact, outputs_of(out, test, state))}
    feeds = [feed for feed, _ in calls(theirs, samples, state)]
    ways: list[tuple[str, dict[str, Any]]] = [
        ("MinMax", {}),
        ("MinMax", {"CalibMovingAverage": True}),
        ("Entropy", {}),
    ]
    ways += [("Percentile", {"CalibPercentile": share}) for share in (99.9, 99.99, 99.999)]
    for method, extra in ways:
        with contextlib.redirect_stdout(None):  # It tells of each step.
            quantization.quantize_static(
                theirs,
                out,
                Calibration(feeds),
                op_types_to_quantize=sorted(
                    {node.op_type for node in onnx.load(theirs).graph.node}
                ),
                per_channel=True,
                activation_type=quantization.QuantType[f"QInt{bits}"],
                calibrate_method=quantization.CalibrationMethod[method],
                extra_options=extra,
            )
        figures[" ".join([method, *map(str, extra.values())])] = decibels(
            exact, outputs_of(out, test, state)
        )
    print(
        f"{name}, {bits}-bit activations:", ", ".join(f"{k} {x:.1f} dB" for k, x in figures.items())
    )


def stripes(count: int, seed: int) -> Floats:
    """Images of the kind that the collection's MobileNetV3 was trained on: waves and noise."""
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[:224, :224] / 224
    images = rng.normal(0, 0.2, (count, 3, 224, 224))
    for image in images:
        for _ in range(3):
            down, across = rng.uniform(-14, 14, 2)
            phases = rng.uniform(0, 2 * np.pi, (3, 1, 1))
            image += rng.uniform(0, 1, (3, 1, 1)) * np.sin(
                2 * np.pi * (down * y + across * x) + phases
            )
    return images.astype(np.float32)


def photographs(count: int) -> tuple[Floats, Floats]:
    """Two sets of CIFAR-10's, enlarged."""
    small = np.load(SHARED / "data/cifar10/test.npz")["inputs"][: 2 * count].transpose(0, 3, 1, 2)
    images = ((small.repeat(7, 2).repeat(7, 3) - 114.0) / 58).astype(np.float32)
    return images[::2], images[1::2]


def with_cells_written_out(model: onnx.ModelProto) -> onnx.ModelProto:
    """Each LSTM, which must have one step and one direction, as MatMuls and Adds."""
    graph, nodes = model.graph, list[onnx.NodeProto]()
    constants = {x.name: numpy_helper.to_array(x) for x in graph.initializer}

    def add(op: str, *inputs: str | Floats, output: str = "") -> str:
        names = [x if isinstance(x, str) else f"cell{len(nodes)}_{k}" for k, x in enumerate(inputs)]
        for x, name in zip(inputs, names, strict=True):
            if not isinstance(x, str):
                graph.initializer.append(numpy_helper.from_array(x, name))
        nodes.append(helper.make_node(op, names, [output or f"cell{len(nodes)}"]))
        return str(nodes[-1].output[0])

    for node in graph.node:
        if node.op_type != "LSTM":
            nodes.append(node)
            continue
        x, h, c = node.input[0], node.input[5], node.input[6]
        of_x, of_h, biases = (
            np.split(constants[node.input[k]][0], 8 if k == 3 else 4) for k in (1, 2, 3)
        )
        gates = [
            add(
                op,
                add(
                    "Add",
                    add("Add", add("MatMul", x, of_x[k].T), biases[k] + biases[k + 4]),
                    add("MatMul", h, of_h[k].T),
                ),
            )
            for k, op in enumerate(["Sigmoid", "Sigmoid", "Sigmoid", "Tanh"])
        ]
        c = add(
            "Add", add("Mul", gates[2], c), add("Mul", gates[0], gates[3]), output=node.output[2]
        )
        h = add("Mul", gates[1], add("Tanh", c), output=node.output[1])
        add("Unsqueeze", h, np.array([1]), output=node.output[0])
    graph.ClearField("node")
    graph.node.extend(nodes)
    return model


def magnitudes(speech: Path) -> Floats:
    with wave.open(str(speech)) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), np.int16) / 32768
    frames = np.lib.stride_tricks.sliding_window_view(samples, 512)[::128]
    return np.abs(np.fft.rfft(frames))[:, None].astype(np.float32)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "speech", type=Path, help="some seconds of noisy speech: 16 kHz, 16 bits, mono, as .wav"
    )
    frames = magnitudes(parser.parse_args().speech)
    logging.disable(logging.WARNING)
    ort.set_default_logger_severity(3)
    with tempfile.TemporaryDirectory() as folder:
        work, tempfile.tempdir = Path(folder), folder
        accuracies(work)
        model = SHARED / "models/mobilenet_v3_small_f32/model.onnx"
        compare("MobileNetV3 on stripes", (model, model), (stripes(64, 0), stripes(64, 1)), 8)
        compare("MobileNetV3 on photographs", (model, model), photographs(64), 8)

        model, cells = SHARED / "models/dtln_stage1/model.onnx", work / "cells.onnx"
        recurrent = onnx.version_converter.convert_version(onnx.load(model), 21)
        layers = [node.name for node in recurrent.graph.node if node.op_type == "LSTM"]
        recurrent.ir_version = 10
        onnx.save(with_cells_written_out(recurrent), cells)
        halves = frames[: len(frames) // 2], frames[len(frames) // 2 :]
        for bits in (8, 16):
            # Left alone, ingot would give the cell's state 16 bits.
            pins = [f"--layer={name}=a{bits}" for name in layers]
            compare("DTLN", (model, cells), halves, bits, ("tf_op_layer_stack_2", "input_3"), pins)


if __name__ == "__main__":
    main()
