#!/usr/bin/env bash
# Tries the files in dist/ as a new user meets them. The static programs run in a root that holds
# nothing else, which needs root. The wheel goes into a fresh virtual environment.
#   tools/check_release.sh [SOURCE]    pip installs this in the wheel's place, such as git+file://$PWD
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

mkdir root
cp "$checkout/models/digits/model_int8.onnx" root
cp "$checkout"/dist/ingot-*-linux-x86_64 root/ingot
chroot root /ingot compile model_int8.onnx -o native --target cortex-m4
qemu-aarch64 "$checkout"/dist/ingot-*-linux-aarch64 compile root/model_int8.onnx -o arm --target cortex-m4
diff -r root/native arm

python3 -m venv venv
venv/bin/pip install -q --disable-pip-version-check "${1:-$(echo "$checkout"/dist/*x86_64.whl)}"
export PATH="$work/venv/bin:/usr/bin:/bin"
cp -r "$checkout/models/digits" project
cd project
ingot verify .
python -c 'import ingot, numpy
assert ingot.load("model.onnx")(numpy.loadtxt("sample.txt")[None])["scores"].argmax() == 2'
printf '%s\n' 'cmake_minimum_required(VERSION 3.20)' 'project(app C)' 'find_package(ingot REQUIRED)' \
  'add_executable(app example.c)' 'ingot_add_model(digits MODEL model.onnx OPTIONS --runtime link)' \
  'target_link_libraries(app digits)' >CMakeLists.txt
cmake -B build --log-level=WARNING
cmake --build build
build/app sample.txt
echo "All of it worked."
