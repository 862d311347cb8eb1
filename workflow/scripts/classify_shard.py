from intercoder.steps.classify import classify_shard

classify_shard(snakemake)
