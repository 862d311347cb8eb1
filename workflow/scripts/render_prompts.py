from intercoder.warm.client import run_step

run_step("intercoder.pipeline.render:render_shard", snakemake)
