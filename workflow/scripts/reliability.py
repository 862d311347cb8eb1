from intercoder.steps.statistics import write_reliability

write_reliability(snakemake)
