"""Trains a keyword spotter, from raw samples to label, and writes it beside this script.

All of its speech is synthesized with espeak-ng, so it is not fit for human voices. It writes
model.onnx and a test data set, whose sample is in a voice that training did not hear.
"""

import io
import subprocess
import wave
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from sklearn.neural_network import MLPClassifier

HERE = Path(__file__).resolve().parent
RATE, FRAME, HOP, BANDS, POOLED_FRAMES = 8000, 240, 160, 20, 4
KEYWORDS = ["yes", "no", "up", "down", "left", "right", "stop", "go"]
OTHER_WORDS = ["cat", "house", "seven", "happy", "tree", "bird", "window", "five", "music", ""]
LABELS = [*KEYWORDS, "other"]
ACCENTS = ["en-us", "en-gb", "en-gb-scotland", "en-029"]
HEARD_VOICES, UNHEARD_VOICES = ["m1", "m2", "m4", "m5", "m7", "f1", "f2", "f4"], ["m3", "f3"]
TAKES = 8  # Of each utterance, with other noise, loudness and timing.
DESCRIPTION = (
    f"One second of sound at {RATE} Hz to one of: {', '.join(LABELS)}. "
    "Trained only on speech synthesized with espeak-ng."
)


def speak(word: str, voice: str, rng: np.random.Generator) -> np.ndarray:
    if not word:
        return np.zeros(1)
    speed, pitch = rng.integers(130, 200), rng.integers(30, 70)
    command = ["espeak-ng", "--stdout", "-v", voice, "-s", str(speed), "-p", str(pitch), word]
    with wave.open(io.BytesIO(subprocess.check_output(command))) as sound:
        samples = np.frombuffer(sound.readframes(sound.getnframes()), "<i2") / 32768
        ratio = RATE / sound.getframerate()
    samples = np.trim_zeros(samples)
    return (np.fft.irfft(np.fft.rfft(samples), int(len(samples) * ratio)) * ratio)[:RATE]


def record(speech: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    clip = rng.normal(0, 10 ** rng.uniform(-3.3, -2), RATE)
    room = RATE - len(speech)
    start = np.clip(room // 2 + rng.integers(-RATE // 8, RATE // 8), 0, room)
    clip[start : start + len(speech)] += speech * rng.uniform(0.2, 1)
    return clip[None].astype(np.float32)


def corpus(voices: list[str], rng: np.random.Generator) -> tuple[list[np.ndarray], list[int]]:
    clips, labels = [], []
    for voice in (f"{accent}+{voice}" for voice in voices for accent in ACCENTS):
        for word in [*KEYWORDS, *rng.choice(OTHER_WORDS, 3, replace=False)]:
            speech = speak(word, voice, rng)
            clips += [record(speech, rng) for _ in range(TAKES)]
            labels += [LABELS.index(word if word in KEYWORDS else "other")] * TAKES
    return clips, labels


def node(op: str, inputs: str, output: str, **attrs: object) -> onnx.NodeProto:
    made = helper.make_node(op, inputs.split(), [output], output)
    made.attribute.extend(helper.make_attribute(name, value) for name, value in attrs.items())
    return made


def to_onnx(network: MLPClassifier | None) -> onnx.ModelProto:
    """Without a network it ends at the features."""
    integers = {"rate": RATE, "frame": FRAME, "hop": HOP, "bands": BANDS, "last": [-1]}
    reals = {"low": 60, "high": RATE / 2, "floor": 1e-3, "spread": 4}
    nodes = [
        node("Unsqueeze", "samples last", "signal"),
        node("HannWindow", "frame", "window"),
        node("STFT", "signal hop window frame", "spectrum"),
        node("ReduceSumSquare", "spectrum last", "power", keepdims=0),
        node("MelWeightMatrix", "bands frame rate low high", "filters"),
        node("MatMul", "power filters", "mel"),
        node("Add", "mel floor", "floored"),
        node("Log", "floored", "log_mel"),
        node("Div", "log_mel spread", "scaled"),
        node("Transpose", "scaled", "by_band", perm=[0, 2, 1]),
        node("AveragePool", "by_band", "pooled", kernel_shape=[POOLED_FRAMES], strides=[3]),
        node("Flatten", "pooled", "features"),
    ]
    outputs = [helper.make_tensor_value_info("features", onnx.TensorProto.FLOAT, None)]
    if network:
        reals |= dict(zip(["w0", "w1"], network.coefs_, strict=True))
        reals |= dict(zip(["b0", "b1"], network.intercepts_, strict=True))
        nodes += [
            node("Gemm", "features w0 b0", "sums"),
            node("Relu", "sums", "hidden"),
            node("Gemm", "hidden w1 b1", "logits"),
            node("Softmax", "logits", "scores"),
            node("ArgMax", "logits", "label", axis=1, keepdims=0),
        ]
        outputs = [
            helper.make_tensor_value_info("scores", onnx.TensorProto.FLOAT, [1, len(LABELS)]),
            helper.make_tensor_value_info("label", onnx.TensorProto.INT64, [1]),
        ]
    constants = [numpy_helper.from_array(np.array(x, np.int64), n) for n, x in integers.items()]
    constants += [numpy_helper.from_array(np.array(x, np.float32), n) for n, x in reals.items()]
    samples = helper.make_tensor_value_info("samples", onnx.TensorProto.FLOAT, [1, RATE])
    graph = helper.make_graph(nodes, "keywords", [samples], outputs, constants)
    opsets = [helper.make_opsetid("", 18)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=8, doc_string=DESCRIPTION)


def run(model: onnx.ModelProto, clips: list[np.ndarray]) -> list[list[np.ndarray]]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return [session.run(None, {"samples": clip}) for clip in clips]


def main() -> None:
    rng = np.random.default_rng(0)
    clips, labels = corpus(HEARD_VOICES, rng)
    features = np.concatenate([outputs[0] for outputs in run(to_onnx(None), clips)])
    network = MLPClassifier([32], alpha=0.05, max_iter=300, tol=1e-3, random_state=0)
    model = to_onnx(network.fit(features, labels))
    onnx.save(model, HERE / "model.onnx")

    clips, labels = corpus(UNHEARD_VOICES, rng)
    results = run(model, clips)
    folder = HERE / "test_data_set_0"
    folder.mkdir(exist_ok=True)
    tensors = {"input_0": clips[0], "output_0": results[0][0], "output_1": results[0][1]}
    for (file, tensor), name in zip(tensors.items(), ["samples", "scores", "label"], strict=True):
        onnx.save_tensor(numpy_helper.from_array(tensor, name), folder / f"{file}.pb")
    accuracy = np.mean(np.concatenate([label for _, label in results]) == labels)
    print(f"{accuracy:.1%} of {len(clips)} clips in unheard voices right")
    print(f"the sample says '{LABELS[labels[0]]}'")


if __name__ == "__main__":
    main()
