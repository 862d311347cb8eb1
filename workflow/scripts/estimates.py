from intercoder.warm.client import run_step

run_step("intercoder.report.tables:write_estimates", snakemake)
