from intercoder.steps.query import query_shard

query_shard(snakemake.config, snakemake.log[0], snakemake.wildcards)
