from intercoder.workers import run_step

run_step("intercoder.steps.methods:write_methods", snakemake)
