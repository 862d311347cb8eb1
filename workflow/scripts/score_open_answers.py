from intercoder.warm.client import run_step

run_step("intercoder.pipeline.open_scores:score_open_answers", snakemake)
