#!/usr/bin/env bash
# Installs what is missing, from the lists in tools/requirements.
#   tools/setup.sh [build|test|lint]    each includes those before it; the default is build
#   tools/setup.sh release              what tools/release.sh needs
# Off Debian 12, or with INGOT_FROM_CONDA=1, what the build needs comes from conda-forge into .conda.
# The Python packages go in .venv, or in $INGOT_VENV, and conda-forge's in .compilers, or in
# $INGOT_OLD_COMPILERS.
set -euo pipefail
cd "$(dirname "$0")/.."

case "${1:-build}" in
  build) groups=(build) ;;
  test) groups=(build test) ;;
  lint) groups=(build test lint) ;;
  release) groups=(build release) ;;
  *) echo "usage: tools/setup.sh [build|test|lint|release]" >&2 && exit 2 ;;
esac
packages=()
for group in "${groups[@]}"; do
  while read -r package; do packages+=("$package"); done <"tools/requirements/$group.txt"
done

is_debian_12() {
  grep -qsx 'ID=debian' /etc/os-release && grep -qsx 'VERSION_ID="12"' /etc/os-release
}

install_missing() {
  local package missing=() as_root=()
  for package in "${packages[@]}"; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "error: packages are missing, and there is no sudo. As root, run:" >&2
      echo "  apt-get update && apt-get install ${missing[*]}" >&2
      exit 1
    fi
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -q
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qy --no-install-recommends "${missing[@]}"
}

install_python() {
  local venv="${INGOT_VENV:-.venv}"
  cmp -s tools/requirements/python.txt "$venv/ingot-packages.txt" && return 0
  [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
  "$venv/bin/python" -m pip install -q --disable-pip-version-check -r tools/requirements/python.txt
  cp tools/requirements/python.txt "$venv/ingot-packages.txt"
}

# The oldest compilers that generated code is tested with. Debian has none so old.
install_old_compilers() {
  local prefix="${INGOT_OLD_COMPILERS:-$PWD/.compilers}" specs
  cmp -s tools/requirements/old-compilers.txt "$prefix/ingot-packages.txt" && return 0
  if [[ $(uname -sm) != "Linux x86_64" ]] || ! command -v micromamba >/dev/null; then
    echo "note: the tests with old compilers need micromamba, on Linux for x86-64." >&2
    return 0
  fi
  mapfile -t specs <tools/requirements/old-compilers.txt
  micromamba create -qy -p "$prefix" --override-channels -c conda-forge "${specs[@]}"
  # GCC's specs name the prefix without quotes, which breaks linking if it has a space.
  sed -i 's/ -rpath .*//' "$prefix"/lib/gcc/*/*/specs
  cp tools/requirements/old-compilers.txt "$prefix/ingot-packages.txt"
}

install_from_conda() {
  cmp -s tools/requirements/conda-build.txt .conda/ingot-packages.txt && return 0
  echo "Installing a compiler and libraries from conda-forge into .conda"
  "$1" create -qy -p "$PWD/.conda" --override-channels -c conda-forge --file tools/requirements/conda-build.txt
  cp tools/requirements/conda-build.txt .conda/ingot-packages.txt
}

if is_debian_12 && [[ -z ${INGOT_FROM_CONDA:-} ]]; then
  install_missing
elif conda=$(command -v micromamba || command -v conda); then
  install_from_conda "$conda"
  # shellcheck source=/dev/null
  source tools/environment.sh
else
  echo "note: this is not Debian 12 and has no conda or micromamba, so nothing is installed for you." >&2
  echo "If the build fails, install your system's equivalents of:" >&2
  echo "  ${packages[*]}" >&2
fi
if [[ ${groups[1]:-} == test ]]; then
  install_python
  install_old_compilers
fi
