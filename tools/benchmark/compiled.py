"""A model with open sizes and state, compiled, built and called on arrays."""

import ctypes
import json
import mmap
import subprocess
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tools.benchmark.native import build_library
from tools.paths import INGOT

# It knows the context's layout, so that Python need not.
SHIM = """
#include "hosted/thread_pool.h"
#include "net.cpp"
extern "C" net_context* make_context(const void* weights, [[maybe_unused]] void* state) {
  auto* context = new net_context();
  context->weights = weights;
#ifdef NET_STATE_BYTES
  context->state = state;
  net_reset(context);
#endif
#if THREADS > 1
  context->parallel_for = ingot::ThreadPool::parallelFor;
  context->pool = new ingot::ThreadPool(THREADS);
#endif
  return context;
}
#if IS_OPEN
extern "C" net_dims* dims_of(net_context* context) { return &context->dims; }
#endif
#ifndef NET_STATE_BYTES
#define NET_STATE_BYTES 0
#endif
extern "C" size_t state_bytes() { return NET_STATE_BYTES; }
"""


def pages(size: int) -> np.ndarray:
    """Aligned bytes, which are resident only once they are used."""
    return np.frombuffer(mmap.mmap(-1, size + 1, mmap.MAP_PRIVATE), np.uint8)


def address(x: np.ndarray) -> ctypes.c_void_p:
    return ctypes.c_void_p(x.ctypes.data)


def build(model: Path, folder: Path, flags: Sequence[str], threads: int = 1) -> Path:
    options = [
        "--name=net",
        "--weights=blob",
        f"--threads={threads}",
        f"--report={folder}/net.json",
    ]
    subprocess.run([INGOT, "compile", model, "-q", "-o", folder, *options, *flags], check=True)
    is_open = int(any(".." in flag for flag in flags))
    (folder / "shim.cpp").write_text(SHIM)
    build_library(
        folder / "shim.cpp",
        folder / "net.so",
        ["-march=native", f"-DTHREADS={threads}", f"-DIS_OPEN={is_open}"],
    )
    return folder


class Compiled:
    def __init__(self, folder: Path) -> None:
        report = json.loads((folder / "net.json").read_text())
        self.library = ctypes.CDLL(str(folder / "net.so"))
        self.library.make_context.restype = ctypes.c_void_p
        self.library.state_bytes.restype = ctypes.c_size_t
        self.weights = np.memmap(folder / "net.weights", mode="r")
        self.arena, self.state = pages(report["arena_bytes"]), pages(self.library.state_bytes())
        self.context = ctypes.c_void_p(
            self.library.make_context(address(self.weights), address(self.state))
        )
        self.names = [dimension["name"] for dimension in report.get("dimensions", [])]
        if self.names:
            self.library.dims_of.restype = ctypes.POINTER(ctypes.c_int64)
            self.dims = self.library.dims_of(self.context)

    def __call__(self, *buffers: np.ndarray, **dims: int) -> None:
        """Takes the inputs, the outputs and the counts."""
        for name, size in dims.items():
            if name in self.names:
                self.dims[self.names.index(name)] = size
        if status := self.library.net_run(
            address(self.arena), self.context, *map(address, buffers)
        ):
            raise RuntimeError(f"the generated code returned {status}")
