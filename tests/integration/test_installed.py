"""Installing ingot, and using it from Make, CMake and Arduino."""

import json
import os
import re
import shutil

import numpy as np
import onnx
import pytest

from tests.compatibility.interface import commands, options_of
from tests.integration.projects import (
    BUILD_TREE,
    build,
    dense_model,
    numbers,
    run_firmware,
    run_sketch,
)
from tests.support import DIGITS, ROOT, run, tool


def test_every_command_works(project, prefix):
    sample = "test_data_set_0/input_0.pb"
    arguments = {"compile": ["model.onnx", "-o", "out"], "run": ["model.onnx", sample]}
    arguments |= {"verify": ["."], "bench": [".", "--target", "cortex-m4"]}
    arguments |= {"inspect": ["model.onnx", "--html", "a page.html"], "opt": ["model.onnx"]}
    for name in commands():
        assert run("ingot", name, *arguments.pop(name, [])).stdout
    assert not arguments


def test_nothing_installed_knows_the_checkout(prefix):
    files = [file for file in prefix.rglob("*") if file.is_file()]
    assert not any(file.is_symlink() for file in files)
    # An assertion's message names its source, which the program does not open.
    place = re.compile(re.escape(bytes(ROOT)) + rb"(?!/[\w/]+\.(cpp|h)\0)")
    assert [file for file in files if place.search(file.read_bytes())] == []


def test_a_clone_has_all_that_the_build_reads(tmp_path):
    """tools/clean_root.sh builds one in full."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    run(tool("git", "git"), "clone", "--depth=1", ROOT.as_uri(), tmp_path / "my clone")
    run("cmake", "-S", tmp_path / "my clone", "-B", tmp_path / "build", "-G", "Ninja")
    run("ninja", "-C", tmp_path / "build", "-n", "ingot")
    inputs = run("ninja", "-C", tmp_path / "build", "-t", "commands", "ingot").stdout
    assert "my clone/tools/main.cpp" in inputs
    assert f"{ROOT}/" not in inputs


def test_the_man_page(prefix):
    page = run(tool("man", "man-db"), "--warnings", "-l", prefix / "share/man/man1/ingot.1")
    assert page.stderr == ""
    options = {name for command in commands() for name, _ in options_of(command)}
    assert {name for name in options if name not in page.stdout} <= {"-h", "--help"}


def complete_in_bash(share, line):
    script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _ingot; echo ${COMPREPLY[*]}'
    return run(
        "bash", "-c", script, share / "bash-completion/completions/ingot", *line.split(" ")
    ).stdout


def complete_in_fish(share, line):
    script = "source $argv[1]; complete -C $argv[2] | cut -f1"
    definitions = share / "fish/vendor_completions.d/ingot.fish"
    return run(tool("fish", "fish"), "--no-config", "-c", script, definitions, line).stdout


# Zsh completes only in its line editor, so this types into one, and prints what was offered.
ZSH_TYPIST = r"""
zmodload zsh/zpty
export DEFINITIONS=$1
zpty editor zsh -f
zpty -w editor 'fpath=($DEFINITIONS $fpath); autoload compinit; compinit -uD
  compadd() {
    if (( ${@[(I)-[ODA]]} )); then builtin compadd "$@"; return; fi
    local -a found; builtin compadd -O found "$@"; print -l -- "" "offered "$^found
  }
  finish() { print fin"ished"; exit }; comppostfuncs=(finish)'
