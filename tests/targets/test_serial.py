"""`verify` and `bench` on a board at the end of a serial line. QEMU stands in for the board."""

import os
import re
import select
import subprocess
import threading
import tty
from contextlib import contextmanager

import pytest

from tests.support import DIGITS, ROOT, ingot, run, tool
from tests.targets.machines import ARM, WARNINGS

MODEL = DIGITS / "model_int8.onnx", "--target=cortex-m4"
CPU = ["-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-O2", *WARNINGS.split()]


def firmware(folder, *flags):
    for program in ARM:
        tool(*program)
    ingot("verify", *MODEL, "--emit-harness", folder)
    run(
        "arm-none-eabi-g++",
        *CPU,
        *flags,
        "-std=c++17",
        "-fno-exceptions",
        "-c",
        *folder.glob("*.cpp"),
        cwd=folder,
    )
    board = DIGITS / "firmware"
    sources = board / "startup.c", ROOT / "tests/targets/uart.c", *folder.glob("*.o")
    link = "-nostartfiles", "-T", board / "link.ld", "-lm", "-o", folder / "firmware.elf"
    run("arm-none-eabi-gcc", *CPU, *flags, f"-I{folder}", *sources, *link)
    return folder / "firmware.elf"


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    return firmware(tmp_path_factory.mktemp("firmware"), "-DINGOT_OWN_CYCLES")


@contextmanager
def board(image):
    """Gives its pseudo-terminal, and a function that resets it."""
    flags = ["-M", "mps2-an386", "-display", "none", "-nic", "none"]
    flags += ["-monitor", "stdio", "-serial", "pty", "-kernel"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(
        ["qemu-system-arm", *flags, image], text=True, bufsize=1, **pipes
    ) as qemu:
        try:
            port = next(m[0] for line in qemu.stdout if (m := re.search(r"/dev/pts/\d+", line)))
            yield port, lambda: qemu.stdin.write("system_reset\n")
        finally:
            qemu.kill()


@contextmanager
def line_to(port, pass_on):
    """Another pseudo-terminal. pass_on(count, byte) gives what arrives of each byte."""
    near, given = os.openpty()
    far = os.open(port, os.O_RDWR | os.O_NOCTTY)
    tty.setraw(far)
    tty.setraw(given)
    stop = threading.Event()

    def relay():
        count = 0
        while not stop.is_set():
            for end in select.select([near, far], [], [], 0.05)[0]:
                for byte in os.read(end, 512):
                    count += 1
                    os.write(far if end == near else near, pass_on(count, byte))

    thread = threading.Thread(target=relay)
    thread.start()
    try:
        yield os.ttyname(given)
    finally:
        stop.set()
        thread.join()
        for file in (near, given, far):
            os.close(file)


def test_one_firmware_serves_verify_and_bench(image):
    with board(image) as (port, _):
        assert re.search(
            r"\d+ layers +ok", ingot("verify", *MODEL, "--serial", port, "--layers").stdout
        )
        said = ingot("bench", *MODEL, "--serial", port).stdout
        assert re.search(r"cycles.*\n(.*\n)+ +total +[\d,]+ +[1-9]", said)
        other = ingot("verify", DIGITS, "--target=cortex-m4", "--serial", port, status=1)
        assert "holds another model" in other.stderr
        ingot("verify", *MODEL, "--serial", port)


def test_dropped_and_damaged_bytes_and_a_reset_are_survived(image):
    with board(image) as (port, reset):

        def pass_on(count, byte):
            if count == 1500:
                reset()
            return b"" if count % 701 == 0 else bytes([byte ^ (count % 997 == 0)])

        with line_to(port, pass_on) as line:
            said = ingot("verify", *MODEL, "--serial", line, "--samples=8").stdout
    assert re.search(r"board resets +1\n", said)
    assert re.search(r"questions repeated +[1-9]", said)


def test_a_board_that_falls_silent_times_out(image):
    with (
        board(image) as (port, _),
        line_to(port, lambda count, byte: bytes([byte] * (count < 300))) as line,
    ):
        said = ingot("verify", *MODEL, "--serial", line, "--timeout=3", status=1).stderr
    assert "has not answered for 3 seconds" in said


def test_a_counter_that_stands_still_is_named(tmp_path):
    with board(firmware(tmp_path)) as (port, _):
        assert "INGOT_OWN_CYCLES" in ingot("bench", *MODEL, "--serial", port, status=1).stderr


def test_a_file_is_no_port(tmp_path):
    (tmp_path / "notes").write_text("kept")
    assert (
        "no serial port" in ingot("verify", *MODEL, "--serial", tmp_path / "notes", status=1).stderr
    )
    assert (tmp_path / "notes").read_text() == "kept"
