#!/usr/bin/env bash
# Installs what the benchmark needs, builds ingot, and times it beside ONNX Runtime and OpenVINO.
#   tools/benchmark.sh [--help] [MODEL...]
#   tools/benchmark.sh --scale [--help]    measures the compiler itself, on large models
set -euo pipefail
cd "$(dirname "$0")/.."

tools/setup.sh test
python="${INGOT_VENV:-.venv}/bin/python"
if [[ ${1:-} == --scale ]]; then
  tools/build.sh
  exec "$python" -m tools.benchmark.scale "${@:2}"
fi
"$python" -m pip install -q --disable-pip-version-check -r tools/packages/benchmark.txt
tools/build.sh
exec "$python" -m tools.benchmark.speed "$@"
