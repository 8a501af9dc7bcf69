#!/usr/bin/env bash
# Builds in build-sanitize/, under AddressSanitizer and UBSan and with libFuzzer's coverage.
#   tools/build_sanitized.sh TARGET...    any of ingot, ingot_tests, ingot_mutate and ingot_fuzz
set -euo pipefail
cd "$(dirname "$0")/.."

CC=clang-19 CXX=clang++-19 cmake -S . -B build-sanitize -G Ninja --log-level=WARNING \
  -DCMAKE_BUILD_TYPE=Sanitize -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld-19 -DINGOT_TESTS=ON
cmake --build build-sanitize --target "$@" \
  --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}"
