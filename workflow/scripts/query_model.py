from intercoder.workers import run_step

run_step("intercoder.steps.query:query_shard", snakemake)
