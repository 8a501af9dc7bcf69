"""The targets, and the tools that each one's tests need."""

from tests.support import ingot, tool

ARM = [("arm-none-eabi-gcc", "gcc-arm-none-eabi"), ("qemu-system-arm", "qemu-system-arm")]
AARCH64 = [("aarch64-linux-gnu-g++", "g++-aarch64-linux-gnu"), ("qemu-aarch64", "qemu-user")]
RISCV = [
    ("riscv64-unknown-elf-gcc", "gcc-riscv64-unknown-elf"),
    ("qemu-system-riscv32", "qemu-system-misc"),
]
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
}

WARNINGS = "-Wall -Wextra -Wpedantic -Wconversion -Wdouble-promotion -Werror"
CLANG_FOR_ARM = "clang++-19 --target=arm-none-eabi -isystem /usr/lib/arm-none-eabi/include"


def on_target(command, model, target, *flags, **options):
    for name, package in TOOLS.get(target, []):
        tool(name, package)
    return ingot(command, model, "--target", target, *flags, **options)


def figures(done):
    """The lines such as "flash bytes  41,200" that `verify` prints for a board."""
    pairs = (line.rpartition("  ") for line in (done.stdout + done.stderr).splitlines())
    numbers = ((name.strip(), value.replace(",", "")) for name, _, value in pairs)
    return {name: int(value) for name, value in numbers if value.isdigit()}
