"""Generated code for Windows, under Wine, and built for macOS and for MSVC's dialect."""

import os
from pathlib import Path

import pytest

from tests.codegen import test_kernels as floats
from tests.codegen.graphs import Graph
from tests.support import DIGITS, ROOT, ingot, run, shared, tool
from tests.targets.machines import WARNINGS
from tests.targets.test_integer_kernels import TILES, case

pytestmark = pytest.mark.slow

MINGW = ("x86_64-w64-mingw32-g++-posix", "g++-mingw-w64-x86-64-posix")


@pytest.fixture(scope="session")
def wine(tmp_path_factory):
    environment = {
        **os.environ,
        "WINEPREFIX": str(tmp_path_factory.mktemp("wine")),
        "WINEDEBUG": "-all",
    }
    environment["WINEDLLOVERRIDES"] = "mscoree,mshtml,winemenubuilder.exe="
    yield {"env": environment}
    run("wineserver", "-k", env=environment, status=None)


def test_mingw_builds_what_wine_runs(wine, tmp_path):
    how = "--cxx", tool(*MINGW), "--runner", tool("wine", "wine")
    for model, flags in [
        (case(tmp_path, TILES, 50), "--target=x86-64-v3 --weights=incbin"),
        (shared("models/kws_f32"), "--target=x86-64 --weights=blob --threads=2"),
        (shared("models/kws_int8"), "--target=x86-64 --cxx-flags=-DNET_KERNELS_AT_MOST=1"),
    ]:
        ingot("verify", model, *how, f"--cxx-flags=-static {WARNINGS}", *flags.split(), **wine)


def test_what_ingot_itself_needs_of_a_system_compiles_for_windows(tmp_path):
    """Debian has no LLVM for mingw, so this takes that for Linux without its mark."""
    llvm = Path(run(tool("llvm-config-19", "llvm-19"), "--includedir").stdout.strip())
    config = "llvm/Config/llvm-config.h"
    (tmp_path / config).parent.mkdir(parents=True)
    (tmp_path / config).write_text((llvm / config).read_text() + "#undef LLVM_ON_UNIX\n")
    sources = [f"tools/lib/harness/{x}.cpp" for x in ("child", "serial_port", "process", "windows")]
    flags = ["-std=c++20", "-Wall", "-Werror", "-Wno-sign-compare", "-fsyntax-only", "-I."]
    flags += ["-isystem", tmp_path, "-isystem", llvm]
    run(tool(*MINGW), *flags, "compiler/support/files.cpp", *sources, cwd=ROOT)


# No SDK may be copied here. These are the C library's declarations that generated code needs.
FUNCTIONS = "fabs sqrt floor ceil rint nearbyint round trunc exp expm1 log log1p"
FUNCTIONS += " sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf erfc"
HEADERS = {
    "string.h": "void* memcpy(void*, const void*, size_t);"
    "void* memmove(void*, const void*, size_t);"
    "void* memset(void*, int, size_t); int memcmp(const void*, const void*, size_t);",
    "math.h": '\n#define INFINITY __builtin_inff()\n#define NAN __builtin_nanf("")\n'
    + "".join(f"double {f}(double); float {f}f(float);" for f in FUNCTIONS.split())
    + "".join(
        f"double {f}(double, double); float {f}f(float, float);"
        for f in ("pow", "fmod", "copysign", "atan2")
    ),
    "stdlib.h": "void* malloc(size_t); void free(void*);",
    "malloc.h": "void* _aligned_malloc(size_t, size_t); void _aligned_free(void*);",
    "setjmp.h": "typedef char jmp_buf[256];",
    "sys/sysctl.h": "int sysctlbyname(const char*, void*, size_t*, void*, size_t);",
}


def with_headers(folder):
    (folder / "sdk/sys").mkdir(parents=True)
    for name, text in HEADERS.items():
        (folder / "sdk" / name).write_text(
            f'#pragma once\n#include <stddef.h>\nextern "C" {{{text}}}\n'
        )
    return folder / "sdk"


@pytest.mark.parametrize(
    ("target", "triple"),
    [("aarch64-any", "arm64-apple-macos11"), ("x86-64", "x86_64-apple-macos11")],
)
def test_clang_builds_for_macos(target, triple, tmp_path):
    ingot(
        "compile",
        DIGITS / "model_int8.onnx",
        "-o",
        tmp_path,
        "--name=net",
        "--target",
        target,
        "--weights=incbin",
    )
    flags = (
        f"--target={triple}",
        "-std=c++17",
        "-O2",
        "-nostdlibinc",
        "-isystem",
        with_headers(tmp_path),
    )
    run(tool("clang++-19", "clang-19"), *flags, *WARNINGS.split(), "-c", "net.cpp", cwd=tmp_path)
    symbols = run(tool("llvm-nm-19", "llvm-19"), "-m", tmp_path / "net.o").stdout
    assert (
        "(__TEXT,__const) private external _net_weights" in symbols
        and "external _net_run" in symbols
    )
    assert (tmp_path / "net.cpp.bin").read_bytes() in (tmp_path / "net.o").read_bytes()


@pytest.mark.parametrize(
    ("target", "flag"), [("generic", "/O2"), ("x86-64-v3", "/arch:AVX2"), ("x86-64", "/Od")]
)
def test_the_code_keeps_to_msvcs_dialect(target, flag, tmp_path):
    g = Graph(3)
    g.outputs += [make(g) for make in floats.CASES if make is not floats.large_conv]
    strict = [
        "/std:c++17",
        "/permissive-",
        "/W4",
        "/WX",
        "/Zs",
        flag,
        "/imsvc",
        with_headers(tmp_path),
    ]
    strict += [
        "-Wgnu",
        "-Wpedantic",
        "-Wmicrosoft",
        "-Wno-overlength-strings",
        "-DINGOT_NO_ASSEMBLY",
    ]
    for model in (g.save(tmp_path / "graph.ir"), case(tmp_path, TILES, 51) / "model.onnx"):
        ingot("compile", model, "-o", tmp_path, "--name=net", "--target", target)
        run(tool("clang-cl-19", "clang-tools-19"), *strict, "net.cpp", cwd=tmp_path)
