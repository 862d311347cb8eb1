from intercoder.workers import run_step

run_step("intercoder.steps.merged:merge_ratings", snakemake)
