from intercoder.warm.client import run_step

run_step("intercoder.pipeline.batches:run_batches", snakemake)
