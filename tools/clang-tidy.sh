#!/usr/bin/env bash
# Runs clang-tidy on the named files, or on all. tools/lint.sh installs what it needs.
set -euo pipefail
cd "$(dirname "$0")/.."
if (($#)); then sources=("$@"); else mapfile -t sources < <(git ls-files '*.cpp'); fi

# clang-tidy cannot read GCC's precompiled headers, so it gets a build tree of its own, in which only those are built.
cmake --preset lint --log-level=WARNING -DTEXKILN_PYTHON=ON -DPython_EXECUTABLE="$PWD/build/environments/test/bin/python" >/dev/null
ninja -C build/lint -t targets all | sed -n 's/\(.*cmake_pch\.hxx\.pch\): .*/\1/p' | xargs ninja -C build/lint --quiet
# Clang's configuration file may select the C++ library, and clang-tidy does not read it.
gcc_directory=$(dirname "$(clang++-22 -print-libgcc-file-name)")
printf '%s\0' "${sources[@]}" | xargs -0 -n 1 -P "$(nproc)" clang-tidy-22 --quiet -p build/lint \
  --extra-arg=--gcc-install-dir="$gcc_directory" 2> >(grep -v ' generated\.$' >&2)
