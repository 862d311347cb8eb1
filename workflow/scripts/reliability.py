from intercoder.steps.statistics import write_reliability

write_reliability(snakemake.config, snakemake.log[0], snakemake.wildcards)
