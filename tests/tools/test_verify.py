"""`verify` and `bench`, which build and run generated code."""

import os
import re
import select
import shutil
import signal
import subprocess

import numpy as np
import pytest

from tests.onnx.texts import save
from tests.support import DIGITS, INGOT, ingot, read_tensor
from tests.targets.machines import figures, on_target

MODEL = DIGITS / "model.onnx"


@pytest.fixture
def off_by_a_little(tmp_path):
    """The digits model, with one expected score moved by 0.01."""
    folder = shutil.copytree(DIGITS, tmp_path / "a $(folder); 'x'")
    file = folder / "test_data_set_0/output_0.pb"
    scores = read_tensor(file).copy()
    scores[0, 7] += 0.01
    np.save(file.with_suffix(".npy"), scores)
    file.unlink()
    return folder


def test_against_test_data_leaving_nothing_behind(tmp_path):
    done = ingot("verify", DIGITS, env=os.environ | {"TMPDIR": str(tmp_path)})
    assert "test_data_set_0" in done.stdout
    assert not list(tmp_path.iterdir())


def test_against_the_reference_evaluator():
    done = ingot("verify", MODEL, "--target", "generic", "--samples", "3", "--seed", "5")
    assert "seed 7" in done.stdout
    assert "verified on generic: 3 samples" in done.stdout


def test_a_difference_is_located(off_by_a_little):
    done = ingot("verify", off_by_a_little, "--keep", off_by_a_little / "build", status=1)
    assert "output 'scores' differs" in done.stderr
    assert "at [0, 7]" in done.stderr
    assert (off_by_a_little / "build/net.cpp").exists()


def test_tolerances(off_by_a_little):
    (off_by_a_little / "about.json").write_text('{"tolerance": 0.02}')
    assert "allowed 0.02" in ingot("verify", off_by_a_little).stdout
    ingot("verify", off_by_a_little, "--tolerance", "1e-3", status=1)


def test_a_missing_compiler():
    done = ingot("verify", MODEL, status=1, env=os.environ | {"CXX": "no-such-c++"})
    assert "cannot find the program 'no-such-c++'" in done.stderr
    assert "g++" in done.stderr


def test_a_failed_build_shows_the_compilers_words():
    done = ingot("verify", MODEL, "--cxx-flags=-include no_such_header.h", status=1)
    assert "building the generated code failed" in done.stderr
    assert "no_such_header.h" in done.stderr


def test_a_folder_without_data(tmp_path):
    assert "no test_data_set_0" in ingot("verify", tmp_path, status=1).stderr


def test_a_model_whose_only_input_is_frozen_is_not_verified(tmp_path):
    save("g (int64[1] size) => (float[N] y) { y = ConstantOfShape(size) }", tmp_path)
    (tmp_path / "test_data_set_0").mkdir()
    np.save(tmp_path / "test_data_set_0/input_0.npy", [2])
    np.save(tmp_path / "test_data_set_0/output_0.npy", np.float32([0, 0]))
    done = ingot("verify", tmp_path, status=1)
    assert "nothing is left to run" in done.stderr and "verified" not in done.stdout


def test_state_counts_once_under_softfp_in_a_kept_folder(tmp_path):
    text = "g (float[1] x, float[1000] h) => (float[1000] next) { next = Add(x, h) }"
    flags = ["--state=next=h", "--cxx-flags=-mfloat-abi=softfp", "--keep", tmp_path]
    for io in ["args", "arena"]:
        cost = figures(on_target("verify", save(text, tmp_path), "cortex-m4", *flags, "--io", io))
        assert cost["RAM bytes"] - cost["stack bytes"] == 4000 + 4000 + 4  # State, its next, x.


@pytest.mark.parametrize("interrupt", [signal.SIGTERM, signal.SIGINT])
def test_an_interrupt_ends_the_compiler_and_its_children(interrupt, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "scratch").mkdir()
    compiler = "sh -c '(echo begun; sleep 600) > pipe & wait'"
    with subprocess.Popen(
        [INGOT, "verify", MODEL, "--cxx", compiler],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path / "scratch")},
        preexec_fn=lambda: signal.signal(interrupt, signal.SIG_DFL),
    ) as process:
        with (tmp_path / "pipe").open() as pipe:
            assert pipe.readline() == "begun\n"
            process.send_signal(interrupt)
            assert select.select([pipe], [], [], 60)[0], "something still holds the pipe open"
        assert process.wait(60) == -interrupt
    assert not list((tmp_path / "scratch").iterdir())


def test_bench_lists_each_layer():
    header, *layers, total = ingot("bench", MODEL).stdout.splitlines()
    assert "time (us)" in header
    assert len(layers) == 3
    assert "4,096" in layers[0]
    assert total.split()[:2] == ["total", "4,736"]
    assert sum(float(line.split("%")[0].split()[-1]) for line in layers) == pytest.approx(
        100, abs=1
    )


def test_the_kept_folder_loses_no_file(tmp_path):
    names = ["input.bin", "output.bin", "stdout"]
    for name in names:
        (tmp_path / name).write_text("mine")
    on_target("verify", DIGITS, "cortex-m4", "--keep", tmp_path)
    assert {(tmp_path / name).read_text() for name in names} == {"mine"}


def test_rounded_products_excuse_no_wrong_class(tmp_path):
    weights = ", ".join(str(k * 37 % 101 / 50) for k in range(64 * 64))
    text = f"""g (float[64, 64] x) => (y, best) <float[64, 64] w = {{{weights}}}> {{
        y = MatMul(x, w)  best = ArgMax(x) }}"""
    how = "--target=x86-64-v4", "--precision=bf16", "--cxx-flags=-DINGOT_PORTABLE -mno-avx"
    table = ingot("verify", save(text, tmp_path), *how).stdout
    assert re.search(r" y .*allowed 0.03 ", table) and re.search(r" best .*allowed 0 ", table)
