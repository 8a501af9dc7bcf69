"""Building native code, and what it says of this machine."""

import ctypes
import os
import platform
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from tools.benchmark.timing import seconds
from tools.paths import ROOT

ROUNDS = 200_000


def cpu_name() -> str:
    """A virtual machine may give no more than the brand, so the family and model follow."""
    text = Path("/proc/cpuinfo").read_text()
    fields = dict(re.findall(r"^(.+?)\s*: (.*)$", text, re.MULTILINE))
    keys = [key for key in ("cpu family", "model", "CPU implementer", "CPU part") if key in fields]
    details = ", ".join(f"{key.split()[-1]} {fields[key]}" for key in keys)
    return f"{fields.get('model name', platform.machine())} ({details})"


def build_library(source: Path, library: Path, flags: Sequence[str]) -> ctypes.CDLL:
    common = ["-std=c++17", "-O2", "-shared", "-fPIC", "-pthread", f"-I{ROOT / 'runtime'}"]
    common.append(f"-Wa,-I{source.parent}")  # For included weights.
    compiler = os.environ.get("CXX", "g++")
    subprocess.run([compiler, *common, *flags, source, "-o", library], check=True)
    return ctypes.CDLL(str(library))


class Native:
    """native.cpp, built with these flags of the instruction set."""

    def __init__(self, folder: Path, flags: Sequence[str] = ()) -> None:
        self.flags = flags
        source = Path(__file__).with_name("native.cpp")
        self.library = build_library(source, folder / "native.so", flags)
        self.library.pool_context.restype = ctypes.c_void_p

    def count(self, function: str) -> int:
        call = getattr(self.library, function)
        call.restype = ctypes.c_longlong
        return int(call(ROUNDS))

    def multiply_adds(self, numbers: str) -> int:
        """Runs the loop for float, int8 or bf16, and gives how many it did."""
        return self.count(f"multiply_adds_{numbers}")

    def gigahertz(self) -> float:
        least = min(seconds(lambda: self.count("count_cycles"), 1) for _ in range(100))
        return self.count("count_cycles") / least / 1e9
