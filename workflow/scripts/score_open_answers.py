from intercoder.workers import run_step

run_step("intercoder.steps.open_scores:score_open_answers", snakemake)
