#!/usr/bin/env bash
# Fuzzes one parser under ASan and UBSan: tests/fuzz/run.sh obj|gltf|ply|shard|spirv [SECONDS [LIBFUZZER_OPTION...]]
# The corpus and the findings stay in build/sanitizers/fuzz/TARGET/. The exit status is 0 if nothing was found.
set -euo pipefail
cd "$(dirname "$0")/../.."

target=${1:?name a target: obj, gltf, ply, shard or spirv}
seconds=${2:-600}
build=build/sanitizers
work=$build/fuzz/$target
seeds=$work/seeds

build_targets() { cmake --build --preset sanitizers --target "$@"; }

# Keeps the files that a test program writes, but for its thousands of corrupt ones.
keep_inputs_of() {
  build_targets "$1"
  mkdir -p "$work/kept"
  TEXKILN_KEEP_INPUTS=$work/kept "$(find $build/tests -type f -name "$1")" --gtest_brief=1 \
    --gtest_filter='-*Truncat*:*CorruptByte*:*Large*:*Deep*:*Chunk*:ObjPolygon*'
}

seed_obj() {
  keep_inputs_of obj_test
  find "$work/kept" -name '*.obj' -size -4096c -exec cp -t "$seeds" {} +
  for mtl in "$work"/kept/*.mtl examples/rock/rock.mtl; do
    { printf 'mtllib m.mtl\nusemtl a\nv 0 0 0\nvt 0 0\nf 1/1 1/1 1/1\n' && cat "$mtl"; } >"$seeds/${mtl##*/}"
  done
  { seq 40 | awk '{ print "v", $1 * 7 % 11, $1 * 5 % 13, 0 }' && echo "f $(seq -s ' ' 40)"; } >"$seeds/tangle.obj"
}

seed_gltf() {
  keep_inputs_of gltf_test
  find "$work/kept" examples \( -name '*.glb' -o -name '*.gltf' \) -size -8192c -exec cp -t "$seeds" {} +
}

seed_ply() {
  keep_inputs_of interchange_test
  find "$work/kept" -name '*.ply' -size -4096c -exec cp -t "$seeds" {} +
}

seed_shard() {
  build_targets texkiln
  bake_shard() {
    $build/texkiln bake examples/rock/rock.obj --size 68x8 --rays 4 --shard 1/1 -q -o "$work/kept" "${@:2}"
    mv "$work/kept/rock.1-of-1.shard" "$seeds/$1"
  }
  bake_shard color --map basecolor --mips
  bake_shard seams --map roughness --stitch
  bake_shard directions --map world-normal --map mask --mips
  bake_shard ids --map object-id
  bake_shard ao --map ao --denoise
  bake_shard light --map light --denoise --mips
}

seed_spirv() {
  local shaders=tests/shading/compiler/shaders
  mkdir -p "$work/kept"
  awk -v directory="$work/kept" -v prelude="$(cat $shaders/prelude.glsl)" \
    '/^\/\/: / { file = directory "/" $2 ".frag"; print prelude > file } { print > file }' \
    $shaders/{control,data,functions}.glsl
  for frag in "$work"/kept/*.frag; do
    glslangValidator -G --aml --amb --quiet "$frag" -o "$seeds/${frag##*/}.spv"
  done
  glslangValidator -D -V -S frag -e main --quiet examples/stripes.hlsl -o "$seeds/stripes.spv"
}

[ -f $build/build.ninja ] || cmake --preset sanitizers
build_targets "${target}_fuzz"
if [ ! -f "$work/seeded" ]; then
  mkdir -p "$seeds" "$work/corpus"
  "seed_$target"
  touch "$work/seeded"
fi

exec "$build/tests/fuzz/${target}_fuzz" -max_total_time="$seconds" -max_len=16384 -timeout=60 -malloc_limit_mb=1024 \
  -rss_limit_mb=4096 -print_final_stats=1 -artifact_prefix="$work/" "${@:3}" "$work/corpus" "$seeds"
