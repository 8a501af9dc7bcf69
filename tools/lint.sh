#!/usr/bin/env bash
# Runs clang-format, ruff, mypy, shellcheck and clang-tidy, all of them even when one fails.
#   tools/lint.sh [FILE...]    paths from the repository's root; the default is every file
set -uo pipefail
cd "$(dirname "$0")/.." || exit

tools/setup.sh lint || exit
venv="${INGOT_VENV:-.venv}"
files=("$@")
if (($# == 0)); then
  mapfile -t files < <(git ls-files --cached --others --exclude-standard)
  ((${#files[@]})) || exit
fi
if (($# == 0)) || [[ ! -f build/compile_commands.json ]]; then
  cmake -S . -B build --log-level=WARNING -DINGOT_TESTS=ON >/dev/null || exit
fi
cmake --build build --target ingot_tflite_schema >/dev/null || exit

failed=()
# check NAME PATTERN COMMAND...: runs the command on the files that match.
check() {
  local name=$1 pattern=$2 file matching=()
  shift 2
  for file in "${files[@]}"; do
    if [[ $file =~ $pattern ]]; then matching+=("$file"); fi
  done
  ((${#matching[@]})) || return 0
  echo "$name: ${#matching[@]} files"
  "$@" "${matching[@]}" || failed+=("$name")
}

check clang-format '\.(c|cpp|h)$' clang-format-19 --dry-run --Werror
check "ruff format" '\.py$' "$venv/bin/ruff" format --check -q
check ruff '\.py$' "$venv/bin/ruff" check -q
check mypy '^(models|tools)/.*\.py$' "$venv/bin/mypy" --no-error-summary
check shellcheck '\.(sh|bash)$|^\.ci/run$' shellcheck
check clang-tidy '\.cpp$|^runtime/.*\.h$' "$venv/bin/python" tools/tidy.py

if ((${#failed[@]})); then
  echo "error: these found problems: ${failed[*]}" >&2
  exit 1
fi
