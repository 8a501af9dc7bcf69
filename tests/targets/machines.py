"""The targets, and the tools that each one's tests need."""

import os
from pathlib import Path

from tests.support import ROOT, ingot, tool

ARM = [("arm-none-eabi-gcc", "gcc-arm-none-eabi"), ("qemu-system-arm", "qemu-system-arm")]
AARCH64 = [("aarch64-linux-gnu-g++", "g++-aarch64-linux-gnu"), ("qemu-aarch64", "qemu-user")]
RISCV = [
    ("riscv64-unknown-elf-gcc", "gcc-riscv64-unknown-elf"),
    ("qemu-system-riscv32", "qemu-system-misc"),
]
CLANG = [("clang++-19", "clang-19"), ("ld.lld-19", "lld-19")]
TOOLS = {
    "host": [],
    "generic": [],
    "aarch64": AARCH64,
    "aarch64+dotprod": AARCH64,
    "cortex-m0plus": ARM,
    "cortex-m4": ARM,
    "cortex-m7": ARM,
    "cortex-m33": ARM,
    "cortex-m55": ARM,
    "rv32imc": RISCV,
    "aarch64+i8mm": AARCH64,
    "armv7-neon": [
        ("arm-linux-gnueabihf-g++", "g++-arm-linux-gnueabihf"),
        ("qemu-arm", "qemu-user"),
    ],
    "wasm32": [*CLANG, ("node", "nodejs")],
    "rv64gcv": [*CLANG, ("qemu-riscv64", "qemu-user")],
    "cortex-m3": ARM,
    "cortex-m85": ARM,
}
# Their kernels are another target's.
TWINS = ("cortex-m3", "cortex-m7", "cortex-m33", "cortex-m85")
# Debian's GCC builds no code for them.
ONLY_CLANG = ("wasm32", "rv64gcv")

WARNINGS = "-Wall -Wextra -Wpedantic -Wconversion -Wdouble-promotion -Wshadow -Werror"
OLD = Path(os.environ.get("INGOT_OLD_COMPILERS", ROOT / ".compilers")) / "bin"
FROM_CONDA = "micromamba, and run tools/setup.sh test"
COMPILERS = {
    "clang": ("clang++-19", "clang-19"),
    "clang-8": (OLD / "clang++", FROM_CONDA),
    "gcc-7": (OLD / "x86_64-conda_cos6-linux-gnu-g++", FROM_CONDA),
}
CLANG_TARGETS = {
    "aarch64": "--target=aarch64-linux-gnu",
    "armv7": "--target=arm-linux-gnueabihf",
    "cortex": "--target=arm-none-eabi -isystem /usr/lib/arm-none-eabi/include",
    "rv32": "--target=riscv32-unknown-elf -isystem /usr/lib/picolibc/riscv64-unknown-elf/include",
}


def built_by(compiler, target):
    """The flags of `verify` for a compiler. Its own choice is Debian's GCC for the target."""
    if compiler == "gcc" or target in ONLY_CLANG:
        return []
    flags = [text for prefix, text in CLANG_TARGETS.items() if target.startswith(prefix)]
    if compiler == "gcc-7":
        flags.append("-Wl,--no-as-needed -lrt")  # Where its C library has the harness's clock.
    return ["--cxx", " ".join([f"'{tool(*COMPILERS[compiler])}'", *flags])]


def on_target(command, model, target, *flags, **options):
    for name, package in TOOLS.get(target, []):
        tool(name, package)
    return ingot(command, model, "--target", target, *flags, **options)


def figures(done):
    """The lines such as "flash bytes  41,200" that `verify` prints for a board."""
    pairs = (line.rpartition("  ") for line in (done.stdout + done.stderr).splitlines())
    numbers = ((name.strip(), value.replace(",", "")) for name, _, value in pairs)
    return {name: int(value) for name, value in numbers if value.isdigit()}
