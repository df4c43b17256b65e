#!/usr/bin/env bash
# Times `--directional` and 1,000 probes beside a 512² lightmap. Each figure is the least of three interleaved runs.
# Usage: bench/engine_light.sh MODEL [LIGHT OPTION...]. TEXKILN names the command. Exits with 1 if a goal is missed.
set -euo pipefail
texkiln=${TEXKILN:-$(dirname "$0")/../build/release/texkiln}
directory=$(mktemp -d)
trap 'rm -r "$directory"' EXIT

# time_command LABEL ARGUMENT... prints LABEL and the seconds.
time_command() {
  local start=$EPOCHREALTIME
  "$texkiln" "${@:2}" --quiet
  awk "BEGIN { print \"$1\", $EPOCHREALTIME - $start }"
}

for _ in 1 2 3; do
  time_command light bake "$@" --map light --size 512 --unwrap --export "$directory/lit.glb"
  time_command directional bake "$@" --map light --directional --size 512 --unwrap --export "$directory/lit.glb"
  time_command probes probes "$@" --grid 10,10,10 -o "$directory/probes.json"
done | awk '
  !($1 in least) || $2 < least[$1] { least[$1] = $2 }
  END {
    added = least["directional"] / least["light"] - 1
    printf "lightmap %.2f s; directional %.2f s (%+.0f%%); 1,000 probes %.2f s\n", least["light"], least["directional"], 100 * added, least["probes"]
    exit !(added < 0.25 && least["probes"] < least["light"])
  }'
