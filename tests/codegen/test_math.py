"""The vectorized scalar functions, element by element against double precision."""

import ctypes
import math

import numpy as np
import pytest

from tests.codegen.graphs import Graph
from tests.support import ingot, run

erf, erfc = np.vectorize(math.erf), np.vectorize(math.erfc)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


# Each with the relative and the absolute error that docs/reference/float-accuracy.md states.
FUNCTIONS = {
    "exp": (np.exp, 5e-7, 3e-38),
    "log": (np.log, 5e-7, 0),
    "tanh": (np.tanh, 5e-7, 1e-38),
    "erf": (erf, 5e-7, 1e-38),
    "sigmoid": (sigmoid, 5e-7, 3e-38),
    "silu": (lambda x: x * sigmoid(x), 5e-7, 1e-35),
    "softplus": (lambda x: np.logaddexp(x, 0), 1e-6, 3e-38),
    "gelu": (lambda x: x / 2 * erfc(-x / math.sqrt(2)), 5e-7, 1.5e-6),
    "relu": (lambda x: np.maximum(x, 0), 0, 0),
    "sign": (np.sign, 0, 0),
    "round": (np.rint, 0, 0),
}


@pytest.mark.parametrize("target", ["host", "generic"])
def test_functions_are_accurate_everywhere(target, tmp_path):
    magnitudes = np.r_[np.geomspace(1e-44, 3e38, 4001), np.linspace(0, 100, 20001), 0.5, 2.5]
    x = np.r_[magnitudes, -magnitudes, np.inf, np.nan].astype("f4")
    g = Graph(0)
    value = g.input(x.size)
    g.outputs = [g.op(name, value) for name in FUNCTIONS]
    ingot("compile", g.save(tmp_path / "net.ir"), "-o", tmp_path, "--target", target)
    run("c++", "-O2", "-march=native", "-shared", "-fPIC", "net.cpp", "-o", "net.so", cwd=tmp_path)
    results = [np.empty_like(x) for _ in FUNCTIONS]
    pointers = [ctypes.c_void_p(array.ctypes.data) for array in (x, *results)]
    assert ctypes.CDLL(tmp_path / "net.so").net_run(None, *pointers) == 0
    for got, (name, (function, relative, absolute)) in zip(results, FUNCTIONS.items(), strict=True):
        with np.errstate(all="ignore"):
            want = function(x.astype("f8")).astype("f4")
        np.testing.assert_allclose(got, want, relative, absolute, err_msg=name)
