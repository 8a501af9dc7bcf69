#!/usr/bin/env bash
# Makes the release files of the commit at HEAD in dist/, on Debian 12 for x86-64. One commit and one
# set of Debian's packages give the same bytes. It builds in build-release/.
#   tools/release.sh [MACHINE...]    x86_64, aarch64 or by default both
set -euo pipefail
cd "$(dirname "$0")/.."

machines=("$@")
((${#machines[@]})) || machines=(x86_64 aarch64)
tools/setup.sh release
work=$PWD/build-release dist=$PWD/dist
version=$(sed -n 's/^project(ingot VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt)
SOURCE_DATE_EPOCH=$(git log -1 --format=%ct)
export SOURCE_DATE_EPOCH
umask 022

rm -rf "$dist" "$work/source"
mkdir -p "$dist" "$work/source"
git archive --prefix="ingot-$version/" -o "$dist/ingot-$version.tar.gz" HEAD
tar -xf "$dist/ingot-$version.tar.gz" -C "$work/source" --strip-components=1 --touch
[[ -x $work/venv/bin/pip ]] || python3 -m venv "$work/venv"
"$work/venv/bin/pip" install -q --disable-pip-version-check scikit-build-core==0.11.6 wheel==0.45.1

# They cannot be installed beside this machine's own, so they are only unpacked.
fetch_arm_libraries() {
  local root=$work/arm64 file
  [[ -d $root/usr ]] && return 0
  mkdir -p "$root/lists/partial"
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o "Dir::State::Lists=$root/lists" -o "Dir::Cache=$root" -o Dir::State::status=/dev/null
    -o APT::Sandbox::User=root)
  "${apt[@]}" update
  (cd "$root" && "${apt[@]}" download llvm-19-dev libprotobuf-dev libminizip-dev libzstd-dev zlib1g-dev)
  for file in "$root"/*.deb; do dpkg-deb -x "$file" "$root"; done
}

for machine in "${machines[@]}"; do
  settings=(INGOT_STATIC=ON)
  if command -v ccache >/dev/null; then settings+=(CMAKE_CXX_COMPILER_LAUNCHER=ccache); fi
  if [[ $machine == aarch64 ]]; then
    fetch_arm_libraries
    settings+=(CMAKE_SYSTEM_NAME=Linux CMAKE_SYSTEM_PROCESSOR=aarch64 CMAKE_CXX_COMPILER=aarch64-linux-gnu-g++
      CMAKE_C_COMPILER=aarch64-linux-gnu-gcc CMAKE_CROSSCOMPILING_EMULATOR=qemu-aarch64
      FlatBuffers_DIR=/usr/lib/x86_64-linux-gnu/cmake/flatbuffers
      "CMAKE_LIBRARY_PATH=$work/arm64/usr/lib/llvm-19/lib;$work/arm64/usr/lib/aarch64-linux-gnu")
  fi
  name=ingot-$version-linux-$machine
  rm -rf "$work/wheel" "${work:?}/$name"
  "$work/venv/bin/pip" wheel -q --disable-pip-version-check --no-build-isolation --no-deps -w "$work/wheel" \
    "--config-settings=build-dir=$work/$machine" "${settings[@]/#/--config-settings=cmake.define.}" "$work/source"
  # A static program runs with any C library.
  "$work/venv/bin/wheel" tags --remove --platform-tag "manylinux_2_17_$machine.musllinux_1_1_$machine" "$work"/wheel/*.whl
  mv "$work"/wheel/*.whl "$dist"
  cmake --install "$work/$machine" --prefix "$work/$name" >/dev/null
  cp "$work/$name/bin/ingot" "$dist/$name"
  tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" -c "$name" |
    gzip -n >"$dist/$name.tar.gz"
done
(cd "$dist" && sha256sum -- ingot* | tee SHA256SUMS)
