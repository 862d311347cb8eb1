from intercoder.steps.methods import write_methods

write_methods(snakemake)
