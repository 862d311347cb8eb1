from intercoder.workers import run_step

run_step("intercoder.steps.classify:train_classifier", snakemake)
