#!/usr/bin/env bash
# Installs what the benchmark needs, builds ingot, and times it beside ONNX Runtime and OpenVINO.
#   tools/benchmark.sh [--help] [MODEL...]
set -euo pipefail
cd "$(dirname "$0")/.."

tools/setup.sh test
python="${INGOT_VENV:-.venv}/bin/python"
"$python" -m pip install -q --disable-pip-version-check -r tools/packages/benchmark.txt
tools/build.sh
exec "$python" -m tools.benchmark.speed "$@"
