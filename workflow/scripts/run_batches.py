from intercoder.jobs.batches import run_batches

run_batches(snakemake)
