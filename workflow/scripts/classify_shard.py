from intercoder.workers import run_step

run_step("intercoder.steps.classify:classify_shard", snakemake)
