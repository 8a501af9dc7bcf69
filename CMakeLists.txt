cmake_minimum_required(VERSION 3.20)
project(ingot VERSION 0.2.0 LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, Debug, or Dev for quick rebuilds" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_DEV "-Og")
# For Clang, with libFuzzer's coverage. The vptr check needs type information that LLVM's classes
# may lack.
string(JOIN " " CMAKE_CXX_FLAGS_SANITIZE -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS
  -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
  -fno-sanitize=vptr
  -fno-sanitize-coverage=indirect-calls,stack-depth,trace-cmp)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# Parsing LLVM's and the standard headers is most of a file's time, so a dozen files share it.
option(CMAKE_UNITY_BUILD "Build the sources in batches" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 14)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(tools/cmake/dependencies.cmake)

add_library(ingot_settings INTERFACE)
target_include_directories(ingot_settings INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(ingot_settings SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(ingot_settings INTERFACE ${ingot_llvm})
# Without contraction, folded constants are the same bytes on every machine that runs ingot.
target_compile_options(ingot_settings INTERFACE
  -Wall -Wextra -Wno-sign-compare -Wno-missing-field-initializers -ffp-contract=off)
# Clang 19 finds a deprecated call inside the stable_sort of libstdc++ 12.
target_compile_options(ingot_settings INTERFACE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)

# A library of all the sources under some folders.
function(ingot_library name)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  list(FILTER sources EXCLUDE REGEX /main.cpp$)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ingot_settings)
endfunction()

ingot_library(ingot_compiler compiler/support compiler/ir compiler/ops compiler/arithmetic compiler/target)
target_link_libraries(ingot_compiler PRIVATE Eigen3::Eigen)

ingot_library(ingot_frontend compiler/frontend)
target_link_libraries(ingot_frontend PUBLIC ingot_compiler)

ingot_library(ingot_onnx compiler/onnx)
target_link_libraries(ingot_onnx PUBLIC ingot_frontend PRIVATE ${ingot_onnx_proto})

set(tflite_schema ${PROJECT_SOURCE_DIR}/compiler/tflite/file/schema.fbs)
add_custom_command(OUTPUT tflite/schema_generated.h
  COMMAND flatbuffers::flatc --cpp --scoped-enums --reflect-names -o tflite ${tflite_schema}
  DEPENDS ${tflite_schema} VERBATIM)
add_library(ingot_tflite_schema INTERFACE tflite/schema_generated.h)
target_include_directories(ingot_tflite_schema SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/tflite)
# Its headers are then enough. ingot never leaves the C locale.
target_compile_definitions(ingot_tflite_schema INTERFACE FLATBUFFERS_LOCALE_INDEPENDENT=0)
target_include_directories(ingot_tflite_schema SYSTEM INTERFACE
  $<TARGET_PROPERTY:flatbuffers::flatbuffers,INTERFACE_INCLUDE_DIRECTORIES>)
ingot_library(ingot_tflite compiler/tflite)
target_link_libraries(ingot_tflite PUBLIC ingot_frontend PRIVATE ingot_tflite_schema)

ingot_library(ingot_formats compiler/formats)
target_link_libraries(ingot_formats PUBLIC ingot_onnx ingot_tflite)

ingot_library(ingot_passes passes)
target_link_libraries(ingot_passes PUBLIC ingot_compiler)

file(GLOB_RECURSE runtime_headers CONFIGURE_DEPENDS runtime/*.h)
add_custom_command(OUTPUT runtime_files.cpp include/ingot/ingot_runtime_version.h
  COMMAND ${CMAKE_COMMAND} -DRUNTIME=${PROJECT_SOURCE_DIR}/runtime -DOUTPUT=runtime_files.cpp -DVERSION=${PROJECT_VERSION}
          -DVERSION_HEADER=include/ingot/ingot_runtime_version.h
          -P ${PROJECT_SOURCE_DIR}/codegen/write/embed_runtime.cmake
  DEPENDS ${runtime_headers} codegen/write/embed_runtime.cmake VERBATIM)
# With this link, build/include/ingot serves `--runtime link` as an installed copy does.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include/ingot)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/runtime ${PROJECT_BINARY_DIR}/include/ingot/runtime SYMBOLIC)
ingot_library(ingot_codegen codegen)
target_sources(ingot_codegen PRIVATE runtime_files.cpp)
set_property(SOURCE runtime_files.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(ingot_codegen PUBLIC ingot_passes)

add_subdirectory(tools)
add_subdirectory(tools/cmake)

option(INGOT_TESTS "Build the C++ unit tests" OFF)
if(INGOT_TESTS)
  add_subdirectory(tests)
endif()
