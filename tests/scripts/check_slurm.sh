#!/usr/bin/env bash
# Brings up a one-node SLURM, runs a study on it, and compares the results with a local run.
# Needs root, and Debian's munge, slurmctld, slurmd, slurm-client and iproute2.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
python=${PYTHON:-$root/.venv/bin/python}

# The daemons listen on every interface, so they get a network that has only loopback.
if [[ ${1:-} != isolated ]]; then
    exec unshare --net --mount "$0" isolated
fi
ip link set lo up
# With a single address the daemons fail in getaddrinfo.
ip address add 127.0.0.2/8 dev lo

scratch=$(mktemp -d)
daemons=()
trap 'kill "${daemons[@]}" 2>/dev/null; wait; rm -rf "$scratch"' EXIT
mkdir -p "$scratch"/{etc,ctld,d} /etc/slurm /run/munge
chmod 755 "$scratch"
# The executor plugin drops SLURM_CONF, so the file has to be in its usual place.
mount --bind "$scratch/etc" /etc/slurm
mount -t tmpfs -o mode=755 none /run/munge
host=$(hostname --short)
cat >/etc/slurm/slurm.conf <<CONF
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
StateSaveLocation=$scratch/ctld
SlurmdSpoolDir=$scratch/d
SlurmctldPidFile=$scratch/ctld.pid
SlurmdPidFile=$scratch/d.pid
JobCompType=jobcomp/filetxt
JobCompLoc=$scratch/jobs.txt
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=$host NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName=main Nodes=ALL Default=YES State=UP
CONF

mungekey --create --keyfile "$scratch/key"
munged --foreground --force --key-file "$scratch/key" --seed-file "$scratch/seed" 2>"$scratch/munged.log" &
daemons+=($!)
sleep 1
slurmctld -D 2>"$scratch/ctld.log" &
daemons+=($!)
slurmd -D 2>"$scratch/d.log" &
daemons+=($!)
timeout 60 bash -c 'until sinfo --noheader --format %t 2>/dev/null | grep -qx idle; do sleep 1; done'

timeout 1200 "$python" "$root/tests/scripts/use_slurm.py" "$scratch"
