"""This build against what each release wrote and offered.

docs/reference/compatibility.md has the promises.
While a version is unreleased, `python -m tests.compatibility.record` renews its samples.
"""

import ctypes
import json
import re
import struct
import tarfile
import zlib

import numpy as np
import onnx
import pytest

from tests.compatibility.interface import (
    HERE,
    compile_linked,
    compile_variants,
    current_interface,
    report_of,
)
from tests.support import DIGITS, INGOT, assert_close, evaluate, ingot, numbered, run, tool

RELEASES = sorted(file.parent for file in HERE.glob("*/interface.txt"))
INCLUDE = INGOT.parent.parent / "include/ingot"
RENEW = "If this version is unreleased, run: python -m tests.compatibility.record"


def compiled_samples():
    for release in RELEASES:
        with tarfile.open(release / "generated.tar.xz") as archive:
            folders = [name.split("/")[:2] for name in archive.getnames() if name.endswith(".cpp")]
        yield from (pytest.param(release, *f, id="-".join([release.name, *f])) for f in folders)


each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
each_compiled = pytest.mark.parametrize(("release", "model", "target"), list(compiled_samples()))


def unpack(release, folder):
    with tarfile.open(release / "generated.tar.xz") as archive:
        for entry in archive:
            (folder / entry.name).parent.mkdir(parents=True, exist_ok=True)
            (folder / entry.name).write_bytes(archive.extractfile(entry).read())
    return folder


def tensors(folder, kind):
    return [np.load(file) for file in numbered(folder, kind)]


def aligned(data):
    memory = np.zeros(len(data) + 64, np.uint8)
    view = memory[-memory.ctypes.data % 64 :][: len(data)]
    view[:] = np.frombuffer(data, np.uint8)
    return view


def check_results(code, blob, sample):
    """Builds the linked model in `code`, and runs it with `blob` on the tensors in `sample`."""
    flags = ["-std=c++17", "-shared", "-fPIC", "-DINGOT_PORTABLE", f"-I{INCLUDE}"]
    run(tool("g++", "g++"), *flags, code / "net.cpp", "-o", code / "net.so")
    library, weights = ctypes.CDLL(code / "net.so"), aligned(blob.read_bytes())
    assert library.net_check_weights(weights.ctypes, ctypes.c_size_t(weights.size)) == 0
    arena = aligned(bytes(int(re.search(r"ARENA_BYTES (\d+)", (code / "net.h").read_text())[1])))
    context, expected = np.array([weights.ctypes.data], np.uintp), tensors(sample, "output")
    results = [np.zeros_like(y) for y in expected]
    arguments = [arena, context, *tensors(sample, "input"), *results]
    assert library.net_run(*(x.ctypes for x in arguments)) == 0
    assert_close(results, expected)


def test_there_are_samples():
    assert RELEASES


@each_release
def test_commands_options_and_headers_remain(release, tmp_path):
    promised = (release / "interface.txt").read_text().splitlines()
    assert set(promised) - set(current_interface(tmp_path)) == set(), RENEW


def test_exit_statuses(tmp_path):
    ingot("compile", DIGITS / "model.onnx", "-o", tmp_path, status=0)
    ingot("compile", tmp_path / "model.h", "-o", tmp_path, status=1)
    ingot("compile", DIGITS / "model.onnx", "-o", tmp_path, "--ram-limit", "1", status=1)
    ingot("verify", DIGITS, "--tolerance", "0", "--cxx-flags=-O0", "--target", "generic", status=1)
    ingot("compile", DIGITS / "model.onnx", status=2)


@pytest.mark.parametrize(
    "ir", sorted(HERE.glob("*/*.ir")), ids=lambda ir: f"{ir.parent.name}-{ir.stem}"
)
def test_ir_text_means_the_same(ir, tmp_path):
    sample = unpack(ir.parent, tmp_path) / ir.stem
    ingot("opt", ir, "-o", tmp_path / "again.ir")
    for text in [ir, tmp_path / "again.ir"]:
        results = evaluate(text, numbered(sample, "input"), tmp_path)
        assert_close(results, tensors(sample, "output"), 1e-6)
    ingot("compile", ir, "-o", tmp_path, "--name", "net")


@each_release
def test_a_target_file_is_read_whole(release):
    read = ingot("ops", "--target", release / "target.yaml").stdout
    for line in (release / "target.txt").read_text().splitlines():
        assert " ".join(line.split()) in " ".join(read.split())


