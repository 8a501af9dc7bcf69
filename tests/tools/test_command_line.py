"""The command line as a user meets it: spellings, messages and exit statuses."""

import os
import pty
import re
import subprocess

import numpy as np
import pytest
from onnx.helper import make_node

from tests.support import DIGITS, INGOT, code_of, evaluate, ingot, run, save_model, tool

MODEL = DIGITS / "model.onnx"
COMMANDS = ["compile", "verify", "run", "opt", "bench", "tune", "ops", "targets", "passes"]


@pytest.fixture
def symbolic(tmp_path):
    """y = x * gain, where x has a symbolic batch and width."""
    nodes = [make_node("Mul", ["x=0", "gain"], ["y"])]
    inputs = {"x=0": ["batch", "width"], "gain": []}
    return save_model(tmp_path / "model.onnx", nodes, inputs, {"y": None})


@pytest.fixture
def negate(tmp_path):
    file = tmp_path / "negate.ir"
    file.write_text('graph(%x "x" : f32[2, 3]) { %y = neg(%x) return %y "y" }')
    return file


@pytest.mark.parametrize("command", COMMANDS)
def test_help(command):
    assert command in ingot("--help").stdout
    assert re.search(f"Example:\n *ingot {command}", ingot(command, "--help").stdout)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "no command given"),
        (["complie", MODEL], "did you mean 'compile'?"),
        (["compile", MODEL], "--output is required"),
        (["compile", MODEL, "--ouput", "out"], "did you mean '--output'?"),
        (["compile", MODEL, "-o", "out", "--name", "../net"], "is not a file name"),
        (["compile", MODEL, "-o", "out", "--target", "genric"], "did you mean 'generic'?"),
        (["compile", MODEL, "-o", "out", "--disable-pass", "layuot"], "did you mean 'layout'?"),
        (["opt", MODEL, "another"], "unexpected argument 'another'"),
        (["opt", MODEL, "--shape", "image=1x8xW"], "write it like 1x3x224x224"),
        (["opt", MODEL, "--shape", "1x8x8"], "is not of the form NAME=VALUE"),
        (["opt", MODEL, "--dim", "n=1", "--dim", "n=2"], "'n' is given twice"),
        (["opt", MODEL, "--dump-constants=maybe"], "neither on nor off"),
        (["verify", MODEL, "--tolerance", "nan"], "is not a number"),
    ],
)
def test_a_wrong_command_line(arguments, message, tmp_path):
    done = ingot(*arguments, status=2, cwd=tmp_path)
    assert done.stderr.startswith("error: ")
    assert message in done.stderr
    assert not done.stdout
    assert not list(tmp_path.iterdir())


def test_all_problems_are_listed_and_nothing_is_written(tmp_path):
    nodes = [make_node(op, ["x"], [op], f"the {op}", domain="com.acme") for op in ("Foo", "Bar")]
    save_model(tmp_path / "odd.onnx", nodes, {"x": [1]}, {"Foo": [1], "Bar": [1]})
    lines = ingot("compile", "odd.onnx", "-o", "out", status=1, cwd=tmp_path).stderr.splitlines()
    assert lines[0] == "error: odd.onnx: 2 problems"
    assert [line.split("'")[1] for line in lines if line.startswith("  node")] == [
        "the Foo",
        "the Bar",
    ]
    assert not (tmp_path / "out").exists()


def test_a_missing_file_is_named_once():
    assert ingot("opt", "absent.onnx", status=1).stderr.count("absent.onnx") == 1


def test_colour_is_for_terminals_only():
    assert "\x1b" not in ingot("opt", "absent.onnx", status=1).stderr
    for no_color, coloured in (("", True), ("1", False)):
        ours, theirs = pty.openpty()
        env = os.environ | {"TERM": "xterm", "NO_COLOR": no_color}
        subprocess.run([INGOT, "opt", "absent.onnx"], stderr=theirs, env=env, timeout=60)
        assert (b"\x1b" in os.read(ours, 4096)) == coloured
        os.close(ours)
        os.close(theirs)


