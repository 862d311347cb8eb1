from intercoder.workers import run_step

run_step("intercoder.steps.variants:ask_variants", snakemake)
