#!/usr/bin/env bash
# Builds the fuzzers under the sanitizers and runs them. Corpus, logs and findings are kept in
# build-sanitize/fuzz, and a later run goes on from them.
#   tools/fuzz.sh [SECONDS [READER...]]    the default is 1200 for each reader
set -euo pipefail
cd "$(dirname "$0")/.."

seconds=${1:-1200}
readers=("${@:2}")
((${#readers[@]})) || readers=(onnx tflite ir target npy)
work=build-sanitize/fuzz

tools/setup.sh test
tools/build_sanitized.sh ingot ingot_fuzz
if [[ ! -d $work/seeds ]]; then
  INGOT=build-sanitize/bin/ingot "${INGOT_VENV:-.venv}/bin/python" -m tests.fuzz.seeds "$work/seeds"
fi

status=0
for reader in "${readers[@]}"; do
  mkdir -p "$work/corpus/$reader"
  build-sanitize/bin/ingot_fuzz "--$reader" -max_total_time="$seconds" -max_len=16384 -timeout=60 \
    -rss_limit_mb=4096 -print_funcs=0 -print_final_stats=1 -artifact_prefix="$work/$reader-" \
    "$work/corpus/$reader" "$work/seeds/$reader" >"$work/$reader.log" 2>&1 || status=1
  echo "$reader: $(grep -aE 'DONE|^SUMMARY|Test unit written' "$work/$reader.log")"
done
exit "$status"
