"""--state: outputs that are fed back as inputs."""

import numpy as np
import onnx
import pytest

from tests.onnx.native import Fault, build, generate
from tests.onnx.random_graph import session_of
from tests.onnx.texts import compile_all, floats, parse, refusal, save
from tests.support import about, assert_close, ingot, numbered, read_tensor, shared

DELAY = """g (float[3] line, float[1] x, int64[1] tap, int64 calls)
    => (float[3] next, float[1] y, int64 more)
    <int64[1] one = {1}, int64[1] three = {3}, int64 step = {1}> {
    rest = Slice(line, one, three)
    next = Concat <axis = 0> (rest, x)
    y = Gather(line, tap)
    more = Add(calls, step)
}"""
PAIRS = ["--state", "next=line", "--state", "more=calls"]


def test_state_leaves_the_parameters_and_survives_a_fault(tmp_path):
    code = compile_all({"delay": DELAY}, tmp_path, {"delay": PAIRS})["delay"]
    assert (
        "(void* arena, delay_context* context, const float* x, const int64_t* tap, float* y)"
        in code.header
    )

    def step(x, tap=0):
        return code(np.float32([x]), np.array([tap]))[0].item()

    for _ in range(2):
        code.reset()
        assert [step(x) for x in (1, 2, 3, 4)] == [0, 0, 0, 1]
        with pytest.raises(Fault):
            step(9, tap=3)
        assert step(5) == 2
        assert code.state.bytes[code.macro("CALLS_OFFSET") :][:8].view(np.int64) == 5


def quantized_delay(dtype, read, written):
    """y is the x of two calls ago. The state's integers are read and written as given."""
    numbers = ", ".join(
        f"{kind}{f'[{len(values)}]' if len(values) > 1 else ''} {name} = {{{str(values)[1:-1]}}}"
        for kind, name, values in zip(["float", dtype] * 2, "abcd", read + written, strict=True)
    )
    return f"""g (float[1, 2] x, {dtype}[2, 2] h) => (float[1, 2] y, {dtype}[2, 2] next)
        <{numbers}> {{
        old, new = Split <num_outputs = 2> (h)
        y = DequantizeLinear(old, a, b)
        kept = DequantizeLinear(new, a, b)
        first = QuantizeLinear(kept, c, d)
        second = QuantizeLinear(x, c, d)
        next = Concat <axis = 0> (first, second)
    }}"""


ENCODINGS = {
    "same": ("int8", [[0.5], [-128]], [[0.5], [-128]]),
    "rescaled": ("uint8", [[0.5], [3]], [[0.25], [100]]),
    "wide": ("int16", [[0.5], [-300]], [[0.125], [7]]),
    "channels": ("int8", [[0.5, 1.0], [-9, 20]], [[1.0, 0.5], [0, 1]]),
}


def test_a_quantized_state_starts_at_zero_and_keeps_its_meaning(tmp_path):
    models = {name: parse(quantized_delay(*how), 21) for name, how in ENCODINGS.items()}
    for code in compile_all(models, tmp_path, {n: ["--state=next=h"] for n in models}).values():
        code.reset()
        outputs = [code(np.float32([[k, 2 * k]]))[0].tolist() for k in (1, 2, 3, 4)]
        assert outputs == [[[0, 0]], [[0, 0]], [[1, 2]], [[2, 4]]], code.name
    command = ["inspect", tmp_path / "rescaled.onnx", "--state=next=h"]
    assert "the state is rescaled" in ingot(*command).stderr
    assert "packing 1 feeds it back unchanged" in ingot(*command, "--packing=1").stderr


def test_a_state_with_several_scales_gets_a_note(tmp_path):
    text = quantized_delay(*ENCODINGS["rescaled"]).replace("(first, second)", "(new, second)")
    notes = ingot("inspect", save(parse(text, 21), tmp_path), "--state=next=h").stderr
    assert "no one known scale" in notes and "rescaled" not in notes


def test_verify_takes_state(tmp_path):
    ingot("verify", save(DELAY, tmp_path), *PAIRS)


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        (["nxt=line"], "did you mean 'next'?"),
        (["line=next"], "the outputs are 'next'"),
        (["y=line"], "output 'y' is f32[1], but input 'line' is f32[3]"),
        (["next=line", "next=line"], "given twice"),
    ],
)
def test_wrong_pairs_are_refused(pairs, message, tmp_path):
    assert message in refusal(DELAY, tmp_path, *(f"--state={pair}" for pair in pairs))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["silero_vad", "gtcrn", "dtln_stage1"])
def test_100_frames_beside_onnx_runtime(name, tmp_path):
    folder = shared(f"models/{name}")
    pairs, flags = about(folder)["state"], about(folder).get("flags", [])
    session = session_of(onnx.load(folder / "model.onnx"))
    names = [x.name for x in session.get_inputs()]
    sets = [
        list(map(read_tensor, numbered(data, "input"))) for data in sorted(folder.glob("test_*"))
    ]
    feeds = dict(zip(names, sets[0], strict=True))
    flags += [f"--shape={n}={list(x.shape)}" for n, x in feeds.items() if x.ndim]
    flags += [f"--state={output}={fed}" for output, fed in pairs.items()]
    code = generate(folder / "model.onnx", tmp_path, "net", *flags)
    build([code])
    code.reset()
    feeds |= {fed: np.zeros_like(feeds[fed]) for fed in pairs.values()}
    for frame in range(100):
        signal = sets[frame // 10 % len(sets)][0]
        feeds[names[0]] = signal * (1 + 0.2 * floats(*signal.shape, seed=frame))
        outputs = dict(
            zip((y.name for y in session.get_outputs()), session.run(None, feeds), strict=True)
        )
        feeds |= {fed: outputs.pop(output) for output, fed in pairs.items()}
        assert_close(code(feeds[names[0]]), list(outputs.values()))
