#!/usr/bin/env bash
# Installs what the tests need, builds, and runs them.
#   tools/test.sh [--quick] [PYTEST ARGUMENTS...]    --quick leaves out the tests marked slow,
#                                                    and the sanitizers
set -euo pipefail
cd "$(dirname "$0")/.."

choice=()
if [[ ${1:-} == --quick ]]; then
  choice=(-m "not slow")
  shift
fi

tools/setup.sh test
# shellcheck source=/dev/null
source tools/environment.sh
tools/build.sh -DINGOT_TESTS=ON
build/bin/ingot_tests --gtest_brief=1
# Without that compiler, the tests that need the sanitizers say so.
if ((${#choice[@]} == 0)) && command -v clang++-19 >/dev/null; then
  tools/build_sanitized.sh ingot_tests ingot_mutate
fi
"${INGOT_VENV:-.venv}/bin/python" -m pytest -q -n "$(getconf _NPROCESSORS_ONLN)" --dist worksteal \
  ${choice[@]+"${choice[@]}"} "$@"
