"""The folders for SDKs, each built by a stand-in for its SDK's CMake functions."""

from xml.etree import ElementTree

import pytest

from tests.support import ingot, run

# Both SDKs choose a standard and a level of optimization for all sources.
SDK = """cmake_minimum_required(VERSION 3.20)
project(app C CXX)
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-std=c++11> -Os)
add_executable(app example.c)
set(CONFIG_INGOT_DIGITS y)
macro(zephyr_include_directories folder)
  target_include_directories(app PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
endmacro()
macro(zephyr_library)
  add_library(model STATIC)
endmacro()
macro(zephyr_library_sources source)
  target_sources(model PRIVATE ${source})
endmacro()
macro(idf_component_register _srcs source _include_dirs folder)
  add_library(model STATIC ${source})
  target_include_directories(model PUBLIC ${folder})
endmacro()
add_subdirectory(digits)
target_link_libraries(app model)
"""


def package(kind):
    for _ in range(2):
        ingot(
            "compile",
            "model_int8.onnx",
            "-o",
            ".",
            "--name=digits",
            "--target=generic",
            "--package",
            kind,
        )


@pytest.mark.parametrize("kind", ["zephyr", "esp-idf"])
def test_the_model_keeps_its_own_standard_and_optimization(project, kind):
    package(kind)
    (project / "CMakeLists.txt").write_text(SDK)
    run("cmake", "-B", "build", "-G", "Ninja")
    assert "-Os -std=gnu++17 -O2" in run("cmake", "--build", "build", "-v").stdout
    assert "This is a 2" in run("build/app", "sample.txt").stdout


def test_a_cmsis_pack_is_named_as_it_says_and_lists_its_files(project):
    package("cmsis-pack")
    [description] = (project / "digits").glob("*.pdsc")
    pack = ElementTree.parse(description).getroot()
    assert description.stem == f"{pack.findtext('vendor')}.{pack.findtext('name')}"
    listed = {project / "digits" / file.get("name") for file in pack.iter("file")}
    assert listed == set((project / "digits/src").iterdir())
