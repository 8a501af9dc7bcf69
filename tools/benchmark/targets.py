"""Compares the targets for other machines with what each should be judged by.

variants  each variant of x86-64 against that machine's own build, in time
wasm      wasm32 under node against 128-bit native code, in time
riscv     rv64gcv against scalar code, in instructions under QEMU
arm       each variant of aarch64-any against its own build, in instructions under QEMU
tiles     the MACs a cycle of Arm's dense tiles, by llvm-mca
"""

import argparse
import ctypes
import functools
import json
import re
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from tools.benchmark.case import Case, add_models_argument, folders_of
from tools.benchmark.compiled import address, pages
from tools.benchmark.timing import Call, interleaved
from tools.paths import INGOT


def output_of(*command: object, input: str = "") -> str:
    return subprocess.check_output(list(map(str, command)), text=True, input=input)


def library_for(case: Case, target: str, folder: Path) -> tuple[ctypes.CDLL, np.ndarray]:
    folder = folder / case.name / target
    how = "--name=net", "--winograd=off", "--weights=incbin", f"--report={folder}/net.json"
    output_of(
        INGOT, "compile", case.model, "-q", "-o", folder, "--target", target, *how, *case.flags
    )
    flags = output_of(INGOT, "targets", "--flags", target).split()
    output_of(
        "c++",
        "-std=c++17",
        "-O2",
        *flags,
        "-shared",
        "-fPIC",
        folder / "net.cpp",
        "-o",
        folder / "net.so",
    )
    return ctypes.CDLL(str(folder / "net.so")), pages(
        json.loads((folder / "net.json").read_text())["arena_bytes"]
    )


def variants(cases: list[Case], folder: Path) -> None:
    machines = ["generic", "x86-64-v3", "x86-64-v3+vnni", "x86-64-v4"]
    with ThreadPoolExecutor(2) as pool:
        built = {
            (case, target): pool.submit(library_for, case, target, folder)
            for case in cases
            for target in ["x86-64", *machines]
        }
    print("time of the variant / time of its own build, and that time:", *machines)
    for case in cases:
        tensors = [*case.inputs.values(), *map(np.empty_like, case.expected.values())]
        shared, shared_arena = built[case, "x86-64"].result()
        calls: list[Call] = []
        for kernels, target in enumerate(machines, 1):
            own, arena = built[case, target].result()
            if not own.net_supported():
                continue
            context = ctypes.byref(ctypes.c_int(kernels))
            calls.append(
                functools.partial(
                    shared.net_run, address(shared_arena), context, *map(address, tensors)
                )
            )
            calls.append(functools.partial(own.net_run, address(arena), *map(address, tensors)))
        times = interleaved(calls)
        print(
            f"{case.name:26}",
            *(
                f"{a / b:6.2f} {b * 1e6:8.0f} us"
                for a, b in zip(times[::2], times[1::2], strict=True)
            ),
            flush=True,
        )


def microseconds(case: Case, *flags: str) -> float:
    table = output_of(INGOT, "bench", case.model, "-q", *flags, *case.flags)
    return float(re.findall(r"total\s+[\d,]+\s+([\d.]+)", table)[0])


def wasm(cases: list[Case], _: Path) -> None:
    print("wasm32, generic for x86-64-v2, and their ratio")
    for case in cases:
        web = microseconds(case, "--target=wasm32")
        native = microseconds(case, "--target=generic", "--cxx-flags=-march=x86-64-v2")
        print(f"{case.name:26} {web:8.0f} us {native:8.0f} us {web / native:6.2f}", flush=True)


def instructions(case: Case, folder: Path, emulator: str, *flags: str) -> int:
    """Of one call: QEMU logs each block's instructions once, and each time that it runs."""
    log = folder / "trace"
    runner = f"--runner={emulator} -d in_asm,exec,nochain -D '{log}'"
    output_of(INGOT, "verify", case.model, "-q", "--samples=1", runner, *flags, *case.flags)
    sizes: Counter[int] = Counter()
    total, block = 0, None
    with log.open() as lines:
        for line in lines:
            if line.startswith("Trace"):
                total += (
                    sizes[int(line.split("/")[1], 16)]
                    if "ingot" in line or "net_run" in line or "mem" in line
                    else 0
                )
            elif line.startswith("IN:"):
                block = None
            elif line.startswith("0x"):
                if block is None:
                    block = int(line.split(":")[0], 16)
                    sizes[block] = 0
                sizes[block] += 1
    return total


