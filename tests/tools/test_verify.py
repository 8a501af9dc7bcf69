"""`verify` and `bench`, which build and run generated code."""

import os
import shutil

import numpy as np
import pytest

from tests.support import DIGITS, ingot, read_tensor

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


def test_bench_lists_each_layer():
    header, *layers, total = ingot("bench", MODEL).stdout.splitlines()
    assert "time (us)" in header
    assert len(layers) == 3
    assert "4,096" in layers[0]
    assert total.split()[:2] == ["total", "4,736"]
    assert sum(float(line.split("%")[0].split()[-1]) for line in layers) == pytest.approx(
        100, abs=1
    )
