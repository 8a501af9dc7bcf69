"""Runs clang-tidy on the files given, skipping those that passed before with the same content.

A source is checked as build/compile_commands.json builds it: with its flags, and in its batch.
Any header of runtime/ stands for the whole runtime, which is checked once for each instruction
set. Passes are remembered in $XDG_CACHE_HOME/ingot/tidy, under a key that does not depend on where
the checkout is.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ingot/tidy"

ARM = "--target=arm-none-eabi -isystem /usr/lib/arm-none-eabi/include -mfloat-abi=hard -O2"
INSTRUCTION_SETS = {
    "portable": "",
    "avx2": "--target=x86_64-linux-gnu -mavx2 -mfma -DINGOT_PLAN=avx2 -DINGOT_LANES=8",
    "avx512": "--target=x86_64-linux-gnu -march=x86-64-v4 -mavx512vnni -mavx512bf16 "
    "-DINGOT_PLAN=avx512 -DINGOT_LANES=16",
    "neon": "--target=aarch64-linux-gnu -DINGOT_PLAN=neon",
    "i8mm": "--target=aarch64-linux-gnu -march=armv8.2-a+dotprod+i8mm -DINGOT_PLAN=neon",
    "armv7": "--target=arm-linux-gnueabihf -march=armv7-a -mfpu=neon -DINGOT_PLAN=armv7",
    "sse2": "--target=x86_64-linux-gnu -DINGOT_PLAN=builtin -DINGOT_SHARED_LANES=16",
    "wasm": "--target=wasm32-wasi -nostdinc++ -msimd128 -DINGOT_PLAN=builtin",
    "rvv": "--target=riscv64-linux-gnu -march=rv64gcv -DINGOT_PLAN=rvv -DINGOT_LANES=8",
    "dsp": f"{ARM} -mcpu=cortex-m4 -DINGOT_PLAN=dsp -DINGOT_LANES=1",
    "helium": f"{ARM} -mcpu=cortex-m55 -DINGOT_PLAN=helium",
}
# Clang 19 finds a deprecated call inside libstdc++ 12, whichever compiler made the build.
QUIET = "-Wno-deprecated-declarations"
IGNORED = ("-DNDEBUG", "-Winvalid-pch", QUIET)
BUILT_ELSEWHERE = {
    "tests/hand_off/nnapi_stand_in.cpp": shlex.quote(f"-I{ROOT / 'tests/hand_off'}"),
    "tools/benchmark/native.cpp": shlex.quote(f"-I{ROOT / 'runtime'}"),
    "tools/lib/boards/board.cpp": f"{ARM} -mcpu=cortex-m4",
    "tools/lib/boards/cortex_m.cpp": f"{ARM} -mcpu=cortex-m4 -DBOARD_MHZ=25",
    "tools/lib/boards/serial_link.cpp": f"{ARM} -mcpu=cortex-m4",
    "tools/lib/boards/riscv.cpp": "--target=riscv32-unknown-elf "
    "-isystem /usr/lib/picolibc/riscv64-unknown-elf/include",
}


@dataclass
class Unit:
    name: str
    source: Path
    flags: list[str]


def meaningful_flags(command: str) -> list[str]:
    """Those that bear on what the code means, so that all kinds of build share their results."""
    words, flags = iter(shlex.split(command)), []
    for word in words:
        if word == "-isystem":
            flags += [word, next(words)]
        elif word.startswith("-std="):
            flags += [QUIET, word]
        elif word.startswith(("-I", "-D", "-W", "-m", "--target=")) and word not in IGNORED:
            flags.append(word)
    return flags


def source_units(files: list[Path]) -> list[Unit]:
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    commands = {Path(entry["file"]).resolve(): entry["command"] for entry in entries}
    for name, flags in BUILT_ELSEWHERE.items():
        commands[ROOT / name] = f"-std=c++17 -Wall -Wextra {flags}"
    batch_of = {source: source for source in commands}
    for batch in (source for source in commands if source.parent.name == "Unity"):
        members = re.findall(r'#include "(.*)"', batch.read_text())
        batch_of |= {Path(member).resolve(): batch for member in members}
    for file in files:
        if file not in batch_of:
            print(f"{file.relative_to(ROOT)} is not part of this build, so it is not checked")
    return [
        Unit(str(batch.relative_to(ROOT)), batch, meaningful_flags(commands[batch]))
        for batch in sorted({batch_of[file] for file in files if file in batch_of})
    ]


def runtime_units() -> list[Unit]:
    """The headers in the folders of runtime/isa come in through those that select among them,
    and those of runtime/hosted through the benchmark."""
    runtime = ROOT / "runtime"
    headers = sorted(
        h
        for h in runtime.rglob("*.h")
        if h.parent.parent != runtime / "isa" and h.parent.name not in ("hosted", "adapters")
    )
    source = BUILD / "whole_runtime.cpp"
    source.write_text("".join(f'#include "{header}"\n' for header in headers))
    return [
        Unit(f"runtime ({name})", source, ["-std=c++17", "-Wall", "-Wextra", *flags.split()])
        for name, flags in INSTRUCTION_SETS.items()
    ]


def check(unit: Unit, settings: bytes) -> bool:
    # Unlike plain preprocessing, this keeps the comments and macros that some checks read.
    expand = ["clang++-19", "-E", "-frewrite-includes", *unit.flags, str(unit.source)]
    expanded = subprocess.run(expand, capture_output=True)
    content = b"\0".join([settings, " ".join(unit.flags).encode(), expanded.stdout])
    stamp = CACHE / hashlib.sha256(content.replace(bytes(ROOT), b"")).hexdigest()
    if expanded.returncode == 0 and stamp.exists():
        return True
    tidy = ["clang-tidy-19", "--quiet", str(unit.source), "--", *unit.flags]
    done = subprocess.run(tidy, capture_output=True, text=True)
    if done.returncode != 0:
        print(f"{unit.name}:\n{done.stdout or done.stderr}", flush=True)
        return False
    stamp.touch()
    return True


def main() -> int:
    files = [Path(argument).resolve() for argument in sys.argv[1:]]
    units = source_units([file for file in files if file.suffix == ".cpp"])
    if any(file.is_relative_to(ROOT / "runtime") for file in files):
        units += runtime_units()
    version = subprocess.check_output(["clang-tidy-19", "--version"]).splitlines()[0]
    settings = version + (ROOT / ".clang-tidy").read_bytes()
    CACHE.mkdir(parents=True, exist_ok=True)
    jobs = int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or os.cpu_count() or 1)
    with ThreadPoolExecutor(jobs) as pool:
        passed = list(pool.map(lambda unit: check(unit, settings), units))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
