from intercoder.steps.variants import ask_variants

ask_variants(snakemake)
