#!/usr/bin/env bash
# Times whole commands, feature by feature and on hard shapes, with the slowest stage of each.
#
# usage: bench/features.sh MODELS
#
# MODELS is a directory with WaterBottle/WaterBottle.gltf and spot_mtl/spot.obj. Needs jq, GNU time and 1 GB of disk.
#   TEXKILN  the command; default: build/release/texkiln
set -euo pipefail
export LC_ALL=C

models=${1:?usage: features.sh MODELS}
here=$(dirname "$0")
texkiln=${TEXKILN:-$here/../build/release/texkiln}
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# print_row TITLE COMMAND MODEL OPTION...: the best of two runs.
print_row() {
  local output=$work/out
  [ "$2" = bake ] || output=$work/out.png
  for _ in 1 2; do
    rm -rf "$output"
    /usr/bin/time -f '%e %M' -o "$work/time" "$texkiln" "${@:2}" -o "$output" --json -q 2>"$work/messages" |
      jq -r '.stages_ms | to_entries | max_by(.value) | "\(.key), \(.value | round) ms"' >"$work/stage" ||
      { cat "$work/messages" >&2 && exit 1; }
    echo "$(<"$work/time") $(<"$work/stage")"
  done | sort -n | awk -v title="$1" 'NR == 1 { printf "| %s | %.2f s | %d MiB | %s %s ms |\n", title, $1, $2 / 1024, $3, $4 }'
}

# make_shape TITLE SHAPE TRIANGLES SIZE...
make_shape() {
  "$here/make_shape.sh" "$2" "$3" >"$work/shape.obj"
  for size in "${@:4}"; do print_row "$1, $size²" bake "$work/shape.obj" --map world-normal --size "$size"; done
}

printf '| work | time | peak memory | slowest stage |\n|---|---|---|---|\n'
make_shape "two triangles over the whole map" whole 2 256 16384
make_shape "10k slivers" slivers 10000 4096
make_shape "10k tiny objects" crumbs 20000 4096
make_shape "10M triangles, without normals" specks 10000000 2048

bottle=$models/WaterBottle/WaterBottle.gltf spot=$models/spot_mtl/spot.obj
print_row "bottle, four material maps, 2048²" bake "$bottle" --map basecolor,orm,normal,emissive --size 2048
print_row "bottle, basecolor, 2048², --aa 16" bake "$bottle" --size 2048 --aa 16
print_row "bottle, basecolor, 2048², --mips --stitch --margin full" bake "$bottle" --size 2048 --mips --stitch --margin full
print_row "bottle, position to float EXR, 2048²" bake "$bottle" --map position --size 2048 --overlap last
print_row "bottle, view" view "$bottle"
print_row "spot, marble shader, 2048²" bake "$spot" --shader "$here/../examples/marble.frag" --size 2048
print_row "spot, --unwrap" bake "$spot" --map world-normal --unwrap
for map in ao curvature thickness light; do print_row "spot, $map, denoised" bake "$spot" --map $map; done
