from intercoder.warm.client import run_step

run_step("intercoder.report.merged:merge_ratings", snakemake)
