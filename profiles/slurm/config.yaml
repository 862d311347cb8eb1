# intercoder run --profile slurm; docs/slurm.md explains each line.
executor: slurm
jobs: 50
cores: 400
local-cores: 2
latency-wait: 60
rerun-incomplete: true
scheduler: greedy
# Works without an accounting database.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 5
default-resources:
  mem_mb: 2000
  runtime: 60
  # slurm_account: my_project
  # slurm_partition: main
set-resources:
  query_local_model:
    gpu: 1
    # slurm_partition: gpu
