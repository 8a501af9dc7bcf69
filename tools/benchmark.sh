#!/usr/bin/env bash
# Installs what the benchmark needs, builds ingot, and times it beside other engines.
#   tools/benchmark.sh [--help] [MODEL...]
#   tools/benchmark.sh --scale [--help]    measures the compiler itself, on large models
#   tools/benchmark.sh --tuned [--help]    compares the default plan with a tuned one
#   tools/benchmark.sh --minilm            times one build of MiniLM at several lengths
#   tools/benchmark.sh --language          checks and times SmolLM2
#   tools/benchmark.sh --speech [--help]   checks and times Whisper, Piper and Kokoro
#   tools/benchmark.sh --fit [--help]      fits the cost model to this machine
#   tools/benchmark.sh --targets [--help]  compares the targets for other machines
#   tools/benchmark.sh --quantizer FILE.wav  measures what quantizing loses
set -euo pipefail
cd "$(dirname "$0")/.."

tools/setup.sh test
python="${INGOT_VENV:-.venv}/bin/python"
if [[ ${1:-} =~ ^--(scale|tuned|fit|quantizer|targets)$ ]]; then
  tools/build.sh
  exec "$python" -m "tools.benchmark.${1#--}" "${@:2}"
fi
"$python" -m pip install -q --disable-pip-version-check -r tools/requirements/benchmark.txt
# Its converter is a program, which does without the PyTorch that the package asks for.
"$python" -m pip install -q --disable-pip-version-check --no-deps pnnx==20261020
tools/build.sh
if [[ ${1:-} =~ ^--(language|speech)$ ]]; then
  # From source, so that it is built for this CPU.
  "$python" -m pip install -q --disable-pip-version-check -r tools/requirements/applications.txt \
    --no-binary llama-cpp-python
fi
if [[ ${1:-} =~ ^--(minilm|language|speech)$ ]]; then
  exec "$python" -m "tools.benchmark.${1#--}" "${@:2}"
fi
exec "$python" -m tools.benchmark.speed "$@"