def test_a_full_standard_output_is_an_error():
    with open("/dev/full", "w") as full:
        done = subprocess.run([INGOT, "ops"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert "cannot write to standard output" in done.stderr


@pytest.mark.parametrize(
    "flags",
    [["--shape", "x=0=2x5"], ["--shape=x=0=[2, 5]"], ["--dim", "batch=2", "--dim", "width=5"]],
)
def test_shapes(symbolic, flags):
    assert "f32[2, 5]" in ingot("opt", *flags, symbolic).stdout


def test_notes_go_to_standard_error_unless_quiet(symbolic):
    assert ingot("opt", symbolic, "--dim", "width=5").stderr.startswith("note: ")
    assert not ingot("opt", symbolic, "--dim", "width=5", "-q").stderr
    assert ingot("opt", symbolic, "--dim", "width=5", "--quiet=Off").stderr


def test_frozen_inputs_and_shapes_from_samples(symbolic, tmp_path):
    np.save(tmp_path / "x.npy", np.ones((2, 2), np.float32))
    np.save(tmp_path / "gain.npy", np.array(3.0))
    for gain in ("3", "gain.npy"):
        done = ingot("run", symbolic, "x=0=x.npy", "--const", f"gain={gain}", cwd=tmp_path)
        assert done.stdout == "y: f32[2, 2] = [3, 3, 3, 3]\n"


def test_a_misspelt_input_name_is_refused(negate, tmp_path):
    np.save(tmp_path / "x.npy", np.ones((2, 3), np.float32))
    assert "no input 'xx'" in ingot("run", negate, "xx=x.npy", status=1, cwd=tmp_path).stderr


@pytest.mark.parametrize("dtype", ["<f4", ">f4", "<f8", ">f8", "<f2", ">i8", "u1"])
@pytest.mark.parametrize("order", "CF")
def test_npy_variants(negate, dtype, order, tmp_path):
    x = np.array([[1, 2, 3], [4, 5, 6]], dtype, order=order)
    np.testing.assert_array_equal(evaluate(negate, [x], tmp_path)[0], [[-1, -2, -3], [-4, -5, -6]])


@pytest.mark.parametrize(
    ("sample", "cut", "message"),
    [
        (np.ones((3, 2)), None, "it has the shape [2, 3], but the sample has [3, 2]"),
        (np.ones((2, 3), complex), None, "is not a plain number type"),
        (np.ones((2, 3)), -1, "47 bytes of data"),
        (np.ones((2, 3)), 20, "truncated"),
        (np.ones((2, 3)), 0, "neither a .npy file nor"),
    ],
)
def test_wrong_samples(negate, sample, cut, message, tmp_path):
    file = tmp_path / "x.npy"
    np.save(file, sample)
    file.write_bytes(file.read_bytes()[:cut])
    assert message in ingot("run", negate, file, status=1).stderr


def test_dumps(tmp_path):
    passes = [line.split()[0] for line in ingot("passes").stdout.splitlines()]
    passes.remove("fold")
    ingot("compile", MODEL, "-o", tmp_path, "--dump-ir", tmp_path / "ir", "--disable-pass", "fold")
    dumps = sorted((tmp_path / "ir").iterdir())
    assert [f.name for f in dumps] == [f"{k:02}-{p}.ir" for k, p in enumerate(["import", *passes])]
    assert "--dump-constants" in ingot("compile", dumps[0], "-o", tmp_path, status=1).stderr


@pytest.mark.parametrize(("value", "whole"), [("", True), ("=YES", True), ("=0", False)])
def test_dump_constants(value, whole):
    assert ("elided" not in ingot("opt", MODEL, f"--dump-constants{value}").stdout) == whole


def test_ir_compiles_as_its_model_does(tmp_path):
    ingot("opt", MODEL, "-o", tmp_path / "model.ir")
    for source, folder in ((MODEL, "a"), (tmp_path / "model.ir", "b")):
        done = ingot("compile", source, "-o", tmp_path / folder, "-q")
        assert done.stdout + done.stderr == ""
    assert code_of(tmp_path / "a/model.cpp") == code_of(tmp_path / "b/model.cpp")


def test_summary(tmp_path):
    lines = ingot("compile", MODEL, "-o", tmp_path, "--target", "GENERIC").stdout.splitlines()
    summary = dict(line.split(maxsplit=1) for line in lines)
    assert summary["target"] == "generic"
    assert summary["MACs"] == f"{64 * 64 + 64 * 10:,}"
    assert summary["wrote"] == f"{tmp_path}/model.h, {tmp_path}/model.cpp"
    arena = summary["arena"].split()[0].replace(",", "")
    assert f"#define MODEL_ARENA_BYTES {arena}" in (tmp_path / "model.h").read_text()


def test_make_reads_the_depfile(tmp_path):
    model = tmp_path / "my $model #1.onnx"
    model.write_bytes(MODEL.read_bytes())
    os.utime(model, (1, 1))
    ingot("compile", model, "-o", "out", "--name", "net", "--depfile", "net.d", cwd=tmp_path)
    (tmp_path / "Makefile").write_text("out/net.cpp:\n\tfalse\ninclude net.d\n")
    run(tool("make", "make"), "-q", "out/net.cpp", cwd=tmp_path)
    os.utime(model, (2**32, 2**32))
    run("make", "-q", "out/net.cpp", status=1, cwd=tmp_path)


def test_lists():
    assert "Conv " in ingot("ops").stdout
    assert "bias_add " in ingot("ops", "--core").stdout
    assert "-mavx2" in ingot("targets").stdout
