from intercoder.warm.client import run_step

run_step("intercoder.report.methods.build:write_methods", snakemake)