def fields_of(item, path=""):
    if isinstance(item, dict):
        return {f for key, value in item.items() for f in fields_of(value, f"{path}.{key}")}
    if isinstance(item, list):
        return {f"{path}[]"}.union(*(fields_of(value, f"{path}[]") for value in item))
    return {f"{path}: {'text' if isinstance(item, str) else 'number'}"}


@each_release
def test_the_report_keeps_its_fields(release, tmp_path):
    stored = json.loads((release / "report.json").read_text())
    fresh = json.loads(report_of(release / "int8.ir", tmp_path))
    assert fields_of(stored) - fields_of(fresh) == set()
    assert all(fresh[key] == stored[key] for key in ["version", "name", "target"])
    assert stored["inputs"][0].items() <= fresh["inputs"][0].items()


@each_compiled
def test_new_code_accepts_a_stored_blob(release, model, target, tmp_path):
    blob = unpack(release, tmp_path) / model / target / "net.weights"
    flags = ["--match-weights", blob]
    done = compile_linked(release / f"{model}.ir", target, tmp_path / "new", *flags, status=None)
    assert done.returncode == 0, f"{done.stderr}{RENEW}"
    fresh = (tmp_path / "new/net.weights").read_bytes()
    assert fresh == blob.read_bytes(), f"Stored blobs are accepted and then misread. {RENEW}"
    if target == "generic":
        check_results(tmp_path / "new", blob, tmp_path / f"{model}-lowered")


@each_compiled
def test_stored_code_links_this_runtime_or_says_that_it_cannot(release, model, target, tmp_path):
    """If this fails, raise the version in codegen/write/embed_runtime.cmake, or see the top."""
    code = unpack(release, tmp_path) / model / target
    pattern = r"INGOT_RUNTIME_VERSION(?: !=)? (\d+)"
    files = [code / "net.cpp", INCLUDE / "ingot_runtime_version.h"]
    if len({re.search(pattern, file.read_text())[1] for file in files}) == 1:
        check_results(code, code / "net.weights", tmp_path / f"{model}-lowered")
    else:
        assert "another version" in run("g++", "-E", f"-I{INCLUDE}", files[0], status=1).stderr


def each_stored(pattern):
    files = sorted(HERE.glob(f"*/{pattern}"))
    return pytest.mark.parametrize(
        "file", files, ids=lambda file: f"{file.parent.name}-{file.name}"
    )


@each_stored("*.weights")
def test_code_for_many_processors_accepts_a_stored_blob(file, tmp_path):
    model, target = file.stem.split(".")
    fresh = compile_variants(file.parent / f"{model}.ir", target, tmp_path, "--match-weights", file)
    assert fresh == file.read_bytes(), RENEW


@each_stored("choices.json")
def test_stored_choices_are_followed(file, tmp_path):
    flags = ["--target=generic", "--choices", file, "--report", tmp_path / "report.json"]
    ingot("inspect", file.parent / "float.ir", *flags)
    chosen = {layer.get("kernel") for layer in json.loads(file.read_text())["layers"]} - {None}
    used = {
        layer["kernel"] for layer in json.loads((tmp_path / "report.json").read_text())["layers"]
    }
    assert chosen and chosen <= used, RENEW


@each_stored("quantized.onnx")
def test_a_stored_record_of_errors_reaches_the_page(file, tmp_path):
    metadata = {entry.key: entry.value for entry in onnx.load(file).metadata_props}
    layers = json.loads(metadata["ingot.quantization"])["layers"]
    ingot("inspect", file, "--dim=length=8", "--html", tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text().count('"activation_bits"') == len(layers)


def test_newer_formats_are_refused(tmp_path):
    release = RELEASES[0]
    ir, target, blob = tmp_path / "new.ir", tmp_path / "new.yaml", tmp_path / "new.weights"

    def refusal(*arguments):
        return ingot("compile", *arguments, "-o", tmp_path / "out", status=1).stderr

    ir.write_text("ingot_ir 99\nunheard of")
    assert re.search("version 99.*newer ingot", refusal(ir), re.S)
    target.write_text("version: 99\nbase: generic\n")
    assert re.search("version.* 99", refusal(release / "float.ir", "--target", target))
    stored = (unpack(release, tmp_path) / "float/generic/net.weights").read_bytes()
    flags = ["--target", "generic", "--weights", "blob", "--match-weights", blob]
    for offset, field in [(8, "format"), (12, "packing")]:
        data = stored[:offset] + struct.pack("<I", 99) + stored[offset + 4 : -4]
        blob.write_bytes(data + struct.pack("<I", zlib.crc32(data)))
        message = refusal(release / "float.ir", *flags)
        assert re.search(f"{field} version 99.*newer ingot", message, re.S)
    assert not (tmp_path / "out").exists()
