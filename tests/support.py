"""What the Python tests share: running ingot, finding tools and models, making small models."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

ROOT = Path(__file__).resolve().parent.parent
INGOT = Path(os.environ.get("INGOT", ROOT / "build/bin/ingot")).absolute()
SHARED = Path(os.environ.get("INGOT_SHARED", ROOT.parent / "shared")).absolute()
DIGITS = ROOT / "models/digits"
KNOCKS = ROOT / "models/knocks"
# For `verify`, where the optimizer is not what is tested. The build takes a third of the time.
UNOPTIMIZED = "--cxx-flags=-O0"
SANITIZED = UNOPTIMIZED + " -fsanitize=address,undefined -fno-sanitize-recover=all"


def run(*command, status=0, timeout=600, **options):
    """Runs a program and gives its CompletedProcess. With `status` None, any exit will do."""
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, timeout=timeout, **options)
    assert status is None or done.returncode == status, (
        f"{' '.join(words)} exited {done.returncode}\n{done.stdout[-3000:]}{done.stderr[-3000:]}"
    )
    return done


def ingot(*arguments, **options):
    return run(INGOT, *arguments, **options)


def report_of(model, folder, *flags):
    ingot("compile", model, "-o", folder, "--report", folder / "report.json", *flags)
    return json.loads((folder / "report.json").read_text())


def cannot_run(reason):
    """Skips the test, or fails it in CI."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def tool(name, package):
    """The path of a program."""
    return shutil.which(name) or cannot_run(f"{name} is missing: install {package}")


def shared(path):
    """A file or folder of the collection of models."""
    if not SHARED.is_dir():
        cannot_run(f"no collection of models at {SHARED}: set INGOT_SHARED")
    assert (SHARED / path).exists(), f"{SHARED} has no {path}"
    return SHARED / path


def code_of(source):
    """A generated source without its comments, and without what names the model's file."""
    return re.sub(
        r"\A/\*(?s:.*?)\*/|^ *//.*\n|^.*HEADER_ID.*\n", "", source.read_text(), flags=re.M
    )


def about(folder):
    file = folder / "about.json"
    return json.loads(file.read_text()) if file.exists() else {}


def numbered(folder, prefix):
    """The files prefix_0.*, prefix_1.* and so on, in order."""
    return sorted(folder.glob(f"{prefix}_*.*"), key=lambda file: int(file.stem.split("_")[-1]))


def read_tensor(file):
    return np.load(file) if file.suffix == ".npy" else numpy_helper.to_array(onnx.load_tensor(file))


def evaluate(model, inputs, scratch, *flags):
    """The outputs of `ingot run`. An input is an array or a file."""
    files = []
    for k, x in enumerate(inputs):
        files.append(x if isinstance(x, Path) else scratch / f"input_{k}.npy")
        if not isinstance(x, Path):
            np.save(files[-1], x)
    shutil.rmtree(scratch / "outputs", ignore_errors=True)
    ingot("run", model, *files, "-o", scratch / "outputs", *flags)
    return [np.load(file) for file in numbered(scratch / "outputs", "output")]


def assert_close(results, expected, tolerance=1e-4):
    """As `ingot verify` judges: by the share of each output's largest finite magnitude."""
    assert expected, "nothing to compare"
    for k, (got, want) in enumerate(zip(results, expected, strict=True)):
        assert (got.shape, got.dtype) == (want.shape, want.dtype), f"output {k}"
        if want.dtype.kind != "f":
            np.testing.assert_array_equal(got, want, err_msg=f"output {k}")
            continue
        largest = float(np.abs(want[np.isfinite(want)]).max(initial=0))
        np.testing.assert_allclose(got, want, 0, tolerance * largest, err_msg=f"output {k}")


def save_model(path, nodes, inputs, outputs, constants=None, opset=18):
    """Writes a model. `inputs` and `outputs` map names to float32 shapes, `constants` to arrays."""

    def declared(shapes):
        return [helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, s) for n, s in shapes]

    initializers = [numpy_helper.from_array(x, name) for name, x in (constants or {}).items()]
    graph = helper.make_graph(
        nodes, "test", declared(inputs.items()), declared(outputs.items()), initializers
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)
    onnx.save(model, path)
    return path
