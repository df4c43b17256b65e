#!/usr/bin/env bash
# Formats, builds, lints and tests only what a change touches.
# Usage: tools/check.sh [BASE]. The change is the working tree's difference from the commit BASE, by default HEAD.
set -euo pipefail
cd "$(dirname "$0")/.."
mapfile -t changed < <(git diff --name-only --diff-filter=d "${1:-HEAD}" && git ls-files --others --exclude-standard)

sources=() test_names=()
for file in "${changed[@]}"; do
  case $file in *.cpp | *.h) clang-format-22 -i "$file" ;; esac
  case $file in
    *.cpp) sources+=("$file") ;;
    # One source that includes a header is enough to lint the header.
    *.h) mapfile -t -n 1 -O "${#sources[@]}" sources < <(git grep -lE --untracked "[\"/]${file##*/}\"" -- '*.cpp') ;;
  esac

  # A target's tests are in its mirror under tests/. Code that has no mirror selects every test.
  directory=$(cut -d/ -f1-2 <<<"${file#tests/}")
  [ -d "tests/$directory" ] || directory=${directory%%/*}
  if compgen -G "tests/$directory/*_test.cpp" >/dev/null; then
    test_names+=("^${directory##*/}(_|$)")
  elif [[ $file != *.md && $file != *.sh ]]; then
    test_names+=(.)
  fi
done

if ((${#test_names[@]})); then
  pattern=$(IFS='|' && echo "${test_names[*]}")
  cmake --preset release --log-level=WARNING
  ninja -C build/release -t targets all | sed -n 's/^\([a-z]*\)_test: phony$/\1/p' | grep -E "$pattern" |
    sed 's/$/_test/' | xargs ninja -C build/release
  ctest --preset release --tests-regex "$pattern"
fi
tools/lint.sh -- "${sources[@]}"
