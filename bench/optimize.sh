#!/usr/bin/env bash
# Times `optimize` on a scan-like torus of a million triangles with vertex colours, or on MODEL.
# Usage: bench/optimize.sh [MODEL]. TEXKILN names the command. Exits with 1 above 15 s or 2 GiB.
set -euo pipefail
texkiln=${TEXKILN:-$(dirname "$0")/../build/release/texkiln}
directory=$(mktemp -d)
trap 'rm -r "$directory"' EXIT

(($#)) || awk 'BEGIN {
  columns = 1000; rows = 500; turn = 2 * atan2(0, -1)
  for (i = 0; i < columns; i++) for (j = 0; j < rows; j++) {
    u = turn * i / columns; v = turn * j / rows
    radius = 0.4 + 0.03 * sin(17 * u) * sin(9 * v) + 0.004 * sin(131 * u + 3 * sin(5 * v)) * sin(67 * v)
    print "v", (1 + radius * cos(v)) * cos(u), radius * sin(v), (1 + radius * cos(v)) * sin(u), 0.5 + sin(40 * u) / 2, j / rows, 0.5
    k = (i + 1) % columns; l = (j + 1) % rows
    faces[i * rows + j] = (i * rows + j + 1) " " (i * rows + l + 1) " " (k * rows + l + 1) " " (k * rows + j + 1)
  }
  for (i = 0; i < columns * rows; i++) print "f", faces[i]
}' >"$directory/scan.obj"

/usr/bin/time -f '%e %M' -o "$directory/cost" \
  "$texkiln" optimize "${1:-$directory/scan.obj}" --triangles 25% -o "$directory/out.glb" --json | jq -c '.models[0].stages_ms | map_values(round)'
awk '{ printf "%.1f s, %d MiB\n", $1, $2 / 1024; exit !($1 < 15 && $2 < 2 * 1024 * 1024) }' "$directory/cost"
