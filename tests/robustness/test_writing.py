"""Whatever stops a compile, the earlier files stay as they were, with nothing beside them."""

import os
import signal
import subprocess
import time

import pytest

from tests.support import DIGITS, INGOT, ingot, run, tool


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def compiling(model, folder):
    return ["compile", DIGITS / model, "-o", folder, "--name=net", "--weights=blob"]


@pytest.fixture
def again(tmp_path):
    """Arguments that would change each of the files that an earlier compile has left."""
    ingot(*compiling("model_int8.onnx", tmp_path / "out"))
    before = contents(tmp_path / "out")
    assert len(before) == 3
    yield compiling("model.onnx", tmp_path / "out")
    assert contents(tmp_path / "out") == before


@pytest.mark.parametrize("room", [0, 4096, 22_000])
def test_no_room_for_one_of_the_files(again, room):
    done = run(tool("prlimit", "util-linux"), f"--fsize={room}", INGOT, *again, status=1)
    assert "cannot write" in done.stderr and "make room there" in done.stderr


def test_a_full_disk_under_the_last_file(again):
    assert "No space left on device" in ingot(*again, "--report=/dev/full", status=1).stderr


def test_an_unwritable_folder(again, tmp_path):
    (tmp_path / "locked").mkdir(0o555)
    # Root may write anywhere, unless it gives that up.
    plain = (
        [tool("setpriv", "util-linux"), "--bounding-set=-dac_override"] if os.getuid() == 0 else []
    )
    done = run(*plain, INGOT, *again, "--report", tmp_path / "locked/report.json", status=1)
    assert "report.json': Permission denied\n  choose a path" in done.stderr


@pytest.mark.parametrize(
    ("report", "message"),
    [
        ("new/" + "long" * 99, "File name too long"),  # Only the last rename fails.
        ("net.h/report.json", "Not a directory"),
        ("../out/net.h", "two outputs are both"),
        (".", "it is a folder"),
    ],
)
def test_a_bad_place_for_the_last_file(again, report, message, tmp_path):
    assert message in ingot(*again, "--report", f"{tmp_path}/out/{report}", status=1).stderr


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt(again, interrupt, tmp_path):
    os.mkfifo(tmp_path / "pipe")  # Nobody reads it, so ingot waits with its other files written.
    with subprocess.Popen(
        [INGOT, *again, "--report", tmp_path / "pipe"],
        preexec_fn=lambda: signal.signal(interrupt, signal.SIG_DFL),
    ) as process:
        while len(list((tmp_path / "out").iterdir())) < 6 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(interrupt)
        assert process.wait(60) == -interrupt


def test_a_broken_model(again, tmp_path):
    (tmp_path / "cut.onnx").write_bytes((DIGITS / "model.onnx").read_bytes()[:999])
    assert "truncated" in ingot("compile", tmp_path / "cut.onnx", *again[2:], status=1).stderr


def test_a_redirected_stream_is_written_and_not_replaced(tmp_path):
    with (tmp_path / "log").open("w+") as log:
        command = [INGOT, "inspect", DIGITS / "model.onnx", "-q", "--report=/proc/self/fd/1"]
        subprocess.run(command, stdout=log, check=True)
        assert '"arena_bytes"' in log.read()
