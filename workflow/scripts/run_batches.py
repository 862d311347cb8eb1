from intercoder.workers import run_step

run_step("intercoder.steps.batches:run_batches", snakemake)
