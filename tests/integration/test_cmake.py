"""ingot_add_model, on the host and with cross compilers."""

import json
import platform
import re
import shutil

import numpy as np
import onnx
import pytest

from tests.integration.projects import (
    SELF_TEST,
    dense_model,
    numbers,
    run_firmware,
)
from tests.support import cannot_run, ingot, run, tool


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


def write_project(project, *lines):
    head = [
        "cmake_minimum_required(VERSION 3.20)",
        "project(app C)",
        "find_package(ingot REQUIRED)",
    ]
    (project / "CMakeLists.txt").write_text("\n".join([*head, *lines]) + "\n")


def test_files_of_weights_are_built_once_and_models_can_be_installed(project):
    dense_model(project / "m.onnx")
    write_project(
        project,
        "ingot_add_model(apart MODEL m.onnx TARGET generic OPTIONS --weights blob)",
        "ingot_add_model(net MODEL m.onnx TARGET generic OPTIONS --weights=incbin --emit-selftest)",
        "install(TARGETS net EXPORT nets)",
        "install(EXPORT nets DESTINATION share)",
    )
    run("cmake", "-B", "build", "-G", "Ninja")
    run("cmake", "--build", "build")
    assert "no work to do" in run("cmake", "--build", "build").stdout
    run("cmake", "--install", "build", "--prefix", "user/installed")
    shutil.rmtree("build")
    (project / "user/CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(user C)\n"
        "include(installed/share/nets.cmake)\n"
        "add_executable(app main.c)\ntarget_link_libraries(app net)\n"
    )
    headers = "#include <stdio.h>\n#include <string.h>\n"
    (project / "user/main.c").write_text(headers + SELF_TEST % "net_selftest(memory)")
    run("cmake", "-S", "user", "-B", "build", "-G", "Ninja")
    run("cmake", "--build", "build")
    assert run("build/app").stdout == "same\n"


def test_a_model_is_optimized_in_every_configuration_unless_it_opts_out(project):
    write_project(
        project,
        "ingot_add_model(net MODEL model.onnx)",
        "ingot_add_model(plain MODEL model.onnx NO_OPTIMIZE)",
    )
    settings = ["-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", "-DCMAKE_CXX_FLAGS=-O0"]
    for kind, expected in {"": "20", "Debug": "20", "Release": "33", "MinSizeRel": "ss"}.items():
        run("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_BUILD_TYPE={kind}", *settings)
        entries = json.loads((project / "build/compile_commands.json").read_text())
        assert "".join(x["command"].rsplit(" -O", 1)[1][0] for x in entries) == expected, kind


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


@pytest.mark.parametrize("target", ["", "TARGET cortex-m4"])
def test_a_c_project_keeps_its_flags(project, target):
    flags = "-mcpu=cortex-m4 -mthumb -mfpu=fpv4-sp-d16 -mfloat-abi=softfp --specs=nano.specs"
    (project / "firmware/cortex-m4.cmake").write_text(
        "set(CMAKE_SYSTEM_NAME Generic)\nset(CMAKE_C_COMPILER arm-none-eabi-gcc)\n"
        f'set(CMAKE_C_FLAGS_INIT "{flags} --specs=nosys.specs -std=c11")\n'
        'string(APPEND CMAKE_C_FLAGS_INIT " -Wstrict-prototypes -Wl,-z,noexecstack")\n'
    )
    lists = project / "firmware/CMakeLists.txt"
    lists.write_text(lists.read_text().replace("C CXX", "C").replace(".onnx", f".onnx {target}"))
    assert "digits is for the target cortex-m4" in configure_firmware().stdout
    built = run("cmake", "--build", "firmware/build", "-v").stdout
    commands = [line for line in built.splitlines() if " -o " in line and "arm-none" in line]
    assert len(commands) == 4 and all(flags in line for line in commands)
    assert "=hard" not in built and "warning" not in built
    assert run_firmware("firmware/build/firmware.elf") == "This is a 2\n"


ARM = ("arm-none-eabi-g++", "gcc-arm-none-eabi")
AARCH64 = ("aarch64-linux-gnu-g++", "g++-aarch64-linux-gnu")
RISCV = ("riscv64-unknown-elf-g++", "gcc-riscv64-unknown-elf")


