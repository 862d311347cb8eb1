from intercoder.steps.batches import run_batches

run_batches(snakemake)
