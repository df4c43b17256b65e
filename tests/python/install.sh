#!/usr/bin/env bash
# Installs the module into fresh environments outside the checkout, from a wheel and from a git URL, and runs the tests
# of its files there, with the README's example. Both build HEAD, so commit first. Run it after tools/python/check.sh.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
python=$root/build/environments/test/bin/python
work=$(realpath "$(mktemp -d)")
trap 'rm -rf "$work"' EXIT
cd "$work"

# Below this directory, the sources have the relative paths that the release build saw, so ccache has their objects.
export TMPDIR=$work CCACHE_BASEDIR=$work CCACHE_COMPILERTYPE=gcc
TEXKILN_WERROR=$(sed -n 's/^TEXKILN_WERROR:.*=//p' "$root/build/release/CMakeCache.txt")
export TEXKILN_WERROR TEXKILN=$root/build/release/texkiln
unset PYTHONPATH
# NumPy and the build tools come from the test environment, so no package index is needed.
offline=(--quiet --no-index --no-build-isolation --no-deps)

# check_installation NAME SOURCE
check_installation() {
  "$python" -m venv --system-site-packages --without-pip "$1"
  "$1/bin/python" -m pip install "${offline[@]}" "$2"
  rm -rf checkout # The package must not need its build tree.
  "$1/bin/python" -c "import texkiln; assert texkiln.__file__.startswith('$work/$1/')"
  "$1/bin/python" -m pytest --quiet "$root/tests/python/test_files.py"
}

git clone --quiet "$root" checkout
(cd checkout && "$python" -m pip wheel "${offline[@]}" . --wheel-dir "$work/dist")
du --human-readable dist/*.whl
check_installation from-wheel dist/*.whl
check_installation from-git "git+file://$root"
