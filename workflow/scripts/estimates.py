from intercoder.steps.statistics import write_estimates

write_estimates(snakemake.config, snakemake.log[0], snakemake.wildcards)
