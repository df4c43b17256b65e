#!/usr/bin/env bash
# Unwraps models at 2048 with a gutter of 4, and prints for each what came of it. Needs jq.
# With --blender, each OBJ also goes through Blender's Smart UV Project. Times leave out loading.
# usage: bench/unwrap.sh [--blender] MODEL...
set -euo pipefail
texkiln=${TEXKILN:-$(dirname "$0")/../build/release/texkiln}
with_blender=false
if [ "${1:-}" = --blender ]; then with_blender=true && shift; fi

smart_project='
import bpy, sys, time
bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.ops.wm.obj_import(filepath=sys.argv[-1])
bpy.ops.object.mode_set(mode="EDIT")
bpy.ops.mesh.select_all(action="SELECT")
wall, cpu = time.perf_counter(), time.process_time()
bpy.ops.uv.smart_project(margin_method="FRACTION", island_margin=2 / 2048)
print(f"Smart UV Project: {time.perf_counter() - wall:.1f} s, {time.process_time() - cpu:.1f} s of CPU")'

printf '%-32s %8s %7s %7s %11s %7s %9s\n' model charts use% even% overlapped gutter seconds
for model in "$@"; do
  read -ra figures < <("$texkiln" inspect "$model" --unwrap --size 2048 --gutter 4 --json --quiet |
    jq -r '.unwrap as $made | .uv_sets[0].sets[0] | [$made.charts, 100 * .uv_area, 100 * .density.even_share,
           .overlapped_texels, .gutter.texels // "-", $made.ms / 1000] | @tsv')
  LC_ALL=C printf '%-32s %8d %7.1f %7.1f %11d %7s %9.2f\n' "$(basename "$model")" "${figures[@]}"
  if $with_blender && [[ $model == *.obj ]]; then
    blender --background --factory-startup --python-expr "$smart_project" -- "$model" | grep '^Smart'
  fi
done
