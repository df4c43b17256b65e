#!/usr/bin/env bash
# On Debian 12: installs what is missing, builds build/release/texkiln, and bakes the example into out/.
set -euo pipefail
cd "$(dirname "$0")/.."

status=0
# require_version NAME MINIMUM FOUND
require_version() {
  [ -n "$3" ] && printf '%s\n' "$2" "$3" | sort --version-sort --check=quiet && return
  echo "texkiln needs $1 $2 or later, but found ${3:-none}. Debian 12 does not have it; see docs/install.md." >&2
  status=1
}
require_version GCC 16 "$("${CXX:-c++}" -dumpfullversion 2>/dev/null)"
require_version CMake 4.4 "$(cmake --version 2>/dev/null | sed -n 's/^cmake version //p')"
[ "$status" = 0 ] || exit "$status"

tools/install-packages.sh
if command -v micromamba >/dev/null; then tools/python/setup.sh; fi
cmake --workflow --preset release
build/release/texkiln bake examples/pot/pot.gltf --map basecolor,normal -o out
