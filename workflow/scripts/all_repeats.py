from intercoder.steps.merge import write_repeats

write_repeats(snakemake)
