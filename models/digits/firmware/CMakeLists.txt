# The same firmware as the Makefile's, from an installed ingot:
#   cmake -B build --toolchain cortex-m4.cmake && cmake --build build
cmake_minimum_required(VERSION 3.21)
project(firmware C CXX)

find_package(ingot REQUIRED)
ingot_add_model(digits MODEL ../model_int8.onnx)

add_executable(firmware.elf startup.c main.c)
target_link_libraries(firmware.elf PRIVATE digits)
target_link_options(firmware.elf PRIVATE
  -nostartfiles -Wl,--gc-sections "-T${PROJECT_SOURCE_DIR}/link.ld")
