#!/usr/bin/env bash
# Checks the format of all C++ and lints it, with Clang 22, and lints the shell and Python scripts.
# Usage: tools/lint.sh [-- FILE.cpp...], where the files, which may be none, limit clang-tidy.
set -euo pipefail
cd "$(dirname "$0")/.."
tools/install-packages.sh clang-22 clang-format-22 clang-tidy-22 git shellcheck
tools/python/setup.sh
environments=$PWD/build/environments

git ls-files -z '*.cpp' '*.h' | xargs -0 clang-format-22 --dry-run --Werror
git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck
"$environments/lint/bin/ruff" check --quiet
"$environments/lint/bin/ruff" format --quiet --check tools/python tests/python
# tools/python/check.sh checks the types of the module and of what imports it, which needs the built stubs.
git ls-files -z '*.py' ':!tests' ':!tools/python' ':!bench/python_*' | xargs -0 "$environments/lint/bin/mypy"

if (($# != 1)); then tools/clang-tidy.sh "${@:2}"; fi
echo "Format and lint are clean."