def riscv(cases: list[Case], folder: Path) -> None:
    print("instructions: rv64gcv at VLEN 128 and 256, scalar, and their ratio")
    for case in cases:
        qemu = "qemu-riscv64 -cpu rv64,v=true,vext_spec=v1.0"
        short, long = (
            instructions(case, folder, f"{qemu},vlen={bits}", "--target=rv64gcv")
            for bits in (128, 256)
        )
        # In packing 1, `generic` has tiles that were made for scalars.
        clang = "--cxx=clang++-19 --target=riscv64-linux-gnu -march=rv64gc -static -fuse-ld=lld"
        scalar = instructions(case, folder, qemu, "--target=generic", "--packing=1", clang)
        print(
            f"{case.name:26} {short:12,} {long:12,} {scalar:12,} {scalar / short:6.2f}", flush=True
        )


def arm(cases: list[Case], folder: Path) -> None:
    processors = {"aarch64": "cortex-a53", "aarch64+dotprod": "neoverse-n1", "aarch64+i8mm": "max"}
    print("instructions of the variant / those of its own build, and those:", *processors)
    for case in cases:
        row = []
        for target, processor in processors.items():
            shared, own = (
                instructions(
                    case,
                    folder,
                    f"qemu-aarch64 -cpu {processor}",
                    "--target",
                    name,
                    "--winograd=off",
                )
                for name in ("aarch64-any", target)
            )
            row.append(f"{shared / own:6.2f} {own:12,}")
        print(f"{case.name:26}", *row, flush=True)


MACS = {"smmla": 32, "sdot": 16, "smlal": 4, "vmlal": 4, "fmla": 4, "vmla.f32": 4}
CORES = {
    "armv7-neon": ("arm-linux-gnueabihf", ["cortex-a57"]),
    "aarch64": ("aarch64-linux-gnu", ["cortex-a57", "neoverse-v2"]),
    "aarch64+dotprod": ("aarch64-linux-gnu", ["neoverse-n2", "neoverse-v1", "neoverse-v2"]),
    "aarch64+i8mm": ("aarch64-linux-gnu", ["neoverse-n2", "neoverse-v1", "neoverse-v2"]),
}


def macs_in(loop: str) -> int:
    return sum(macs * loop.count(f"\t{name}") for name, macs in MACS.items())


def tiles(cases: list[Case], folder: Path) -> None:
    print("MACs a cycle in the innermost loop with the most products")
    for case in cases:
        for target, (triple, cores) in CORES.items():
            how = "--name=net", "--winograd=off", "--weights=blob", "--target", target
            output_of(INGOT, "compile", case.model, "-q", "-o", folder, *how, *case.flags)
            flags = output_of(INGOT, "targets", "--flags", target).split()
            text = output_of(
                f"{triple}-g++", "-std=c++17", "-O2", *flags, "-S", "-o-", folder / "net.cpp"
            )
            loops = re.findall(
                r"^(\.L\d+):\n((?:\t[a-z].*\n)*?)\tb\.?[a-z]{2}\t\1\n",
                re.sub(r"(?m)^(//|@|#|\t\.).*\n", "", text),
                re.M,
            )
            loop = max((body for _, body in loops if "qrdmulh" not in body), key=macs_in)
            for core in cores:
                report = output_of(
                    "llvm-mca-19",
                    f"-mtriple={triple}",
                    f"-mcpu={core}",
                    "-iterations=1000",
                    input=loop,
                )
                cycles = int(re.findall(r"Total Cycles:\s+(\d+)", report)[0]) / 1000
                print(
                    f"{case.name:26} {target:16} {core:12} {macs_in(loop) / cycles:6.1f}",
                    flush=True,
                )


def main() -> None:
    comparisons = {each.__name__: each for each in (variants, wasm, riscv, arm, tiles)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("comparison", choices=comparisons)
    add_models_argument(parser)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        comparisons[options.comparison](list(map(Case, folders_of(options.models))), Path(folder))


if __name__ == "__main__":
    main()
