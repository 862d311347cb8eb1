from intercoder.warm.client import run_step

run_step("intercoder.report.run_files:copy_ratings", snakemake)
