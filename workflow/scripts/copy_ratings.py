from intercoder.workers import run_step

run_step("intercoder.steps.run_files:copy_ratings", snakemake)
