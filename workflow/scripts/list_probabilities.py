from intercoder.steps.merge import write_probabilities

write_probabilities(snakemake)
