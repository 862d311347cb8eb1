from intercoder.steps.render import render_shard

render_shard(snakemake.config, snakemake.log[0], snakemake.wildcards)
