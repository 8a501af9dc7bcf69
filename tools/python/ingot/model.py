"""Generated code, built as a shared library and called on arrays."""

import ctypes
import tempfile
import threading
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from .commands import Report, compile
from .program import Error, Option, Path

FAULTS = {1: "an index is out of range", 2: "a size is out of range, or does not fit the others"}
# Floats that NumPy lacks are their bit patterns, and an integer of under 8 bits takes a byte.
TYPES = {"bool": "?", "bf16": "u2", "f16": "f2", "f32": "f4", "f64": "f8", "i4": "i1", "i2": "i1"}
TYPES |= {f"{sign}{8 * size}": f"{sign}{size}" for sign in "iu" for size in (1, 2, 4, 8)}


def converted(about: Report, given: np.ndarray, dtype: np.dtype) -> np.ndarray:
    name = about["name"]
    if "f" in about["type"] and dtype.kind == "u" and given.dtype != dtype:
        raise Error(f"input '{name}' is {about['type']}, so give its bit patterns as {dtype}")
    with np.errstate(invalid="ignore"):
        array = given.astype(dtype, copy=False)
    if dtype.kind != "f" and not np.array_equal(array, given):
        raise Error(f"input '{name}' is {dtype}, which cannot hold these values")
    return array


class Model:
    """One instance, with its own state. `report` is what `inspect` gives."""

    def __init__(self, library: ctypes.CDLL, report: Report) -> None:
        self.report = report
        self._code, self._lock = library, threading.Lock()
        self._code.flat_tensor.restype = ctypes.c_void_p
        self._inputs = [x for x in report["inputs"] if "state_offset" not in x]
        self._tensors = self._inputs + report["outputs"]
        self.reset()

    def reset(self, seed: int = 0) -> None:
        """Starts any state anew, and seeds any random numbers."""
        with self._lock:
            self._code.flat_reset(ctypes.c_uint64(seed))

    def __call__(self, *inputs: ArrayLike, **named: ArrayLike) -> dict[str, np.ndarray]:
        """Takes the inputs in their order or by name, and gives the outputs by name."""
        names = [x["name"] for x in self._inputs]
        if sorted(named) != sorted(names[len(inputs) :]) or len(inputs) > len(names):
            raise Error(f"the model takes the inputs {names}")
        ordered = [*inputs, *(named[name] for name in names[len(inputs) :])]
        with self._lock:
            return self._run([np.asarray(x) for x in ordered])

    def _run(self, inputs: list[np.ndarray]) -> dict[str, np.ndarray]:
        self._set_dimensions(
            {
                text: size
                for about, x in zip(self._inputs, inputs, strict=True)
                for text, size in zip(about.get("sizes", []), x.shape, strict=False)
            }
        )
        # Before the run, which moves on the sizes of a state that grows.
        views = [self._view(index) for index in range(len(self._tensors))]
        for about, view, x in zip(self._inputs, views, inputs, strict=False):
            if x.shape != view.shape:
                raise Error(
                    f"input '{about['name']}' must have the shape {view.shape}, not {x.shape}"
                )
            view[...] = converted(about, x, view.dtype)
        if status := self._code.flat_run():
            raise Error(FAULTS.get(status, f"the model gave status {status}"))
        outputs = zip(self.report["outputs"], views[len(inputs) :], strict=True)
        return {about["name"]: view.copy() for about, view in outputs}

    def _set_dimensions(self, sizes: Mapping[str, int]) -> None:
        for index, dimension in enumerate(self.report["dimensions"]):
            name, least, most = dimension["symbol"], dimension["min"], dimension["max"]
            if dimension["grows"]:
                continue
            if not least <= sizes.get(name, -1) <= most:
                raise Error(
                    f"'{name}' must be from {least} to {most}, not {sizes.get(name, 'missing')}"
                )
            self._code.flat_set_dimension(index, sizes[name])

    def _view(self, index: int) -> np.ndarray:
        about = self._tensors[index]
        shape = [self._code.flat_size(index, axis) for axis in range(len(about["shape"]))]
        if not all(0 <= size <= most for size, most in zip(shape, about["shape"], strict=True)):
            raise Error(FAULTS[2])
        memory = (ctypes.c_char * about["bytes"]).from_address(self._code.flat_tensor(index))
        return np.ndarray(shape, TYPES.get(about["type"], "u1"), memoryview(memory))


def load(model: Path, **options: Option) -> Model:
    """Compiles the model for this machine, and builds it with $CXX or else c++."""
    with tempfile.TemporaryDirectory() as folder:
        report = compile(
            model, folder, **{"weights": "incbin", **options, "name": "net", "package": "shared"}
        )
        return Model(ctypes.CDLL(f"{folder}/net.so"), report)
