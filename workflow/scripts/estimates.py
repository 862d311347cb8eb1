from intercoder.steps.statistics import write_estimates

write_estimates(snakemake)
