#!/usr/bin/env bash
# Bakes through a real Slurm on 127.0.0.1, kills one task, and checks that submitting again redoes only that one.
# Usage, as root: tests/farm/slurm.sh [path of texkiln]
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
texkiln=$(realpath "${1:-$root/build/release/texkiln}")
"$root/tools/install-packages.sh" slurmctld slurmd slurm-client

work=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$work"' EXIT
cd "$work"
mkdir state spool
export SLURM_CONF=$work/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=texkiln
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
SchedulerParameters=batch_sched_delay=0,sched_interval=1
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=1 State=UNKNOWN
PartitionName=all Nodes=ALL Default=YES State=UP
END
slurmctld -D >slurmctld.log 2>&1 &
slurmd -D >slurmd.log 2>&1 &

fail_test() { echo "FAILED: $1" >&2 && exit 1; }
wait_until() {
  for _ in $(seq 3000); do
    if "$@"; then return; fi
    sleep 0.1
  done
  fail_test "waited five minutes for $*"
}
node_is_idle() { [ "$(sinfo -h -o %t 2>/dev/null)" = idle ]; }
queue_is_empty() { [ -z "$(squeue -h)" ]; }
second_task_writes() { [ -e "$out.shards/pot.1-of-3.shard" ] && compgen -G "$out.shards/.texkiln-*" >/dev/null; }

# Nothing in a name may be read by a shell or by Slurm.
out="it's 100%j \$(done)"
job=(bake "$root/examples/pot/pot.gltf" --map "ao,basecolor" --size 256 --rays 1024 --denoise)
wait_until node_is_idle
"$texkiln" "${job[@]}" --slurm 3 -o "$out"
wait_until second_task_writes
scancel --batch --signal=KILL "$(squeue -h -t running -o %i)"
wait_until queue_is_empty
grep '2-of-3.shard: missing' "$out.shards/merge.log" || fail_test "the merge did not name the killed task's shard"
[ ! -e "$out" ] || fail_test "the merge wrote files without all shards"

"$texkiln" "${job[@]}" --slurm 3 -o "$out"
wait_until queue_is_empty
[ "$(cat "$out.shards"/shard-{1,3}.log | grep -c 'up to date')" = 2 ] || fail_test "finished shards were baked again"
"$texkiln" "${job[@]}" -q -o single
diff -r single "$out"
echo "Passed: the merged files equal those of one run."
