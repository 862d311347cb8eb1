from intercoder.workers import run_step

run_step("intercoder.steps.page:write_report", snakemake)
