#!/usr/bin/env bash
# Installs what builds, tests and lints the Python code into build/environments, from conda-forge. Needs micromamba.
set -euo pipefail
cd "$(dirname "$0")/../.."

# create_environment NAME PACKAGE...
create_environment() {
  local prefix=$PWD/build/environments/$1
  [ "$(cat "$prefix/requested" 2>/dev/null)" != "$*" ] || return 0
  command -v micromamba >/dev/null || { echo "The Python tools are installed with micromamba, which is missing." >&2 && exit 1; }
  echo "Installing ${*:2}"
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${@:2}"
  echo "$*" >"$prefix/requested"
}

create_environment test python=3.14 numpy=2.5 nanobind=2.12 scikit-build-core=1.1 pip pytest=9.1 hypothesis
# The oldest supported Python, so that mypy rejects newer syntax and names.
create_environment lint python=3.11 numpy mypy=2.3 ruff=0.16
