from intercoder.workers import run_step

run_step("intercoder.steps.statistics:write_reliability", snakemake)
