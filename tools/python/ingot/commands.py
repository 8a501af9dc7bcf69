"""The program's commands as functions."""

import json
import os
import pathlib
import tempfile
from collections.abc import Mapping
from typing import Any

import numpy as np

from .program import Option, Path, run

Report = dict[str, Any]
Samples = Path | np.ndarray | Mapping[str, np.ndarray]


def reported(command: str, model: Path, options: Mapping[str, Option]) -> Report:
    with tempfile.TemporaryDirectory() as folder:
        report = pathlib.Path(str(options.get("report") or f"{folder}/report.json"))
        run(command, model, {**options, "report": report})
        return dict(json.loads(report.read_bytes()))


def compile(model: Path, output: Path, **options: Option) -> Report:
    """Writes the generated files into the folder `output`, and gives the report."""
    return reported("compile", model, {"output": output, **options})


def inspect(model: Path, **options: Option) -> Report:
    """Gives the report: sizes, inputs, outputs, and each layer's cost."""
    return reported("inspect", model, options)


def as_file(samples: Samples | None, stem: str) -> Path | None:
    if samples is None or isinstance(samples, str | os.PathLike):
        return samples
    if isinstance(samples, Mapping):
        arrays: dict[str, Any] = dict(samples)
        np.savez(stem + ".npz", **arrays)
        return stem + ".npz"
    np.save(stem + ".npy", samples)
    return stem + ".npy"


def quantize(
    model: Path,
    data: Samples,
    output: Path,
    *,
    test: Samples | None = None,
    labels: Path | np.ndarray | None = None,
    **options: Option,
) -> str:
    """Writes the quantized model, and gives the table of each layer's error."""
    with tempfile.TemporaryDirectory() as folder:
        given = {"data": data, "test": test, "labels": labels}
        files = {name: as_file(samples, f"{folder}/{name}") for name, samples in given.items()}
        return run("quantize", model, {"output": output, **files, **options})
