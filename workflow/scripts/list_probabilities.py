from intercoder.workers import run_step

run_step("intercoder.steps.merge:write_probabilities", snakemake)
