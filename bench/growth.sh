#!/usr/bin/env bash
# Times jobs whose cost could grow faster than their size, at one and at ten times that size.
# Usage: bench/growth.sh [TEXKILN]. Needs GNU time, and 1 GB of disk.
set -euo pipefail
texkiln=$(realpath "${1:-$(dirname "$0")/../build/release/texkiln}")
examples=$(realpath "$(dirname "$0")/../examples")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

# measure_bake LABEL ARGUMENT...
measure_bake() {
  /usr/bin/time -o time.txt -f '%e %M' "$texkiln" bake --quiet "${@:2}" 2>error.txt || head -c 120 error.txt | head -n 1
  tail -n 1 time.txt | awk -v label="$1" '{ printf "%-52s %7.2f s %6d MiB\n", label, $1, $2 / 1024 }'
}

# write_quads COUNT MODE writes m.obj. MODE is stacked, instances (an object each), materials (a texture each), or atlas
# (a texture and a cell of the UV square each).
write_quads() {
  awk -v count="$1" -v mode="$2" 'BEGIN {
    print "mtllib m.mtl"; side = int(sqrt(count - 1)) + 1; printf "" > "m.mtl"
    for (i = 0; i < count; i++) {
      x = i % side; y = int(i / side); scale = mode == "atlas" ? 1 / side : 1
      u = mode == "atlas" ? x * scale : 0; v = mode == "atlas" ? y * scale : 0
      if (mode == "instances") print "o i" i
      if (mode == "materials" || mode == "atlas") {
        print "usemtl m" i
        printf "newmtl m%d\nmap_Kd -s %g %g TEXTURE%d.PNG\n", i, 1 / scale, 1 / scale, i > "m.mtl"
      }
      for (k = 0; k < 4; k++) {
        a = k == 1 || k == 2; b = k >= 2
        print "v", 2 * x + a, 2 * y + b, 0; print "vt", u + a * scale, v + b * scale
      }
      print "f -4/-4 -3/-3 -2/-2 -1/-1"
    } }' >m.obj
  rm -rf out
}

# link_textures COUNT SIZE
link_textures() {
  rm -f texture*.png
  "$texkiln" bake --quiet "$examples/pot/pot.gltf" --split none --overlap last --size "$2" -o source.png
  for ((index = 0; index < $1; index++)); do ln source.png "texture$index.png"; done
  rm source.png
}

for count in 20 200; do
  link_textures "$count" 2048
  write_quads "$count" materials
  measure_bake "$count textures of 2048, an image each" m.obj --size 256 -o out
  measure_bake "$count textures of 2048, unwrapped to 2048" m.obj --unwrap --size 2048 -o out
  write_quads "$count" atlas
  measure_bake "$count textures of 2048, one atlas of 4096" m.obj --size 4096 -o out
  measure_bake "$count textures of 2048, light" m.obj --map light --size 256 -o out
done
for count in 1000 10000; do
  link_textures "$count" 8
  write_quads "$count" materials
  measure_bake "$count textures in the wrong case, incremental" m.obj --incremental --split material --size 8 -o out
  measure_bake "the same again" m.obj --incremental --split material --size 8 -o out
done
for count in 10000 100000; do
  write_quads "$count" stacked
  measure_bake "$count stacked cards, ao" m.obj --map ao --size 256 --incremental -o out
  measure_bake "the same again" m.obj --map ao --size 256 --incremental -o out
  measure_bake "the same with no overlap test" m.obj --map ao --size 256 --overlap last -o out
done
for count in 196 1960; do
  write_quads "$count" instances
  measure_bake "$count instances, basecolor" m.obj -o out
done
for count in 40 400; do
  awk -v count="$count" 'BEGIN { print "#define M0 1.0"; for (i = 1; i <= count; i++) print "#define M" i, "(M" i - 1, "+ M" i - 1 ")"
    print "out float c; void main() { c = M" count "; }" }' >s.frag
  measure_bake "$count doubling macros" m.obj --shader s.frag -o out
done
