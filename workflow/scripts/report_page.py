from intercoder.warm.client import run_step

run_step("intercoder.report.page.build:write_report", snakemake)
