from intercoder.workers import run_step

run_step("intercoder.steps.units:list_units", snakemake)
