from intercoder.steps.robustness import write_robustness

write_robustness(snakemake)
