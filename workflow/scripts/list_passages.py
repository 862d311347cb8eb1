from intercoder.workers import run_step

run_step("intercoder.steps.passages:list_passages", snakemake)
