#!/usr/bin/env bash
# Times shaders on the CPU beside llvmpipe, at 2048x2048: those that are named, or else the tests' small ones.
# IMAGE is given to the sampler `image`. Compile times are of a new process, without Mesa's disk cache.
set -euo pipefail

if (($# < 2)); then
  echo "usage: $0 MODEL IMAGE [SHADER...]" >&2
  exit 2
fi
model=$1 image=$2
shift 2
root=$(dirname "$0")/..
export MESA_SHADER_CACHE_DISABLE=true

if (($# == 0)); then
  directory=$(mktemp -d)
  trap 'rm -r "$directory"' EXIT
  small=$root/tests/shading/compiler/shaders
  awk -v directory="$directory" 'NR == FNR { prelude = prelude $0 "\n"; next }
    /^\/\/: / { file = directory "/" $2 ".frag"; printf "%s", prelude > file }
    { print > file }' "$small"/{prelude,functions,control,data}.glsl
  set -- "$directory"/*.frag
fi

print_row() { printf '%-32s %9s %9s %6s %12s %9s\n' "$@"; }
print_row shader "cpu ms" llvmpipe ratio "compile ms" llvmpipe
for shader; do
  texture=()
  if grep -q '(image' "$shader"; then texture=(--texture "image=$image"); fi
  figures=$("${TEXKILN:-$root/build/release/texkiln}" bench "$model" --shader "$shader" "${texture[@]}" --size 2048 \
    --coverage center --margin 0 --backend gl --device llvmpipe --runs "${RUNS:-5}" --json --quiet |
    jq -r '[.cpu.best_ms, .gl.best_ms, .gl_over_cpu, .cpu.compile_ms, .gl.compile_ms] | map(. * 10 | round / 10) | @tsv')
  read -ra columns <<<"$figures"
  print_row "$(basename "$shader")" "${columns[@]}"
done
