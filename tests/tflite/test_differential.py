"""Random layers give the bytes of LiteRT's reference kernels, and of TensorFlow Lite Micro's."""

import pytest

from tests.support import SANITIZED, UNOPTIMIZED, assert_close, evaluate, ingot, read_tensor, shared
from tests.targets.machines import WARNINGS, built_by
from tests.tflite import random_elementwise, random_layers, random_state
from tests.tflite.differential import FAMILIES, check_code, check_evaluator, layers_of
from tests.tflite.drawing import CASES
from tests.tflite.references import REFERENCES

every_family = pytest.mark.parametrize("family", FAMILIES, ids=lambda x: x.__name__.split("_")[-1])
every_rounding = pytest.mark.parametrize("rounding", REFERENCES)


def tuned_layers(rounding):
    """Those for which the targets have kernels of their own."""
    pairs = layers_of(random_elementwise, rounding, ["int8"], ["ADD", "SUB", "MUL", "QUANTIZE"])
    return 2 * pairs + 2 * layers_of(random_layers, rounding, ["int8", "uint8"])


def test_every_operator_is_compared():
    listed = {line.split()[0] for line in ingot("ops").stdout.splitlines() if "tflite" in line}
    assert listed - {*CASES} == {"MULTINOMIAL", "RANDOM_STANDARD_NORMAL", "RANDOM_UNIFORM"}


@every_family
@every_rounding
@pytest.mark.parametrize("seed", range(4))
def test_the_evaluator(family, rounding, seed, tmp_path):
    passes = ["--passes", "all"] if seed % 2 else []
    check_evaluator(3 * layers_of(family, rounding), seed, rounding, tmp_path, *passes)


@pytest.mark.slow
@every_family
@every_rounding
def test_generated_code(family, rounding, tmp_path):
    flags = SANITIZED if rounding == "tflite" else f"{UNOPTIMIZED} {WARNINGS}"
    check_code(layers_of(family, rounding), 10, rounding, tmp_path, "host", flags)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("seed", "target", "rounding", "compiler"),
    [
        (20, "host", "tflite", "gcc"),
        (21, "x86-64-v3", "tflite-micro", "clang"),
        (22, "generic", "tflite", "gcc"),
        (23, "aarch64+dotprod", "tflite", "gcc"),
        (24, "cortex-m4", "tflite", "gcc"),
        (25, "cortex-m4", "tflite-micro", "clang"),
        (26, "cortex-m55", "tflite", "gcc"),
        (27, "cortex-m55", "tflite-micro", "clang"),
    ],
)
def test_the_tuned_kernels(seed, target, rounding, compiler, tmp_path):
    flags = *built_by(compiler, target), f"--cxx-flags={WARNINGS}"
    check_code(tuned_layers(rounding), seed, rounding, tmp_path, target, *flags)


@pytest.mark.slow
@pytest.mark.parametrize("target", ["cortex-m4", "cortex-m55"])
def test_shorts_and_states_on_a_board(target, tmp_path):
    layers = layers_of(random_layers, "tflite-micro", ["int16"])
    layers += layers_of(random_state, "tflite-micro", ["int8", "int16"])
    check_code(layers, 30, "tflite-micro", tmp_path, target, "--cxx-flags=-O1")


@pytest.mark.parametrize("flags", ["--weights=blob --scales=blob", "--optimize=ram", "--threads=3"])
def test_other_plans_give_the_same_bytes(flags, tmp_path):
    check_code(tuned_layers("tflite"), 40, "tflite", tmp_path, "host", UNOPTIMIZED, *flags.split())


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["keyword_svdf_int8", "okay_nabu_stream_int8", "resnet8_int8", "traffic_ssd_uint8"]
)
def test_published_models(name):
    assert "verified" in ingot("verify", shared(f"tflite/{name}"), "--cxx-flags=-O1").stdout


def test_an_onnx_twin_gives_the_same_bytes_with_the_flag(tmp_path):
    data, twin = shared("tflite/resnet8_int8/test_data_set_0"), shared("models/resnet8_int8")
    flags = "--passes=all", "--rounding=tflite"
    results = evaluate(twin / "model.onnx", [read_tensor(data / "input_0.pb")], tmp_path, *flags)
    assert_close(results, [read_tensor(data / "output_0.pb")])