zpty -wn editor "$2"$'\t'
zpty -r editor screen '*finished*'
print -r -- $screen
"""


def complete_in_zsh(share, line):
    arguments = [ZSH_TYPIST, "zsh", share / "zsh/site-functions", line]
    screen = run(tool("zsh", "zsh"), "-fc", *arguments, timeout=120).stdout
    return " ".join(re.findall(r"^offered (\S+)", screen, re.M))


@pytest.mark.parametrize("complete", [complete_in_bash, complete_in_zsh, complete_in_fish])
def test_completion(project, prefix, complete):
    for line, words in {
        "ingot ins": {"inspect"},
        "ingot compile --ram": {"--ram-limit"},
        "ingot verify --target cortex-m5": {"cortex-m55"},
        "ingot compile --weights ": {"source", "incbin", "blob"},
    }.items():
        assert set(complete(prefix / "share", line).split()) == words


def test_the_debian_package(tmp_path):
    tool("dpkg-shlibdeps", "dpkg-dev"), tool("file", "file")
    fast = "CPACK_DEBIAN_COMPRESSION_TYPE=zstd"
    run("cpack", "--config", BUILD_TREE / "CPackConfig.cmake", "-B", tmp_path, "-D", fast)
    (package,) = tmp_path.glob("ingot_*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends").stdout
    assert all(name in depends for name in ["libc6", "libonnx1", "libprotobuf"])
    assert "-dev" not in depends
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    run(tmp_path / "root/usr/bin/ingot", "inspect", DIGITS / "model.onnx")
    assert (tmp_path / "root/usr/share/cmake/ingot/ingotConfig.cmake").exists()


def test_the_makefile(project):
    run("make")
    assert "This is a 2" in run("build/example", "sample.txt").stdout
    run("make", "--question")


def test_output_is_the_same_anywhere(project, tmp_path):
    flags = ["--weights", "incbin", "--emit-selftest", "--runtime", "link"]
    run("ingot", "compile", "model_int8.onnx", "-o", "a", "--report", "a/r.json", *flags)
    elsewhere = {"cwd": tmp_path, "env": {**os.environ, "LC_ALL": "C.UTF-8", "TZ": "Asia/Tokyo"}}
    model = project / "model_int8.onnx"
    run("ingot", "compile", model, "-o", "b", "--report", "b/r.json", *flags, **elsewhere)
    run("diff", "-r", "a", tmp_path / "b")


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_cmake_regenerates_exactly_when_needed(project, prefix, generator):
    def save(seed):
        w = dense_model(project / "whole.onnx", seed)
        (project / "net data").unlink(missing_ok=True)
        external = {"save_as_external_data": True, "location": "net data", "size_threshold": 0}
        onnx.save(onnx.load("whole.onnx"), project / "saved.onnx", **external)
        return np.maximum([1, 2, 3, 4] @ w, 0)

    def regenerates():
        return "Compiling the model" in run("cmake", "--build", "my build").stdout

    (project / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(app C)\nfind_package(ingot 0.1 REQUIRED)\n"
        "ingot_add_model(net MODEL net.onnx OPTIONS --runtime link ${MORE})\n"
        "add_executable(app main.c)\ntarget_link_libraries(app net)\n"
    )
    (project / "main.c").write_text(
        '#include <stdio.h>\n#include "net.h"\n'
        "static _Alignas(64) char arena[NET_ARENA_BYTES + 1];\n"
        "int main(void) { float x[4] = {1, 2, 3, 4}, y[8]; net_run(arena, x, y);\n"
        '  for (int i = 0; i < 8; ++i) printf("%.9g ", y[i]); }\n'
    )
    save(0)
    shutil.copy("saved.onnx", "net.onnx")
    run("cmake", "-B", "my build", "-G", generator)
    assert [regenerates(), regenerates()] == [True, False]
    expected = save(1)
    assert regenerates()
    np.testing.assert_allclose(numbers(run("my build/app").stdout), expected, 1e-5)
    (project / "main.c").touch()
    (project / "CMakeLists.txt").touch()
    assert not regenerates()
    for changed in [project / "net.onnx", prefix / "bin/ingot"]:
        changed.touch()
        assert regenerates()
    run("cmake", "-B", "my build", "-DMORE=--hooks")
    assert [regenerates(), regenerates()] == [True, False]


def configure_firmware(*flags, **options):
    tool("arm-none-eabi-g++", "gcc-arm-none-eabi")
    toolchain = ["--toolchain", "cortex-m4.cmake", "-G", "Ninja"]
    return run("cmake", "-B", "build", *toolchain, *flags, cwd="firmware", **options)


TWO_MODELS = r"""
#include "digits.h"
#include "small.h"
void print(const char* text);
static _Alignas(8) unsigned char first[DIGITS_ARENA_BYTES], second[DIGITS_ARENA_BYTES];
static _Alignas(8) unsigned char memory[SMALL_SELFTEST_BYTES];
static float a[64], b[64], alone[2][10], mixed[2][10];

