from intercoder.workers import run_step

run_step("intercoder.steps.robustness:write_robustness", snakemake)