@pytest.mark.parametrize(
    ("compiler", "flags", "target"),
    [
        (ARM, "-mcpu=cortex-m3", "cortex-m3"),
        (ARM, "-mcpu=cortex-m4 -mfloat-abi=soft", "cortex-m4"),
        (ARM, "-mcpu=cortex-m7 -mfloat-abi=hard", "cortex-m7"),
        (ARM, "-mcpu=cortex-m33 -mfloat-abi=softfp", "cortex-m33"),
        (ARM, "-mcpu=cortex-m55 -mfloat-abi=hard", "cortex-m55"),
        (AARCH64, "", "aarch64"),
        (AARCH64, "-mcpu=cortex-a76", "aarch64+dotprod"),
        (RISCV, "-march=rv32imac -mabi=ilp32 --specs=picolibc.specs", "rv32imc"),
    ],
)
def test_cmake_picks_the_target_from_the_toolchain(project, compiler, flags, target):
    (project / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(app CXX)\nset(CMAKE_CXX_STANDARD 11)\n"
        "find_package(ingot REQUIRED)\ningot_add_model(net MODEL model_int8.onnx)\n"
    )
    settings = {"SYSTEM_NAME": "Generic", "TRY_COMPILE_TARGET_TYPE": "STATIC_LIBRARY"}
    settings |= {"CXX_COMPILER": tool(*compiler), "CXX_FLAGS": f"{flags} -Wall -Werror"}
    options = [f"-DCMAKE_{name}={value}" for name, value in settings.items()]
    assert (
        f"for the target {target}\n" in run("cmake", "-B", "build", "-G", "Ninja", *options).stdout
    )
    assert "warning" not in run("cmake", "--build", "build").stdout


def test_cmake_picks_the_newest_x86_target_that_old_blobs_and_limits_allow(project):
    if platform.machine() != "x86_64":
        cannot_run("this needs a compiler for x86-64")
    kinds = {"net": "", "blob": "--weights blob", "old": "--packing=1", "small": "--ram-limit 1M"}
    write_project(
        project, *(f"ingot_add_model({k} MODEL model.onnx OPTIONS {v})" for k, v in kinds.items())
    )
    for cpu, target in {
        "skylake-avx512": "x86-64-v3",  # It has no VNNI.
        "alderlake": "x86-64-v3+vnni",
        "cascadelake": "x86-64-v4",
    }.items():
        said = run("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_C_FLAGS=-march={cpu}").stdout
        chosen = dict(re.findall(r"(\w+) is for the target (.*)", said))
        assert chosen == dict.fromkeys(kinds, "x86-64-v3") | {"net": target}
    assert "x86-64-v4 -m" not in run("cmake", "--build", "build", "-v", "-t", "net").stdout

    write_project(project, "ingot_add_model(net MODEL model.onnx OPTIONS --precision bf16)")
    run("cmake", "-B", "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    assert "-mavx512bf16" in (project / "build/compile_commands.json").read_text()


def test_cmake_follows_a_file_of_choices(project):
    def regenerates():
        command = ["cmake", "--build", "build", "-t", "ingot/net/net.cpp"]
        return "Compiling the model" in run(*command).stdout

    ingot("tune", "model.onnx", "-o", "my choices", "--target=generic", "--seconds=0")
    write_project(
        project, 'ingot_add_model(net MODEL model.onnx TARGET generic CHOICES "my choices")'
    )
    run("cmake", "-B", "build", "-G", "Ninja")
    assert [regenerates(), regenerates()] == [True, False]
    assert "choices=FILE" in (project / "build/ingot/net/net.cpp").read_text()
    (project / "my choices").touch()
    assert regenerates()


def test_cmake_says_why_it_cannot_pick_a_target(project):
    no_cpu = ["-DCMAKE_C_FLAGS=", "-DCMAKE_CXX_FLAGS=-fno-exceptions"]
    assert "cannot tell the target" in configure_firmware(*no_cpu, status=1).stderr
    lists = project / "firmware/CMakeLists.txt"
    lists.write_text(lists.read_text().replace("int8.onnx", "int8.onnx TARGET Cortex-M4"))
    configure_firmware(*no_cpu)
    run("cmake", "--build", "firmware/build")
    assert run_firmware("firmware/build/firmware.elf") == "This is a 2\n"
