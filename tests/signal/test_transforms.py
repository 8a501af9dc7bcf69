"""DFT and STFT in generated code, against NumPy's transforms in double precision."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from tests.support import ingot, save_model
from tests.targets.machines import on_target

SPREAD = [97, 100, 121, 127, 128, 169, 243, 257, 400, 441, 480, 512, 625, 1000, 1001, 1009, 1024]
SPREAD += [2018, 2048, 2310, 4096, 4099]


def as_pairs(z):
    return np.stack([z.real, z.imag], -1)


def as_numbers(x):
    x = x.astype(np.float64)
    return x[..., 0] + 1j * x[..., 1] if x.shape[-1] == 2 else x[..., 0]


class Case:
    """A model of independent parts, with its test data."""

    def __init__(self):
        self.rng = np.random.default_rng(0)
        self.nodes, self.constants, self.inputs, self.outputs = [], {}, {}, {}

    def input(self, *shape):
        name, x = f"x{len(self.inputs)}", self.rng.normal(size=shape).astype(np.float32)
        self.inputs[name] = x
        return name, x

    def op(self, kind, *operands, **attrs):
        names = []
        for operand in operands:
            names.append(operand if isinstance(operand, str) else f"c{len(self.constants)}")
            if not isinstance(operand, str):
                array = np.asarray(operand)
                self.constants[names[-1]] = array.astype("f4") if array.dtype == "f8" else array
        self.nodes.append(helper.make_node(kind, names, [f"v{len(self.nodes)}"], **attrs))
        return self.nodes[-1].output[0]

    def dft(self, shape, length, axis=1, inverse=0, onesided=0):
        name, x = self.input(*shape)
        z = as_numbers(x)
        if inverse and onesided:
            expected = np.fft.irfft(z, length, axis)[..., None]
        else:
            spectrum = (np.fft.ifft if inverse else np.fft.fft)(z, length, axis)
            expected = as_pairs(spectrum.take(range(length // 2 + 1 if onesided else length), axis))
        y = self.op("DFT", name, length, axis, inverse=inverse, onesided=onesided)
        self.outputs[y] = expected

    def save(self, folder):
        (folder / "test_data_set_0").mkdir()
        for prefix, tensors in (("input", self.inputs), ("output", self.outputs)):
            for k, (name, x) in enumerate(tensors.items()):
                tensor = numpy_helper.from_array(x.astype(np.float32), name)
                onnx.save_tensor(tensor, folder / f"test_data_set_0/{prefix}_{k}.pb")
        shapes = [{name: x.shape for name, x in xs.items()} for xs in (self.inputs, self.outputs)]
        save_model(folder / "model.onnx", self.nodes, *shapes, self.constants, opset=20)
        return folder


def test_every_length(tmp_path):
    case = Case()
    for length in [*range(1, 65), *SPREAD]:
        case.dft((3, length, 1), length, onesided=1)
        case.dft((3, length, 2), length, inverse=length // 2 % 2)
    ingot("verify", case.save(tmp_path), "--tolerance", "2e-6", "--cxx-flags=-O0")


@pytest.mark.parametrize("target", ["host", "aarch64", "cortex-m4", "cortex-m55", "rv32imc"])
def test_every_kind_of_dft(tmp_path, target):
    case = Case()
    case.dft((11, 60, 1), 60)
    case.dft((2, 7, 3, 1), 7, inverse=1)
    case.dft((2, 3, 20, 2), 17, axis=2, onesided=1)
    case.dft((9, 2, 1), 34, axis=0, onesided=1)
    case.dft((9, 13, 2), 24, inverse=1, onesided=1)
    case.dft((1, 9, 2), 11, inverse=1, onesided=1)
    case.dft((1, 3, 2), 11, inverse=1, onesided=1)
    on_target("verify", case.save(tmp_path), target, "--tolerance", "2e-6")


@pytest.mark.parametrize("target", ["host", "x86-64-v3", "cortex-m55"])
def test_one_transform_goes_across_the_lanes(tmp_path, target):
    case = Case()
    case.dft((1, 512, 1), 512, onesided=1)
    case.dft((1, 400, 1), 400)
    case.dft((1, 280, 1), 280, inverse=1)
    case.dft((1, 360, 2), 360)
    case.dft((1, 257, 2), 512, inverse=1, onesided=1)
    case.dft((1, 263, 2), 525, inverse=1, onesided=1)
    name, x = case.input(1, 400, 1)
    window, filters = np.hanning(400), np.triu(np.tril(np.ones((201, 201)), 9), -9)[:, ::10]
    spectrum = spectra(as_numbers(x), window, 160)[..., :201]
    case.outputs[case.op("STFT", name, 160, window)] = as_pairs(spectrum)
    powers = squared_by_sum(case, case.op("STFT", name, 100, window))
    case.outputs[case.op("MatMul", powers, filters)] = np.abs(spectrum) ** 2 @ filters
    on_target("verify", case.save(tmp_path), target, "--tolerance", "2e-6")
    layers = ingot("inspect", tmp_path / "model.onnx", "--target", target).stdout
    assert layers.count("by rows") == len(case.outputs)


def spectra(z, window, step):
    frames = np.lib.stride_tricks.sliding_window_view(z, len(window), 1)[:, ::step]
    return np.fft.fft(frames * window)


def test_stft_of_complex_signals_and_with_a_window_from_outside(tmp_path):
    case = Case()
    window_name, window = case.input(12)
    for parts, onesided in [(2, 0), (1, 0), (1, 1)]:
        name, x = case.input(2, 50, parts)
        y = case.op("STFT", name, 5, window_name, onesided=onesided)
        case.outputs[y] = as_pairs(spectra(as_numbers(x), window, 5)[..., : 7 if onesided else 12])
    ingot("verify", case.save(tmp_path), "--tolerance", "2e-6")


def squared_by_sum(case, z):
    return case.op("ReduceSum", case.op("Pow", z, 2.0), [-1], keepdims=0)


def squared_by_norm(case, z):
    return case.op("Pow", case.op("ReduceL2", z, [-1], keepdims=0), 2.0)


def squared_by_parts(case, z):
    re, im = (case.op("Gather", z, part, axis=3) for part in (0, 1))
    return case.op("Add", case.op("Mul", im, im), case.op("Pow", re, 2.0))


def add_log_mel(case, length, mode, squared, *, root=False, filters_first=False):
    name, x = case.input(2, 5 * length)
    window, bins, step = np.hanning(length), length // 2 + 1, length // 3
    centres = np.linspace(0, bins, 12)[1:-1]
    filters = np.maximum(0, 1 - abs(np.arange(bins)[:, None] - centres) / centres[0])
    pads = length // 2, length // 4
    padded = case.op("Pad", name, [0, pads[0], 0, pads[1]], mode=mode)
    z = case.op("STFT", case.op("Unsqueeze", padded, [2]), step, window)
    y = squared(case, case.op("Div", case.op("Transpose", z, perm=[0, 2, 1, 3]), 3.0))
    signal = np.pad(x.astype(np.float64), [(0, 0), pads], mode)
    power = abs(spectra(signal, window, step)[..., :bins] / 3) ** 2
    if root:
        y, power = case.op("Sqrt", case.op("Add", y, 0.25)), np.sqrt(power + 0.25)
    if filters_first:
        y, mel = case.op("MatMul", filters.T, y), (power @ filters).transpose(0, 2, 1)
    else:
        y, mel = (
            case.op("MatMul", case.op("Transpose", y, perm=[0, 2, 1]), filters),
            power @ filters,
        )
    case.outputs[case.op("Log", case.op("Add", y, 1e-3))] = np.log(mel + 1e-3)


def front_ends(folder):
    case = Case()
    add_log_mel(case, 400, "reflect", squared_by_sum)
    add_log_mel(case, 63, "constant", squared_by_norm, filters_first=True)
    add_log_mel(case, 74, "reflect", squared_by_parts, root=True)
    return case.save(folder)


@pytest.mark.parametrize(
    ("target", "flags"),
    [
        ("host", ""),
        ("host", "--disable-pass canonicalize"),
        ("generic", "--threads 3 --step-cycles 9000"),
        ("cortex-m4", ""),
        ("cortex-m0plus", ""),
    ],
)
def test_log_mel(tmp_path, target, flags):
    on_target("verify", front_ends(tmp_path), target, "--tolerance", "1e-5", *flags.split())


def test_cores_without_an_fpu_transform_in_fixed_point(tmp_path):
    case = Case()
    for length in (4, 6, 14, 33, 52, 250, 1024):
        case.dft((2, length, 1), length, onesided=length // 2 % 2)
        case.dft((2, length, 2), length, inverse=1)
    window = np.hanning(50)
    for scale in (1e-30, 1e30):
        name, x = case.input(1, 120, 1)
        x *= np.float32(scale)
        y = case.op("STFT", name, 30, window)
        case.outputs[y] = as_pairs(spectra(as_numbers(x), window, 30)[..., :26])
    table = ingot("inspect", case.save(tmp_path) / "model.onnx", "--target=cortex-m0plus").stdout
    assert table.count("in fixed point") == len(case.outputs)
    on_target("verify", tmp_path, "cortex-m0plus", "--tolerance", "2e-6")


def test_fixed_point_keeps_quiet_bands_beside_a_loud_tone(tmp_path):
    """Noise lies 90 dB under the tone, as in the best of 16-bit recordings."""
    case = Case()
    name, x = case.input(1, 512, 1)
    x[0, :, 0] = 3e-5 * x[0, :, 0] + np.sin(0.3 * np.arange(512))
    window = np.hanning(512).astype(np.float32)
    filters = np.kron(np.eye(33), np.ones((8, 1)))[:257, :32]
    power = case.op("ReduceSumSquare", case.op("STFT", name, 160, window), [3], keepdims=0)
    exact = np.abs(spectra(as_numbers(x), window, 160)[..., :257]) ** 2
    case.outputs[case.op("Log", case.op("MatMul", power, filters))] = np.log(exact @ filters)
    # That is a hundredth of a decibel.
    on_target("verify", case.save(tmp_path), "cortex-m0plus", "--tolerance", "2e-4")


def test_a_front_end_is_one_kernel_however_it_is_spelled(tmp_path):
    text = ingot("opt", front_ends(tmp_path) / "model.onnx", "--passes", "all").stdout
    assert text.count("= fused(") == text.count("= stft(") == 3
    assert not any(f"= {op}(" in text for op in ("pad", "reduce", "matmul", "mul", "sqrt"))


def test_the_reference_evaluator_agrees(tmp_path):
    ingot("verify", front_ends(tmp_path), "--layers", "--cxx-flags=-O0")


def test_a_spectrum_with_other_uses_is_computed_once(tmp_path):
    case = Case()
    name, x = case.input(1, 40, 1)
    z, expected = case.op("STFT", name, 4, np.ones(8)), spectra(as_numbers(x), np.ones(8), 4)
    case.outputs[z] = as_pairs(expected[..., :5])
    case.outputs[squared_by_sum(case, z)] = abs(expected[..., :5]) ** 2
    text = ingot("opt", case.save(tmp_path) / "model.onnx", "--passes", "all").stdout
    assert text.count("= stft(") == 1


@pytest.mark.parametrize(
    ("kind", "operands", "message"),
    [
        ("DFT", [0], "dft_length is 0"),
        ("DFT", [8, -1], "cannot be transformed"),
        ("STFT", [0, np.ones(4)], "frame_step is 0"),
        ("STFT", [1, np.ones(9)], "a frame of 9 does not fit a signal of 8"),
        ("STFT", [1, np.ones(4), 5], "the window has 4 elements, but frame_length is 5"),
    ],
)
def test_refusals(tmp_path, kind, operands, message):
    case = Case()
    name, x = case.input(1, 8, 1)
    case.outputs[case.op(kind, name, *operands)] = x
    done = ingot("compile", case.save(tmp_path) / "model.onnx", "-o", tmp_path, status=1)
    assert message in done.stderr and f"({kind})" in done.stderr
