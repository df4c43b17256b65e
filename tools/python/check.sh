#!/usr/bin/env bash
# Builds the Python module in the release tree, runs its tests, and checks its types. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools/python/setup.sh
python=$PWD/build/environments/test/bin/python

cmake --preset release --log-level=WARNING -DTEXKILN_PYTHON=ON -DPython_EXECUTABLE="$python"
cmake --build build/release --target texkiln_python texkiln
export HYPOTHESIS_STORAGE_DIRECTORY=$PWD/build/hypothesis
PYTHONPATH=$PWD/build/release/python TEXKILN=$PWD/build/release/texkiln TEXKILN_ASSERTIONS=1 "$python" -m pytest "$@"
# The built package has the generated stubs too.
build/environments/lint/bin/mypy build/release/python/texkiln tools/python/generate_stubs.py bench/python_*.py
