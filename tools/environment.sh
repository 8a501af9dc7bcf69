# shellcheck shell=bash
# The other scripts read this. Where tools/setup.sh has made an environment from conda-forge, it
# puts that before the system's own.
if [[ -f .conda/ingot-packages.txt ]]; then
  export PATH="$PWD/.conda/bin:$PATH" CMAKE_PREFIX_PATH="$PWD/.conda"
fi
