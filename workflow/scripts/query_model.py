from intercoder.warm.client import run_step

run_step("intercoder.pipeline.query:query_shard", snakemake)