int main(void) {
  for (int i = 0; i < 64; ++i) a[i] = i % 16, b[i] = i % 8 == 4 ? 16 : 0;
  if (digits_run(first, a, alone[0]) || digits_run(first, b, alone[1])) return 1;
  /* Two instances take turns, with the other model between them. */
  digits_context one = {0}, two = {0};
  int status;
  do {
    status = digits_step(first, &one, a, mixed[0]);
    if (digits_step(second, &two, b, mixed[1]) != status || small_selftest(memory)) return 2;
  } while (status == DIGITS_MORE);
  int differs = 0;
  for (int i = 0; i < 10; ++i) {
    if (alone[0][i] != mixed[0][i] || alone[1][i] != mixed[1][i]) return 3;
    differs |= alone[0][i] != alone[1][i];
  }
  print(differs && DIGITS_STEP_COUNT > 1 ? "independent\n" : "proves nothing\n");
  return 0;
}
"""


def test_cmake_builds_firmware(project):
    assert "digits is for the target cortex-m4" in configure_firmware().stdout
    run("cmake", "--build", "firmware/build")
    assert run_firmware("firmware/build/firmware.elf") == "This is a 2\n"

    dense_model(project / "firmware/small.onnx")
    lists = project / "firmware/CMakeLists.txt"
    lists.write_text(
        lists.read_text().replace("int8.onnx", "int8.onnx OPTIONS --steps")
        + "ingot_add_model(small MODEL small.onnx OPTIONS --emit-selftest --weights incbin)\n"
        + "target_link_libraries(firmware.elf PRIVATE small)\n"
    )
    (project / "firmware/main.c").write_text(TWO_MODELS)
    run("cmake", "--build", "firmware/build")
    assert run_firmware("firmware/build/firmware.elf") == "independent\n"


def test_cmake_says_why_it_cannot_pick_a_target(project):
    no_cpu = ["-DCMAKE_C_FLAGS=", "-DCMAKE_CXX_FLAGS=-fno-exceptions"]
    assert "cannot tell the target" in configure_firmware(*no_cpu, status=1).stderr
    lists = project / "firmware/CMakeLists.txt"
    lists.write_text(lists.read_text().replace("int8.onnx", "int8.onnx TARGET Cortex-M4"))
    configure_firmware(*no_cpu)
    run("cmake", "--build", "firmware/build")
    assert run_firmware("firmware/build/firmware.elf") == "This is a 2\n"


def test_an_aarch64_library_links_plainly_and_holds_only_its_kernels(project):
    cross = tool("aarch64-linux-gnu-g++", "g++-aarch64-linux-gnu").removesuffix("g++")
    run("ingot", "compile", "model.onnx", "-o", ".", "--name", "digits", "--target", "aarch64")
    run(cross + "g++", "-std=c++17", "-O1", "-c", "digits.cpp")
    run(cross + "ar", "rcs", "libdigits.a", "digits.o")
    run(cross + "gcc", "-static", "example.c", "-L.", "-ldigits", "-lm", "-o", "example")
    assert "This is a 2" in run(tool("qemu-aarch64", "qemu-user"), "example", "sample.txt").stdout

    symbols = run(cross + "nm", "-C", "libdigits.a").stdout
    for text in [symbols, (project / "digits.cpp").read_text()]:
        assert "softmax" in text
        assert not re.search("winograd|convInt8|depthwiseInt8|roiAlign|topK", text)


def test_linked_models_share_kernels_and_give_the_same_bytes(project, prefix):
    main = r"""#include "a.h"
      #include "b.h"
      static unsigned char arena[A_ARENA_BYTES] __attribute__((aligned(64)));
      int main(void) {
        float x[64], y[20];
        for (int i = 0; i < 64; ++i) x[i] = i % 11;
        if (a_run(arena, x, y) || b_run(arena, x, y + 10)) return 1;
        for (int i = 0; i < 20; ++i) printf("%a ", y[i]);
      }"""
    results, kernels = {}, {}
    for runtime in ["embed", "link"]:
        for name in "ab":
            flags = ["--name", name, "--target", "generic", "--runtime", runtime]
            run("ingot", "compile", "model_int8.onnx", "-o", ".", *flags)
        program = build(project, main, ["a.cpp", "b.cpp"], f"-I{prefix}/include/ingot")
        results[runtime] = run(program).stdout
        kernels[runtime] = run("nm", "-C", program).stdout.count("::convInt8<")
    assert results["link"] == results["embed"]
    assert kernels["embed"] == 2 * kernels["link"] > 0

    other = shutil.copytree(prefix / "include/ingot", project / "other")
    (other / "ingot_runtime_version.h").write_text("#define INGOT_RUNTIME_VERSION 0\n")
    assert "another version" in run("g++", "-E", "-Iother", "a.cpp", status=1).stderr


def test_arduino_builds_the_example_sketch(project):
    flags = ["--name", "digits", "--package", "arduino", "--emit-selftest", "-o", "libraries"]
    run("ingot", "compile", "model_int8.onnx", "--target", "cortex-m4", *flags)
    assert json.loads((project / "libraries/digits/library.json").read_text())["name"] == "digits"
    assert run_sketch(project, "digits") == "self-test passed\nstatus 0, microseconds 0\n"
