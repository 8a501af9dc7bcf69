#!/usr/bin/env bash
# Configures build/ with any CMake options given, and builds it. An existing build/ keeps its settings.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=/dev/null
source tools/environment.sh

options=("$@")
if [[ ! -f build/CMakeCache.txt ]]; then
  if command -v ninja >/dev/null; then options+=(-G Ninja); fi
  if command -v ccache >/dev/null; then options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache); fi
fi
cmake -S . -B build --log-level=WARNING ${options[@]+"${options[@]}"}
cmake --build build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}"
