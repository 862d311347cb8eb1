from intercoder.warm.client import run_step

run_step("intercoder.report.history:write_history", snakemake)
