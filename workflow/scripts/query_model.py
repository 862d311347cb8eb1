from intercoder.steps.query import query_shard

query_shard(snakemake)
