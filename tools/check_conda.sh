#!/usr/bin/env bash
# Builds the committed tree against conda-forge's current compiler and libraries, as a system other
# than Debian 12 does, and tests it. It needs conda or micromamba, and no root.
#   tools/check_conda.sh NEW_FOLDER [PYTEST ARGUMENTS...]
set -euo pipefail
(($#)) || { echo "usage: tools/check_conda.sh NEW_FOLDER [PYTEST ARGUMENTS...]" >&2 && exit 2; }
checkout=$(cd "$(dirname "$0")/.." && pwd)
export INGOT_FROM_CONDA=1 INGOT_SHARED="${INGOT_SHARED:-$checkout/../shared}"

git clone -q "$checkout" "$1"
cd "$1"
tools/demo.sh
tools/test.sh --quick "${@:2}"
