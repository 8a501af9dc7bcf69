#!/usr/bin/env bash
# Builds ingot, compiles the digits model, and runs it on a sample from a short C program.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/setup.sh build
# shellcheck source=/dev/null
source tools/environment.sh
tools/build.sh

show() {
  printf '\n$ %s\n' "$*"
  "$@"
}
out=build/demo
show build/bin/ingot compile models/digits/model.onnx -o $out --name digits --target generic
show c++ -std=c++17 -O2 -c $out/digits.cpp -o $out/digits.o
show cc -O2 -I$out models/digits/example.c $out/digits.o -o $out/example
show $out/example models/digits/sample.txt
