#!/usr/bin/env bash
# Compares the time of `check` with that of `bake`, on each model of a directory, a level with tiling UVs, and a stack
# of 69,000 triangles. Exits with status 1 if a ratio of wall-clock times exceeds 20.
# Usage: [RUNS=3] bench/check.sh MODELS [TEXKILN [OPTION...]]. Needs GNU time.
set -euo pipefail
export LC_ALL=C
models=$(realpath "${1:?name a directory of models}")
texkiln=$(realpath "${2:-$(dirname "$0")/../build/release/texkiln}")
options=(--quiet --overlap last "${@:3}")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

# write_quads COUNT REPEATS prints quads at scattered UVs, which repeat up to REPEATS times on each axis.
write_quads() {
  awk -v count="$1" -v repeats="$2" 'BEGIN {
    for (i = 0; i < count; i++) {
      u = repeats ? i * 0.37 % 1 : 0.1; width = repeats ? 1 + repeats * (i * 7 % 10) / 10 : 0.8
      v = repeats ? i * 0.61 % 1 : 0.1; height = repeats ? 1 + repeats * (i * 3 % 7) / 7 : 0.8
      for (k = 0; k < 4; k++) {
        a = k == 1 || k == 2; b = k >= 2
        print "v", 3 * (i % 20) + 2 * a, 2 * b, 3 * int(i / 20); print "vt", u + a * width, v + b * height
      }
      print "f -4/-4 -3/-3 -2/-2 -1/-1"
    } }'
}
write_quads 500 20 >tiling-level.obj
write_quads 34500 0 >stack.obj

# measure_command ARGUMENT... prints the least wall-clock and CPU seconds of the runs, and the last peak in MiB.
measure_command() {
  local TIMEFORMAT='%3R %3U %3S'
  for ((run = 0; run < ${RUNS:-3}; run++)); do
    { time /usr/bin/time -o memory.txt -f %M "$texkiln" "$@" "${options[@]}" 2>error.txt; } 2>&1 || return
  done | awk 'NR == 1 || $1 < wall { wall = $1 } NR == 1 || $2 + $3 < cpu { cpu = $2 + $3 }
    END { getline peak <"memory.txt"; print wall, cpu, peak / 1024 }'
}

printf '%-32s %8s %8s %6s %10s %10s\n' model 'bake s' 'check s' ratio 'CPU ratio' 'check MiB'
status=0
while read -r model; do
  unwrapped=$model
  # A model without UVs has no atlas, so it is given one first.
  if ! "$texkiln" bake "$model" "${options[@]}" --dry-run -o out >/dev/null 2>&1; then
    unwrapped=unwrapped.glb
    "$texkiln" bake "$model" --quiet --unwrap --size 256 --export $unwrapped 2>/dev/null
  fi
  times="$(measure_command bake "$unwrapped" -o out) $(measure_command check "$unwrapped")" ||
    { cat error.txt && exit 1; }
  awk -v name="${model##*/}" '{ printf "%-32s %8.3f %8.3f %6.1f %10.1f %10d\n", name, $1, $4, $4 / $1, $5 / $2, $6
    exit $4 > 20 * $1 }' <<<"$times" || status=1
done < <(find "$models" . -name '*.obj' -o -name '*.gltf' -o -name '*.glb' | sort)
exit $status
