from intercoder.warm.client import run_step

run_step("intercoder.pipeline.merge:merge_answers", snakemake)
