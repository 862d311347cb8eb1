from intercoder.steps.batches import run_batches

run_batches(snakemake.config, snakemake.log[0], snakemake.wildcards)
